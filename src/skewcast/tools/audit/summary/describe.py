"""The layout of an audit as the summary that 6 RCNY 5-301 and 5-303 describe.

The summary states figures, and gives no verdict.
"""

from collections.abc import Iterator, Mapping

import pandas as pd

from skewcast._utils.errors import listing
from skewcast.data.people import BLANK_STRATUM
from skewcast.reporting.document import Block, Document, Heading, Section, Table
from skewcast.reporting.names import capitalised, population, unit
from skewcast.reporting.numbers import in_full, percent, ratio_text
from skewcast.tools.audit.results import Audit, Class, Entry
from skewcast.tools.audit.sentences import require_favourable, single_columns
from skewcast.tools.audit.summary.about import ITEMS, About, read_about
from skewcast.tools.audit.summary.categories import public_names, refuse_repeats
from skewcast.tools.balance.describe import not_reported_in

_NOT_STATED = "not stated"
_IN_THE_TABLE = ("employer", "tool", "auditor", "audit_date", "first_use_date")
_SCOPE = (
    "This summary sets out the figures that New York City's rules under Local Law 144 of 2021 ask "
    "to be published (6 RCNY 5-301 and 5-303). It makes no legal finding, about the tool or about "
    "compliance."
)
_UNDECIDED = "Of known category, without a result"
_OPTIONAL = ("exclusion_reason", "statements")


def summarise(audit: Audit, about: About) -> Document:
    """Build the summary of an audit.

    The document's findings are warnings for the author, and are not part of the summary.
    """
    if "classes" not in audit:
        require_favourable(audit)
    refuse_repeats(single_columns(audit))
    stated = read_about(about)
    names = public_names(single_columns(audit))
    excludes = "exclusion_reason" in stated
    sections = [
        Section("", _opening(stated)),
        Section("The data", _data(audit, stated, names)),
        Section("How to read the tables", _method(audit, stated)),
        *(
            Section(title, _results(entries, audit, names, excludes, is_whole=is_whole))
            for title, entries, is_whole in _parts(audit)
        ),
    ]
    if "statements" in stated:
        sections.append(Section(ITEMS["statements"], _paragraphs(stated["statements"])))
    sections.append(Section("How the figures were made", _record(audit)))
    return Document(_warnings(audit, stated), sections)


def _parts(audit: Audit) -> Iterator[tuple[str, list[Entry], bool]]:
    """Yield the title and attributes of each set of tables, and whether it covers all people."""
    whole = Class(value="", attributes=audit["attributes"], strata=audit.get("strata", []))
    for each in audit.get("classes", [whole]):
        title = f"Results for the class {each['value']}" if each["value"] else "Results"
        yield f"{title}: all people" if each["strata"] else title, each["attributes"], True
        for stratum in each["strata"]:
            value = _NOT_STATED if stratum["value"] == BLANK_STRATUM else stratum["value"]
            yield f"{title}: {value}", stratum["attributes"], False


def _warnings(audit: Audit, stated: Mapping[str, str]) -> list[str]:
    lines = []
    if missing := [key for key in ITEMS if key not in (*stated, *_OPTIONAL)]:
        lines.append(
            f"The summary says '{_NOT_STATED}' for {listing(missing)}. State them with --about."
        )
    if len(single_columns(audit)) < 2:
        lines.append(
            "The summary covers only one protected column. The rule asks for sex, for race and "
            "ethnicity, and for their intersection."
        )
    return lines


def _opening(stated: Mapping[str, str]) -> Iterator[Block]:
    rows = [(ITEMS[key], stated.get(key, _NOT_STATED)) for key in _IN_THE_TABLE]
    yield Table(pd.DataFrame(rows, columns=["About this audit", ""]), "")
    yield _SCOPE


def _data(audit: Audit, stated: Mapping[str, str], names: Mapping[str, str]) -> Iterator[Block]:
    yield from _stated("data_source", stated)
    yield from _stated("data_explanation", stated)
    yield Heading("People assessed")
    if unit(audit) != "people":
        yield (
            f"The data hold {population(audit)}. All counts and rates below are of applications, "
            "so someone who applied twice counts twice."
        )
    rows = [{"Table": _by(entry, names), **_people(entry, audit)} for entry in audit["attributes"]]
    yield Table(pd.DataFrame(rows), "")


def _method(audit: Audit, stated: Mapping[str, str]) -> Iterator[Block]:
    """Explain how the rates and ratios are defined, and which categories are excluded."""
    _, rate = _terms(audit)
    text = (
        f"{_who_counts(audit)} A category's {rate.lower()} is the share of its people who count in "
        "this way. Its impact ratio is that rate divided by the highest rate of any category."
    )
    if audit["weighted"]:
        text += " The rates use sampling weights, but the numbers of people are not weighted."
    yield text
    if not any(entry["impact"]["left_out"] for _, part, _ in _parts(audit) for entry in part):
        return
    if "exclusion_reason" not in stated:
        yield "Every category is included in the impact ratios, however small it is."
        return
    whose = "people in its set of tables" if "strata" in audit else "people"
    yield (
        f"A category with under 2% of the {whose} is excluded from the impact ratios, as the rule "
        "allows. The tables still give its number of people and its rate."
    )
    yield from _stated("exclusion_reason", stated)


def _who_counts(audit: Audit) -> str:
    """Say in plain words who counts as selected, or as scoring on the favourable side."""
    kind, threshold = audit["prediction"]["kind"], in_full(audit["prediction"]["threshold"] or 0)
    is_high = audit["favourable"] == audit["positive"]
    if "classes" in audit:
        classes = ", ".join(each["value"] for each in audit["classes"])
        return (
            f"The tool sorts people into classes: {classes}. In a class's tables, a person counts "
            "as selected if the tool put them into that class."
        )
    if kind == "median":
        side = "above it" if is_high else "at or below it"
        return (
            f"The median score of the full sample is {threshold}. A person counts towards the "
            f"scoring rate if they score {side}."
        )
    condition = {
        "selected": f"the tool {'moved' if is_high else 'did not move'} them forward",
        "scores": f"their score is {f'{threshold} or more' if is_high else f'below {threshold}'}",
        "labels": f"the tool's result for them is “{audit['favourable']}”",
    }
    return f"A person counts as selected if {condition[kind]}."


def _results(
    entries: list[Entry], audit: Audit, names: Mapping[str, str], excludes: bool, *, is_whole: bool
) -> Iterator[Block]:
    for entry in entries:
        yield Heading(_by(entry, names))
        yield _table(
            entry, audit, names, excludes, not_reported_in(entry, audit) if is_whole else []
        )
        counted = capitalised(unit(audit))
        text = f"{counted} of unknown category, not in this table: {entry['rows_unknown']:,}."
        if is_whole and (undecided := _people(entry, audit).get(_UNDECIDED)):
            text += f" {counted} of known category without a result, also not in it: {undecided:,}."
        yield text


def _by(entry: Entry, names: Mapping[str, str]) -> str:
    return f"By {' and '.join(names[column] for column in entry['columns'])}"


def _people(entry: Entry, audit: Audit) -> dict[str, int]:
    """Count the people who are in an attribute's table, and those left out for each reason.

    Everyone is in exactly one of these counts. The last entry is their total.
    """
    counted = sum(group["n"] for group in entry["groups"])
    counts = {"In the table": counted, "Of unknown category": entry["rows_unknown"]}
    if audit["rows_without_decision"]:
        counts[_UNDECIDED] = audit["rows"] - sum(counts.values())
    return counts | {f"All {unit(audit)}": audit["rows"]}


def _table(
    entry: Entry,
    audit: Audit,
    names: Mapping[str, str],
    excludes: bool,
    suppressed: list[list[str | None]],
) -> Table:
    figures = [capitalised(unit(audit)), *_terms(audit), "Impact ratio"]
    rows = []
    for group in entry["groups"]:
        ratio = ratio_text(group["impact_ratio_large_groups" if excludes else "impact_ratio"])
        cells = [
            f"{group['n']:,}",
            f"{group['n_favourable']:,}",
            percent(group["rates"]["favourable_rate"]["value"]),
            "excluded" if excludes and group["values"] in entry["impact"]["left_out"] else ratio,
        ]
        if group["values"] in suppressed:
            remark = f"{cells[0]}, and more not reported" if group["n"] else "not reported"
            cells[:2] = remark, cells[1] if group["n"] else remark
        rows.append([*group["values"], *cells])
    headings = [capitalised(names[column]) for column in entry["columns"]]
    return Table(pd.DataFrame(rows, columns=[*headings, *figures]), "", figures)


def _record(audit: Audit) -> Iterator[Block]:
    record = audit["record"]
    source = f"the file {record['file']}" if record["file"] else "a table in memory"
    text = f"The figures were computed on {record['date']} from {source}."
    if record["sha256"]:
        text += f" Its SHA-256 hash is {record['sha256']}."
    yield f"{text} The rates of small categories can vary widely by chance."


def _stated(key: str, stated: Mapping[str, str]) -> Iterator[Block]:
    yield Heading(ITEMS[key])
    yield from _paragraphs(stated.get(key, _NOT_STATED))


def _paragraphs(text: str) -> list[Block]:
    return [each for each in text.split("\n\n") if each.strip()]


def _terms(audit: Audit) -> tuple[str, str]:
    """Return the rule's terms for the number of people selected and for their rate."""
    if audit["prediction"]["kind"] != "median":
        return "Selected", "Selection rate"
    is_high = audit["favourable"] == audit["positive"]
    return "Scoring above the median" if is_high else "At or below the median", "Scoring rate"
