"""The sentences, tables and curves that describe a score's AUC and calibration by group."""

from collections.abc import Iterable, Iterator
from math import isnan
from typing import Any, Literal

import pandas as pd

from skewcast._utils.errors import listing
from skewcast.data.groups import group_name
from skewcast.reporting.charts import Axis, Chart, Charts, Line
from skewcast.reporting.document import Block, Document, Findings, Opening, PageOnly, Section, Table
from skewcast.reporting.names import unit
from skewcast.reporting.numbers import percent, points, with_ends, with_interval
from skewcast.reporting.report import data_section
from skewcast.tools.audit.results import (
    AgainstOthers,
    Audit,
    Change,
    Score,
    ScoreAudit,
    ScoredEntry,
)
from skewcast.tools.audit.sentences import described
from skewcast.tools.balance.describe import data_warnings, is_main, thin_groups

_TERMS = (
    "The AUC is the probability that someone with the positive outcome scores higher than someone "
    "without it: 0.5 is guessing, and 1 is perfect. {calibration} Brackets show 95% confidence "
    "intervals. FLAG marks a statistically significant difference from the other groups."
)
_CALIBRATION = (
    "The calibration gap is the mean score minus the observed rate, so a negative gap means that "
    "the scores are too low."
)
_NO_CALIBRATION = "The scores are not all between 0 and 1, so calibration is not measured."
_MAX_NAMED = 2
"""The most groups that the findings name for one attribute and measure, to keep them short."""
_COMPARED = {"auc": "AUC", "calibration_gap": "calibration gap", "brier": "Brier score"}


def describe(audit: ScoreAudit) -> Document:
    """Describe the audit of a score that has no threshold, and so makes no decisions."""
    lacking = {"have no score or no outcome": audit["rows_without_outcome"]}
    notes = [*audit["notes"], *thin_groups(audit, audit["attributes"])]
    lead = f"{_overall(audit)} {verdict(audit)}"
    opening = Opening(lead, data_warnings(audit, lacking), [*changes(audit), *headlines(audit)])
    remark = "No threshold was given, so there are no decisions to audit."
    if "comparison" in audit:
        remark += " To compare the two scores' impact ratios at the same share, give --share."
    return Document(
        [*opening.sentences(), remark, *changes(audit), *findings(audit), *notes],
        [
            Section("", [opening, remark, *ratios_by_share(audit)]),
            *([Section("The other score", changes_tables(audit))] if "comparison" in audit else []),
            section(audit),
            data_section(audit["record"], notes),
        ],
    )


def ratios_by_share(audit: Audit | ScoreAudit) -> Iterator[Block]:
    """Yield a chart of the lowest impact ratio against the share of people selected."""
    entries: list[Any] = audit["attributes"]
    shown = [each for each in entries if len(each["columns"]) == 1 or each is entries[-1]]
    curves = {group_name(e["columns"]): e["ratio_by_share"] for e in shown if "ratio_by_share" in e}
    if lines := [Line(each["shares"], each["ratios"]) for each in curves.values()]:
        side = (
            "highest"
            if audit.get("favourable", audit["positive"]) == audit["positive"]
            else "lowest"
        )
        across = Axis.of(f"Share selected, with the {side} scores", (0, 1))
        up = Axis.of("Lowest impact ratio", [0, 1, *(y for line in lines for y in line.y)], ".1f")
        chart = Chart(lines, across, up, Line((0, 1), (0.8, 0.8)))
        caption = (
            "The lowest impact ratio among the large groups at each threshold. The dashed line "
            "marks four fifths."
        )
        yield Charts([chart], list(curves), caption)


def changes(audit: Audit | ScoreAudit) -> list[str]:
    """Describe how the overall figures would change with the other score, if there is one."""
    if "auc" not in audit.get("comparison", {}):
        return []
    comparison: Any = audit["comparison"]
    parts = [
        f"the {name} from {_moved(comparison[key], key)}"
        for key, name in _COMPARED.items()
        if key in comparison
    ]
    return [f"Using {comparison['prediction']['column']!r} would take {'; '.join(parts)}."]


def changes_tables(audit: Audit | ScoreAudit, keys: Iterable[str] = _COMPARED) -> Iterator[Block]:
    """Yield a table for each measure in `keys`, which compares the two scores in every group."""
    comparison: Any = audit["comparison"]
    for key in keys:
        if key in comparison:
            groups = [("", "Everyone", comparison)] + [
                (group_name(entry["columns"]), group_name(group["values"]), group)
                for entry in comparison["attributes"]
                for group in entry["groups"]
                if is_main(entry, audit) and not isnan(group[key]["value"])
            ]
            rows = [
                (by, name, each[key]["value"], each[key]["other"], _change(each[key], key))
                for by, name, each in groups
            ]
            yield Table(
                pd.DataFrame(rows, columns=["By", "Group", "This score", "The other", "Change"]),
                f"The {_COMPARED[key]}, with a paired 95% confidence interval of the change where "
                "there are enough people.",
                ["Change"],
            )


def _moved(change: Change, key: str) -> str:
    form = "z.4f" if key == "brier" else "z.3f"
    text = f"{change['value']:{form}} to {change['other']:{form}}".replace("-", "−")
    return f"{text}, a change of {_change(change, key)}"


def _change(change: Change, key: str) -> str:
    text = with_ends(change, "+z.4f" if key == "brier" else "+z.3f", "change")
    return text.partition(" ")[0] if isnan(change["low"]) else text


def section(audit: Audit | ScoreAudit) -> Section:
    return Section("The score by group", _blocks(audit))


def verdict(audit: Audit | ScoreAudit) -> str:
    """Return one sentence on whether the score works differently in any group."""
    if headlines(audit):
        return "The score works differently in some groups, by a statistically significant margin."
    tests = (test for entry in audit["attributes"] for _, test in _tests(entry, "auc"))
    if all(isnan(test["p_value"]) for test in tests):
        return "No two groups have both outcomes, so their AUCs cannot be compared."
    what = "AUC or calibration" if audit["score"]["are_probabilities"] else "AUC"
    return f"There is no statistically significant difference in {what} between the groups."


def headlines(audit: Audit | ScoreAudit) -> list[str]:
    """Return the findings about single columns, or else the first two about intersections.

    Findings about intersections mostly repeat the findings about their columns.
    """
    singles = [entry for entry in audit["attributes"] if len(entry["columns"]) == 1]
    lines = [line for entry in singles for line in _differences(entry)]
    return lines or [line for each in audit["attributes"] for line in _differences(each)][:2]


def findings(audit: Audit | ScoreAudit) -> list[str]:
    lines = [line for entry in audit["attributes"] for line in _differences(entry)]
    lines += [line for entry in audit["attributes"] for line in _without_auc(entry)]
    return lines if audit["score"]["are_probabilities"] else [*lines, _NO_CALIBRATION]


def _blocks(audit: Audit | ScoreAudit) -> Iterator[Block]:
    are_probabilities = audit["score"]["are_probabilities"]
    yield _TERMS.format(calibration=_CALIBRATION if are_probabilities else _NO_CALIBRATION)
    if "tests" in audit:  # An audit without decisions already opens with these sentences.
        across = " These figures are across all strata." if "within" in audit else ""
        yield f"{_overall(audit)} {verdict(audit)}{across}"
    for entry in audit["attributes"]:
        blocks = _of_attribute(entry, are_probabilities)
        yield from blocks if is_main(entry, audit) else [PageOnly(blocks)]


def _of_attribute(entry: ScoredEntry[Any], are_probabilities: bool) -> Iterator[Block]:
    rows = [
        {"Group": group_name(group["values"]), **_cells(group["score"], are_probabilities)}
        for group in entry["groups"]
        if group["score"]["n"]
    ]
    yield Table(pd.DataFrame(rows), f"By {group_name(entry['columns'])}.")
    yield Findings(_without_auc(entry))
    yield PageOnly([Findings(_differences(entry))])
    if entry.get("score_curves"):
        yield _curves(entry)


def _cells(score: Score, are_probabilities: bool) -> dict[str, object]:
    def flag(test: AgainstOthers) -> str:
        return " FLAG" if test["flagged"] else ""

    mean, observed, auc = score["mean"], score["observed"], score["auc"]
    cells: dict[str, object] = {"Rows": score["n"], "AUC": with_ends(auc, ".3f") + flag(auc)}
    if are_probabilities:
        cells["Mean score, %"] = with_interval(**mean)
    else:
        cells["Mean score"] = with_ends(mean, ",.4g")
    cells["Observed, %"] = with_interval(**observed)
    if gap := score["calibration_gap"]:
        text = with_interval(gap["value"], gap["low"], gap["high"], "+")
        cells["Calibration gap, points"] = text + flag(gap)
    return cells


def _curves(entry: ScoredEntry[Any]) -> Charts:
    curves = entry["score_curves"]
    names = [group_name(each["values"]) for each in curves]
    roc = [Line(each["false_positive_rates"], each["true_positive_rates"]) for each in curves]
    unit = (0, 1)
    axes = Axis.of("False-positive rate", unit), Axis.of("True-positive rate", unit)
    charts = [Chart(roc, *axes, Line((0, 1), (0, 1)))]
    caption = "ROC curves: the further above the diagonal, the better the score ranks."
    if curves[0]["observed"]:
        lines = [Line.of(each["mean_scores"], each["observed"]) for each in curves]
        ends = [0, *(end for line in lines for end in (*line.x, *line.high))]
        axes = Axis.of("Mean score", ends), Axis.of("Observed rate", ends)
        charts.append(Chart(lines, *axes, Line((0, 1), (0, 1))))
        caption += (
            " Reliability curves, with 95% confidence intervals: where a curve is above the "
            "diagonal, the scores are too low."
        )
    if len(curves) < sum(bool(group["score"]["n"]) for group in entry["groups"]):
        caption += " Only the largest groups that have both outcomes are shown."
    return Charts(charts, names, caption)


def _overall(audit: Audit | ScoreAudit) -> str:
    """Describe the score's AUC and calibration over all rows."""
    score = audit["score"]
    if isnan(score["auc"]["value"]):
        return "Everyone with a score has the same outcome, so there is no AUC."
    text = f"Over all {score['n']:,} {unit(audit)} with a score and an outcome, "
    text += f"{score['column']!r} has an AUC of {with_ends(score['auc'], '.3f')}."
    if score["auc"]["high"] < 0.5:
        text += f" That is below 0.5: a higher score makes {audit['positive']!r} less likely."
    if score["are_probabilities"]:
        mean, observed = (percent(each["value"]) for each in (score["mean"], score["observed"]))
        text += f" The mean score is {mean}, and the observed rate is {observed}."
    return text


def _differences(entry: ScoredEntry[Any]) -> list[str]:
    """Describe the groups whose AUC or calibration differs significantly from the others'."""
    lines = []
    for group, auc in _standing_out(entry, "auc"):
        how = "better" if _fault(auc, "auc") < 0 else "less well"
        lines.append(
            f"The score ranks {how} among {_people(entry, group)}: its AUC is "
            f"{with_ends(auc, '.3f')}, against {auc['others']:.3f} in the other groups. The "
            "difference is statistically significant."
        )
    for group, gap in _standing_out(entry, "calibration_gap"):
        mean, observed = (percent(group["score"][key]["value"]) for key in ("mean", "observed"))
        lines.append(
            f"The score is calibrated differently for {_people(entry, group)}: their mean score is "
            f"{mean}, and their observed rate is {observed}. That is a gap of "
            f"{points(gap['value'], '+')} points, against {points(gap['others'], '+')} in the "
            "other groups. The difference is statistically significant."
        )
    return lines


def _standing_out(
    entry: ScoredEntry[Any], measure: Literal["auc", "calibration_gap"]
) -> list[tuple[Any, AgainstOthers]]:
    """Return the flagged groups to name, starting with the smallest p-value.

    A group that the score serves badly makes the other groups stand out as better served. So
    better-served groups are named only if no flagged group is served worse.
    """
    flagged = [pair for pair in _tests(entry, measure) if pair[1]["flagged"]]
    worse = [pair for pair in flagged if _fault(pair[1], measure) > 0]
    return sorted(worse or flagged, key=lambda pair: pair[1]["p_value"])[:_MAX_NAMED]


def _fault(test: AgainstOthers, measure: str) -> float:
    """Return how much worse the score serves a group than the others. It is negative if better."""
    if measure == "auc":
        direction = -1 if test["others"] < 0.5 else 1  # A score can rank people in reverse.
        return direction * (test["others"] - test["value"])
    return abs(test["value"]) - abs(test["others"])


def _tests(entry: ScoredEntry[Any], measure: str) -> list[tuple[Any, AgainstOthers]]:
    return [(group, test) for group in entry["groups"] if (test := group["score"][measure])]


def _without_auc(entry: ScoredEntry[Any]) -> list[str]:
    """Name the groups that have no AUC because all their people have the same outcome."""
    names = [
        group_name(group["values"])
        for group, auc in _tests(entry, "auc")
        if group["score"]["n"] and isnan(auc["value"])
    ]
    start = f"By {group_name(entry['columns'])}, these groups have only one outcome, and so no AUC"
    return [f"{start}: {listing(names, 8)}."] if names else []


def _people(entry: ScoredEntry[Any], group: Any) -> str:
    return f"people whose {described(entry['columns'], group['values'])}"
