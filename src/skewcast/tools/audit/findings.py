"""The detailed findings of an audit, on each attribute and each stratum.

They follow the opening that `sentences` writes, and use its names for rates and decisions.
"""

from skewcast._utils.errors import listing
from skewcast.data.groups import group_name
from skewcast.measures.criteria import CRITERIA_BY_KEY
from skewcast.reporting.numbers import clearest_gap, points, ratio_text, with_interval
from skewcast.tools.audit.results import Audit, Entry, ImpactRatio
from skewcast.tools.audit.sentences import (
    decision,
    four_fifths_sentence,
    in_the_same_stratum,
    meaning,
    rate_name,
    sides,
)


def low_ratios(entry: Entry, audit: Audit) -> list[str]:
    """Return a finding for each decision whose lowest impact ratio is below four fifths."""

    def compared(result: ImpactRatio, what: str) -> str:
        if not (result["lowest"] and result["highest"]):
            return "no two groups are left to compare."
        return (
            f"{group_name(result['lowest'])} gets {what} {ratio_text(result['ratio'])} times as "
            f"often as {group_name(result['highest'])}. {four_fifths_sentence(result)}"
        )

    lines = []
    for side, label in sides(audit).items():
        impact = entry[side]
        result = impact.get("to_reference", impact["all_groups"])
        if result["passes"] is not False:
            continue
        what = decision(audit, label) if audit["favourable_assumed"] else "the favourable decision"
        text = f"By {group_name(entry['columns'])}, {compared(result, what)}"
        if impact["left_out"] and "to_reference" not in impact:
            small = listing(map(group_name, impact["left_out"]), 8)
            text += f" Without the groups under 2% of the people ({small}), "
            text += compared(impact["large_groups"], what)
        lines.append(text)
    return lines


def flags(entry: Entry, audit: Audit) -> list[str]:
    """Return a finding for each of an attribute's gaps that is statistically significant."""
    lines = []
    for criterion, gap in entry["unfairness"].items():
        if not gap["flagged"]:
            continue
        rate = _rate_of(criterion)
        pair, _ = clearest_gap(entry["groups"], rate, "value")
        text = f"FLAG {group_name(entry['columns'])}: the groups differ in {meaning(rate, audit)}"
        if "within" in audit:
            # The test is within strata but the groups' rates are overall, so they need not show it.
            text += (
                f". The difference{in_the_same_stratum(audit)} is statistically significant. "
                f"Without allowing for {audit['within']}, the clearest gap is {pair}."
            )
        else:
            text += f" ({pair}). The difference is statistically significant."
        if gap["value"] <= gap["noise_high"]:
            text += " The mean gap does not show it, because small groups add so much noise."
        lines.append(text)
    return lines


def on_strata(audit: Audit) -> list[str]:
    return effects_of_strata(audit) + gaps_in_strata(audit)


def effects_of_strata(audit: Audit) -> list[str]:
    """Return a finding for each attribute on whether the strata explain its clearest gap."""
    endings = {
        "explains": "So {} explains the overall gap.",
        "reverses": "So allowing for {} reverses the overall gap.",
        "remains": "So {} does not explain the gap away.",
        "unclear": "The data cannot tell whether {} explains the gap.",
    }
    return [
        f"The {rate_name(audit)} of {group_name(found['lowest'])} differs from that of "
        f"{group_name(found['highest'])} by {points(found['overall_difference'], '+')} points "
        f"overall, and by {with_interval(found['difference'], found['low'], found['high'], '+')}"
        f"{in_the_same_stratum(audit)}. {endings[found['effect']].format(audit['within'])}"
        for entry in audit["attributes"]
        if (found := entry.get("within"))
    ]


def gaps_in_strata(audit: Audit) -> list[str]:
    """Return a finding for each attribute that has a significant gap in a stratum.

    Single columns come before intersections, and then stronger evidence comes first.
    """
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
                f"{group_name(entry['columns'])} differ in {meaning(rate, audit)} ({pair}). The "
                "difference is statistically significant."
            )
            found.append((len(entry["columns"]), -evidence, text))
    return [text for *_, text in sorted(found)]


def _rate_of(criterion: str) -> str:
    """Return the rate that a finding quotes for a criterion."""
    return "favourable_rate" if criterion == "independence" else CRITERIA_BY_KEY[criterion].rate
