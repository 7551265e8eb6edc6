"""An audit as the summary that 6 RCNY 5-301 and 5-303 describe. It has figures, and no verdict."""

from collections.abc import Iterator, Mapping

import pandas as pd

from skewcast._utils.errors import listing
from skewcast.data.groups import group_name
from skewcast.reporting.document import Block, Document, Findings, Heading, Section, Table
from skewcast.reporting.numbers import in_full, percent, ratio_text
from skewcast.tools.audit.results import Audit, Entry
from skewcast.tools.audit.sentences import decision, require_favourable, single_columns
from skewcast.tools.audit.summary.about import ITEMS, About, read_about
from skewcast.tools.balance.describe import not_reported_in

_NOT_STATED = "not stated"
_IN_THE_TABLE = ("employer", "tool", "auditor", "audit_date", "first_use_date")
_SCOPE = (
    "This summary sets out the figures that New York City's rules under Local Law 144 of 2021 ask "
    "to be published (6 RCNY 5-301 and 5-303). It makes no legal finding, about the tool or about "
    "compliance."
)
_UNDECIDED = "Of known category, without a result"
_AMONG_LARGE = "Impact ratio without categories under 2%"


def summarise(audit: Audit, about: About) -> Document:
    """The document's findings are warnings for its author, and not a part of it."""
    require_favourable(audit)
    stated = read_about(about)
    sections = [
        Section("", _opening(stated)),
        Section("The data", _data(audit, stated)),
        Section("Results", _results(audit)),
        Section("Categories under 2%", _left_out(audit, stated)),
        Section("How the figures were made", _record(audit)),
    ]
    return Document(_warnings(audit, stated), sections)


def _warnings(audit: Audit, stated: Mapping[str, str]) -> list[str]:
    needed = list(ITEMS)
    if not any(entry["impact"]["left_out"] for entry in audit["attributes"]):
        needed.remove("exclusion_reason")
    lines = []
    if missing := [key for key in needed if key not in stated]:
        lines.append(
            f"The summary says '{_NOT_STATED}' for {listing(missing)}. State them with --about."
        )
    if len(single_columns(audit)) < 2:
        lines.append(
            "The summary covers one protected column. The rule asks for sex, for race and "
            "ethnicity, and for their intersection."
        )
    return lines


def _opening(stated: Mapping[str, str]) -> Iterator[Block]:
    rows = [(ITEMS[key], stated.get(key, _NOT_STATED)) for key in _IN_THE_TABLE]
    yield Table(pd.DataFrame(rows, columns=["About this audit", ""]), "")
    yield (_SCOPE)


def _data(audit: Audit, stated: Mapping[str, str]) -> Iterator[Block]:
    yield from _stated("data_source", stated)
    yield from _stated("data_explanation", stated)
    yield Heading("People assessed")
    rows = [
        {"Table": f"By {' and '.join(entry['columns'])}", **_people(entry, audit)}
        for entry in audit["attributes"]
    ]
    yield Table(pd.DataFrame(rows), "")
    yield Findings(audit["warnings"])


def _results(audit: Audit) -> Iterator[Block]:
    _, rate = _terms(audit)
    text = (
        f"The result that counts here is {decision(audit, audit['favourable'])}. A category's "
        f"{rate.lower()} is the share of its people with that result. Its impact ratio is that "
        "rate divided by the highest category's."
    )
    if audit["prediction"]["kind"] == "median":
        median = in_full(audit["prediction"]["threshold"] or 0)
        text += f" The median score of the full sample is {median}."
    if audit["weighted"]:
        text += " The rates use sampling weights, and the numbers of people do not."
    yield (text)
    for entry in audit["attributes"]:
        yield Heading(f"By {' and '.join(entry['columns'])}")
        yield _table(entry, audit)
        text = f"People of unknown category, not in this table: {entry['rows_unknown']:,}."
        if undecided := _people(entry, audit).get(_UNDECIDED):
            text += f" People of known category who have no result, also not in it: {undecided:,}."
        yield (text)


def _people(entry: Entry, audit: Audit) -> dict[str, int]:
    """Everyone is in exactly one of these counts, and in the last."""
    counted = sum(group["n"] for group in entry["groups"])
    counts = {"In the table": counted, "Of unknown category": entry["rows_unknown"]}
    if audit["rows_without_decision"]:
        counts[_UNDECIDED] = audit["rows"] - sum(counts.values())
    return counts | {"All people": audit["rows"]}


def _table(entry: Entry, audit: Audit) -> Table:
    number, rate = _terms(audit)
    left_out = entry["impact"]["left_out"]
    suppressed = not_reported_in(entry, audit)
    figures = ["People", number, rate, "Impact ratio", *([_AMONG_LARGE] if left_out else [])]
    rows = []
    for group in entry["groups"]:
        is_small = group["values"] in left_out
        cells = [
            f"{group['n']:,}",
            f"{group['n_favourable']:,}",
            percent(group["rates"]["favourable_rate"]["value"]),
            ratio_text(group["impact_ratio"]),
            "left out" if is_small else ratio_text(group["impact_ratio_large_groups"]),
        ]
        if group["values"] in suppressed:
            remark = f"{cells[0]}, and more not reported" if group["n"] else "not reported"
            cells[:2] = remark, cells[1] if group["n"] else remark
        rows.append([*group["values"], *cells[: len(figures)]])
    return Table(pd.DataFrame(rows, columns=[*entry["columns"], *figures]), "", figures)


def _left_out(audit: Audit, stated: Mapping[str, str]) -> Iterator[Block]:
    _, rate = _terms(audit)
    rows = [
        (
            group_name(group["values"]),
            group["n"],
            percent(group["rates"]["favourable_rate"]["value"]),
        )
        for entry in audit["attributes"]
        for group in entry["groups"]
        if group["values"] in entry["impact"]["left_out"]
    ]
    if not rows:
        yield ("No category that has people has under 2% of them, so none is left out.")
        return
    yield (
        f"Each of these categories has under 2% of the {audit['rows']:,} people. The rule lets an "
        "auditor leave such a category out of the impact ratios. The tables above give the ratios "
        "both with them and without."
    )
    yield Table(pd.DataFrame(rows, columns=["Category left out", "People", rate]), "", [rate])
    yield from _stated("exclusion_reason", stated)


def _record(audit: Audit) -> Iterator[Block]:
    record = audit["record"]
    source = f"the file {record['file']}" if record["file"] else "a table in memory"
    text = f"They were computed on {record['date']} from {source}."
    if record["sha256"]:
        text += f" Its SHA-256 hash is {record['sha256']}."
    yield (f"{text} The rates of small categories vary widely by chance.")


def _stated(key: str, stated: Mapping[str, str]) -> Iterator[Block]:
    yield Heading(ITEMS[key])
    yield from filter(str.strip, stated.get(key, _NOT_STATED).split("\n\n"))


def _terms(audit: Audit) -> tuple[str, str]:
    """The rule's words for the number and the rate."""
    if audit["prediction"]["kind"] != "median":
        return "Selected", "Selection rate"
    is_high = audit["favourable"] == audit["positive"]
    return "Scoring above the median" if is_high else "At or below the median", "Scoring rate"
