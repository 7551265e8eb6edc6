"""The sentences and tables on the harm of a small share, and on its remedies."""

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
"""The most groups that a sentence names, which keeps the summary short."""
_MOST_IN_A_TABLE = 5
"""The most groups that the table of remedies shows. The JSON has all of them."""
_NOTICEABLE = 0.005
"""The smallest change in a rate that a sentence mentions, which is half a percentage point."""
_CHANGES = {
    "favourable_rate": "Favourable rate",
    "true_positive_rate": "True-positive rate",
    "brier": "Error",
}
_CAUSES: dict[str | None, str] = {
    "outvoted": "The group is outvoted: the model follows the larger groups, whose outcomes depend "
    "on the predictors in another way.",
    "too few rows": "The group has too few rows for the model to learn how to predict it.",
    "both": "The group has too few rows, and it is also outvoted: the model follows larger groups, "
    "whose outcomes depend on the predictors in another way.",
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
    """Yield the findings on the groups that are harmed or have under 4/5 of an equal share."""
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
    harmed.sort(key=lambda case: -_relative_harm(case.found)["value"])
    advised = set()
    for case in harmed[:_MOST_NAMED]:
        yield _harm(case, forecast)
        remedy = tuple(case.entry["columns"]), case.found["remedy"]
        if case.entry["remedies"] and remedy not in advised:
            advised.add(remedy)
            yield _advice(case, forecast)
    if others := [case.name for case in harmed[_MOST_NAMED:]]:
        yield f"A small share also harms {_first_few(others)}."
    if unharmed:
        yield (
            f"A small share of the rows does not harm {_first_few([x.name for x in unharmed])}. "
            f"An equal share would lower their error by under {HARM_LIMIT:.0%}."
        )
    unsure = [case.name + _rows_to_tell(case) for case in unclear] + [
        f"{_name_in(entry, group)}, which has under {MIN_ROWS} rows"
        for entry in forecast["attributes"]
        for group in entry["groups"]
        if 0 < group["n"] < MIN_ROWS
    ]
    if unsure:
        yield f"The data cannot tell whether a small share harms {_first_few(unsure, '; ')}."
    if not (cases or unsure or forecast["small_groups_untried"]):
        yield "No group is far under an equal share, so balancing the groups would gain little."


def _harm(case: _Case, forecast: Forecast) -> str:
    """Return the finding on one harmed group: the size of the harm, its cause and its direction."""
    found, gap = case.found, case.found["score_gap"]
    text = (
        f"Having only {percent(found['share'])} of the rows raises the error for {case.name} by "
        f"about {with_ends(_relative_harm(found), 'z.0%')}. {_CAUSES[found['cause']]}"
    )
    if gap["low"] <= 0 <= gap["high"]:
        return f"{text} On average, its scores are not clearly too high or too low."
    return (
        f"{text} Compared with the other groups, its predicted probability of "
        f"{forecast['favourable']!r} is {points(abs(gap['value']))} points too "
        f"{'high' if gap['low'] > 0 else 'low'}."
    )


def _advice(case: _Case, forecast: Forecast) -> str:
    """Return the remedy that would lower the group's error, with who would gain and lose by it."""
    entry, by_weights = case.entry, case.found["remedy"] == "equal-share weights"
    key = "equal_share_weights" if by_weights else "equal_shares"
    changes = {
        group_name(g["values"]): g["remedies"][key] for g in entry["groups"] if g["remedies"]
    }
    rates = pd.Series({name: each["favourable_rate"]["value"] for name, each in changes.items()})

    def named(changing: pd.Series) -> str:
        largest = changing[changing >= _NOTICEABLE].sort_values(ascending=False)
        return (
            _first_few([f"{name} ({points(x)} points)" for name, x in largest.items()])
            or "no group"
        )

    attribute, own = group_name(entry["columns"]), group_name(case.group["values"])
    text = (
        f"Equal-share weights by {attribute} would remove most of that extra error."
        if by_weights
        else f"The remedy is more real rows of {own}, since weights would add too much noise."
    )
    text += (
        f" {capitalised(_decisions(forecast))} would then fall for {named(-rates)}. They would "
        f"rise for {named(rates)}."
    )
    if worse := [name for name, each in changes.items() if each["brier"]["low"] > 0]:
        text += f" The error would rise for {_first_few(worse)}."
    now, remedy = entry["lowest_ratio_now"], (entry["remedies"] or {})[key]
    if now and not isnan(now["value"]):
        then = with_ends(remedy["lowest_ratio"], ".2f")
        text += f" The lowest impact ratio would go from {now['value']:.2f} to {then}."
    return f"{text} In Python: {remedy['python']}" if by_weights else text


def _rows_to_tell(case: _Case) -> str:
    """Return a clause on how many rows would settle the verdict, or nothing if that is unknown."""
    if (needed := case.found["rows_to_tell"]) is None:
        return ""
    return f", which has {case.group['n']:,} rows and needs about {needed:,}"


def _decisions(forecast: Forecast) -> str:
    """Name the decisions that are counted, calling them favourable only if the user did."""
    if forecast["favourable_assumed"]:
        return f"predictions of {forecast['favourable']!r}"
    return "favourable decisions"


def remedy_blocks(entry: Entry, forecast: Forecast) -> Iterator[Block]:
    """Yield the table of what each remedy would change, and the code that computes its weights."""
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
        "the error is the Brier score in percent. Real rows means collecting data in which every "
        "group has an equal share. The last column gives the lowest impact ratio after each "
        f"remedy. Without one, it is {with_ends(entry['lowest_ratio_now'], '.2f')}."
    )
    if more := len(groups[_MOST_IN_A_TABLE:]):
        caption += f" The other {more} of the {len(groups)} groups are in the JSON."
    yield Table(pd.DataFrame(rows), caption, [*_CHANGES.values(), "Lowest ratio"])
    yield Code("\n".join(filter(None, (each["python"] for each in entry["remedies"].values()))))


def how_to_apply(forecast: Forecast) -> Iterator[str]:
    """Yield the instructions for training with the weights, if any remedy was tried."""
    if "weight_parameter" not in (model := forecast["model"]):
        return
    if name := model["weight_parameter"]:
        step = f"Train with model.fit(X, y, {name}=weights)"
    else:
        step = (
            "This model cannot be trained with weights, so each line says how often to repeat each "
            "row. Train on the rows numpy.arange(len(table)).repeat(copies)"
        )
    kept = "share" if model["threshold_from"] == "for the given share" else "threshold"
    yield (
        "The lines of Python under each table of remedies compute the weights from your DataFrame, "
        f"which they call table. {step}, and keep the {kept} as it is."
    )


def harm_table(groups: Sequence[Group]) -> Iterator[Table]:
    """Yield the table of each group's harm and its causes, if any harm was forecast."""
    rows = [
        {
            "Group": group_name(group["values"]),
            "Share": percent(found["share"]),
            "Verdict": found["verdict"],
            "Cause": found["cause"] or "",
            "Rise in error": with_ends(_relative_harm(found), "z.0%"),
            "Outvoted": with_ends(found["outvoted"], "z.4f"),
            "Too few rows": with_ends(found["too_few_rows"], "z.4f"),
            "Rows for a verdict": f"{needed:,}" if (needed := found["rows_to_tell"]) else "",
            "Gain from more rows": with_ends(group["more_rows"], "z.4f", "gain"),
        }
        for group in groups
        if (found := group["representation"])
    ]
    if rows:
        yield Table(
            pd.DataFrame(rows),
            "How much each group's small share raises its error. The columns Outvoted and Too few "
            "rows split that rise in the Brier score by cause. The last column is the fall in the "
            f"group's log loss if it had {TIMES} times as many rows.",
        )


def _relative_harm(found: Representation) -> dict[str, float]:
    """Return the harm as a share of the error that the group would have at an equal share.

    That error is taken to be at least a tenth of the present one, so that the ratio stays finite.
    """
    harm = found["harm"]
    then = max(found["brier"] - harm["value"], found["brier"] / 10)
    return {"value": harm["value"] / then, "low": harm["low"] / then, "high": harm["high"] / then}


def _name_in(entry: Entry, group: Group) -> str:
    return f"{group_name(group['values'])} ({group_name(entry['columns'])})"


def _first_few(names: list[str], separator: str = ", ") -> str:
    """Join the first few names, and say how many more there are."""
    more = [f"and {len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else []
    return separator.join([*names[:_MOST_NAMED], *more])
