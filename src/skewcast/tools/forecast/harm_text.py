"""The harm of a small share and the remedies for it, in words and tables."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan
from typing import Any, NamedTuple

import pandas as pd

from skewcast.data.groups import group_name
from skewcast.reporting.document import Block, Code, Table
from skewcast.reporting.names import capitalised
from skewcast.reporting.numbers import percent, points, with_ends, with_interval
from skewcast.tools.forecast.harm import TIMES
from skewcast.tools.forecast.remedies import HARM_LIMIT, MIN_ROWS, SMALL
from skewcast.tools.forecast.results import (
    REMEDIES,
    Entry,
    Forecast,
    Group,
    Representation,
    is_harmed,
)

_MOST_NAMED = 3
_MOST_IN_A_TABLE = 5
_NOTICEABLE = 0.005
"""A sentence leaves out a change in a rate of under half a point."""
_CHANGES = {
    "favourable_rate": "Favourable rate",
    "true_positive_rate": "True-positive rate",
    "brier": "Error",
}
_CAUSES: dict[str | None, str] = {
    "outvoted": "It is outvoted: the model follows the larger groups, whose outcomes follow "
    "another rule.",
    "too few rows": "It has too few rows for the model to learn its rule.",
    "both": "It is outvoted by groups that follow another rule, and it also has too few rows.",
}


class _Case(NamedTuple):
    """A group whose harm was forecast."""

    entry: Entry
    group: Group
    found: Representation

    @property
    def name(self) -> str:
        return _name_in(self.entry, self.group)


def harm_findings(forecast: Forecast) -> Iterator[str]:
    """On the groups that are harmed, or under four fifths of an equal share."""
    cases = [
        _Case(entry, group, found)
        for entry in forecast["attributes"]
        for group in entry["groups"]
        if (found := group["representation"])
        and (found["harmed"] or found["share"] < SMALL * found["equal_share"])
    ]
    harmed, unharmed, unclear = (
        [case for case in cases if case.found["verdict"] == verdict]
        for verdict in ("harmed", "not harmed", "cannot tell")
    )
    harmed.sort(key=lambda case: -_rise(case.found)["value"])
    advised = set()
    for case in harmed[:_MOST_NAMED]:
        yield _harm(case, forecast)
        remedy = tuple(case.entry["columns"]), case.found["remedy"]
        if case.entry["remedies"] and remedy not in advised:
            advised.add(remedy)
            yield _advice(case, forecast)
    if others := [case.name for case in harmed[_MOST_NAMED:]]:
        yield f"A small share also harms {_some(others)}."
    if unharmed:
        yield (
            f"Small, and not harmed by that: {_some([case.name for case in unharmed])}. An equal "
            f"share of real rows would cut their error by under {HARM_LIMIT:.0%}."
        )
    unsure = [case.name + _rows_to_tell(case) for case in unclear] + [
        f"{_name_in(entry, group)}, which has under {MIN_ROWS} rows"
        for entry in forecast["attributes"]
        for group in entry["groups"]
        if 0 < group["n"] < MIN_ROWS
    ]
    if unsure:
        yield f"The file cannot tell whether a small share harms {_some(unsure, '; ')}."
    if not (cases or unsure or forecast["small_groups_untried"]):
        yield "No group is far under an equal share, so balancing has little to win."


def _harm(case: _Case, forecast: Forecast) -> str:
    found, gap = case.found, case.found["score_gap"]
    text = (
        f"Being {percent(found['share'])} of the rows raises the error for {case.name} by about "
        f"{with_ends(_rise(found), 'z.0%')}. {_CAUSES[found['cause']]}"
    )
    if gap["low"] <= 0 <= gap["high"]:
        return f"{text} On average, its scores are not clearly too high or too low."
    return (
        f"{text} Beside the other groups, it is scored too {'high' if gap['low'] > 0 else 'low'}: "
        f"by {points(abs(gap['value']))} points in the probability of {forecast['favourable']!r}."
    )


def _advice(case: _Case, forecast: Forecast) -> str:
    """The remedy that would lower the group's error, with who gains and who loses by it."""
    entry, by_weights = case.entry, case.found["remedy"] == "equal-share weights"
    key = "equal_share_weights" if by_weights else "equal_shares"
    changes = {
        group_name(g["values"]): g["remedies"][key] for g in entry["groups"] if g["remedies"]
    }
    rates = pd.Series({name: each["favourable_rate"]["value"] for name, each in changes.items()})

    def named(changing: pd.Series) -> str:
        largest = changing[changing >= _NOTICEABLE].sort_values(ascending=False)
        return _some([f"{name} ({points(x)} points)" for name, x in largest.items()]) or "no group"

    attribute, own = group_name(entry["columns"]), group_name(case.group["values"])
    text = (
        f"Equal-share weights by {attribute} would win back most of that error."
        if by_weights
        else f"To win that back takes more real rows of {own}, since weights would add much noise."
    )
    text += (
        f" {capitalised(_decisions(forecast))} would then fall for {named(-rates)}. They would "
        f"rise for {named(rates)}."
    )
    if worse := [name for name, each in changes.items() if each["brier"]["low"] > 0]:
        text += f" The error would rise for {_some(worse)}."
    now, remedy = entry["lowest_ratio_now"], (entry["remedies"] or {})[key]
    if now and not isnan(now["value"]):
        then = with_ends(remedy["lowest_ratio"], ".2f")
        text += f" The lowest impact ratio would go from {now['value']:.2f} to {then}."
    return f"{text} In Python: {remedy['python']}" if by_weights else text


def _rows_to_tell(case: _Case) -> str:
    if (needed := case.found["rows_to_tell"]) is None:
        return ""
    return f", which would take about {needed:,} of its rows in place of {case.group['n']:,}"


def _decisions(forecast: Forecast) -> str:
    if forecast["favourable_assumed"]:
        return f"predictions of {forecast['favourable']!r}"
    return "favourable decisions"


def remedy_blocks(entry: Entry, forecast: Forecast) -> Iterator[Block]:
    """The table of what each remedy would do, and the code that applies it."""
    if not (entry["remedies"] and entry["lowest_ratio_now"]):
        return
    groups = sorted(
        (group for group in entry["groups"] if group["remedies"]),
        key=lambda group: (not is_harmed(group), -group["n"]),
    )
    blank = dict.fromkeys(["Remedy and group", *_CHANGES.values(), "Lowest ratio"], "")
    rows = []
    for key, name in REMEDIES.items():
        lowest = with_ends(entry["remedies"][key]["lowest_ratio"], ".2f")
        rows.append(blank | {"Remedy and group": capitalised(name), "Lowest ratio": lowest})
        for group in groups[:_MOST_IN_A_TABLE]:
            changes: Mapping[str, Any] = (group["remedies"] or {})[key]
            cells = {title: with_interval(**changes[x], sign="+") for x, title in _CHANGES.items()}
            rows.append(blank | {"Remedy and group": f"· {group_name(group['values'])}", **cells})
    caption = (
        f"What each remedy would change, in points. Both rates count {_decisions(forecast)}, and "
        "the error is the Brier score in percent. Real rows bring every group to an equal share. "
        "The last column has the lowest impact ratio afterwards. It is "
        f"{with_ends(entry['lowest_ratio_now'], '.2f')} now."
    )
    if more := len(groups[_MOST_IN_A_TABLE:]):
        caption += f" The JSON has the other {more} of the {len(groups)} groups too."
    yield Table(pd.DataFrame(rows), caption, [*_CHANGES.values(), "Lowest ratio"])
    yield Code("\n".join(filter(None, (each["python"] for each in entry["remedies"].values()))))


def how_to_apply(forecast: Forecast) -> Iterator[str]:
    if "weight_parameter" not in (model := forecast["model"]):
        return
    if name := model["weight_parameter"]:
        step = f"Train with model.fit(X, y, {name}=weights)"
    else:
        step = (
            "Weights do not reach this model, so the line counts copies. Train on the rows "
            "numpy.arange(len(table)).repeat(copies)"
        )
    kept = "share" if model["threshold_from"] == "for the given share" else "threshold"
    yield (
        "Under each table of remedies, a line of Python makes each kind of weights from your "
        f"DataFrame, named table. {step}, and keep the {kept} as it is."
    )


def harm_table(groups: Sequence[Group]) -> Iterator[Table]:
    rows = [
        {
            "Group": group_name(group["values"]),
            "Share": percent(found["share"]),
            "Verdict": found["verdict"],
            "Cause": found["cause"] or "",
            "Rise in error": with_ends(_rise(found), "z.0%"),
            "Outvoted": with_ends(found["outvoted"], "z.4f"),
            "Too few rows": with_ends(found["too_few_rows"], "z.4f"),
            "Rows to tell": f"{needed:,}" if (needed := found["rows_to_tell"]) else "",
            "Gain from more rows": with_ends(group["more_rows"], "z.4f", "gain"),
        }
        for group in groups
        if (found := group["representation"])
    ]
    if rows:
        yield Table(
            pd.DataFrame(rows),
            "What an equal share would take off each group's Brier score, by cause. The gain is "
            f"the fall in the group's log loss with {TIMES} times its rows.",
        )


def _rise(found: Representation) -> dict[str, float]:
    """The harm, as a share of the error at an equal share. That is taken as a tenth or more."""
    harm = found["harm"]
    then = max(found["brier"] - harm["value"], found["brier"] / 10)
    return {"value": harm["value"] / then, "low": harm["low"] / then, "high": harm["high"] / then}


def _name_in(entry: Entry, group: Group) -> str:
    return f"{group_name(group['values'])} ({group_name(entry['columns'])})"


def _some(names: list[str], separator: str = ", ") -> str:
    more = [f"and {len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else []
    return separator.join([*names[:_MOST_NAMED], *more])
