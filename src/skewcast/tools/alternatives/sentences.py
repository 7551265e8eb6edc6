"""The sentences that state a search's answer and describe its candidates."""

from math import isnan

from skewcast._utils.errors import listing
from skewcast.data.groups import NamedGroup, group_name
from skewcast.data.reader.numbers import is_number
from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.mitigation.alternatives.candidates import Family
from skewcast.mitigation.alternatives.results import GroupChange, ModelRecipe
from skewcast.reporting.names import parity_name, readable
from skewcast.reporting.numbers import percent, points, ratio_text, with_ends, with_interval
from skewcast.tools.alternatives.results import Alternatives

FAMILIES: dict[Family, tuple[str, str]] = {
    "baseline": ("Baseline", "The classifier as it is."),
    "dropping": (
        "Dropping features",
        "Each feature is dropped in turn, and then up to three together.",
    ),
    "reweighing_outcomes": (
        "Reweighing by outcomes",
        "Training rows are weighted to even out the groups' outcomes.",
    ),
    "reweighing_decisions": (
        "Reweighing by decisions",
        "Training rows are weighted to counter the gaps in the baseline's decisions.",
    ),
    "penalty": ("Penalty", "Training penalises gaps between the groups' mean scores."),
    "tuning": ("Tuning", "The coefficients are tuned for AUC and the lowest ratio together."),
    "combination": (
        "Combination",
        "The best reweighing is combined with the best set of dropped features.",
    ),
}
"""The name and the description of each family of candidates."""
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
"""The rise in the ratio that dropping a feature must exceed, for the findings to name it."""


def ratio_name(result: Alternatives) -> str:
    if result["rate"] == "selection_rate":
        return "lowest impact ratio"
    return f"lowest ratio of {readable(result['rate']).lower()}"


def tested_name(result: Alternatives) -> str:
    return "winner" if result["confirmed"] else "best candidate"


def what_changed(result: Alternatives) -> list[str]:
    """Say how the best candidate differs from the baseline, for a reader outside the field."""
    if not (tested := result["tested"]):
        return []
    source = result["model_file"]
    baseline = f"the model in {source['file']}" if source else f"a {result['classifier']}"
    changes = [f"without {listing(tested['dropped'], 8)}"] if tested["dropped"] else []
    changes += [_CHANGES[tested["family"]]] if tested["family"] in _CHANGES else []
    return [
        f"The {tested_name(result)} is {baseline}, trained again on the same rows as the "
        f"baseline, but {', and '.join(changes)}."
    ]


def recipe(made: ModelRecipe) -> str:
    """Describe how a model was made, as a phrase that starts in lower case."""
    family = (
        "reweighing" if made["family"] == "combination" else FAMILIES[made["family"]][0].lower()
    )
    parts = [] if isnan(made["strength"]) else [f"{family} at a strength of {made['strength']:g}"]
    parts += [f"dropping {listing(made['dropped'])}"] if made["dropped"] else []
    return ", and ".join(parts) or "the baseline"


def name_of(group: NamedGroup) -> str:
    """Return a group's name, with its columns if a category is a bare number such as 0 or 1."""
    name = group_name(group["values"])
    return (
        f"{group_name(group['columns'])} {name}" if any(map(is_number, group["values"])) else name
    )


def lead(result: Alternatives) -> str:
    """Return the headline, which says whether an alternative was confirmed."""
    before, after = result["baseline"], result["chosen"]
    rows = f"{result['confirming_rows']:,} test rows"
    old = ratio_text(before["ratio"]["value"])
    if not result["confirmed"]:
        return (
            "No alternative was confirmed, so the baseline is kept. On "
            f"{rows}, its {ratio_name(result)} is {old} and its AUC is "
            f"{before['auc']['value']:.3f}."
        )
    return (
        f"A less discriminatory model was confirmed. On {rows}, the {ratio_name(result)} rises "
        f"from {old} to {ratio_text(after['ratio']['value'])}, and the AUC goes from "
        f"{before['auc']['value']:.3f} to {after['auc']['value']:.3f}."
    )


def answers(result: Alternatives) -> list[str]:
    """Return the findings that follow the headline."""
    lines = [
        *what_changed(result),
        _evidence(result),
        *_levelling_down(result),
        *_worse_off(result),
        *_still_lowest(result),
        *_calibration(result),
    ]
    if named := [f"{label} ({name})" for name, label in result["reference"].items()]:
        lines.append(f"Each ratio compares a group with the control group: {', '.join(named)}.")
    uses = "no protected column is needed to decide"
    if result["allowed"]:
        uses = f"the model decides by {listing(result['allowed'])} too, as you allowed"
    lines.append(
        f"The favourable decision is a prediction of {result['favourable']!r} for "
        f"{result['target']['column']}, and {percent(result['chosen']['share'])} of people get "
        f"it. One threshold applies to everyone, and {uses}."
    )
    lines.append(f"The aim is {parity_name(result['rate'])}.")
    if (given := result["threshold"]) is not None:
        lines.append(
            f"The baseline gives {result['positive']!r} to scores of {given:g} or more. Each "
            "alternative has its own threshold, set to select the same number of people."
        )
    if result["saved"]:
        lines.append(f"Saved the {_kept_name(result)} as {result['saved']}.")
    return lines


def first_driver(result: Alternatives) -> list[str]:
    """Name the feature whose removal raises the ratio most, if it does so by enough to matter."""
    if not result["drivers"]:
        return []
    first, baseline = result["drivers"][0], result["candidates"][0]
    if not first["ratio_without"] > baseline["ratio"] + _LARGE_GAIN:
        return [f"Dropping any one feature raises the {ratio_name(result)} by little or nothing."]
    return [
        f"The feature that drives the disparity most is {first['column']!r}. Without it, the ratio "
        f"on the validation rows goes from {ratio_text(baseline['ratio'])} to "
        f"{ratio_text(first['ratio_without'])}, and the AUC from {baseline['auc']:.3f} to "
        f"{first['auc_without']:.3f}."
    ]


def _kept_name(result: Alternatives) -> str:
    return "winner" if result["confirmed"] else "baseline"


def _large_groups(result: Alternatives) -> list[GroupChange]:
    return [group for entry in result["attributes"] for group in entry["groups"]]


def _evidence(result: Alternatives) -> str:
    """State the best candidate's measured changes, and why it was not confirmed if it was not."""
    tested, change = result["tested"], result["change"]
    count = len(result["candidates"]) - 1
    if not (tested and change):
        return (
            f"None of the {count} candidates raised the ratio while losing at most "
            f"{result['max_loss']:g} of AUC."
        )
    text = (
        f"The best of {count} candidates comes from {recipe(tested)}. It changes the ratio by "
        f"{with_ends(change['ratio'], '+z.3f')}, and the AUC by "
        f"{with_ends(change['auc'], '+z.3f')}."
    )
    if not change["ratio"]["low"] > 0:
        return (
            f"{text} The ratio shows no statistically significant gain, though more rows might "
            "reveal a small one."
        )
    if not change["same_share"]:
        return f"{text} But too many of its scores are tied for it to select the same share."
    if not result["confirmed"]:
        return f"{text} But that loss of AUC is over the {result['max_loss']:g} that is allowed."
    return text


def _worse_off(result: Alternatives) -> list[str]:
    """Name the large groups that the winner selects less often than the baseline does."""
    if not result["confirmed"]:
        return []
    groups = _large_groups(result)
    losers = [
        f"{name_of(group)} ({percent(group['selection_rate']['baseline'])} to "
        f"{percent(group['selection_rate']['tested'])})"
        for group in sorted(groups, key=lambda each: each["selection_rate"]["change"]["value"])
        if group["worse_off"]
    ]
    if not losers:
        return ["No large group is worse off by a statistically significant amount."]
    more = f", and {len(losers) - 6} more" if len(losers) > 6 else ""
    return [
        "The share selected stays the same, so one group's gain is another's loss. These large "
        f"groups get the favourable decision less often: {', '.join(losers[:6])}{more}."
    ]


def _calibration(result: Alternatives) -> list[str]:
    """Name the group for which the kept model is most clearly miscalibrated, if there is one.

    Evening out the decisions can make the same score mean different things in different groups.
    """
    whose, key = _kept_name(result), "tested" if result["confirmed"] else "baseline"
    gaps = [(group["calibration_gap"][key], group) for group in _large_groups(result)]
    if all(isnan(gap["value"]) for gap, _ in gaps):
        return []
    if not (off := [pair for pair in gaps if pair[0]["low"] > 0 or pair[0]["high"] < 0]):
        return [
            f"The {whose}'s probabilities match every large group's observed rate, to within "
            "sampling noise."
        ]
    gap, group = max(off, key=lambda pair: max(pair[0]["low"], -pair[0]["high"]))
    least, most = sorted([abs(gap["low"]), abs(gap["high"])])
    text = (
        f"The {whose}'s probabilities are miscalibrated for {name_of(group)}: they "
        f"{'over' if gap['value'] > 0 else 'under'}state the rate of {result['positive']!r} by "
        f"{with_interval(abs(gap['value']), least, most)} points."
    )
    before = points(group["calibration_gap"]["baseline"]["value"], "+")
    return [f"{text} The baseline's gap is {before}." if result["confirmed"] else text]


def _levelling_down(result: Alternatives) -> list[str]:
    """Say whether the lowest group gained, since a ratio also rises if only the highest falls."""
    lowest = result["baseline"]["lowest"]
    if not (result["confirmed"] and result["rate"] == "selection_rate" and lowest):
        return []
    (rate,) = (
        group["selection_rate"]
        for group in _large_groups(result)
        if (group["columns"], group["values"]) == (lowest["columns"], lowest["values"])
    )
    text = (
        f"The selection rate of the group that was lowest, {name_of(lowest)}, goes from "
        f"{percent(rate['baseline'])} to {percent(rate['tested'])}."
    )
    if not rate["change"]["low"] > 0:
        text += (
            " This is not a statistically significant gain, so the ratio may have risen only "
            "because better-off groups lose."
        )
    return [text]


def _still_lowest(result: Alternatives) -> list[str]:
    """Name the two groups between which the kept model's ratio is lowest."""
    kept = result["chosen"]
    if not ((lowest := kept["lowest"]) and (highest := kept["highest"])):
        return ["The ratio is undefined, since some large group has no rate on the test rows."]
    text = (
        f"The {_kept_name(result)}'s lowest ratio compares {name_of(lowest)} with "
        f"{name_of(highest)}."
    )
    if result["rate"] == "selection_rate" and kept["ratio"]["value"] < FOUR_FIFTHS:
        text += " It is below the 0.8 of the four-fifths rule."
    return [text]
