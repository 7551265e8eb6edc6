"""Find the groups that are worse off than a reference group, and by how much."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from scipy.special import logit, ndtri

from skewcast.data.disaggregation import Attribute
from skewcast.measures.contrasts import Bounded, bounded, clearest_pair, difference, quotient
from skewcast.measures.strata import adjusted, against
from skewcast.tools.audit.rates import Settings, favourable_counts, rate_counts
from skewcast.tools.audit.results import Contrast, Gap, Harm, Within

_RATES = {
    "independence": "favourable_rate",
    "separation_tp": "true_positive_rate",
    "separation_fp": "false_positive_rate",
}
"""The rates in which harms are sought, by criterion.

Each says how often people get a decision, so it is clear which direction is worse for them. That is
not so for precision or the false-omission rate.
"""


class _GroupRates:
    """One rate for all groups of an attribute, and the reference group to compare them with.

    The reference is the best-off group with the categories in `named`. Groups that have at least
    `min_size` people and 2% of the total are preferred.
    """

    def __init__(
        self, attribute: Attribute, criterion: str, settings: Settings, named: Mapping[str, str]
    ) -> None:
        self.attribute = attribute
        self.criterion = criterion
        if criterion == "independence":
            self.counts = favourable_counts(attribute, settings)
        else:
            self.counts = rate_counts(attribute, criterion)
        self.better = 1 if settings.favourable or criterion == "independence" else -1
        """The sign of a difference that is in a group's favour: 1 if a higher rate is better."""
        self.rates, self.sizes = adjusted(*self.counts)
        wanted = [(i, named[name]) for i, name in enumerate(attribute.columns) if name in named]
        eligible = np.array([all(g[i] == value for i, value in wanted) for g in attribute.groups])
        eligible &= self.sizes > 0
        for preferred in (self.counts.trials.sum(axis=0) >= settings.min_size, ~attribute.small):
            eligible = eligible & preferred if (eligible & preferred).any() else eligible
        self.reference = int(np.where(eligible, self.better * self.rates, -np.inf).argmax())
        # Any eligible group could have become the reference, so the correction for multiple
        # comparisons counts every pair that includes one.
        candidates = int(eligible.sum())
        groups = np.count_nonzero(self.sizes)
        self.pairs: int = (
            candidates * (int(groups) - candidates) + candidates * (candidates - 1) // 2
        )

    def sides(self, tail: float, reference: int) -> Iterator[Bounded]:
        """Yield the groups' rates and then the reference's rates, each with confidence bounds."""
        for rates, sizes in zip(*against(*self.counts, reference), strict=True):
            yield bounded(rates, sizes, tail)

    def beyond_attributes(self, tail: float) -> np.ndarray:
        """Return whether each group is worse off than its categories' separate effects predict.

        An additive model is fitted to the rates and to their log-odds. A group must fall
        significantly short of both fits, so that the result does not depend on the scale.
        """
        seen = np.flatnonzero(self.sizes)
        levels = self.attribute.levels
        categories = zip(levels, np.unravel_index(seen, levels), strict=True)
        design = np.hstack([np.eye(count)[codes] for count, codes in categories])
        n = self.sizes[seen]
        p = (self.rates[seen] * n + 1) / (n + 2)
        beyond = np.zeros(len(self.sizes), dtype=bool)
        beyond[seen] = True
        for values, precision in ((p, n / (p * (1 - p))), (logit(p), n * p * (1 - p))):
            scaled = design * np.sqrt(precision)[:, None]
            observed = values * np.sqrt(precision)
            solver = np.linalg.pinv(scaled)
            left = np.maximum(1 - np.vecdot(scaled, solver.T), 1e-6)
            residuals = (observed - scaled @ (solver @ observed)) / np.sqrt(left)
            beyond[seen] &= self.better * residuals < ndtri(tail)
        return beyond


class AgainstReference(NamedTuple):
    """The comparison of every group of one attribute with its reference group, in one rate."""

    group_rates: _GroupRates
    tail: float
    """The probability of error that is allowed at each end of a confidence interval."""
    own: Bounded
    theirs: Bounded
    contrasts: list[Contrast]

    @property
    def reference(self) -> list[str]:
        return list(self.group_rates.attribute.groups[self.group_rates.reference])


def against_references(
    attributes: Sequence[Attribute], settings: Settings, named: Mapping[str, str]
) -> list[dict[str, AgainstReference]]:
    """Compare each attribute's groups with their reference group, in each rate.

    The confidence intervals are corrected for the number of comparisons.
    """
    criteria = [criterion for criterion in settings.criteria if criterion in _RATES]
    all_rates = [
        (index, group_rates)
        for (index, attribute), criterion in product(enumerate(attributes), criteria)
        if (group_rates := _GroupRates(attribute, criterion, settings, named)).pairs
    ]
    compared: list[dict[str, AgainstReference]] = [{} for _ in attributes]
    for index, group_rates in all_rates:
        tail = settings.alpha / 2 / len(all_rates) / group_rates.pairs
        own, theirs = group_rates.sides(tail, group_rates.reference)
        numbers = np.transpose([*difference(own, theirs), *quotient(own, theirs)])
        numbers[group_rates.reference] = 0, 0, 0, 1, 1, 1
        contrasts = [
            Contrast(
                difference=gap, low=low, high=high, ratio=ratio, ratio_low=least, ratio_high=most
            )
            for gap, low, high, ratio, least, most in numbers.tolist()
        ]
        rate = _RATES[group_rates.criterion]
        compared[index][rate] = AgainstReference(group_rates, tail, own, theirs, contrasts)
    return compared


def find_harms(
    compared: Sequence[Mapping[str, AgainstReference]], gaps: Sequence[Mapping[str, Gap]]
) -> list[Harm]:
    """Return the groups that are significantly worse off in a flagged rate, worst first.

    If a wider group that contains an intersection is already listed, the intersection is listed
    only if it is worse off than the wider group explains.
    """
    flagged = [
        (rate, comparison)
        for by_rate, by_criterion in zip(compared, gaps, strict=True)
        for rate, comparison in by_rate.items()
        if by_criterion[comparison.group_rates.criterion]["flagged"]
    ]
    found: dict[tuple[str, frozenset[tuple[str, str]]], Harm] = {}
    for rate, comparison in flagged:
        group_rates, tail, own, theirs, contrasts = comparison
        attribute = group_rates.attribute
        ends = np.array([[contrast["low"], contrast["high"]] for contrast in contrasts])
        worse = np.flatnonzero((group_rates.better * ends < 0).all(axis=1))
        if not len(worse):
            continue
        beyond = group_rates.beyond_attributes(tail)
        best_case = np.maximum(group_rates.better * own.low, group_rates.better * own.high)
        for index in worse:
            categories = list(zip(attribute.columns, attribute.groups[index], strict=True))
            wider = (
                c for size in range(1, len(categories)) for c in combinations(categories, size)
            )
            parents = [found[key] for c in wider if (key := (rate, frozenset(c))) in found]
            stands_out = bool(beyond[index]) and all(
                best_case[index] < group_rates.better * parent["value"] for parent in parents
            )
            if stands_out or not parents:
                found[rate, frozenset(categories)] = {
                    "columns": attribute.columns,
                    "values": list(attribute.groups[index]),
                    "rate": rate,
                    "reference": comparison.reference,
                    "value": float(own.value[index]),
                    "reference_value": float(theirs.value[index]),
                    **contrasts[index],
                    "beyond_attributes": stands_out,
                }
    # Rank by the end of the interval nearest to 0, so that no tiny group comes first by chance.
    return sorted(found.values(), key=lambda harm: -min(abs(harm["low"]), abs(harm["high"])))


def effect_of_strata(attribute: Attribute, settings: Settings) -> Within | None:
    """Return how the strata affect the clearest overall gap between two large groups.

    The result is None unless two large groups differ overall.
    """
    (favoured,), (sizes,), _ = favourable_counts(attribute.merged(), settings)
    large = np.flatnonzero(~attribute.small & (sizes > 0))
    if len(large) < 2:
        return None
    rates = bounded(favoured[large] / sizes[large], sizes[large], settings.alpha / 2)
    *pair, evidence = clearest_pair(rates)
    if evidence <= 0:
        return None
    low, high = large[pair].tolist()
    contrasts = []
    for counted in (attribute.merged(), attribute):
        group_rates = _GroupRates(counted, "independence", settings, {})
        own, theirs = group_rates.sides(settings.alpha / 2 / max(group_rates.pairs, 1), high)
        contrasts.append([float(values[low]) for values in difference(own, theirs)])
    (overall, _, overall_high), (within, within_low, within_high) = contrasts
    if within_low > 0:
        effect = "reverses"
    elif within_high < 0:
        effect = "remains"
    elif overall_high < 0 and within_low > overall:
        effect = "explains"
    else:
        effect = "unclear"
    return Within(
        lowest=list(attribute.groups[low]),
        highest=list(attribute.groups[high]),
        overall_difference=overall,
        difference=within,
        low=within_low,
        high=within_high,
        effect=effect,
    )
