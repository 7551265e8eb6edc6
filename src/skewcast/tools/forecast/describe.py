"""The sentences, tables and charts that present a forecast."""

from collections.abc import Iterator
from math import isnan

import pandas as pd

from skewcast._utils.errors import listing
from skewcast.data.groups import group_name
from skewcast.measures.criteria import CRITERIA_BY_KEY
from skewcast.reporting.charts import Dot, Dots, largest_groups
from skewcast.reporting.document import Block, Document, Opening, PageOnly, Section, Table
from skewcast.reporting.names import meaning_of, population, readable, unit
from skewcast.reporting.numbers import chance, clearest_gap, points, with_interval
from skewcast.reporting.report import data_section
from skewcast.tools.forecast.expectation import MIN_TEST_ROWS
from skewcast.tools.forecast.harm_text import harm_findings, harm_table, how_to_apply, remedy_blocks
from skewcast.tools.forecast.results import Entry, Forecast, Group
from skewcast.tools.training.leaks import NEVER_WRONG, PERFECT_AUC

_MANY_MISSING = 0.05
"""The share of rows with an unknown category or outcome above which the report warns."""
_HOW_TO_READ = (
    "A gap is the difference between two groups' rates, in percentage points, averaged over all "
    "pairs of groups. Brackets hold 90% intervals. Noise is the gap that a model which treats all "
    "groups alike would show on a test set of this size. The real gap is what an unlimited test "
    "set would show. Noise and the real gap do not add up to the gap to expect."
)


def describe(forecast: Forecast) -> Document:
    """Build the document from which the terminal summary and the HTML page are rendered."""
    answers = _answers(forecast) if forecast["model"]["learns"] else []
    opening = Opening(_lead(forecast), forecast["warnings"], answers)
    notes = forecast["notes"]
    facts = {
        "Predictors": ", ".join(forecast["model"]["predictors"]),
        "Threshold": f"{forecast['model']['threshold']:g}",
    }
    explanations = [_HOW_TO_READ, *how_to_apply(forecast)]
    sections = [Section("", [opening, _model(forecast), _gap_chart(forecast), *explanations])]
    for entry in forecast["attributes"]:
        tables = [_gaps_table(entry, forecast), *remedy_blocks(entry, forecast)]
        blocks = [*tables, PageOnly(_groups(entry, forecast))]
        shown = blocks if _is_main(entry, forecast) else [PageOnly(blocks)]
        sections.append(Section(group_name(entry["columns"]), shown))
    sections.append(data_section(forecast["record"], notes, **facts))
    findings = [*opening.sentences(), *answers, _model(forecast), *notes]
    return Document(findings, sections)


def _is_main(entry: Entry, forecast: Forecast) -> bool:
    """Return whether the attribute is shown in the terminal and in the chart of gaps.

    Every protected column is shown. An intersection is shown only if it is the only one.
    """
    return len(entry["columns"]) == 1 or len(forecast["attributes"]) <= 3


def _comparable(forecast: Forecast) -> list[Entry]:
    return [entry for entry in forecast["attributes"] if entry["comparable"]]


def _lead(forecast: Forecast) -> str:
    """Return the opening paragraph: how many gaps will be large, and the lowest impact ratio."""
    if not forecast["model"]["learns"]:
        return "There is no forecast of fairness, since the model learns nothing of use."
    if not (entries := _comparable(forecast)):
        return (
            f"Too few rows to compare: of {forecast['test_rows']:,} test rows, no two groups will "
            f"have {MIN_TEST_ROWS} each."
        )
    gaps = [gap for entry in entries for gap in entry["forecast"].values()]
    likely = sum(gap["chance_over_tolerance"] > 0.5 for gap in gaps)
    text = (
        f"On a test set of {forecast['test_rows']:,} rows, {likely} of the {len(gaps)} gaps "
        f"between groups are likely to be over {100 * forecast['tolerance']:g} percentage points."
    )
    for label in _possibly_favourable(forecast):
        text += _lowest_ratio(forecast, entries, label)
    if forecast["favourable_assumed"]:
        text += " To say which decision people want, give --favourable."
    if others := [group_name(e["columns"]) for e in forecast["attributes"] if not e["comparable"]]:
        text += f" There will be too few rows to compare by {listing(others, 4)}."
    return text


def _possibly_favourable(forecast: Forecast) -> list[str]:
    """Return the favourable label, or both labels if the user has not named one."""
    both = forecast["target"]["values"][::-1]
    return both if forecast["favourable_assumed"] else [forecast["favourable"]]


def _lowest_ratio(forecast: Forecast, entries: list[Entry], label: str) -> str:
    """Return the sentences on the lowest impact ratio, taking `label` to be favourable."""
    index = forecast["target"]["values"].index(label)
    ratios = [(entry["lowest_ratios"][index], group_name(entry["columns"])) for entry in entries]
    if not (known := [pair for pair in ratios if not isnan(pair[0]["expected"])]):
        return ""
    lowest, name = min(known, key=lambda pair: pair[0]["expected"])
    start = (
        f"If people want a prediction of {label!r}, the"
        if forecast["favourable_assumed"]
        else "The"
    )
    return (
        f" {start} lowest impact ratio will be about {lowest['expected']:.2f}, by {name}, most "
        f"likely for {group_name(lowest['group'] or [])}. The probability that it is below four "
        f"fifths is {chance(lowest['chance_below_four_fifths'])}."
    )


def all_warnings(forecast: Forecast) -> list[str]:
    """Return the warnings about the model, the table, and rows with missing values."""
    model = forecast["model"]
    lines = []
    if not model["learns"]:
        lines.append(
            f"At this threshold, the model learns nothing of use. Its AUC is {model['auc']:.2f}, "
            f"and it finds {model['true_positive_rate']:.0%} of the positives while predicting "
            f"the positive label for {model['positive_rate']:.0%} of the rows. Its small gaps are "
            "not a sign of fairness. Try other predictors, another classifier or another threshold."
        )
    if model["auc"] > PERFECT_AUC:
        lines.append(NEVER_WRONG)
    if not model["converged"]:
        lines.append("Some fits did not converge.")
    lines += forecast["warnings"]
    for entry in forecast["attributes"]:
        unknown = entry["rows_unknown"] / forecast["rows"]
        if len(entry["columns"]) == 1 and unknown > _MANY_MISSING:
            lines.append(
                f"{unknown:.0%} of the rows are of unknown {entry['columns'][0]}. They are used "
                "to train the model, and are counted for the attributes that are known for them."
            )
    unlabelled = forecast["rows_without_outcome"]
    if (share := unlabelled / (forecast["rows"] + unlabelled)) > _MANY_MISSING:
        lines.append(
            f"{share:.0%} of the rows have no outcome, and are left out. The forecast applies "
            "only to people like those who have one."
        )
    return lines


def _answers(forecast: Forecast) -> list[str]:
    """Return the findings on the gaps, the harms and the size of the test set."""
    gaps = [
        (entry, criterion)
        for entry in _comparable(forecast)
        for criterion, gap in entry["forecast"].items()
        if not isnan(gap["expected"])
    ]
    lines = []
    if gaps:
        clearest = max(gaps, key=lambda each: each[0]["forecast"][each[1]]["true_gap_low"])
        largest = max(gaps, key=lambda each: each[0]["forecast"][each[1]]["expected"])
        lines.append(_gap_sentence("The clearest gap", *clearest))
        if largest is not clearest:
            lines.append(_gap_sentence("The largest gap", *largest))
    return [*lines, *harm_findings(forecast), *_test_size(forecast)]


def _gap_sentence(subject: str, entry: Entry, criterion: str) -> str:
    gap = entry["forecast"][criterion]
    rate = CRITERIA_BY_KEY[criterion].rate
    pair, _ = clearest_gap(entry["groups"], rate, "expected")
    return (
        f"{subject} will be by {group_name(entry['columns'])}, where the groups differ in "
        f"{meaning_of(rate)}. Expect {with_interval(gap['expected'], gap['low'], gap['high'])} "
        f"points on average between two groups. Sampling noise alone would give "
        f"{points(gap['noise_floor'])}, and the real gap is about {points(gap['true_gap'])}. The "
        f"clearest pair is {pair}."
    )


def _test_size(forecast: Forecast) -> list[str]:
    """Return a sentence on the test rows that each protected column needs, if that is defined."""
    sizes = [
        f"{size['rows']:,} rows by {entry['columns'][0]} ({size['group_rows']:,} of them "
        f"{group_name(size['group'])})"
        for entry in forecast["attributes"]
        if len(entry["columns"]) == 1 and (size := entry["forecast"]["independence"]["test_size"])
    ]
    if not sizes:
        return []
    return [
        f"To detect a gap of {100 * forecast['tolerance']:g} points in selection rate "
        f"{forecast['power']:.0%} of the time, a test set needs {', and '.join(sizes)}."
    ]


def _model(forecast: Forecast) -> str:
    """Return the paragraph on the classifier, its accuracy and its threshold."""
    model = forecast["model"]
    repeats = unit(forecast) != "people"
    rows = population(forecast) if repeats else f"{forecast['rows']:,} rows"
    unseen = "that person" if repeats else "it"
    wanted = f", and {forecast['favourable']!r} is the favourable decision"
    return (
        f"This comes from trying {model['classifier']} on {rows}, each scored "
        f"by a model that had not seen {unseen}. Its AUC is {model['auc']:.2f}, and its accuracy "
        f"{model['accuracy']:.1%}. The threshold is {model['threshold']:.3g} "
        f"({model['threshold_from']}){'' if forecast['favourable_assumed'] else wanted}."
    )


def _gaps_table(entry: Entry, forecast: Forecast) -> Block:
    tolerance = f"{100 * forecast['tolerance']:g}"
    table = pd.DataFrame(
        {
            "Rate": readable(CRITERIA_BY_KEY[criterion].rate),
            "Gap to expect": with_interval(gap["expected"], gap["low"], gap["high"]),
            "Noise": points(gap["noise_floor"]),
            "Real gap": with_interval(gap["true_gap"], gap["true_gap_low"], gap["true_gap_high"]),
            f"Probability over {tolerance}": chance(gap["chance_over_tolerance"]),
            "Test rows needed": f"{size['rows']:,}" if (size := gap["test_size"]) else None,
        }
        for criterion, gap in entry["forecast"].items()
    )
    caption = "Gaps, in points."
    below = entry["chance_below_four_fifths"]
    if not (forecast["favourable_assumed"] or isnan(below["all_groups"])):
        caption += (
            " The probability of an impact ratio below four fifths is "
            f"{chance(below['large_groups'])} among large groups, and "
            f"{chance(below['all_groups'])} among all groups."
        )
    return Table(table, caption)


def _gap_chart(forecast: Forecast) -> Dots:
    dots = [
        Dot(
            f"{group_name(entry['columns'])}: {readable(CRITERIA_BY_KEY[criterion].rate).lower()}",
            gap["expected"],
            gap["low"],
            gap["high"],
            ring=gap["noise_floor"],
            marked=gap["chance_over_tolerance"] > 0.5,
        )
        for entry in forecast["attributes"]
        for criterion, gap in entry["forecast"].items()
        if _is_main(entry, forecast) and not isnan(gap["expected"])
    ]
    caption = (
        "The gaps to expect, with 90% intervals. A ring shows the gap from sampling noise alone. A "
        "diamond marks a gap that is likely to exceed the tolerance, which is the dashed line."
    )
    return Dots(dots, caption, forecast["tolerance"])


def _groups(entry: Entry, forecast: Forecast) -> Iterator[Block]:
    """Yield the chart and the tables of one attribute's groups."""
    largest, remark = largest_groups(entry["groups"])
    dots = [
        Dot(group_name(group["values"]), rate["expected"], rate["low"], rate["high"])
        for group in largest
        if not isnan((rate := group["rates"]["selection_rate"])["expected"])
    ]
    yield Dots(dots, f"How often each group will be predicted {forecast['positive']!r}.{remark}")
    groups = sorted((g for g in entry["groups"] if g["n"]), key=lambda group: -group["n"])
    yield Table(
        pd.DataFrame(map(_rates, groups)),
        "The rates that the audit is expected to show, in percent. The last column says how many "
        "test rows of the group are needed to detect a gap in selection rate.",
    )
    yield from harm_table(groups)


def _rates(group: Group) -> dict[str, object]:
    """Return one group's row in the table of expected rates."""
    cells = {
        readable("positive_rate" if name == "selection_rate" else name): with_interval(
            rate["expected"], rate["low"], rate["high"]
        )
        for name, rate in group["rates"].items()
    }
    needed = group["rows_needed"].get("independence")
    return {"Group": group_name(group["values"]), **cells, "Test rows needed": needed}
