"""Whether the impact ratios meet `fail_below`, overall and in each stratum."""

from collections.abc import Sequence

import numpy as np

from skewcast.data.disaggregation import Attribute
from skewcast.data.groups import NamedGroup
from skewcast.measures.contrasts import bounded, difference
from skewcast.measures.counts import ratio
from skewcast.measures.criteria import SELECTION_RATE
from skewcast.tools.audit.rates import Settings, chosen_counts
from skewcast.tools.audit.results import Gate, Impact, StratumRatio, UntestedStratum

_ROUNDING = 1e-12


def gate(
    attributes: Sequence[Attribute], impacts: Sequence[Impact], limit: float, settings: Settings
) -> Gate:
    """A protected column without a ratio fails it.

    An intersection without one does not, as its groups can all be small in the fairest of data.
    """
    untested = [
        attribute.columns
        for attribute, impact in zip(attributes, impacts, strict=True)
        if impact["large_groups"]["passes"] is None
    ]
    below = any(impact["large_groups"]["ratio"] < limit - _ROUNDING for impact in impacts)
    tail = settings.alpha / max(sum(len(impact["left_out"]) for impact in impacts), 1)
    return Gate(
        ratio=limit,
        failed=below or any(len(columns) == 1 for columns in untested),
        untested=untested,
        small_groups_below=[
            NamedGroup(columns=attribute.columns, values=list(attribute.groups[index]))
            for attribute in map(Attribute.merged, attributes)
            for index in np.flatnonzero(
                attribute.small & _surely_below(attribute, ~attribute.small, limit, tail, settings)
            )
        ],
    )


def add_strata(
    gate: Gate, attributes: Sequence[Attribute], strata: Sequence[str], settings: Settings
) -> None:
    """Apply the gate within each stratum too.

    A handful of people nearly always has a low ratio by chance, so a group with fewer than
    `min_size` counts only if it is below the limit beyond chance. A stratum without a ratio is
    named and does not fail the gate, unless a protected column has a ratio in none.
    """
    limit = gate["ratio"]
    gate["strata_below"], gate["strata_untested"] = below, untested = [], []
    tail = settings.alpha / len(strata) / sum(len(each.groups) for each in attributes)
    for whole in attributes:
        has_a_ratio = False
        for index, stratum in enumerate(strata):
            attribute = whole.among(slice(index, index + 1))
            (favoured,), (sizes,), _ = chosen_counts(attribute, settings)
            large = ~attribute.small & (sizes > 0)
            counted = large & (attribute.sizes >= settings.min_size)
            if settings.rate != SELECTION_RATE:  # Only some of a group's people count in its rate.
                counted &= sizes >= settings.min_size
            counted |= large & _surely_below(attribute, counted, limit, tail, settings)
            rates = np.where(counted, ratio(favoured, sizes), np.nan)
            if counted.sum() < 2 or not np.nanmax(rates) > 0:
                if len(attribute.columns) == 1:
                    untested.append(UntestedStratum(stratum=stratum, columns=attribute.columns))
                continue
            has_a_ratio = True
            if (lowest := float(np.nanmin(rates) / np.nanmax(rates))) < limit - _ROUNDING:
                values = list(attribute.groups[np.nanargmin(rates)])
                below.append(
                    StratumRatio(
                        stratum=stratum, columns=whole.columns, values=values, ratio=lowest
                    )
                )
        gate["failed"] |= bool(below) or (len(whole.columns) == 1 and not has_a_ratio)


def _surely_below(
    attribute: Attribute, tops: np.ndarray, limit: float, tail: float, settings: Settings
) -> np.ndarray:
    """Whether each group's ratio to the best-off among `tops` is below the limit beyond chance."""
    (favoured,), (sizes,), _ = chosen_counts(attribute, settings)
    rates = ratio(favoured, sizes)
    if np.isnan(rates[tops]).all():
        return np.zeros(len(rates), dtype=bool)
    top = np.nanargmax(np.where(tops, rates, np.nan), keepdims=True)
    gaps = difference(bounded(rates, sizes, tail), bounded(rates[top], sizes[top], tail), limit)
    return np.asarray(gaps.high < 0)
