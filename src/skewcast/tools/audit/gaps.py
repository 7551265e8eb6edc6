"""Compute each group's measured and pooled rates, and test the gaps between groups."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from skewcast._utils.randomness import stream
from skewcast.data.disaggregation import Attribute
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.criteria import CRITERIA_BY_KEY, mean_pairwise_gap
from skewcast.measures.pooling import pooled_draws, rate_summary, summary
from skewcast.measures.strata import adjusted
from skewcast.measures.uncertainty import gap_test, holm, wilson_interval
from skewcast.reporting.progress import in_parallel
from skewcast.tools.audit.impact import ImpactRatios, impact_ratios, pairs_of_groups
from skewcast.tools.audit.rates import Settings, rate_counts
from skewcast.tools.audit.results import Entry, Gap, Group, Rate
from skewcast.tools.balance.compute import balance_entry

_WORTH_THREADS = 500_000
"""The amount of work, in groups times draws, above which attributes are tested in parallel.

With less work, the threads would mostly wait for each other.
"""


class Assessment(NamedTuple):
    """One attribute's rates, gaps and impact ratios."""

    rates: dict[str, list[Rate]]
    """For the name of each rate, its value in each group."""
    gaps: dict[str, Gap]
    impact: ImpactRatios


def assess_gaps(attributes: Sequence[Attribute], settings: Settings) -> list[Assessment]:
    """Assess every attribute, and correct all their p-values together by Holm's method."""
    draws = settings.draws(len(attributes))
    assess = partial(_assess, settings=settings, draws=draws, pairs=pairs_of_groups(attributes))
    if sum(np.count_nonzero(each.sizes) for each in attributes) * draws > _WORTH_THREADS:
        assessments = in_parallel(assess, attributes, "Testing the gaps")
    else:
        assessments = list(map(assess, attributes))
    gaps = [gap for each in assessments for gap in each.gaps.values()]
    for gap, p_adjusted in zip(gaps, holm([gap["p_value"] for gap in gaps]).tolist(), strict=True):
        gap["p_adjusted"] = min(p_adjusted * settings.families, 1.0)
        gap["flagged"] = gap["p_adjusted"] <= settings.alpha
    return assessments


def _assess(attribute: Attribute, settings: Settings, draws: int, pairs: int) -> Assessment:
    """Assess one attribute. Its p-values are left for the caller to correct."""
    overall = attribute.merged()
    rates = {}
    gaps = {}
    for criterion in settings.criteria:
        (k,), (n,), _ = rate_counts(overall, criterion, for_tests=False)
        rng = stream("pooled", settings.seed, criterion)
        pooled = pooled_draws(k, n, attribute.levels, rng)
        rates[CRITERIA_BY_KEY[criterion].rate] = _rates(k, n, pooled)
        if criterion == "independence":
            favoured = (k, n, pooled) if settings.favourable else (n - k, n, 1 - pooled)
            rates["favourable_rate"] = _rates(*favoured)
        counts = rate_counts(attribute, criterion)
        if len(attribute.people) > 1:
            like_for_like, sizes = adjusted(*counts)
            pooled = pooled_draws(like_for_like * sizes, sizes, attribute.levels, rng)
        shuffling = stream("audit", settings.seed, criterion)
        test = gap_test(counts.successes, counts.trials, draws, shuffling, counts.weights)
        estimate, low, high = summary(mean_pairwise_gap(pooled)).tolist()
        gaps[criterion] = Gap(
            value=test.value,
            noise_floor=test.noise_floor,
            noise_high=test.noise_high,
            p_value=test.p_value,
            p_adjusted=np.nan,
            flagged=False,
            estimate=estimate,
            # The pooled model never gives a gap of exactly 0, so the permutation test decides
            # whether the interval includes 0.
            estimate_low=0.0 if test.p_value > 0.05 else low,
            estimate_high=high,
        )
    favourable = np.array([rate["value"] for rate in rates["favourable_rate"]])
    return Assessment(rates, gaps, impact_ratios(overall, favourable, settings, pairs))


def _rates(k: Floats, n: Floats, pooled: Floats) -> list[Rate]:
    """Return each group's rate of `k` out of `n`, with its interval and its pooled estimate."""
    columns = np.vstack([ratio(k, n), *wilson_interval(k, n), rate_summary(pooled, k, n)])
    return [
        Rate(value=value, low=low, high=high, pooled=middle, pooled_low=lower, pooled_high=upper)
        for value, low, high, middle, lower, upper in columns.T.tolist()
    ]


def entry_of(attribute: Attribute, assessment: Assessment, settings: Settings) -> Entry:
    """Combine an attribute's group sizes and its assessment into its entry of the result."""
    balance = balance_entry(attribute, settings.min_size)
    impact = assessment.impact
    favoured = attribute.people[..., settings.favourable :: 2].sum(axis=(0, 2)).tolist()
    groups: list[Group] = [
        {
            "values": size["values"],
            "n": size["n"],
            "too_small": size["too_small"],
            "share": size["share"],
            "n_favourable": round(favoured[index]),
            "rates": {name: rates[index] for name, rates in assessment.rates.items()},
            "impact_ratio": impact.among_all[index],
            "impact_ratio_large_groups": impact.among_large[index],
        }
        for index, size in enumerate(balance["groups"])
    ]
    return Entry(
        columns=attribute.columns,
        rows_unknown=balance["rows_unknown"],
        balance=balance["balance"],
        groups=groups,
        unfairness=assessment.gaps,
        dfr=impact.dfr,
        impact=impact.lowest,
    )


def entries_by_part(
    attributes: Sequence[Attribute], parts: Sequence[slice], settings: Settings
) -> list[list[Entry]]:
    """Return the entries for each slice of strata, with all their tests corrected together."""
    within = [attribute.among(part) for part in parts for attribute in attributes]
    entries = (
        entry_of(attribute, assessment, settings)
        for attribute, assessment in zip(within, assess_gaps(within, settings), strict=True)
    )
    return [[next(entries) for _ in attributes] for _ in parts]
