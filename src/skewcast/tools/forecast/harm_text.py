"""The harm of a small share, in words and a table. The advice is what the study found."""

from collections.abc import Iterator, Sequence

import pandas as pd

from skewcast.data.groups import group_name
from skewcast.reporting.document import Table
from skewcast.reporting.numbers import percent, with_ends
from skewcast.tools.forecast.harm import CLEAR_HARM, MIN_ROWS, SMALL, TIMES
from skewcast.tools.forecast.results import Forecast, Group, Representation

_MOST_NAMED = 3
_ADVICE: dict[str | None, str] = {
    "reweighing": "Reweighing should win back most of it, and may widen the gap in selection "
    "rates.",
    "real rows": "That takes real rows: with so few, reweighing or SMOTE would add much noise.",
}


def harm_findings(forecast: Forecast) -> Iterator[str]:
    """On the groups that are harmed, or under four fifths of an equal share."""
    kinds: dict[str, dict[str, Representation]] = {"harmed": {}, "no": {}, "cannot tell": {}}
    tiny = []
    for entry in forecast["attributes"]:
        for group in entry["groups"]:
            name = f"{group_name(group['values'])} ({group_name(entry['columns'])})"
            if (found := group["representation"]) is None:
                tiny += [name] if 0 < group["n"] < MIN_ROWS else []
            elif found["harmed"] or found["share"] < SMALL * found["equal_share"]:
                kinds[_verdict(found)][name] = found
    harmed, unharmed, unclear = kinds.values()
    worst = sorted(harmed, key=lambda name: -_rise(harmed[name])["value"])
    for name in worst[:_MOST_NAMED]:
        found = harmed[name]
        yield (
            f"Being {percent(found['share'])} of the rows raises the error for {name} by about "
            f"{with_ends(_rise(found), 'z.0%')}. An equal share, {percent(found['equal_share'])}, "
            f"would take {found['harm']['value']:.4f} off its Brier score, and add "
            f"{found['cost_to_others']['value']:z.4f} to the others'. {_ADVICE[found['remedy']]}"
        )
    if worst[_MOST_NAMED:]:
        yield f"A small share also harms {_some(worst[_MOST_NAMED:])}."
    if unharmed:
        yield (
            f"Small, and not harmed by that: {_some(list(unharmed))}. An equal share would cut "
            f"their error by under {CLEAR_HARM:.0%}, and reweighing or SMOTE may well raise it."
        )
    if unsure := [*unclear, *tiny]:
        yield f"The rows cannot tell whether a small share harms {_some(unsure)}."
    if not (harmed or unharmed or unsure or forecast["small_groups_untried"]):
        yield "No group is far under an equal share, so balancing has little to win."


def harm_table(groups: Sequence[Group]) -> Iterator[Table]:
    rows = [
        {
            "Group": group_name(group["values"]),
            "Share": percent(found["share"]),
            "Harmed": _verdict(found).replace("harmed", "yes"),
            "Remedy": found["remedy"] or "",
            "Rise in error": with_ends(_rise(found), "z.0%"),
            "Harm": with_ends(found["harm"], "z.4f"),
            "Cost to others": with_ends(found["cost_to_others"], "z.4f"),
            "Gain from more rows": with_ends(group["more_rows"], "z.4f", "gain"),
        }
        for group in groups
        if (found := group["representation"])
    ]
    if rows:
        yield Table(
            pd.DataFrame(rows),
            "The harm is what an equal share would take off the group's Brier score, and the cost "
            "what it would add to the others'. The gain is the fall in the group's log loss with "
            f"{TIMES} times its rows.",
        )


def _rise(found: Representation) -> dict[str, float]:
    """The harm, as a share of the error at an equal share. That is taken as a tenth or more."""
    harm = found["harm"]
    then = max(found["brier"] - harm["value"], found["brier"] / 10, 1e-6)
    return {"value": harm["value"] / then, "low": harm["low"] / then, "high": harm["high"] / then}


def _verdict(found: Representation) -> str:
    if found["harmed"]:
        return "harmed"
    return "no" if _rise(found)["high"] < CLEAR_HARM else "cannot tell"


def _some(names: list[str]) -> str:
    more = f", and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
