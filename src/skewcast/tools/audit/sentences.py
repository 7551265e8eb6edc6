"""The opening sentences of an audit, and the names that it gives to rates and decisions.

Each sentence says what was measured, and then how sure that is. The detailed findings on each
attribute and stratum are in `findings`.
"""

from itertools import groupby
from typing import Any, Literal

from skewcast._utils.errors import listing, rows
from skewcast.data.groups import group_name
from skewcast.data.outcomes import which_is_favourable
from skewcast.measures.criteria import PARITIES
from skewcast.reporting.names import capitalised, meaning_of, population, readable, unit
from skewcast.reporting.numbers import in_full, percent, points, ratio_text
from skewcast.tools.audit.results import Audit, Entry, Harm, ImpactRatio, any_flagged, is_uneven
from skewcast.tools.balance.describe import data_warnings

_MAX_WORST_HARMS = 4
"""The most worse-off groups that the opening lists, so that it stays short."""

Side = Literal["impact", "opposite_impact", "parity"]
"""The key under which an attribute's entry holds one set of its lowest ratios."""


def require_favourable(audit: Any) -> None:
    """Raise an error that asks for the favourable label, unless the user has stated it.

    `audit` needs only the fields that `what_was_decided` returns.
    """
    if audit["favourable_assumed"]:
        labels = audit["favourable"], audit["unfavourable"]
        raise which_is_favourable({label: decision(audit, label) for label in labels})


def sides(audit: Audit) -> dict[Side, str]:
    """Return each label that may be the favourable one, under the key that holds its ratios."""
    if audit["favourable_assumed"]:
        return {"impact": audit["favourable"], "opposite_impact": audit["unfavourable"]}
    return {"impact": audit["favourable"]}


def rate_name(audit: Audit) -> str:
    """Return a name for `favourable_rate` that takes no side if the user has not taken one."""
    return f"rate of {audit['favourable']!r}" if audit["favourable_assumed"] else "favourable rate"


def ratio_name(audit: Audit) -> str:
    """Return a name for the impact ratio that takes no side if the user has not taken one."""
    return f"ratio for {audit['favourable']!r}" if audit["favourable_assumed"] else "impact ratio"


def headline_side(audit: Audit) -> Side:
    """Return the key of the ratios on which the headline and `fail_below` are based."""
    return "parity" if "rate" in audit else "impact"


def headline_ratio(audit: Audit) -> str:
    """Return the name of the ratio on which the headline and `fail_below` are based."""
    if "rate" not in audit:
        return ratio_name(audit)
    name = readable(audit["rate"]).lower()
    return f"ratio of the {name} of {audit['favourable']!r} ({PARITIES[audit['rate']]})"


def lead(audit: Audit) -> str:
    """Return the first paragraph: the lowest ratio, who is worse off, and `fail_below`'s result."""
    if audit["constant_model"]:
        sentences = [_constant(audit)]
    elif not audit["tests"]:
        sentences = [
            f"No gap could be tested, as no two groups have rows{in_the_same_stratum(audit)}. "
            "That is not a sign of fairness."
        ]
    elif audit["favourable_assumed"] and "classes" in audit:
        sentences = [_classes_lead(audit)]
    elif audit["favourable_assumed"]:
        sentences = [
            f"If people want {decision(audit, label)}, {_lowest_ratio(audit, side)}"
            for side, label in sides(audit).items()
        ]
        sentences += [
            _groups_worse_off(audit),
            "To say which decision people want, give --favourable.",
        ]
    else:
        lowest = capitalised(_lowest_ratio(audit, headline_side(audit)))
        sentences = [lowest, *_nearly_everyone(audit), _groups_worse_off(audit)]
    if "fail_below" in audit:
        gate = audit["fail_below"]
        outcome = "NOT met" if gate["failed"] else "met"
        required = f"{gate['ratio']:g} that you required{against_highest(audit)}"
        sentences.append(f"The ratio of {required} is {outcome}.")
        sentences += _strata_below(audit)
    return " ".join(sentences)


def summary(audit: Audit) -> str:
    """Return sentences on the table's size, the favourable decision and the accuracy."""
    wanted, share = decision(audit, audit["favourable"]), _share_favoured(audit)
    text = f"The table has {population(audit)}"
    if audit["favourable_assumed"]:
        text += f", and {share:.1%} get {wanted}."
    else:
        text += f". The favourable decision is {wanted}, and {share:.1%} get it."
    if "target" in audit:
        text += f" The positive label is {audit['positive']!r}, and the predictions are right for "
        text += f"{audit['accuracy']:.1%}."
    return text


def warnings(audit: Audit) -> list[str]:
    """Return the warnings about incomplete data, and about what the ratios do not cover."""
    undecided = audit["rows_without_decision"]
    lacking = {
        "have no decision": undecided,
        "have no outcome, so no error rate counts them": audit["rows_without_outcome"] - undecided,
        "are in no period": audit.get("rows_without_period", 0),
    }
    return data_warnings(audit, lacking) + _untested(audit)


def notes(audit: Audit) -> list[str]:
    """Return the notes on how the table was read, and on the rows that were left out."""
    lines = list(audit["notes"])
    if undecided := audit["rows_without_decision"]:
        lines.append(f"Left out {rows(undecided)} without a decision.")
    if undated := audit.get("rows_without_period"):
        lines.append(
            f"The results by period leave out {rows(undated)} without a period. The overall "
            "results include them."
        )
    if unlabelled := audit["rows_without_outcome"] - undecided:
        lines.append(
            f"The error rates leave out {rows(unlabelled)} without a target. The selection rates "
            "include them."
        )
    return lines


def single_columns(audit: Audit) -> list[Entry]:
    """Return the entries of the protected columns, without their intersections."""
    return [entry for entry in audit["attributes"] if len(entry["columns"]) == 1]


def harms(audit: Audit) -> list[Harm]:
    """Return the harms to report, which are none unless the favourable label was stated."""
    return [] if audit["favourable_assumed"] else audit["harms"]


def worst_harms(audit: Audit) -> list[Harm]:
    """Return the worst harm of each of the few worst-off groups."""
    first: dict[object, Harm] = {}
    for harm in harms(audit):
        first.setdefault((*harm["columns"], *harm["values"]), harm)
    return list(first.values())[:_MAX_WORST_HARMS]


def harm_sentence(harm: Harm, audit: Audit) -> str:
    """Describe one harm, always in terms of how often people get the favourable decision."""
    own, theirs = harm["value"], harm["reference_value"]
    if harm["difference"] > 0:
        # A higher rate is worse only for the unfavourable decision, so quote its complement.
        own = 1 - own
        theirs = 1 - theirs
    among = [f"with the same {audit['within']}"] if "within" in audit else []
    if harm["rate"] != "favourable_rate":
        outcome = audit["target"]["values"][harm["rate"] == "true_positive_rate"]
        among.append(f"whose {audit['target']['column']} was {outcome!r}")
    subject = f"Among people {' and '.join(among)}, those" if among else "People"
    were_selected = (
        audit["prediction"]["kind"] == "selected" and audit["favourable"] == audit["positive"]
    )
    verb = "were selected" if were_selected else "got the favourable decision"
    least, most = sorted([abs(harm["low"]), abs(harm["high"])])
    text = (
        f"{subject} whose {described(harm['columns'], harm['values'])} {verb} less often than "
        f"those whose {described(harm['columns'], harm['reference'])}: {percent(own)} against "
        f"{percent(theirs)}. The gap is {points(abs(harm['difference']))} points (confidence "
        f"interval {points(least)} to {points(most)})."
    )
    if harm["beyond_attributes"]:
        text += " The gap is wider than these categories' separate effects would predict."
    return text


def against_four_fifths(result: ImpactRatio) -> str:
    """Return how a ratio compares with four fifths, as a phrase for a table's cell."""
    side = "at least four fifths" if result["passes"] else "below four fifths"
    if result["verdict"] == "undecided":
        return f"{side} (could be sampling noise)"
    return f"{side} (statistically significant)"


def four_fifths_sentence(result: ImpactRatio) -> str:
    """Return a sentence on whether a ratio meets the four-fifths rule, and how sure that is."""
    verb, other = "falls short of", "of 0.8 or more"
    if result["passes"]:
        verb, other = "meets", "below 0.8"
    sample = "and the sample is large enough"
    if result["verdict"] == "undecided":
        sample = "but the sample is too small"
    return f"The ratio {verb} the four-fifths rule, {sample} to rule out a true ratio {other}."


def meaning(rate: str, audit: Audit) -> str:
    """Return what a rate measures, in words that complete "the groups differ in"."""
    if rate == "favourable_rate" and audit["favourable_assumed"]:
        return f"how often they get {decision(audit, audit['favourable'])}"
    return meaning_of(rate)


def described(columns: list[str], values: list[str]) -> str:
    """Describe a group in words, as in "sex is female and race is black"."""
    return " and ".join(f"{name} is {value}" for name, value in zip(columns, values, strict=True))


def _strata_below(audit: Audit) -> list[str]:
    """Return a sentence that lists the strata that fail `fail_below`, with their ratios."""
    lowest: dict[str, str] = {}
    for each in sorted(audit["fail_below"].get("strata_below", []), key=lambda x: x["ratio"]):
        figure = f"{ratio_text(each['ratio'])} for {group_name(each['values'])}"
        lowest.setdefault(each["stratum"], f"{each['stratum']} ({figure})")
    return [f"It fails where {audit['within']} is {', '.join(lowest.values())}."] if lowest else []


def against_highest(audit: Audit) -> str:
    """Return " against the highest group" if the user named a reference, or else nothing."""
    is_named = any("to_reference" in entry["impact"] for entry in audit["attributes"])
    return " against the highest group" if is_named else ""


def _classes_lead(audit: Audit) -> str:
    """Return the first paragraph for three or more classes with no stated favourable one."""
    uneven = [each["value"] for each in audit["classes"] if is_uneven(each)]
    verdict = "No class has a statistically significant gap between groups."
    if uneven:
        verdict = (
            f"Groups get {listing(uneven)} at rates that differ by a statistically significant "
            "margin."
        )
    return (
        f"The tool sorts people into {len(audit['classes'])} classes. {verdict} The details below "
        f"are for {audit['favourable']!r}. To say which class people want, give --favourable."
    )


def in_the_same_stratum(audit: Audit) -> str:
    """Return words such as " among people with the same job", or nothing without strata."""
    return f" among people with the same {audit['within']}" if "within" in audit else ""


def decision(audit: Audit, label: str) -> str:
    """Return the decision that a label stands for, such as "a score of 0.5 or more"."""
    prediction = audit["prediction"]
    is_high = label == audit["positive"]
    if prediction["kind"] == "selected":
        return "being selected" if is_high else "not being selected"
    if "target" in audit:
        return f"a prediction of {label!r} for {audit['target']['column']}"
    if prediction["kind"] == "median":
        return "a score above the median" if is_high else "a score at or below the median"
    if (threshold := prediction["threshold"]) is not None:
        text = in_full(threshold)
        return f"a score of {text} or more" if is_high else f"a score below {text}"
    return f"{label!r} in {prediction['column']}"


def _share_favoured(audit: Audit) -> float:
    is_positive = audit["favourable"] == audit["positive"]
    return audit["positive_rate"] if is_positive else 1 - audit["positive_rate"]


def _nearly_everyone(audit: Audit) -> list[str]:
    """Return a caveat if nearly everyone gets the favourable decision, with the opposite ratio."""
    if "opposite_impact" not in audit["attributes"][0] or "rate" in audit:
        return []
    text = (
        f"But nearly everyone ({percent(_share_favoured(audit))}) gets the favourable decision, "
        "which brings every such ratio near 1."
    )
    ends = [(e["opposite_impact"]["large_groups"], e["columns"]) for e in audit["attributes"]]
    known = [pair for pair in ends if pair[0]["passes"] is not None]
    if not known:
        return [text]
    result, columns = min(known, key=lambda pair: _worst_first(pair[0]))
    return [
        f"{text} For the other decision, the lowest ratio by {group_name(columns)} is "
        f"{ratio_text(result['ratio'])}: {group_name(result['highest'] or [])} gets it most often, "
        f"and {group_name(result['lowest'] or [])} least."
    ]


def _worst_first(result: ImpactRatio) -> tuple[int, float]:
    """Return a sort key that puts the clear failures first, then the undecided ratios."""
    return ["fails", "undecided", "passes"].index(result["verdict"]), result["ratio"]


def _lowest_ratio(audit: Audit, side: Side) -> str:
    """Describe the audit's most worrying ratio, in sentences that start in lower case.

    The caller either capitalises the text or puts a clause before it.
    """

    def ratio_of(entry: Entry) -> ImpactRatio:
        return entry[side].get("to_reference", entry[side]["large_groups"])

    name = headline_ratio(audit) if side == "parity" else "impact ratio"
    tested = [each for each in audit["attributes"] if ratio_of(each)["passes"] is not None]
    if not tested:
        return f"there is no {name} among the groups with at least 2% of the people."
    entry = min(tested, key=lambda each: _worst_first(ratio_of(each)))
    result = ratio_of(entry)
    lowest = next(group for group in entry["groups"] if group["values"] == result["lowest"])
    text = "overall, the" if "within" in audit else "the"
    text += f" lowest {name} by {group_name(entry['columns'])} is "
    text += f"{ratio_text(result['ratio'])}, for {group_name(lowest['values'])}"
    if result["verdict"] == "undecided":
        text += f" ({lowest['n']:,} {unit(audit)})"
    if "to_reference" in entry[side]:
        text += f" against the reference, {group_name(result['highest'] or [])}"
    if entry["impact"]["left_out"]:
        text += ", leaving out the groups under 2% of the people"
    text += f". {four_fifths_sentence(result)}"
    tested_columns = [each["columns"] for each in tested]
    untested = [
        e["columns"][0] for e in single_columns(audit) if e["columns"] not in tested_columns
    ]
    if untested:
        text += f" There is no such ratio for {', '.join(untested)}."
    return text


def _groups_worse_off(audit: Audit) -> str:
    """Return a sentence on how many groups are worse off, or else on whether any groups differ."""
    count = len({(tuple(harm["columns"]), tuple(harm["values"])) for harm in harms(audit)})
    among = in_the_same_stratum(audit)
    if count:
        groups = f"{count:,} groups are" if count > 1 else "1 group is"
        return f"{groups} worse off{among}, by a statistically significant margin."
    if any_flagged(audit["attributes"]):
        end = "" if audit["favourable_assumed"] else ", but no single group is clearly worse off"
        return f"The groups differ{among} by a statistically significant margin{end}."
    if any(any_flagged(stratum["attributes"]) for stratum in audit.get("strata", [])):
        return (
            f"For at least one value of {audit['within']}, the groups differ by a statistically "
            "significant margin."
        )
    return (
        f"No gap{among} is statistically significant. That does not prove that the "
        "decisions are fair."
    )


def _constant(audit: Audit) -> str:
    """Return the first paragraph for decisions that are the same for everyone."""
    if "target" in audit or audit["favourable_assumed"]:
        return (
            "The model is constant: everyone gets the same decision, which is no sign of fairness."
        )
    if (audit["positive_rate"] > 0) != (audit["favourable"] == audit["positive"]):
        return "Nobody gets the favourable decision, so there is no impact ratio."
    return (
        "Everyone gets the favourable decision, so every impact ratio is 1. If a model decided, "
        "the model is constant, which is no sign of fairness."
    )


def _untested(audit: Audit) -> list[str]:
    """Return warnings about the attributes, groups and strata that the ratios do not cover."""
    if audit["constant_model"]:
        return []
    lines = []
    entries = audit["attributes"] if "fail_below" in audit else single_columns(audit)
    side, name = headline_side(audit), headline_ratio(audit) if "rate" in audit else "impact ratio"
    if lacking := [e["columns"] for e in entries if e[side]["large_groups"]["passes"] is None]:
        lines.append(
            f"There is no {name} among large groups for {listing(map(group_name, lacking), 6)}. "
            "A ratio needs two groups with at least 2% of the people each, and someone in them "
            "who gets the favourable decision."
        )
    if "fail_below" in audit and (below := audit["fail_below"]["small_groups_below"]):
        names = [described(group["columns"], group["values"]) for group in below]
        lines.append(
            "The required ratio does not cover groups under 2% of the people. These groups are "
            f"below it by a statistically significant margin: {listing(names, 6)}."
        )
    untested = audit["fail_below"].get("strata_untested", []) if "fail_below" in audit else []
    for (column,), strata in groupby(untested, lambda each: each["columns"]):
        names = [each["stratum"] for each in strata]
        lines.append(
            f"The required ratio by {column} cannot be tested where {audit['within']} is "
            f"{listing(names, len(names))}. The test needs two groups of {audit['min_size']} "
            "people or more, and someone in them who gets the favourable decision."
        )
    return lines
