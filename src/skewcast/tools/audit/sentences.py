"""An audit in words. Each finding says what was measured, and then how sure that is."""

from itertools import groupby
from typing import Any, Literal

from skewcast._utils.errors import listing, rows
from skewcast.data.groups import group_name
from skewcast.data.outcomes import which_is_favourable
from skewcast.measures.criteria import CRITERIA_BY_KEY, PARITIES
from skewcast.reporting.names import capitalised, meaning_of, population, readable, unit
from skewcast.reporting.numbers import (
    clearest_gap,
    in_full,
    percent,
    points,
    ratio_text,
    with_interval,
)
from skewcast.tools.audit.results import Audit, Entry, Harm, ImpactRatio
from skewcast.tools.balance.describe import data_warnings

_WORST = 4

Side = Literal["impact", "opposite_impact", "parity"]


def require_favourable(audit: Any) -> None:
    """`audit` needs only the fields that say what was decided."""
    if audit["favourable_assumed"]:
        labels = audit["favourable"], audit["unfavourable"]
        raise which_is_favourable({label: decision(audit, label) for label in labels})


def sides(audit: Audit) -> dict[Side, str]:
    """The label of each decision that may be the favourable one, by the key of its ratios."""
    if audit["favourable_assumed"]:
        return {"impact": audit["favourable"], "opposite_impact": audit["unfavourable"]}
    return {"impact": audit["favourable"]}


def rate_name(audit: Audit) -> str:
    """What the audit's `favourable_rate` can be called."""
    return f"rate of {audit['favourable']!r}" if audit["favourable_assumed"] else "favourable rate"


def ratio_name(audit: Audit) -> str:
    return f"ratio for {audit['favourable']!r}" if audit["favourable_assumed"] else "impact ratio"


def headline_side(audit: Audit) -> Side:
    return "parity" if "rate" in audit else "impact"


def headline_ratio(audit: Audit) -> str:
    """What the ratio that the headline and the gate are about can be called."""
    if "rate" not in audit:
        return ratio_name(audit)
    name = readable(audit["rate"]).lower()
    return f"ratio of the {name} of {audit['favourable']!r} ({PARITIES[audit['rate']]})"


def lead(audit: Audit) -> str:
    if audit["constant_model"]:
        sentences = [_constant(audit)]
    elif not audit["tests"]:
        sentences = [
            f"No gap could be tested, as no two groups have rows{_alike(audit)}. That is not a "
            "sign of fairness."
        ]
    elif audit["favourable_assumed"] and "classes" in audit:
        sentences = [_all_classes(audit)]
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
    undecided = audit["rows_without_decision"]
    lacking = {
        "have no decision": undecided,
        "have no outcome, so no error rate counts them": audit["rows_without_outcome"] - undecided,
        "are in no period": audit.get("rows_without_period", 0),
    }
    return data_warnings(audit, lacking) + _untested(audit)


def notes(audit: Audit) -> list[str]:
    lines = list(audit["notes"])
    if undecided := audit["rows_without_decision"]:
        lines.append(f"Left out {rows(undecided)} without a decision.")
    if undated := audit.get("rows_without_period"):
        lines.append(f"The periods leave out {rows(undated)} without one. The rest counts them.")
    if unlabelled := audit["rows_without_outcome"] - undecided:
        lines.append(
            f"The error rates leave out {rows(unlabelled)} without a target. The selection rates "
            "count them."
        )
    return lines


def single_columns(audit: Audit) -> list[Entry]:
    return [entry for entry in audit["attributes"] if len(entry["columns"]) == 1]


def harms(audit: Audit) -> list[Harm]:
    """Nobody is worse off until it is known what people want."""
    return [] if audit["favourable_assumed"] else audit["harms"]


def worst_harms(audit: Audit) -> list[Harm]:
    """Each group once."""
    first: dict[object, Harm] = {}
    for harm in harms(audit):
        first.setdefault((*harm["columns"], *harm["values"]), harm)
    return list(first.values())[:_WORST]


def harm_sentence(harm: Harm, audit: Audit) -> str:
    own, theirs = harm["value"], harm["reference_value"]
    if harm["difference"] > 0:  # It is a rate of the unfavourable decision.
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
        f"{percent(theirs)}. Allowing for chance, the gap is {points(least)} to {points(most)} "
        "points."
    )
    if harm["beyond_attributes"]:
        text += " That is worse than these attributes suggest one by one."
    return text


def against_four_fifths(result: ImpactRatio) -> str:
    """How a ratio stands to four fifths, in words that complete "the ratio is"."""
    side = "at least four fifths" if result["passes"] else "below four fifths"
    if result["verdict"] == "undecided":
        return f"{side}, but that could be chance"
    return f"{side}, by more than chance explains"


def impact_findings(entry: Entry, audit: Audit) -> list[str]:
    def compared(result: ImpactRatio, what: str) -> str:
        if not (result["lowest"] and result["highest"]):
            return "no two groups are left"
        return (
            f"{group_name(result['lowest'])} gets {what} {ratio_text(result['ratio'])} times as "
            f"often as {group_name(result['highest'])}. That is {against_four_fifths(result)}"
        )

    lines = []
    for side, label in sides(audit).items():
        impact = entry[side]
        result = impact.get("to_reference", impact["all_groups"])
        if result["passes"] is not False:
            continue
        what = decision(audit, label) if audit["favourable_assumed"] else "the favourable decision"
        text = f"By {group_name(entry['columns'])}, {compared(result, what)}."
        if impact["left_out"] and "to_reference" not in impact:
            small = listing(map(group_name, impact["left_out"]), 8)
            text += f" Without the groups under 2% ({small}), "
            text += f"{compared(impact['large_groups'], what)}."
        lines.append(text)
    return lines


def meaning(rate: str, audit: Audit) -> str:
    if rate == "favourable_rate" and audit["favourable_assumed"]:
        return f"how often they get {decision(audit, audit['favourable'])}"
    return meaning_of(rate)


def flags(entry: Entry, audit: Audit) -> list[str]:
    lines = []
    for criterion, gap in entry["unfairness"].items():
        if not gap["flagged"]:
            continue
        rate = _rate_of(criterion)
        pair, _ = clearest_gap(entry["groups"], rate, "value")
        text = (
            f"FLAG {group_name(entry['columns'])}: the groups differ in {meaning(rate, audit)}, by "
            f"more than chance explains ({pair})."
        )
        if gap["value"] <= gap["noise_high"]:
            text += " The noise of small groups hides that from the mean gap."
        lines.append(text)
    return lines


def strata_sentences(audit: Audit) -> list[str]:
    return effects_of_strata(audit) + gaps_in_strata(audit)


def effects_of_strata(audit: Audit) -> list[str]:
    endings = {
        "explains": "So {} explains the overall gap.",
        "reverses": "So {} reverses the overall gap.",
        "remains": "So {} does not explain the gap away.",
        "unclear": "The data cannot tell what {} does to the gap.",
    }
    return [
        f"The {rate_name(audit)} of {group_name(found['lowest'])} differs from that of "
        f"{group_name(found['highest'])} by {points(found['overall_difference'], '+')} points "
        f"overall, and by {with_interval(found['difference'], found['low'], found['high'], '+')}"
        f"{_alike(audit)}. {endings[found['effect']].format(audit['within'])}"
        for entry in audit["attributes"]
        if (found := entry.get("within"))
    ]


def gaps_in_strata(audit: Audit) -> list[str]:
    """Those beyond chance: single columns first, and then by the strength of the evidence."""
    found = []
    for stratum in audit.get("strata", []):
        for entry in stratum["attributes"]:
            flagged = [_rate_of(key) for key, gap in entry["unfairness"].items() if gap["flagged"]]
            if not flagged:
                continue
            gaps = {rate: clearest_gap(entry["groups"], rate, "value") for rate in flagged}
            rate, (pair, evidence) = max(gaps.items(), key=lambda item: item[1][1])
            text = (
                f"Where {audit['within']} is {stratum['value']}, the groups by "
                f"{group_name(entry['columns'])} differ in {meaning(rate, audit)}, by more than "
                f"chance explains ({pair})."
            )
            found.append((len(entry["columns"]), -evidence, text))
    return [text for *_, text in sorted(found)]


def described(columns: list[str], values: list[str]) -> str:
    return " and ".join(f"{name} is {value}" for name, value in zip(columns, values, strict=True))


def _rate_of(criterion: str) -> str:
    return "favourable_rate" if criterion == "independence" else CRITERIA_BY_KEY[criterion].rate


def _strata_below(audit: Audit) -> list[str]:
    """Each stratum that fails the gate, with its lowest ratio."""
    lowest: dict[str, str] = {}
    for each in sorted(audit["fail_below"].get("strata_below", []), key=lambda x: x["ratio"]):
        figure = f"{ratio_text(each['ratio'])} for {group_name(each['values'])}"
        lowest.setdefault(each["stratum"], f"{each['stratum']} ({figure})")
    return [f"It fails where {audit['within']} is {', '.join(lowest.values())}."] if lowest else []


def against_highest(audit: Audit) -> str:
    """For a ratio that is not to the reference, if the user named one."""
    is_named = any("to_reference" in entry["impact"] for entry in audit["attributes"])
    return " against the highest group" if is_named else ""


def _all_classes(audit: Audit) -> str:
    uneven = [
        each["value"]
        for each in audit["classes"]
        if any(
            entry["unfairness"]["independence"]["flagged"]
            for part in (each, *each["strata"])
            for entry in part["attributes"]
        )
    ]
    verdict = "No class has a gap between groups that is larger than chance explains."
    if uneven:
        verdict = f"Groups get {listing(uneven)} at rates that differ by more than chance explains."
    return (
        f"The tool sorts people into {len(audit['classes'])} classes. {verdict} The details below "
        f"are for {audit['favourable']!r}. To say which class people want, give --favourable."
    )


def _alike(audit: Audit) -> str:
    return f" among people with the same {audit['within']}" if "within" in audit else ""


def decision(audit: Audit, label: str) -> str:
    """What one of the two labels stands for."""
    prediction = audit["prediction"]
    is_high = label == audit["positive"]
    if prediction["kind"] == "selected":
        return "being selected" if is_high else "not being selected"
    if "target" in audit:
        return f"a prediction of {label!r} for {audit['target']['column']}"
    if prediction["kind"] == "median":
        return "a score above the median" if is_high else "a score at or below the median"
    if (threshold := prediction["threshold"]) is not None:
        cut = in_full(threshold)
        return f"a score of {cut} or more" if is_high else f"a score below {cut}"
    return f"{label!r} in {prediction['column']}"


def _share_favoured(audit: Audit) -> float:
    is_positive = audit["favourable"] == audit["positive"]
    return audit["positive_rate"] if is_positive else 1 - audit["positive_rate"]


def _nearly_everyone(audit: Audit) -> list[str]:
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
    result, columns = min(known, key=lambda pair: _standing(pair[0]))
    return [
        f"{text} For the other decision, the lowest ratio by {group_name(columns)} is "
        f"{ratio_text(result['ratio'])}: {group_name(result['highest'] or [])} gets it most often, "
        f"and {group_name(result['lowest'] or [])} least."
    ]


def _standing(result: ImpactRatio) -> tuple[int, float]:
    """The worst ratio is one clearly below four fifths, or else one that is in doubt."""
    return ["fails", "undecided", "passes"].index(result["verdict"]), result["ratio"]


def _lowest_ratio(audit: Audit, side: Side) -> str:
    """It starts in lower case."""

    def ratio_of(entry: Entry) -> ImpactRatio:
        return entry[side].get("to_reference", entry[side]["large_groups"])

    name = headline_ratio(audit) if side == "parity" else "impact ratio"
    tested = [each for each in audit["attributes"] if ratio_of(each)["passes"] is not None]
    if not tested:
        return f"there is no {name} among the groups with at least 2% of the people."
    entry = min(tested, key=lambda each: _standing(ratio_of(each)))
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
    text += f". That is {against_four_fifths(result)}."
    tested_columns = [each["columns"] for each in tested]
    untested = [
        e["columns"][0] for e in single_columns(audit) if e["columns"] not in tested_columns
    ]
    if untested:
        text += f" There is no such ratio for {', '.join(untested)}."
    return text


def _groups_worse_off(audit: Audit) -> str:
    count = len({(tuple(harm["columns"]), tuple(harm["values"])) for harm in harms(audit)})
    if count:
        groups = f"{count:,} groups are" if count > 1 else "1 group is"
        return f"{groups} worse off{_alike(audit)}, by more than chance explains."
    if any(flags(entry, audit) for entry in audit["attributes"]):
        end = "" if audit["favourable_assumed"] else ", but no single group is clearly worse off"
        return f"The groups differ{_alike(audit)} by more than chance explains{end}."
    if gaps_in_strata(audit):
        return f"In at least one {audit['within']}, the groups differ by more than chance explains."
    return (
        f"No gap{_alike(audit)} is larger than chance explains. That does not prove the decisions "
        "fair."
    )


def _constant(audit: Audit) -> str:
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
    """What the ratios do not cover."""
    if audit["constant_model"]:
        return []
    lines = []
    entries = audit["attributes"] if "fail_below" in audit else single_columns(audit)
    side, name = headline_side(audit), headline_ratio(audit) if "rate" in audit else "impact ratio"
    if lacking := [e["columns"] for e in entries if e[side]["large_groups"]["passes"] is None]:
        lines.append(
            f"No {name} among large groups for {listing(map(group_name, lacking), 6)}. It "
            "takes two groups with 2% of the people each, and someone in them who gets the "
            "favourable decision."
        )
    if "fail_below" in audit and (below := audit["fail_below"]["small_groups_below"]):
        names = [described(group["columns"], group["values"]) for group in below]
        lines.append(
            "The required ratio does not cover groups under 2% of the people. These are below it "
            f"by more than chance explains: {listing(names, 6)}."
        )
    untested = audit["fail_below"].get("strata_untested", []) if "fail_below" in audit else []
    for (column,), strata in groupby(untested, lambda each: each["columns"]):
        names = [each["stratum"] for each in strata]
        lines.append(
            f"The required ratio by {column} cannot be tested where {audit['within']} is "
            f"{listing(names, len(names))}. That takes two groups of {audit['min_size']} people or "
            "more, and someone in them who gets the favourable decision."
        )
    return lines
