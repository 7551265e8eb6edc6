"""Simulation of future test sets from the out-of-fold predictions for one attribute."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, chndtrinc

from skewcast._utils.randomness import stream
from skewcast.data.disaggregation import Attribute
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.criteria import CRITERIA_BY_KEY, mean_pairwise_gap
from skewcast.measures.parity import SMALL_SHARE, passes_four_fifths
from skewcast.measures.pooling import pooled_draws, summary
from skewcast.tools.forecast import results

MIN_TEST_ROWS = 10
"""The fewest test rows that a group needs for its rates to be worth comparing."""
LEVEL = 0.9
"""The coverage of every interval in a forecast."""
POWER = 0.8
"""The probability with which a test set of the advised size detects a gap."""

_DRAWS = 1000
"""The number of simulated test sets."""
_UNTRIED = results.MoreRows(gain=np.nan, low=np.nan, high=np.nan, helps=None)


class PlannedAudit(NamedTuple):
    """The settings of the future audit whose result is forecast."""

    test_rows: int
    tolerance: float = 0.1
    favourable: int = 1
    """The code of the favourable label: 1 if it is the positive label, and otherwise 0."""
    alpha: float = 0.05
    """The significance level of each of the audit's tests."""
    seed: int = 0


def forecast_entry(attribute: Attribute, plan: PlannedAudit) -> results.Entry:
    """Forecast the rates, gaps and impact ratios that the audit will show for one attribute.

    `attribute` holds each group's confusion counts from the out-of-fold predictions. The fields on
    harms and remedies are left empty.
    """
    sizes = attribute.sizes
    unknown = int(attribute.unknown.sum())
    rows = int(sizes.sum()) + unknown
    groups = [
        results.Group(
            values=list(values),
            n=int(n),
            rates={},
            rows_needed={},
            more_rows=_UNTRIED,
            representation=None,
            remedies=None,
        )
        for values, n in zip(attribute.groups, sizes, strict=True)
    ]
    entry = results.Entry(
        columns=attribute.columns,
        rows_unknown=unknown,
        comparable=bool((sizes * plan.test_rows >= MIN_TEST_ROWS * rows).sum() > 1),
        forecast={},
        chance_below_four_fifths={},
        lowest_ratios=[],
        groups=groups,
        lowest_ratio_now=None,
        remedies=None,
    )
    for criterion, (_, hits, counted) in CRITERIA_BY_KEY.items():
        # If people have several rows, these counts and the simulated ones are effective sizes.
        (k,), (n,), _ = attribute.rate_counts(hits, [cell for cell in counted if cell not in hits])
        rng = stream("forecast", plan.seed, criterion)
        true, measured, noise = simulate_test_sets(
            k, n, attribute.levels, plan.test_rows / rows, rng
        )
        needed = rows_to_detect(plan.tolerance, k, n, rows, plan.alpha)
        for group, rates, total in zip(groups, measured.T, needed, strict=True):
            group["rates"][CRITERIA_BY_KEY[criterion].rate] = _expected(rates)
            if not np.isnan(total):
                group["rows_needed"][criterion] = ceil(total * group["n"] / rows)
        gaps = mean_pairwise_gap(measured)
        (real, real_low, real_high) = summary(mean_pairwise_gap(true), LEVEL)
        entry["forecast"][criterion] = results.ExpectedGap(
            **_expected(gaps),
            noise_floor=_expected(mean_pairwise_gap(noise))["expected"],
            true_gap=real,
            true_gap_low=real_low,
            true_gap_high=real_high,
            chance_over_tolerance=_share(gaps > plan.tolerance, gaps),
            test_size=_size_needed(groups, needed, criterion),
        )
        if criterion == "independence":
            decisions = 1 - measured, measured
            large = np.flatnonzero(sizes >= SMALL_SHARE * rows)
            entry["lowest_ratios"] = [_lowest_ratio(each, large, groups) for each in decisions]
            among_all = _lowest_ratio(decisions[plan.favourable], np.flatnonzero(sizes), groups)
            among_large = entry["lowest_ratios"][plan.favourable]
            entry["chance_below_four_fifths"] = {
                "all_groups": among_all["chance_below_four_fifths"],
                "large_groups": among_large["chance_below_four_fifths"],
            }
    return entry


def _expected(draws: Floats) -> results.Expected:
    """Return the mean and the 90% interval of the draws that are not NaN."""
    if not len(defined := draws[~np.isnan(draws)]):
        return results.Expected(expected=np.nan, low=np.nan, high=np.nan)
    _, low, high = summary(defined, LEVEL).tolist()
    return results.Expected(expected=float(defined.mean()), low=low, high=high)


def _share(events: np.ndarray, draws: Floats) -> float:
    """Return how often an event occurs among the draws that are not NaN."""
    defined = ~np.isnan(draws)
    return float(ratio(events[defined].sum(), defined.sum()))


def _lowest_ratio(
    rates: Floats, indices: np.ndarray, groups: Sequence[results.Group]
) -> results.LowestRatio:
    """Summarise the lowest impact ratio among the groups at `indices`.

    `rates` has a row for each simulated test set. The group that is named is the one with the
    lowest rate in the most test sets.
    """
    rates = rates[:, indices]
    ratios = np.full(len(rates), np.nan)
    group = None
    if len(indices) > 1:
        ratios = ratio(np.fmin.reduce(rates, axis=1), np.fmax.reduce(rates, axis=1))
        lowest = np.bincount(np.nan_to_num(rates, nan=np.inf).argmin(axis=1)).argmax()
        group = groups[indices[lowest]]["values"]
    below = _share(passes_four_fifths(ratios) == 0, ratios)
    return results.LowestRatio(**_expected(ratios), group=group, chance_below_four_fifths=below)


def _size_needed(
    groups: Sequence[results.Group], needed: Floats, criterion: str
) -> results.SizeNeeded | None:
    """Return the test size for the group that needs the most rows, or None if none is defined."""
    if np.isnan(needed).all():
        return None
    index = int(np.nanargmax(needed))
    hardest = groups[index]
    return results.SizeNeeded(
        rows=ceil(needed[index]),
        group=hardest["values"],
        group_rows=hardest["rows_needed"][criterion],
    )


def simulate_test_sets(
    k: Floats, n: Floats, levels: Sequence[int], scale: float, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Simulate each group's rate in test sets that have `scale` times the training rows.

    In the training rows, each group's rate is `k` out of `n`. The three arrays that are returned
    have shape (n_draws, n_groups). They hold the true rates, the rates that a test set measures,
    and the rates that it would measure if every group had the overall rate.
    """
    true = pooled_draws(k, n, levels, rng, _DRAWS)
    trials = rng.poisson(scale * rng.gamma(n + 0.5, size=true.shape)) * (n > 0)
    measured = ratio(rng.binomial(trials, np.nan_to_num(true)), trials)
    noise = ratio(rng.binomial(trials, np.nan_to_num(ratio(k.sum(), n.sum()))), trials)
    return true, measured, noise


def rows_to_detect(gap: float, k: Floats, n: Floats, rows: int, alpha: float) -> Floats:
    """Return, for each group, the test rows needed to detect a `gap` between it and the rest.

    At that size, the audit flags the gap with probability `POWER`. The size comes from the power of
    the chi-squared test, and assumes that the group differs in the direction that is harder to
    detect. It is NaN where no comparison is possible.
    """
    if (degrees := int(np.count_nonzero(n)) - 1) < 1 or not 0 < k.sum() < n.sum():
        return np.full(len(n), np.nan)
    rate = float(min(k.sum(), (n - k).sum()) / n.sum())
    share = n / n.sum()
    own = np.minimum(rate + gap * (1 - share), 1)
    others = np.maximum(rate - gap * share, 0)
    # The audit uses the more significant of two statistics, so each gets only part of alpha.
    critical = chdtri(degrees, alpha / min(degrees, 1.5))
    needed, reached = np.sqrt([chndtrinc(critical, degrees, 1 - POWER), critical - degrees + 1])
    spread = np.sqrt(own * (1 - own) * (1 - share) + others * (1 - others) * share)
    effective = ((reached * np.sqrt(rate * (1 - rate)) + (needed - reached) * spread) / gap) ** 2
    return ratio(effective * rows, n * (1 - share))
