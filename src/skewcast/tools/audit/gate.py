"""Check the impact ratios against `fail_below`, overall and in each stratum."""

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
"""The tolerance that keeps floating-point error from failing a ratio that equals the limit."""


def gate(
    attributes: Sequence[Attribute], impacts: Sequence[Impact], limit: float, settings: Settings
) -> Gate:
    """Check whether every attribute's lowest ratio among the large groups reaches `limit`.

    A protected column without a ratio fails the check. An intersection without a ratio does not,
    because all its groups can be small even when the decisions are fair.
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
                attribute.small
                & _significantly_below(attribute, ~attribute.small, limit, tail, settings)
            )
        ],
    )


def add_strata(
    gate: Gate, attributes: Sequence[Attribute], strata: Sequence[str], settings: Settings
) -> None:
    """Apply the check within each stratum too, and record the results in `gate`.

    A handful of people often has a low ratio by chance. So a group with fewer than `min_size`
    people counts only if its ratio is significantly below the limit. A stratum without a ratio is
    listed as untested. It does not fail the check, unless a protected column has no ratio in any
    stratum.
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
            if settings.rate != SELECTION_RATE:
                # An error rate counts only part of a group, which must be large enough too.
                counted &= sizes >= settings.min_size
            counted |= large & _significantly_below(attribute, counted, limit, tail, settings)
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


def _significantly_below(
    attribute: Attribute, candidates: np.ndarray, limit: float, tail: float, settings: Settings
) -> np.ndarray:
    """Return which groups' ratios to the best-off candidate are significantly below `limit`."""
    (favoured,), (sizes,), _ = chosen_counts(attribute, settings)
    rates = ratio(favoured, sizes)
    if np.isnan(rates[candidates]).all():
        return np.zeros(len(rates), dtype=bool)
    top = np.nanargmax(np.where(candidates, rates, np.nan), keepdims=True)
    gaps = difference(bounded(rates, sizes, tail), bounded(rates[top], sizes[top], tail), limit)
    return np.asarray(gaps.high < 0)
