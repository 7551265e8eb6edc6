"""Gathering the counts of a grid's jobs."""

from collections.abc import Iterable

from skewcast.data.dataset import load_dataset
from skewcast.imbalance.counts import Counts, join, load_counts
from skewcast.imbalance.design import Record, StudySettings
from skewcast.imbalance.fitting.classifier import classifier_notes
from skewcast.imbalance.mutation.samplers import sampler_notes
from skewcast.imbalance.mutation.source import build_source
from skewcast.storage import check_fingerprint


def collect(
    dataset: str, paths: Iterable[str], fingerprint: str, settings: StudySettings
) -> tuple[Counts, Record, list[str]]:
    """The joined counts, the record of their data and settings, and warnings for the user."""
    parts = []
    for path in paths:
        part, metadata = load_counts(path)
        check_fingerprint(path, metadata, fingerprint)
        parts.append(part)
    counts = join(parts)

    data, origin = load_dataset(dataset)
    # Class sizes in each partition are the same for every seed.
    warnings = sampler_notes(build_source(data, settings, seed=0), settings)
    warnings += classifier_notes(settings["classifier"])
    if failed := int((~counts.converged).sum()):
        warnings.append(f"{failed:,} of {len(counts):,} fits did not converge.")
    origin["notes"] += warnings
    return (
        counts,
        {"settings": settings, "schema": data.schema.fields(), "origin": origin},
        warnings,
    )
