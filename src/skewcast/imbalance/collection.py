"""Gathering the counts of a grid's jobs."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from skewcast.data.dataset import load_dataset
from skewcast.imbalance.counts import Counts, join, load_counts
from skewcast.imbalance.design import Design
from skewcast.imbalance.source import build_source, small_class_notes
from skewcast.storage import check_fingerprint


def collect(
    dataset: str, paths: Sequence[str], fingerprint: str, settings: dict[str, Any]
) -> tuple[Counts, dict[str, Any], list[str]]:
    """The joined counts, the record of their data and settings, and warnings for the user."""
    parts = []
    for path in paths:
        part, metadata = load_counts(path)
        check_fingerprint(path, metadata, fingerprint)
        parts.append(part)
    counts = join(parts)

    data, origin = load_dataset(dataset)
    design = Design.of(settings)
    # Class sizes on each side are the same for every seed.
    warnings = small_class_notes(build_source(data, design, seed=0), design)
    if failed := int((~counts.converged).sum()):
        warnings.append(f"{failed:,} of {len(counts):,} fits did not converge.")
    origin["notes"] += warnings
    return counts, {"settings": settings, "schema": asdict(data.schema), "origin": origin}, warnings
