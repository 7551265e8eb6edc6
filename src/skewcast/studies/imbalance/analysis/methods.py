"""A paper's section on methods, from what a study really ran."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from skewcast.reporting.latex_text import escaped
from skewcast.reporting.names import readable
from skewcast.storage.sharing import shareable_note
from skewcast.studies.imbalance.analysis.paper import CRITERIA
from skewcast.studies.imbalance.analysis.results import Results
from skewcast.studies.imbalance.settings import splits_first

_EMPTY_GROUPS = {
    "paper": "counts in the balance of a single attribute only",
    "in_data": "counts in a balance measure if the real data has it",
    "count": "counts in every balance measure",
    "ignore": "counts in no balance measure",
}
_UNDEFINED_RATES = {
    "skip": "is left out",
    "zero": "counts as 0",
    "missing": "leaves its gap undefined",
}
_SAMPLERS = {"smote": "SMOTE", "smotenc": "SMOTENC", "random": "random sampling"}


def methods(cases: Mapping[str, Results]) -> str:
    """The first case in full, and of each other case the sentences that differ."""
    first, *others = cases
    stated = _topics(cases[first])
    paragraphs = dict(stated)
    if others:
        intro = f"This describes the case {first}. The other cases differ as stated below."
        paragraphs["Data"] = [intro, *stated["Data"]]
    for name in others:
        own = _topics(cases[name])
        changed = [line for topic in own for line in own[topic] if line not in stated[topic]]
        paragraphs[f"The case {name}"] = changed or [f"It has the settings of {first}."]
    # A column's name can be too long to break, so lines may stretch.
    text = "".join(
        f"\\paragraph{{{escaped(topic)}.}}\n{chr(10).join(map(escaped, lines))}\n\n"
        for topic, lines in paragraphs.items()
    )
    return f"\\begin{{sloppypar}}\n{text}\\end{{sloppypar}}\n"


def _topics(results: Results) -> dict[str, list[str]]:
    parts = {"Data": _data, "Grid": _grid, "Models": _models, "Measures": _measures}
    return {topic: list(filter(None, part(results))) for topic, part in parts.items()}


def _data(results: Results) -> Iterator[str]:
    record: Any = results.record
    origin, schema, settings = record["origin"], record["schema"], record["settings"]
    yield f"We use {origin['rows']:,} rows of {origin['file']}."
    entry = record.get("config", {}).get("datasets", {}).get(settings["dataset"], {})
    if credit := (entry.get("source") or {}).get("credit"):
        yield f"The data is {credit}."
    positive = schema["nominal"][schema["target"]][1]
    yield f"The target is {schema['target']}, and its positive label is {positive}."
    classes = (f"{name} ({_listed(schema['nominal'][name])})" for name in results.roles.singles)
    yield f"The protected attributes are {_listed(classes)}."
    for note in origin["notes"]:  # Those on what was done to the rows, without their advice.
        if found := re.match(r"(Left out|Filled|Class) .*?\.(?= [A-Z]|$)", shareable_note(note)):
            yield re.sub(r"(?<!\w)'(.*?)'(?!\w)", "“\\1”", found[0])


def _grid(results: Results) -> Iterator[str]:
    settings, roles = results.record["settings"], results.roles
    rows = results.by_attribute[roles.intersection]
    shares = settings["shares"]
    mixes = len(rows) // settings["seeds"] // len(shares)
    yield (
        f"Following Mecati et al. (2023), we make {len(rows):,} datasets: {settings['seeds']} "
        f"seeds × {mixes} class distributions × {len(shares)} shares."
    )
    named = (
        each if isinstance(each, str) else f"{each['name']} ({_listed(each['shares'])})"
        for each in settings["distributions"]
    )
    yield f"The classes of {roles.distribution} get the distributions {_listed(named)}."
    yield f"The rarest class of {roles.share} gets the shares {_listed(shares)}."
    if roles.further:
        yield f"The distribution of {_listed(roles.further)} is drawn at random from the paper's."
    if share := settings["positive_share"]:
        yield f"The target is resampled to {100 * share:g}% positives."
    sampler = settings["sampler"]
    name = _SAMPLERS.get(sampler["name"]) or _with_parameters(sampler)
    if sampler["name"] in ("smote", "smotenc"):
        name += f" with {sampler['neighbors']} neighbours"
    if sampler["name"] == "smote":
        name += f" and the {'HEOM' if sampler['distance'] == 'heom' else 'Euclidean'} distance"
    often = "anew for each seed" if sampler["per_seed"] else "once for all seeds"
    yield f"Classes grow by {name}, {often}."
    held_out = f"{100 * settings['test_fraction']:g}% of the rows are held out for testing"
    if splits_first(settings):
        yield f"Before the mutation, {held_out}, and each side is mutated by itself."
    else:
        yield f"After the mutation, {held_out}, so copies of a row can be on both sides."
        if seeds := min(settings["seeds"], settings["control_seeds"]):
            yield f"For the fixed population, {seeds} seeds are run again with the split first."


def _models(results: Results) -> Iterator[str]:
    settings = results.record["settings"]
    chosen = settings["classifier"]
    name = "an unpenalised logistic regression" if chosen["name"] == "logistic" else ""
    threshold = chosen["threshold"]
    threshold = "the training rows' share of positives" if threshold == "base_rate" else threshold
    yield f"The classifier is {name or _with_parameters(chosen)}, and its threshold is {threshold}."
    predictors = _listed(settings["predictors"] or ["all other columns that are not ignored"])
    sees = "with" if chosen["protected_as_predictors"] else "without"
    yield f"It learns from {predictors}, {sees} the protected attributes."
    failed = int((~results.by_attribute[results.roles.intersection].converged).sum())
    yield f"{failed:,} fits did not converge, and are kept." if failed else "Every fit converged."


def _measures(results: Results) -> Iterator[str]:
    record: Any = results.record
    scoring = record["settings"]["scoring"]
    measures = _listed(map(readable, results.tabled_measures))
    yield f"Balance is measured in the training rows by {measures}."
    yield "Unfairness is the mean gap between two groups' rates in the test rows."
    yield f"A group without rows {_EMPTY_GROUPS[scoring['empty_groups']]}."
    yield f"A rate with nobody in its denominator {_UNDEFINED_RATES[scoring['undefined_rates']]}."
    yield f"A rate of 0 or 1 is {'kept' if scoring['extreme_rates'] == 'keep' else 'left out'}."
    yield "Correlations are Spearman's, with 95% intervals from a jackknife over the seeds."
    lacking = [
        f"{count:,} for {readable(name)} of {results.labels[attribute]}"
        for attribute in results.roles.studied
        for name in (*results.tabled_measures, *CRITERIA)
        if (count := int(results.by_attribute[attribute][name].isna().sum()))
    ]
    dropped = f"Datasets are dropped where a value is undefined: {_listed(lacking)}."
    yield dropped if lacking else "No dataset is dropped."
    yield results.caveat
    yield f"The software is {_listed(map(' '.join, record['versions'].items()))}."


def _with_parameters(chosen: Mapping[str, Any]) -> str:
    given = _listed(f"{name} = {value}" for name, value in chosen["parameters"].items())
    return f"{chosen['name'].rpartition('.')[2]} ({given or 'with its default settings'})"


def _listed(items: Iterable[object]) -> str:
    *most, last = [*map(str, items)] or [""]
    return f"{', '.join(most)} and {last}" if most else last
