"""Compute impact ratios, and test them against the four-fifths rule."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skewcast.data.disaggregation import Attribute, disaggregate
from skewcast.data.people import People
from skewcast.measures.contrasts import Bounded, bounded, difference, four_fifths, times_the_rows
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.parity import FOUR_FIFTHS, differential_fairness_ratio, passes_four_fifths
from skewcast.tools.audit.rates import Settings, chosen_counts
from skewcast.tools.audit.results import Impact, ImpactRatio, ScoredEntry

_SHARES = np.arange(1, 20) / 20
"""The quantiles of the scores at which the lowest ratio is traced, in steps of 5%."""
_NO_RATIO = ImpactRatio(
    ratio=np.nan, passes=None, lowest=None, highest=None, verdict="undecided", more_rows=None
)


class ImpactRatios(NamedTuple):
    """One attribute's lowest impact ratios, each group's own ratio, and the DFR."""

    lowest: Impact
    among_all: list[float]
    """Each group's rate divided by the highest rate of any group."""
    among_large: list[float]
    """Each large group's rate divided by the highest rate of a large group. NaN for the others."""
    dfr: float


def impact_ratios(
    attribute: Attribute, rates: Floats, settings: Settings, pairs: int
) -> ImpactRatios:
    """Return the impact ratios of an attribute whose strata have been merged.

    `rates` holds each group's value of `settings.rate`. `pairs` is the number of ratios that the
    tests are corrected for.
    """
    (sizes,) = chosen_counts(attribute, settings).trials
    decided = attribute.weights.reshape(len(attribute.groups), -1, 2).sum(axis=1)
    is_constant = not decided.sum(axis=0).all()

    def lowest(rates: Floats) -> ImpactRatio:
        ratios = _to_the_highest(rates)
        result = _NO_RATIO.copy()
        if np.isnan(ratios).all():
            return result
        result["ratio"] = np.nanmin(ratios)
        result["lowest"] = list(attribute.groups[np.nanargmin(ratios)])
        result["highest"] = list(attribute.groups[np.nanargmax(ratios)])
        if is_constant and settings.has_target:
            # A constant model has equal rates only because it predicts nothing, so it cannot pass.
            return result
        known = ~np.isnan(rates)
        evidence = rates[known], sizes[known], settings.alpha, pairs
        result["passes"] = bool(passes_four_fifths(result["ratio"]))
        result["verdict"] = four_fifths(*evidence)
        if result["verdict"] == "undecided":
            more = (times_the_rows(*evidence) - 1) * attribute.sizes.sum()
            result["more_rows"] = None if np.isnan(more) else max(int(float(f"{more:.2g}")), 1)
        return result

    large_rates = np.where(attribute.small, np.nan, rates)
    return ImpactRatios(
        Impact(
            all_groups=lowest(rates),
            large_groups=lowest(large_rates),
            left_out=[list(attribute.groups[index]) for index in np.flatnonzero(attribute.small)],
        ),
        _to_the_highest(rates).tolist(),
        _to_the_highest(large_rates).tolist(),
        np.nan if is_constant else _dfr(decided, attribute.sizes),
    )


def to_reference(
    attribute: Attribute, named: Mapping[str, str], settings: Settings, pairs: int
) -> ImpactRatio:
    """Return the lowest ratio of another large group to the reference group that the user named.

    The result gives the reference group as `highest`, whether or not its rate is the highest.
    """
    (favoured,), (sizes,), _ = chosen_counts(attribute.merged(), settings)
    rates = ratio(favoured, sizes)
    top = _reference(attribute, named, rates)
    others = np.flatnonzero(~attribute.small & (sizes > 0))
    if not (rates[top] > 0 and len(others := others[others != top])):
        return _NO_RATIO.copy()

    def margins(tail: float) -> Bounded:
        own, theirs = (bounded(rates[each], sizes[each], tail) for each in (others, top))
        return difference(own, theirs, FOUR_FIFTHS)

    lowest = others[rates[others].argmin()]
    fails = (margins(settings.alpha / pairs).high < 0).any()
    passes = (margins(settings.alpha).low >= 0).all()
    return ImpactRatio(
        ratio=float(rates[lowest] / rates[top]),
        passes=bool(passes_four_fifths(rates[lowest] / rates[top])),
        lowest=list(attribute.groups[lowest]),
        highest=list(attribute.groups[top]),
        verdict="fails" if fails else "passes" if passes else "undecided",
        more_rows=None,
    )


def add_ratios_by_share(
    entries: Sequence[ScoredEntry[Any]], people: People, scores: Floats, named: Mapping[str, str]
) -> None:
    """Add to each entry its lowest ratio among the large groups, at a range of thresholds.

    Higher `scores` must be the more favourable ones.
    """
    known, mass = ~np.isnan(scores), people.mass()
    weights = None if mass is None else mass[known]
    if not known.any() or (weights is not None and not weights.any()):
        return
    thresholds = np.unique(
        np.quantile(scores[known], _SHARES, weights=weights, method="inverted_cdf")
    )
    thresholds = thresholds[thresholds < scores[known].max()]
    # A row's cell is the number of thresholds that its score does not exceed. Cumulative sums over
    # the cells then count the people selected at every threshold, in one pass over the rows.
    cells = np.where(known, len(thresholds) - np.searchsorted(thresholds, scores), -1)
    everyone = np.bincount(cells[known], weights).cumsum()
    attributes = disaggregate(
        replace(people, strata=None, persons=None), cells, len(thresholds) + 1
    )
    for entry, attribute in zip(entries, attributes, strict=True):
        selected = attribute.weights[0].cumsum(axis=1)
        rates = ratio(selected[:, :-1], selected[:, -1:])
        if (large := ~attribute.small & (attribute.sizes > 0)).sum() > 1:
            top = rates[large].max(axis=0)
            if named.keys() & set(attribute.columns):
                top = np.array([each[_reference(attribute, named, each)] for each in rates.T])
            entry["ratio_by_share"] = {
                "shares": (everyone[:-1] / everyone[-1]).tolist(),
                "ratios": ratio(rates[large].min(axis=0), top).tolist(),
            }


def _reference(attribute: Attribute, named: Mapping[str, str], rates: Floats) -> int:
    """Return the index of the best-off group with the named categories, preferring a large one.

    In an intersection, several groups can have the named categories.
    """
    categories = np.array(attribute.groups).T
    eligible = attribute.sizes > 0
    for name, labels in zip(attribute.columns, categories, strict=True):
        eligible &= labels == named.get(name, labels)
    return int(np.lexsort([np.nan_to_num(rates), ~attribute.small, eligible])[-1])


def pairs_of_groups(attributes: Sequence[Attribute]) -> int:
    """Count the ordered pairs of groups, any of which could have a low ratio by chance."""
    groups = np.array([np.count_nonzero(each.sizes) for each in attributes])
    return max(int(groups @ (groups - 1)), 1)


def lowest_ratios(attributes: Sequence[Attribute], settings: Settings) -> list[Impact]:
    """Return each attribute's lowest ratios, for the rate and favourable label in `settings`."""
    pairs = pairs_of_groups(attributes)
    impacts = []
    for overall in (each.merged() for each in attributes):
        (hits,), (sizes,), _ = chosen_counts(overall, settings)
        impacts.append(impact_ratios(overall, ratio(hits, sizes), settings, pairs).lowest)
    return impacts


def _to_the_highest(rates: Floats) -> Floats:
    """Divide each rate by the highest one. With fewer than two rates, all ratios are NaN."""
    known = rates[~np.isnan(rates)]
    return ratio(rates, known.max() if len(known) > 1 else np.nan)


def _dfr(decided: Floats, sizes: np.ndarray) -> float:
    """Return the differential fairness ratio, from each group's total weight of either decision.

    The weights are rescaled to the groups' sizes, because the ratio's smoothing is measured in
    people.
    """
    confusion = np.zeros((len(decided), 2, 2))  # The ratio does not depend on the outcomes.
    confusion[:, 0] = decided * np.nan_to_num(ratio(sizes, decided.sum(axis=1)))[:, None]
    return float(differential_fairness_ratio(confusion))
