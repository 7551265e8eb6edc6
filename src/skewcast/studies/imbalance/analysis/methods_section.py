"""A methods section in LaTeX for a user's paper, written from a study's stored record."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from skewcast._utils.errors import counted
from skewcast.pipeline.methods_section import (
    as_latex,
    data_sentences,
    software_sentence,
    with_parameters,
)
from skewcast.reporting.names import in_words, readable
from skewcast.reporting.numbers import exact_percent
from skewcast.studies.imbalance.analysis.paper import CRITERIA
from skewcast.studies.imbalance.analysis.results import Results
from skewcast.studies.imbalance.mutation.samplers import SAMPLERS
from skewcast.studies.imbalance.settings import splits_first

_EMPTY_GROUPS = {
    "paper": "counts towards the balance of single attributes only",
    "in_data": "counts towards balance if it has rows in the real data",
    "count": "always counts towards balance",
    "ignore": "never counts towards balance",
}
_UNDEFINED_RATES = {
    "skip": "is left out",
    "zero": "counts as 0",
    "missing": "leaves its gap undefined",
}


def methods_of_cases(cases: Mapping[str, Results], *further: str) -> str:
    """Return a methods section that describes one or more cases.

    The first case is described in full. Each other case is described by how it differs from the
    most similar earlier one. `further` are extra sentences about choices that were varied in the
    first case.
    """
    first, *others = cases
    paragraphs = _paragraphs(cases[first])
    described = {first: list(chain(*paragraphs.values()))}
    paragraphs |= {"Open choices": list(further)} if further else {}
    for name in others:
        own = list(chain(*_paragraphs(cases[name]).values()))
        nearest = min(described, key=lambda earlier: len(set(own) ^ set(described[earlier])))
        changed = [sentence for sentence in own if sentence not in described[nearest]]
        like = f"It is the same as the case {nearest}{', except as follows' if changed else ''}."
        paragraphs[f"The case {name}"] = [like, *changed]
        described[name] = own
    if others:
        paragraphs["Data"].insert(0, f"We first describe the case {first}.")
    return as_latex(paragraphs)


def _paragraphs(results: Results) -> dict[str, list[str]]:
    """Return the sentences that describe one case, by the heading of their paragraph."""
    record: Any = results.record
    return {
        "Data": list(data_sentences(record, record.get("config", {}).get("datasets", {}))),
        "Grid": list(_grid(results)),
        "Models": list(_models(results)),
        "Measures": list(_measures(results)),
    }


def _grid(results: Results) -> Iterator[str]:
    settings, roles = results.record["settings"], results.roles
    rows = results.by_attribute[roles.intersection]
    shares = settings["shares"]
    mixes = len(rows) // settings["seeds"] // len(shares)
    seeds = counted(settings["seeds"], "seed")
    yield (
        f"Following Mecati et al. (2023), we make {len(rows):,} datasets: "
        f"{seeds} × {counted(mixes, 'distribution')} × {counted(len(shares), 'share')}."
    )
    yield f"We study the intersection of {in_words(roles.singles)}."
    named = (
        each if isinstance(each, str) else f"{each['name']} ({in_words(each['shares'])})"
        for each in settings["distributions"]
    )
    yield f"The categories of {roles.distribution} are given the distributions {in_words(named)}."
    yield f"The rarest category of {roles.share} is given the shares {in_words(shares)}."
    if roles.further:
        further = in_words(roles.further)
        yield f"For {further}, one of the paper's distributions is drawn at random."
    if share := settings["positive_share"]:
        yield f"The target is resampled to {exact_percent(share)} positives."
    else:
        yield "The target is not resampled."
    sampler = settings["sampler"]
    built_in = SAMPLERS.get(sampler["name"])
    name = built_in.label if built_in else with_parameters(sampler)
    if built_in and built_in.interpolates:
        name += f" with {sampler['neighbors']} neighbours"
    if sampler["name"] == "smote":
        name += f" and the {'HEOM' if sampler['distance'] == 'heom' else 'Euclidean'} distance"
    often = "anew for each seed" if sampler["per_seed"] else "once for all seeds"
    yield f"Categories are enlarged by {name}, {often}."
    held_out = f"{exact_percent(settings['test_fraction'])} of the rows are held out for testing"
    if splits_first(settings):
        yield f"Before the mutation, {held_out}, and the two parts are mutated separately."
        yield "The real test rows serve as the fixed population, so no seed is rerun for it."
    else:
        yield f"After the mutation, {held_out}, so copies of a row can be in both parts."
        if seeds := min(settings["seeds"], settings["control_seeds"]):
            yield (
                f"To score the models on a fixed population of unseen rows, we rerun "
                f"{counted(seeds, 'seed')} with the split before the mutation."
            )


def _models(results: Results) -> Iterator[str]:
    settings = results.record["settings"]
    chosen = settings["classifier"]
    name = "an unpenalised logistic regression" if chosen["name"] == "logistic" else ""
    threshold = chosen["threshold"]
    threshold = "the training rows' share of positives" if threshold == "base_rate" else threshold
    yield f"The classifier is {name or with_parameters(chosen)}, and its threshold is {threshold}."
    predictors = in_words(settings["predictors"] or ["all other columns that are not ignored"])
    sees = "with" if chosen["protected_as_predictors"] else "without"
    yield f"It learns from {predictors}, {sees} the protected attributes."
    failed = int((~results.by_attribute[results.roles.intersection].converged).sum())
    yield f"{failed:,} fits did not converge, and are kept." if failed else "Every fit converged."


def _measures(results: Results) -> Iterator[str]:
    record: Any = results.record
    scoring = record["settings"]["scoring"]
    measures = in_words(map(readable, results.tabled_measures))
    yield f"Balance is measured in the training rows by {measures}."
    yield "Unfairness is the mean gap between two groups' rates in the test rows."
    yield f"A group without rows {_EMPTY_GROUPS[scoring['empty_groups']]}."
    yield f"A rate whose denominator is 0 {_UNDEFINED_RATES[scoring['undefined_rates']]}."
    yield f"A rate of 0 or 1 is {'kept' if scoring['extreme_rates'] == 'keep' else 'left out'}."
    yield "Spearman correlations have 95% confidence intervals from a jackknife over the seeds."
    lacking = [
        f"{count:,} for {readable(name)} of {results.labels[attribute]}"
        for attribute in results.roles.studied
        for name in (*results.tabled_measures, *CRITERIA)
        if (count := int(results.by_attribute[attribute][name].isna().sum()))
    ]
    dropped = f"Datasets are dropped where a value is undefined: {in_words(lacking)}."
    yield dropped if lacking else "No dataset is dropped."
    yield results.caveat
    yield software_sentence(record)
