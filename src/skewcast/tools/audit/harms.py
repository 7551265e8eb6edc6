"""Who is worse off than a reference group, and by how much."""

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
"""The rates of a decision. For these, one direction is plainly the worse one."""


class _Standing:
    """One rate of one attribute's groups, and the group that they are set against."""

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
        """The sign of a difference that is in a group's favour."""
        self.rates, self.sizes = adjusted(*self.counts)
        wanted = [(i, named[name]) for i, name in enumerate(attribute.columns) if name in named]
        eligible = np.array([all(g[i] == value for i, value in wanted) for g in attribute.groups])
        eligible &= self.sizes > 0
        for preferred in (self.counts.trials.sum(axis=0) >= settings.min_size, ~attribute.small):
            eligible = eligible & preferred if (eligible & preferred).any() else eligible
        self.reference = int(np.where(eligible, self.better * self.rates, -np.inf).argmax())
        # Any eligible group might have come out on top, so all their pairs count as looked at.
        tops = int(eligible.sum())
        groups = np.count_nonzero(self.sizes)
        self.pairs: int = tops * (int(groups) - tops) + tops * (tops - 1) // 2

    def sides(self, tail: float, reference: int) -> Iterator[Bounded]:
        for rates, sizes in zip(*against(*self.counts, reference), strict=True):
            yield bounded(rates, sizes, tail)

    def beyond_attributes(self, tail: float) -> np.ndarray:
        """The groups that are worse off than their classes add up to, in points and in odds."""
        seen = np.flatnonzero(self.sizes)
        levels = self.attribute.levels
        classes = zip(levels, np.unravel_index(seen, levels), strict=True)
        design = np.hstack([np.eye(count)[codes] for count, codes in classes])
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
    """Every group of one attribute against its reference, in one rate."""

    standing: _Standing
    tail: float
    """The chance that is allowed for each end of an interval."""
    own: Bounded
    theirs: Bounded
    contrasts: list[Contrast]

    @property
    def reference(self) -> list[str]:
        return list(self.standing.attribute.groups[self.standing.reference])


def against_references(
    attributes: Sequence[Attribute], settings: Settings, named: Mapping[str, str]
) -> list[dict[str, AgainstReference]]:
    """Compare each attribute's groups in each rate. The intervals allow for all comparisons."""
    criteria = [criterion for criterion in settings.criteria if criterion in _RATES]
    standings = [
        (index, standing)
        for (index, attribute), criterion in product(enumerate(attributes), criteria)
        if (standing := _Standing(attribute, criterion, settings, named)).pairs
    ]
    compared: list[dict[str, AgainstReference]] = [{} for _ in attributes]
    for index, standing in standings:
        tail = settings.alpha / 2 / len(standings) / standing.pairs
        own, theirs = standing.sides(tail, standing.reference)
        numbers = np.transpose([*difference(own, theirs), *quotient(own, theirs)])
        numbers[standing.reference] = 0, 0, 0, 1, 1, 1
        contrasts = [
            Contrast(
                difference=gap, low=low, high=high, ratio=ratio, ratio_low=least, ratio_high=most
            )
            for gap, low, high, ratio, least, most in numbers.tolist()
        ]
        rate = _RATES[standing.criterion]
        compared[index][rate] = AgainstReference(standing, tail, own, theirs, contrasts)
    return compared


def find_harms(
    compared: Sequence[Mapping[str, AgainstReference]], gaps: Sequence[Mapping[str, Gap]]
) -> list[Harm]:
    """The groups that are worse off in a flagged rate, worst first.

    An intersection is listed beside a wider group only if it is worse off than that explains.
    """
    flagged = [
        (rate, comparison)
        for by_rate, by_criterion in zip(compared, gaps, strict=True)
        for rate, comparison in by_rate.items()
        if by_criterion[comparison.standing.criterion]["flagged"]
    ]
    found: dict[tuple[str, frozenset[tuple[str, str]]], Harm] = {}
    for rate, comparison in flagged:
        standing, tail, own, theirs, contrasts = comparison
        attribute = standing.attribute
        ends = np.array([[contrast["low"], contrast["high"]] for contrast in contrasts])
        worse = np.flatnonzero((standing.better * ends < 0).all(axis=1))
        if not len(worse):
            continue
        beyond = standing.beyond_attributes(tail)
        best_case = np.maximum(standing.better * own.low, standing.better * own.high)
        for index in worse:
            classes = list(zip(attribute.columns, attribute.groups[index], strict=True))
            wider = (c for size in range(1, len(classes)) for c in combinations(classes, size))
            parents = [found[key] for c in wider if (key := (rate, frozenset(c))) in found]
            stands_out = bool(beyond[index]) and all(
                best_case[index] < standing.better * parent["value"] for parent in parents
            )
            if stands_out or not parents:
                found[rate, frozenset(classes)] = {
                    "columns": attribute.columns,
                    "values": list(attribute.groups[index]),
                    "rate": rate,
                    "reference": comparison.reference,
                    "value": float(own.value[index]),
                    "reference_value": float(theirs.value[index]),
                    **contrasts[index],
                    "beyond_attributes": stands_out,
                }
    # By the part of the difference that is certain, so that no tiny group leads by luck.
    return sorted(found.values(), key=lambda harm: -min(abs(harm["low"]), abs(harm["high"])))


def effect_of_strata(attribute: Attribute, settings: Settings) -> Within | None:
    """What the strata do to the clearest overall gap between two large groups."""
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
        standing = _Standing(counted, "independence", settings, {})
        own, theirs = standing.sides(settings.alpha / 2 / max(standing.pairs, 1), high)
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
