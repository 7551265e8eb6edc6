"""A forecast in words, tables and charts."""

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

_MANY_LACKING = 0.05
_HOW_TO_READ = (
    "A gap is the mean difference between two groups' rates, in percentage points, and brackets "
    "hold 90% intervals. Noise is the gap that a model which treats all groups alike would show on "
    "a test set of this size. The real gap is what an endless test set would show. The two do not "
    "add up."
)


def describe(forecast: Forecast) -> Document:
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
    """Every protected column, and their intersection if there is just one."""
    return len(entry["columns"]) == 1 or len(forecast["attributes"]) <= 3


def _comparable(forecast: Forecast) -> list[Entry]:
    return [entry for entry in forecast["attributes"] if entry["comparable"]]


def _lead(forecast: Forecast) -> str:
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
    for label in _may_be_favourable(forecast):
        text += _lowest_ratio(forecast, entries, label)
    if forecast["favourable_assumed"]:
        text += " To say which decision people want, give --favourable."
    if others := [group_name(e["columns"]) for e in forecast["attributes"] if not e["comparable"]]:
        text += f" There will be too few rows to compare by {listing(others, 4)}."
    return text


def _may_be_favourable(forecast: Forecast) -> list[str]:
    both = forecast["target"]["values"][::-1]
    return both if forecast["favourable_assumed"] else [forecast["favourable"]]


def _lowest_ratio(forecast: Forecast, entries: list[Entry], label: str) -> str:
    place = forecast["target"]["values"].index(label)
    ratios = [(entry["lowest_ratios"][place], group_name(entry["columns"])) for entry in entries]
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
        f"likely for {group_name(lowest['group'] or [])}. The chance that it is below four fifths "
        f"is {chance(lowest['chance_below_four_fifths'])}."
    )


def all_warnings(forecast: Forecast) -> list[str]:
    model = forecast["model"]
    lines = []
    if not model["learns"]:
        lines.append(
            f"At this threshold, the model learns nothing of use. Its AUC is {model['auc']:.2f}, "
            f"and it finds {model['true_positive_rate']:.0%} of the positives while calling "
            f"{model['positive_rate']:.0%} of the rows positive. Its small gaps are no sign of "
            "fairness. Try other predictors, another classifier or another threshold."
        )
    if model["auc"] > PERFECT_AUC:
        lines.append(NEVER_WRONG)
    if not model["converged"]:
        lines.append("Some fits did not converge.")
    lines += forecast["warnings"]
    for entry in forecast["attributes"]:
        unknown = entry["rows_unknown"] / forecast["rows"]
        if len(entry["columns"]) == 1 and unknown > _MANY_LACKING:
            lines.append(
                f"{unknown:.0%} of the rows are of unknown {entry['columns'][0]}. They train the "
                "model, and count for the attributes that they have."
            )
    unlabelled = forecast["rows_without_outcome"]
    if (share := unlabelled / (forecast["rows"] + unlabelled)) > _MANY_LACKING:
        lines.append(
            f"{share:.0%} of the rows have no outcome, and are left out. The forecast is for "
            "people like the others."
        )
    return lines


def _answers(forecast: Forecast) -> list[str]:
    gaps = [
        (entry, criterion)
        for entry in _comparable(forecast)
        for criterion, gap in entry["forecast"].items()
        if not isnan(gap["expected"])
    ]
    lines = []
    if gaps:
        surest = max(gaps, key=lambda each: each[0]["forecast"][each[1]]["true_gap_low"])
        largest = max(gaps, key=lambda each: each[0]["forecast"][each[1]]["expected"])
        lines.append(_gap_sentence("The clearest gap", *surest))
        if largest is not surest:
            lines.append(_gap_sentence("The largest gap", *largest))
    return [*lines, *harm_findings(forecast), *_test_size(forecast)]


def _gap_sentence(subject: str, entry: Entry, criterion: str) -> str:
    gap = entry["forecast"][criterion]
    rate = CRITERIA_BY_KEY[criterion].rate
    pair, _ = clearest_gap(entry["groups"], rate, "expected")
    return (
        f"{subject} will be between the groups by {group_name(entry['columns'])}, in "
        f"{meaning_of(rate)} ({pair}). Expect a mean "
        f"gap of {with_interval(gap['expected'], gap['low'], gap['high'])} points. Chance alone "
        f"would give {points(gap['noise_floor'])}, and the real gap is about "
        f"{points(gap['true_gap'])}."
    )


def _test_size(forecast: Forecast) -> list[str]:
    sizes = [
        f"{size['rows']:,} rows by {entry['columns'][0]} ({size['group_rows']:,} of them "
        f"{group_name(size['group'])})"
        for entry in forecast["attributes"]
        if len(entry["columns"]) == 1 and (size := entry["forecast"]["independence"]["test_size"])
    ]
    if not sizes:
        return []
    return [
        f"To find a gap in selection of {100 * forecast['tolerance']:g} points "
        f"{forecast['power']:.0%} of the time, a test set needs {', and '.join(sizes)}."
    ]


def _model(forecast: Forecast) -> str:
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
    table = pd.DataFrame(
        {
            "Rate": readable(CRITERIA_BY_KEY[criterion].rate),
            "Gap to expect": with_interval(gap["expected"], gap["low"], gap["high"]),
            "Noise": points(gap["noise_floor"]),
            "Real gap": with_interval(gap["true_gap"], gap["true_gap_low"], gap["true_gap_high"]),
            f"Chance over {100 * forecast['tolerance']:g}": chance(gap["chance_over_tolerance"]),
            "Test rows needed": f"{size['rows']:,}" if (size := gap["test_size"]) else None,
        }
        for criterion, gap in entry["forecast"].items()
    )
    caption = "Gaps, in points."
    below = entry["chance_below_four_fifths"]
    if not (forecast["favourable_assumed"] or isnan(below["all_groups"])):
        caption += (
            " Chance of an impact ratio below four fifths: "
            f"{chance(below['large_groups'])} among large groups, {chance(below['all_groups'])} "
            "among all."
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
        "The gaps to expect, with 90% intervals. A ring is what chance alone would give, and a "
        "diamond is likely to be over the dashed tolerance."
    )
    return Dots(dots, caption, forecast["tolerance"])


def _groups(entry: Entry, forecast: Forecast) -> Iterator[Block]:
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
        "The rates that the audit will show, in percent, and the test rows of each group that it "
        "takes to see a gap in selection.",
    )
    yield from harm_table(groups)


def _rates(group: Group) -> dict[str, object]:
    cells = {
        readable("positive_rate" if name == "selection_rate" else name): with_interval(
            rate["expected"], rate["low"], rate["high"]
        )
        for name, rate in group["rates"].items()
    }
    needed = group["rows_needed"].get("independence")
    return {"Group": group_name(group["values"]), **cells, "Test rows needed": needed}
