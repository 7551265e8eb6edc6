"""A threshold for each group, and the probability that the rates meet a ratio on new data."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError, listing, rows
from skewcast._utils.randomness import stream
from skewcast._utils.splits import Rows
from skewcast.data.non_answers import is_non_answer
from skewcast.data.sensitive_features import Groups, Key, name_of
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.dependence import Repeats, design_effect
from skewcast.measures.parity import FOUR_FIFTHS, SMALL_SHARE
from skewcast.mitigation.thresholds.aim import FRONTIER, ParityConstraint
from skewcast.mitigation.thresholds.borrowing import borrowed_thresholds
from skewcast.mitigation.thresholds.features import as_frame
from skewcast.mitigation.thresholds.rates import STEPS, Curves, Search, just_below
from skewcast.mitigation.thresholds.soundness import MEMORISED, check_scores_vary

_BORROWED_ROWS = 100
"""The scores that a group borrows from other rows count as much as this many of its own."""
_DRAWS = 1000
"""The number of simulated sets of rates behind a probability, enough for about two digits."""
_MIN_ROWS_TO_SPOT_RENAMING = 20
"""In a table with fewer rows, a known category can be absent by chance."""


class Thresholds:
    """The groups' thresholds. A score above its group's threshold gets the positive label.

    `cuts` maps each group to its threshold, and `sizes` to the number of rows that it was set on.
    """

    def __init__(self, cuts: dict[Key, float], sizes: dict[Key, int]) -> None:
        self.cuts = cuts
        self.sizes = sizes

    def for_rows(self, groups: Groups) -> Floats:
        """Return the threshold that applies to each row."""
        keys = groups.spelled_as(self.cuts).keys
        return np.array([self._threshold_of(key) for key in keys])[groups.codes]

    def unseen(self, groups: Groups) -> np.ndarray:
        """Return a mask of the groups that have no threshold of their own."""
        return np.array([key not in self.cuts for key in groups.spelled_as(self.cuts).keys])

    def refuse_renamed(self, groups: Groups) -> None:
        """Raise an error if a common category is absent and a new one has appeared.

        The new category is most likely the old one under another name, such as F for Female.
        """
        if len(groups.codes) < _MIN_ROWS_TO_SPOT_RENAMING:
            return
        sizes = pd.Series(list(self.sizes.values()))
        keys = groups.spelled_as(self.cuts).keys
        for old, new in zip(zip(*self.sizes, strict=True), zip(*keys, strict=True), strict=True):
            shares = sizes.groupby(np.array(old)).sum() / sizes.sum()
            gone = sorted(set(shares.index[shares >= SMALL_SHARE]) - set(new))
            added = sorted(x for x in set(new) - set(old) if x and not is_non_answer(x))
            if 0 < len(gone) <= len(added):
                raise SkewcastError(
                    f"There is no threshold for {listing(added, 6)}, and no row has "
                    f"{listing(gone, 6)}. Write the categories as they were when the thresholds "
                    "were set, and leave an unknown one blank."
                )

    def unseen_warnings(self, groups: Groups) -> list[str]:
        if not len(unseen := np.flatnonzero(self.unseen(groups))):
            return []
        return [
            f"The groups {listing((name_of(groups.keys[i]) for i in unseen), 6)} have no threshold "
            "of their own, and get one from the groups that share their categories. That is "
            f"{groups.sizes[unseen].sum():,} of {rows(len(groups.codes))}."
        ]

    def _threshold_of(self, key: Key) -> float:
        """Return a group's own threshold, or an estimate for a group that was not seen.

        The estimate is the mean threshold, plus the mean shift of each of the group's categories.
        """
        if key in self.cuts:
            return self.cuts[key]
        thresholds, sizes = np.array(list(self.cuts.values())), np.array(list(self.sizes.values()))
        overall = np.average(thresholds, weights=sizes)
        sharing = np.array(list(self.cuts), object) == np.array(key, object)
        shifts = [
            np.average(thresholds, weights=sizes * each) - overall
            for each in sharing.T
            if each.any()
        ]
        return float(np.clip(overall + sum(shifts), thresholds.min(), thresholds.max()))


class GroupFit:
    """The thresholds that meet a constraint on some scores, with their frontier and warnings."""

    def __init__(
        self,
        scores: Floats,
        target: Floats,
        groups: Groups,
        aim: ParityConstraint,
        confidence: float | None = None,
        X: Any = None,
        score: Callable[[Any], Floats] | None = None,
        *,
        weights: Floats | None = None,
        common: float | None = None,
        memorised: bool = False,
        unknown_rows: int = 0,
        persons: Rows | None = None,
    ) -> None:
        """Choose a threshold for each group.

        Parameters
        ----------
        confidence
            The probability with which the ratio should hold on new data.
        X, score
            The predictors, and a function that scores such rows. Small groups use them to borrow
            from the rows that resemble theirs.
        common
            The single threshold that these thresholds replace. By default it is derived from `aim`.
        memorised
            Whether the scores look memorised, in which case every probability is NaN.
        unknown_rows
            The number of further rows that are in no group. They are part of the total of which a
            large group has at least 2%.
        """
        groups.check_for_fitting()
        check_scores_vary(scores, groups.codes)
        curves = Curves(scores, target, groups, weights, aim.outcome)
        search = Search(curves, aim)
        self.sizes = groups.sizes
        self.aim = aim
        self._large = curves.mass >= SMALL_SHARE * (len(scores) + unknown_rows)
        # Borrowing through the predictors steadies a threshold, as if the group had more rows. At
        # best it doubles their number.
        borrowed = _BORROWED_ROWS * curves.sizes / (curves.sizes + _BORROWED_ROWS)
        self._evidence = curves.sizes if as_frame(X) is None else curves.sizes + borrowed
        self.common = _common_threshold(curves, aim) if common is None else common
        if persons is not None:
            self._evidence = self._evidence / _design_effects(
                scores >= self.common, groups, persons
            )
        if memorised:
            self._evidence = np.full(len(self.sizes), np.nan)
            confidence = None
        for caution in np.arange(0, 4.01, 0.25) if confidence else [0]:
            steps = search.steps(aim.min_ratio, caution)
            self.rates = curves.at(curves.rates, steps)
            if self.chance(aim.min_ratio) >= (confidence or 0):
                break
        counted = weights if aim.outcome is None else curves.counted
        searched = _shrunk_thresholds(
            curves, steps, borrowed_thresholds(X, scores, groups, score, counted)
        )
        thresholds = _no_less_fair(searched, curves, self.common, self._large, aim)
        self.rates = np.where(thresholds == searched, self.rates, curves.rates_above(thresholds))
        """Each group's rate of the positive label, among the people whom the rate is about."""
        nearest = np.abs(curves.rates - self.rates[:, None]).argmin(axis=1)
        self.selected = self.rates if aim.outcome is None else curves.at(curves.selected, nearest)
        self.rests_on_ties = bool(curves.at(curves.tied, steps).any())
        self.thresholds = Thresholds(
            dict(zip(groups.keys, thresholds.tolist(), strict=True)),
            dict(zip(groups.keys, self.sizes.tolist(), strict=True)),
        )
        frontier = {least: search.steps(least) for least in np.union1d(FRONTIER, aim.min_ratio)}
        if (thresholds != searched).any():
            frontier[aim.min_ratio] = nearest
        self.frontier = pd.DataFrame(
            self._frontier_point(curves, *each) for each in frontier.items()
        )
        self.warnings = [MEMORISED] if memorised else []
        self.warnings += self._warnings(curves, search, groups)
        if confidence and (chance := self.chance(aim.min_ratio)) < confidence:
            self.warnings.append(
                f"The probability that the ratio holds on new people is only {chance:.0%}, not the "
                f"{confidence:.0%} that was asked for."
            )

    def chance(self, ratio: float) -> float:
        """Return the probability that the ratio in the whole population is at least `ratio`."""
        return _probability_of_ratio(self.rates, self._evidence, ratio, self.aim)

    def _frontier_point(
        self, curves: Curves, min_ratio: float, steps: np.ndarray
    ) -> dict[str, float]:
        rates = curves.at(curves.rates, steps)
        large = self._large
        return {
            "min_ratio": min_ratio,
            "dfr": float(self.aim.ratio_of(rates)),
            "accuracy": curves.accuracy(steps),
            "positive_rate": float(curves.share(steps)),
            "chance_of_four_fifths": _probability_of_ratio(
                rates, self._evidence, FOUR_FIFTHS, self.aim
            ),
            "chance_among_large_groups": _probability_of_ratio(
                rates[large], self._evidence[large], FOUR_FIFTHS, self.aim
            ),
        }

    def _warnings(self, curves: Curves, search: Search, groups: Groups) -> list[str]:
        """Return warnings about constant decisions, small groups, and a missed ratio or share."""
        share, rate = (
            np.average(each, weights=curves.mass) for each in (self.selected, self.rates)
        )
        selected = self.aim.favoured(share)
        if (self.rates == 0).all() or (self.rates == 1).all():
            return [
                f"{'Everyone' if selected else 'Nobody'} is selected. Set a cost threshold, or a "
                "share to select."
            ]
        lines = []
        yardstick = min(self.aim.min_ratio, FOUR_FIFTHS)
        rarer = min(rate, 1 - rate) if self.aim.outcome is None else self.aim.favoured(rate)
        # Two rates can each stray this far in opposite directions, and still meet the ratio.
        room = rarer * (1 - yardstick) / (1 + yardstick)
        by_size = np.lexsort((groups.ranks(), self.sizes))
        small = [groups.keys[i] for i in by_size[curves.standard_error(rate)[by_size] > room]]
        if small and yardstick:
            names = listing(map(name_of, small), 8)
            text = f"The groups {names} are too small for their rates to be set reliably."
            if not np.isnan(chance := self.chance(yardstick)):
                text += (
                    f" With them included, the probability that a ratio of {yardstick:g} holds on "
                    f"new people is about {chance:.0%}."
                )
            lines.append(text)
        cause = "Tied scores" if self.rests_on_ties else "The few rows of some groups"
        if (reached := np.nan_to_num(self.aim.ratio_of(self.rates))) < self.aim.min_ratio - 0.01:
            text = (
                f"{cause} allow a ratio of only {reached:.2f}, not {self.aim.min_ratio:g}, when "
                f"{selected:.1%} are selected."
            )
            better = search.nearest_that_meets(self.aim.min_ratio, share)
            if self.rests_on_ties and better is not None:
                other = self.aim.favoured(float(curves.share(better)))
                then = self.aim.ratio_of(curves.at(curves.rates, better))
                text += f" A share of {100 * other:.3g}% gives {then:.2f}."
            lines.append(text)
        if self.aim.share and abs(share - self.aim.share) > 0.01:
            wanted = self.aim.favoured(self.aim.share)
            lines.append(f"{cause} make the share selected {selected:.1%}, not {wanted:.1%}.")
        return lines


def _design_effects(decisions: np.ndarray, groups: Groups, persons: Rows) -> Floats:
    """Return the factor by which repeated people inflate the variance of each group's rate."""
    rates = np.bincount(groups.codes, decisions) / groups.sizes
    overall = np.array(design_effect(decisions - rates[groups.codes], persons))
    return Repeats(persons, np.ones(len(persons))).design_effects(overall, groups.codes, len(rates))


def _shrunk_thresholds(curves: Curves, steps: np.ndarray, borrowed: Floats) -> Floats:
    """Move each group's threshold towards the borrowed one, the more so the smaller the group.

    The move changes the group's rate by at most one standard error. A threshold at a block of tied
    scores stays where it is.
    """
    own, rates = curves.at(curves.thresholds, steps), curves.at(curves.rates, steps)
    weight = _BORROWED_ROWS / (curves.sizes + _BORROWED_ROWS)
    mixed = own + weight * np.nan_to_num(curves.at(borrowed, steps) - own)
    reach = np.rint(STEPS * curves.standard_error(rates)).astype(int)
    low = curves.at(curves.thresholds, (steps + reach).clip(0, STEPS))
    high = curves.at(curves.thresholds, (steps - reach).clip(0, STEPS))
    tied = curves.at(curves.tied, steps)
    return np.asarray(np.where(tied, own, mixed.clip(low, high)))


def _probability_of_ratio(
    rates: Floats, sizes: np.ndarray, ratio: float, aim: ParityConstraint
) -> float:
    """Return the probability that the groups' true rates meet a ratio.

    Each true rate is drawn from a beta distribution around the group's rate in the sample.
    """
    if len(rates) < 2 or np.isnan(sizes).any():
        return np.nan
    order = np.lexsort((rates, sizes))  # The draws must not depend on which group came first.
    rates, sizes = rates[order], sizes[order]
    a = np.maximum(rates * (sizes + 1), 0.001)
    b = np.maximum((1 - rates) * (sizes + 1), 0.001)
    drawn = stream("holding").beta(a, b, (_DRAWS, len(rates)))
    return float((aim.ratio_of(drawn) >= ratio).mean())


def _common_threshold(curves: Curves, aim: ParityConstraint) -> float:
    """Return the single threshold that serves the same cost or share, with no regard to fairness.

    Unlike a group's threshold, it also selects a score that is equal to it.
    """
    share = (curves.common_probabilities > aim.cost).mean() if aim.share is None else aim.share
    thresholds = curves.common_thresholds
    threshold = np.quantile(thresholds, 1 - share, method="higher")
    next_up = thresholds[thresholds > threshold].min(initial=thresholds.max())
    misses = [abs((thresholds >= each).mean() - share) for each in (threshold, next_up)]
    # A block of tied scores can take the share far past the aim, or to everyone.
    return float(
        next_up if misses[1] < misses[0] - 0.01 or threshold == thresholds.min() else threshold
    )


def _is_less_fair(rates: Floats, others: Floats, aim: ParityConstraint) -> bool:
    """Return whether `rates` have a lower ratio than `others`, for any decision that counts."""

    def ratios(each: Floats) -> Floats:
        both = np.array([each, 1 - each] if aim.outcome is None else [aim.favoured(each)])
        return np.nan_to_num(ratio(both.min(axis=1), both.max(axis=1)))

    return len(rates) > 1 and bool((ratios(rates) < ratios(others) - 1e-9).any())


def _no_less_fair(
    thresholds: Floats, curves: Curves, common: float, large: np.ndarray, aim: ParityConstraint
) -> Floats:
    """Correct the thresholds if a single threshold would be fairer, and return them.

    The comparison is made among all groups and among the large ones. If either fails, each group's
    rate is moved by the shortest step into the range of rates that the single threshold gives.
    Rates within that range are at least as equal. Such a step always exists, since the group's own
    rate under the single threshold lies in the range.
    """
    before = curves.rates_above(np.full(len(thresholds), just_below(common)))
    after = curves.rates_above(thresholds)
    if not (_is_less_fair(after, before, aim) or _is_less_fair(after[large], before[large], aim)):
        return thresholds
    corrected = thresholds.copy()
    for group, rate in enumerate(after):
        peers = before[large] if large[group] else before
        if not peers.min() <= rate <= peers.max():
            possible, rates = curves.possible_thresholds(group)
            outside = (rates < peers.min()) | (rates > peers.max())
            corrected[group] = possible[np.where(outside, np.inf, np.abs(rates - rate)).argmin()]
    return corrected
