"""A search's answer, and its candidates, in words."""

from math import isnan

from skewcast._utils.errors import listing
from skewcast.data.groups import NamedGroup, group_name
from skewcast.data.reader.numbers import is_number
from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.mitigation.alternatives.candidates import Family
from skewcast.mitigation.alternatives.results import Made, Measured
from skewcast.reporting.names import parity_name, readable
from skewcast.reporting.numbers import percent, points, ratio_text, with_ends, with_interval
from skewcast.tools.alternatives.results import Alternatives

FAMILIES: dict[Family, tuple[str, str]] = {
    "baseline": ("Baseline", "The classifier as it is."),
    "dropping": ("Dropping features", "Each feature in turn, and then up to three together."),
    "reweighing_outcomes": (
        "Reweighing by outcomes",
        "Training rows are weighed to even out the groups' outcomes.",
    ),
    "reweighing_decisions": (
        "Reweighing by decisions",
        "Training rows are weighed against the gaps in the baseline's decisions.",
    ),
    "penalty": ("Penalty", "Training penalises gaps between the groups' mean scores."),
    "tuning": ("Tuning", "The coefficients are tuned for AUC and the lowest ratio together."),
    "combination": ("Combination", "The best reweighing, without the best features to drop."),
}
_CHANGES: dict[Family, str] = {
    "reweighing_outcomes": "with more weight on the people whose outcome is rarer in their group "
    "than overall",
    "reweighing_decisions": "with more weight on favourable outcomes in the groups that the "
    "baseline disfavours, and less in those that it favours",
    "penalty": "with a penalty on the differences between the groups' mean scores",
    "tuning": "with its coefficients then adjusted to bring the groups' rates closer together at "
    "the least cost in AUC",
    "combination": "with the training rows weighted to narrow the gaps between the groups",
}
_LARGE_GAIN = 0.02


def ratio_name(result: Alternatives) -> str:
    if result["rate"] == "selection_rate":
        return "lowest impact ratio"
    return f"lowest ratio of {readable(result['rate']).lower()}"


def what_changed(result: Alternatives) -> list[str]:
    """How the best candidate differs from the baseline, for a reader outside the field."""
    if not (tested := result["tested"]):
        return []
    source = result["model_file"]
    baseline = f"the model in {source['file']}" if source else f"a {result['classifier']}"
    changes = [f"without {listing(tested['dropped'], 8)}"] if tested["dropped"] else []
    changes += [_CHANGES[tested["family"]]] if tested["family"] in _CHANGES else []
    return [
        f"The {'winner' if result['confirmed'] else 'best candidate'} is {baseline}, trained "
        f"again on the same rows as the baseline, but {', and '.join(changes)}."
    ]


def recipe(made: Made) -> str:
    """It starts in lower case."""
    family = (
        "reweighing" if made["family"] == "combination" else FAMILIES[made["family"]][0].lower()
    )
    parts = [] if isnan(made["strength"]) else [f"{family} at a strength of {made['strength']:g}"]
    parts += [f"dropping {listing(made['dropped'])}"] if made["dropped"] else []
    return ", and ".join(parts) or "the baseline"


def name_of(group: NamedGroup) -> str:
    """Labels such as 0 and 1 say nothing without their column."""
    name = group_name(group["values"])
    return (
        f"{group_name(group['columns'])} {name}" if any(map(is_number, group["values"])) else name
    )


def lead(result: Alternatives) -> str:
    before, after = result["baseline"], result["chosen"]
    rows = f"{result['confirming_rows']:,} untouched rows"
    old = ratio_text(before["ratio"]["value"])
    if not result["confirmed"]:
        return (
            "No alternative was confirmed, so the baseline is kept. On "
            f"{rows}, its {ratio_name(result)} is {old} and its AUC {before['auc']['value']:.3f}."
        )
    return (
        f"A less discriminatory model was confirmed. On {rows}, the {ratio_name(result)} rises "
        f"from {old} to {ratio_text(after['ratio']['value'])}, and the AUC goes from "
        f"{before['auc']['value']:.3f} to {after['auc']['value']:.3f}."
    )


def answers(result: Alternatives) -> list[str]:
    lines = [
        *what_changed(result),
        _evidence(result),
        *_levelling_down(result),
        *_worse_off(result),
        *_still_lowest(result, result["chosen"]),
        *_calibration(result),
    ]
    if named := [f"{label} ({name})" for name, label in result["reference"].items()]:
        lines.append(f"The ratios are to the control group: {', '.join(named)}.")
    uses = "no protected column is needed to decide"
    if result["allowed"]:
        uses = f"the model decides by {listing(result['allowed'])} too, as you allowed"
    lines.append(
        f"The favourable decision is a prediction of {result['favourable']!r} for "
        f"{result['target']['column']}, and {percent(result['chosen']['share'])} get it. There is "
        f"one threshold, and {uses}."
    )
    lines.append(f"The aim is {parity_name(result['rate'])}.")
    if (given := result["threshold"]) is not None:
        lines.append(
            f"The baseline gives {result['positive']!r} from a score of {given:g} up. An "
            "alternative has a threshold of its own, at which it selects as many people."
        )
    if result["saved"]:
        kept = "winner" if result["confirmed"] else "baseline"
        lines.append(f"Saved the {kept} as {result['saved']}.")
    return lines


def first_driver(result: Alternatives) -> list[str]:
    if not result["drivers"]:
        return []
    first, baseline = result["drivers"][0], result["candidates"][0]
    if not first["ratio_without"] > baseline["ratio"] + _LARGE_GAIN:
        return [f"Dropping any one feature raises the {ratio_name(result)} by little or nothing."]
    return [
        f"The first driver is {first['column']!r}. Without it, on the rows that chose, the ratio "
        f"goes from {ratio_text(baseline['ratio'])} to {ratio_text(first['ratio_without'])}, and "
        f"the AUC from {baseline['auc']:.3f} to {first['auc_without']:.3f}."
    ]


def _evidence(result: Alternatives) -> str:
    tested, change = result["tested"], result["change"]
    count = len(result["candidates"]) - 1
    if not (tested and change):
        return (
            f"None of the {count} candidates raised the ratio for a loss of at most "
            f"{result['max_loss']:g} in AUC."
        )
    text = (
        f"The best of {count} candidates comes from {recipe(tested)}. It changes the ratio by "
        f"{with_ends(change['ratio'], '+z.3f')}, and the AUC by "
        f"{with_ends(change['auc'], '+z.3f')}."
    )
    if not change["ratio"]["low"] > 0:
        return f"{text} That shows no gain beyond chance. More rows might find a small one."
    if not change["same_share"]:
        return f"{text} But its scores are so tied that it cannot select the same share."
    if not result["confirmed"]:
        is_over = -change["auc"]["value"] > result["max_loss"]
        verb = "is" if is_over else "could well be"
        return f"{text} But that loss {verb} over the {result['max_loss']:g} that is allowed."
    return text


def _worse_off(result: Alternatives) -> list[str]:
    if not result["confirmed"]:
        return []
    groups = [group for entry in result["attributes"] for group in entry["groups"]]
    losers = [
        f"{name_of(group)} ({percent(group['selection_rate']['baseline'])} to "
        f"{percent(group['selection_rate']['tested'])})"
        for group in sorted(groups, key=lambda each: each["selection_rate"]["change"]["value"])
        if group["worse_off"]
    ]
    if not losers:
        return ["No large group is worse off by more than chance explains."]
    more = f", and {len(losers) - 6} more" if len(losers) > 6 else ""
    return [
        "As the share selected is held, some must lose. These large groups are worse off, and get "
        f"the favourable decision less often: {', '.join(losers[:6])}{more}."
    ]


def _calibration(result: Alternatives) -> list[str]:
    """Evening out the decisions can make a score mean something else for one group."""
    whose, key = ("winner", "tested") if result["confirmed"] else ("baseline", "baseline")
    groups = [group for entry in result["attributes"] for group in entry["groups"]]
    gaps = [(group["calibration_gap"][key], group) for group in groups]
    if all(isnan(gap["value"]) for gap, _ in gaps):
        return []
    if not (off := [pair for pair in gaps if pair[0]["low"] > 0 or pair[0]["high"] < 0]):
        return [f"The {whose}'s chances fit every large group's observed rate, within chance."]
    gap, group = max(off, key=lambda pair: max(pair[0]["low"], -pair[0]["high"]))
    least, most = sorted([abs(gap["low"]), abs(gap["high"])])
    text = (
        f"The {whose}'s calibration is off for {name_of(group)}: it "
        f"{'over' if gap['value'] > 0 else 'under'}states their rate of {result['positive']!r} by "
        f"{with_interval(abs(gap['value']), least, most)} points."
    )
    before = points(group["calibration_gap"]["baseline"]["value"], "+")
    return [f"{text} The baseline's gap is {before}." if result["confirmed"] else text]


def _levelling_down(result: Alternatives) -> list[str]:
    """A ratio can rise while those at its bottom get nothing."""
    lowest = result["baseline"]["lowest"]
    if not (result["confirmed"] and result["rate"] == "selection_rate" and lowest):
        return []
    (rate,) = (
        group["selection_rate"]
        for entry in result["attributes"]
        for group in entry["groups"]
        if (group["columns"], group["values"]) == (lowest["columns"], lowest["values"])
    )
    text = (
        f"The group that was lowest, {name_of(lowest)}, goes from {percent(rate['baseline'])} to "
        f"{percent(rate['tested'])} selected."
    )
    if not rate["change"]["low"] > 0:
        text += " That could be chance, so the ratio may rise only because better-off groups lose."
    return [text]


def _still_lowest(result: Alternatives, kept: Measured) -> list[str]:
    if not ((lowest := kept["lowest"]) and (highest := kept["highest"])):
        return ["The ratio is undefined, since some large group has no rate on the untouched rows."]
    whose = "winner" if result["confirmed"] else "baseline"
    text = f"The {whose}'s lowest ratio is that of {name_of(lowest)} to {name_of(highest)}."
    if result["rate"] == "selection_rate" and kept["ratio"]["value"] < FOUR_FIFTHS:
        text += " It is below four fifths."
    return [text]
