"""The report of `skewcast mitigate`: its sentences, tables and charts."""

from collections.abc import Iterator
from math import inf, isnan, nextafter

import pandas as pd

from skewcast.data.groups import group_name
from skewcast.measures.criteria import PARITIES
from skewcast.reporting.charts import Axis, Chart, Charts, Line
from skewcast.reporting.document import Block, Document, Opening, PageOnly, Section, Table
from skewcast.reporting.numbers import chance, in_full, percent, ratio_text
from skewcast.reporting.report import data_section
from skewcast.tools.audit import sentences, tables
from skewcast.tools.audit.results import Audit, Entry
from skewcast.tools.mitigate.results import Mitigation

_LAW = (
    "Thresholds that differ by protected group are unlawful in some settings, such as employment "
    "and credit in the United States. Take legal advice before you use them."
)
_SECOND_SET = (
    "The saved thresholds are set on all rows. The audits use a second set of thresholds, which "
    "was fitted without the held-out rows."
)
_NO_SECOND_SET = (
    "With so many tied scores, thresholds set without the held-out rows would decide differently. "
    "The audits therefore use the saved thresholds, on 30% of the rows that they were set on."
)


def describe(result: Mitigation) -> Document:
    """Return the report as a document, from which the text and the page are rendered."""
    warnings = dict.fromkeys([*result["warnings"], *sentences.warnings(result["after"]), _LAW])
    opening = Opening(_lead(result), list(warnings), _details(result))
    sections = [
        Section("", [opening, _ratios(result), PageOnly(_frontier_chart(result))]),
        Section("Before: the audit of the held-out rows", [PageOnly(_audit(result["before"]))]),
        Section("After: the audit of the held-out rows", [PageOnly(_audit(result["after"]))]),
        Section("Thresholds", [PageOnly(_thresholds(result))]),
        data_section(result["record"], result["notes"]),
    ]
    return Document([*opening.sentences(), *opening.items, *result["notes"]], sections)


def threshold_text(threshold: float, high_is_wanted: bool = True) -> str:
    """Describe the scores that a threshold selects, as in "Above 6" or "From 7 up".

    Every digit is shown, because a rounded threshold could seem to leave out a selected score.
    """
    next_up = nextafter(threshold, inf)
    if len(repr(next_up)) < len(repr(threshold)) - 1:  # The threshold lies just below a score.
        return f"From {next_up:z.15g} up" if high_is_wanted else f"Below {next_up:z.15g}"
    return f"{'Above' if high_is_wanted else 'Up to'} {repr(threshold).removesuffix('.0')}"


def _lead(result: Mitigation) -> str:
    """Return the headline: how the ratio changes on the file's rows and on the held-out rows."""
    written = result["all_rows"]
    text = (
        "On the file's rows, the saved thresholds take the lowest "
        f"{sentences.headline_ratio(result['after'])} among large groups "
        f"from {ratio_text(written['ratio_before'])} to {ratio_text(written['ratio_after'])}."
    )
    if lowest := written["lowest_before"]:
        text += f" The group that was worst off is {group_name(lowest)}."
    if not result["held_out_is_independent"]:
        return text
    before, after = result["before"], result["after"]
    side = sentences.headline_side(after)
    ratios = [each["attributes"][-1][side]["large_groups"]["ratio"] for each in (before, after)]
    text += (
        f" On {result['rows_held_out']:,} held-out rows, with thresholds set without them, "
        f"the ratio goes from {ratio_text(ratios[0])} to {ratio_text(ratios[1])}"
    )
    if "target" in after:
        text += f", and accuracy from {percent(before['accuracy'])} to {percent(after['accuracy'])}"
    return f"{text}."


def _details(result: Mitigation) -> list[str]:
    """Return the findings below the headline: the aim, how sure it is, and the worst harms left."""
    written, after = result["all_rows"], result["after"]
    if result["share"]:
        aim = f"select {percent(result['share'])} of the people"
    else:
        aim = f"predict {after['positive']!r} where its probability is {result['cost']:.3g} or more"
    equalised = "every group gets either decision"
    if "rate" in after:
        outcome = after["favourable" if after["rate"] == "true_positive_rate" else "unfavourable"]
        equalised = (
            f"among people whose outcome is {outcome!r}, every group gets the favourable decision"
        )
    lines = [
        f"The favourable decision is {sentences.decision(after, after['favourable'])}. Before, one "
        f"threshold of {in_full(round(written['threshold_before'], 6))} gave it to "
        f"{percent(written['share_before'])} of the people. The new thresholds give it to "
        f"{percent(written['share_after'])}.",
        f"The aim was to {aim}, while {equalised} at least "
        f"{result['min_ratio']:g} times as often as any other. Equal rates of that kind are called "
        f"{PARITIES[result['rate']]}.",
    ]
    if not isnan(result["chance_of_four_fifths"]):
        lines.append(
            "On new people, the probability that this ratio is at least four fifths is "
            f"{chance(result['chance_among_large_groups'])} among the large groups, and "
            f"{chance(result['chance_of_four_fifths'])} among all groups."
        )
    if not result["held_out_is_independent"]:
        lines.append(_NO_SECOND_SET)
    harms = sentences.worst_harms(after)[:2]
    return lines + [f"After: {sentences.harm_sentence(harm, after)}" for harm in harms]


def _ratios(result: Mitigation) -> Table:
    def cell(entry: Entry) -> str | None:
        lowest = entry.get("parity", entry["impact"])["large_groups"]
        text = f"{ratio_text(lowest['ratio'])}: {sentences.against_four_fifths(lowest)}"
        return None if lowest["passes"] is None else text

    entries = zip(result["before"]["attributes"], result["after"]["attributes"], strict=True)
    rows = [
        {"Attribute": group_name(after["columns"]), "Before": cell(before), "After": cell(after)}
        for before, after in entries
    ]
    name = sentences.headline_ratio(result["after"])
    caption = f"The lowest {name} among large groups, on the held-out rows."
    return Table(pd.DataFrame(rows), caption)


def _audit(audit: Audit) -> Iterator[Block]:
    harms = [sentences.harm_sentence(harm, audit) for harm in sentences.worst_harms(audit)]
    yield Opening(sentences.lead(audit), [], harms)
    for entry in audit["attributes"]:
        if len(entry["columns"]) == 1 or entry is audit["attributes"][-1]:
            yield tables.rate_chart(entry, "favourable_rate", audit)
            yield tables.gaps_table(entry)


def _thresholds(result: Mitigation) -> Iterator[Block]:
    high_is_wanted = result["after"]["favourable"] == result["after"]["positive"]
    rows = [
        {
            "Group": group_name(each["values"]),
            "Rows": each["n"],
            "Selected": threshold_text(each["threshold"], high_is_wanted),
        }
        for each in result["thresholds"]
    ]
    yield (_SECOND_SET if result["held_out_is_independent"] else _NO_SECOND_SET)
    yield Table(pd.DataFrame(rows), "The scores that are selected in each group.")
    yield Table(pd.DataFrame(result["frontier"]), "The results of aiming at other ratios.")


def _frontier_chart(result: Mitigation) -> Iterator[Block]:
    """Yield charts of the accuracy, and of the probability of holding, against the ratio.

    There is no accuracy without outcomes, and no probability if the scores look memorised.
    """
    frontier = pd.DataFrame(result["frontier"])
    chosen = frontier[frontier.min_ratio == result["min_ratio"]]
    across = Axis.of("Lowest ratio between two groups", frontier.dfr, ".1f", finest=-1)
    probabilities = {
        "Large groups": "chance_among_large_groups",
        "All groups": "chance_of_four_fifths",
    }
    for title, columns, caption in (
        ("Accuracy", {"Accuracy": "accuracy"}, "The accuracy at each ratio, on the file's rows."),
        ("Probability", probabilities, "The probability of a ratio of 0.8 or more on new people."),
    ):
        names = list(columns.values())
        if frontier[names].notna().any(axis=None):
            lines = [Line(frontier.dfr, frontier[name]) for name in names]
            lines.append(Line(chosen.dfr, *[chosen[names[0]]] * 3))
            chart = Chart(lines, across, Axis.of(title, frontier[names].to_numpy().ravel()))
            yield Charts([chart], list(columns), f"{caption} The dot marks the chosen ratio.")
