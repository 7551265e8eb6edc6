"""A threshold for each group, and the chance that their ratio holds on new people."""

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
from skewcast.mitigation.thresholds.borrowing import borrowed_cuts
from skewcast.mitigation.thresholds.features import as_frame
from skewcast.mitigation.thresholds.rates import STEPS, Curves, Search, just_below
from skewcast.mitigation.thresholds.soundness import MEMORISED, check_scores_vary

_BORROWED_ROWS = 100
"""What a group borrows counts for as much as this many rows of its own."""
_DRAWS = 1000
_ROWS_TO_TELL = 20


class Thresholds:
    """A person gets the positive label if their score is above their group's threshold."""

    def __init__(self, cuts: dict[Key, float], sizes: dict[Key, int]) -> None:
        self.cuts = cuts
        self.sizes = sizes

    def for_rows(self, groups: Groups) -> Floats:
        return np.array([self._cut(key) for key in groups.spelled_as(self.cuts).keys])[groups.codes]

    def unseen(self, groups: Groups) -> np.ndarray:
        """By group: whether it has no threshold of its own."""
        return np.array([key not in self.cuts for key in groups.spelled_as(self.cuts).keys])

    def refuse_renamed(self, groups: Groups) -> None:
        """A new class in place of a known one is most likely that one, as F is Female."""
        if len(groups.codes) < _ROWS_TO_TELL:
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
                    f"{listing(gone, 6)}. Write the labels as they were when the thresholds were "
                    "set, and leave an unknown one blank."
                )

    def unseen_warnings(self, groups: Groups) -> list[str]:
        if not len(unseen := np.flatnonzero(self.unseen(groups))):
            return []
        return [
            f"The groups {listing((name_of(groups.keys[i]) for i in unseen), 6)} have no threshold "
            "of their own, and get one from the groups that share their classes. That is "
            f"{groups.sizes[unseen].sum():,} of {rows(len(groups.codes))}."
        ]

    def _cut(self, key: Key) -> float:
        if key in self.cuts:
            return self.cuts[key]
        cuts, sizes = np.array(list(self.cuts.values())), np.array(list(self.sizes.values()))
        overall = np.average(cuts, weights=sizes)
        sharing = np.array(list(self.cuts), object) == np.array(key, object)
        shifts = [
            np.average(cuts, weights=sizes * each) - overall for each in sharing.T if each.any()
        ]
        return float(np.clip(overall + sum(shifts), cuts.min(), cuts.max()))


class GroupFit:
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
        """Given the rows X and a way to `score` such rows, small groups can borrow from all rows.

        `common` is the one threshold that these replace, if the aim does not give it.
        `unknown_rows` are in no group, but count towards the 2% that make a group large.
        """
        groups.check_for_fitting()
        check_scores_vary(scores, groups.codes)
        curves = Curves(scores, target, groups, weights, aim.outcome)
        search = Search(curves, aim)
        self.sizes = groups.sizes
        self.aim = aim
        self._large = curves.mass >= SMALL_SHARE * (len(scores) + unknown_rows)
        # Borrowing through the features steadies a threshold: at best, it doubles a group's rows.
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
        searched = _mixed(curves, steps, borrowed_cuts(X, scores, groups, score, counted))
        cuts = _no_less_fair(searched, curves, self.common, self._large, aim)
        self.rates = np.where(cuts == searched, self.rates, curves.measured(cuts))
        """Each group's rate of the positive label, among the people whom the aim is about."""
        nearest = np.abs(curves.rates - self.rates[:, None]).argmin(axis=1)
        self.selected = self.rates if aim.outcome is None else curves.at(curves.selected, nearest)
        self.rests_on_ties = bool(curves.at(curves.tied, steps).any())
        self.thresholds = Thresholds(
            dict(zip(groups.keys, cuts.tolist(), strict=True)),
            dict(zip(groups.keys, self.sizes.tolist(), strict=True)),
        )
        frontier = {least: search.steps(least) for least in np.union1d(FRONTIER, aim.min_ratio)}
        if (cuts != searched).any():
            frontier[aim.min_ratio] = nearest
        self.frontier = pd.DataFrame(self._point(curves, *each) for each in frontier.items())
        self.warnings = [MEMORISED] if memorised else []
        self.warnings += self._warnings(curves, search, groups)
        if confidence and (chance := self.chance(aim.min_ratio)) < confidence:
            self.warnings.append(
                f"The ratio holds with a chance of only {chance:.0%}, not {confidence:.0%}."
            )

    def chance(self, ratio: float) -> float:
        """The chance that the ratio among very many new people is at least `ratio`."""
        return _chance(self.rates, self._evidence, ratio, self.aim)

    def _point(self, curves: Curves, min_ratio: float, steps: np.ndarray) -> dict[str, float]:
        rates = curves.at(curves.rates, steps)
        large = self._large
        return {
            "min_ratio": min_ratio,
            "dfr": float(self.aim.ratio_of(rates)),
            "accuracy": curves.accuracy(steps),
            "positive_rate": float(curves.share(steps)),
            "chance_of_four_fifths": _chance(rates, self._evidence, FOUR_FIFTHS, self.aim),
            "chance_among_large_groups": _chance(
                rates[large], self._evidence[large], FOUR_FIFTHS, self.aim
            ),
        }

    def _warnings(self, curves: Curves, search: Search, groups: Groups) -> list[str]:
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
        room = rarer * (1 - yardstick) / (1 + yardstick)
        by_size = np.lexsort((groups.ranks(), self.sizes))
        small = [groups.keys[i] for i in by_size[curves.spread(rate)[by_size] > room]]
        if small and yardstick:
            names = listing(map(name_of, small), 8)
            text = f"The groups {names} are too small for their rates to be set reliably."
            if not np.isnan(chance := self.chance(yardstick)):
                text += (
                    f" With them, the chance that a ratio of {yardstick:g} holds on new people is "
                    f"about {chance:.0%}."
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
    """Those of the groups' selection rates."""
    rates = np.bincount(groups.codes, decisions) / groups.sizes
    overall = np.array(design_effect(decisions - rates[groups.codes], persons))
    return Repeats(persons, np.ones(len(persons))).design_effects(overall, groups.codes, len(rates))


def _mixed(curves: Curves, steps: np.ndarray, borrowed: Floats) -> Floats:
    """Cuts between each group's own and the borrowed one, within a standard error of its own."""
    own, rates = curves.at(curves.cuts, steps), curves.at(curves.rates, steps)
    weight = _BORROWED_ROWS / (curves.sizes + _BORROWED_ROWS)
    mixed = own + weight * np.nan_to_num(curves.at(borrowed, steps) - own)
    reach = np.rint(STEPS * curves.spread(rates)).astype(int)
    low = curves.at(curves.cuts, (steps + 1 * reach).clip(0, STEPS))
    high = curves.at(curves.cuts, (steps + -1 * reach).clip(0, STEPS))
    tied = curves.at(curves.tied, steps)
    return np.asarray(np.where(tied, own, mixed.clip(low, high)))


def _chance(rates: Floats, sizes: np.ndarray, ratio: float, aim: ParityConstraint) -> float:
    if len(rates) < 2 or np.isnan(sizes).any():
        return np.nan
    order = np.lexsort((rates, sizes))  # The draws must not depend on which group came first.
    rates, sizes = rates[order], sizes[order]
    a = np.maximum(rates * (sizes + 1), 0.001)
    b = np.maximum((1 - rates) * (sizes + 1), 0.001)
    drawn = stream("holding").beta(a, b, (_DRAWS, len(rates)))
    return float((aim.ratio_of(drawn) >= ratio).mean())


def _common_threshold(curves: Curves, aim: ParityConstraint) -> float:
    """One threshold for all that serves the same aim. It selects from itself up."""
    share = (curves.common_chances > aim.cost).mean() if aim.share is None else aim.share
    cuts = curves.common_cuts
    cut = np.quantile(cuts, 1 - share, method="higher")
    next_up = cuts[cuts > cut].min(initial=cuts.max())
    misses = [abs((cuts >= each).mean() - share) for each in (cut, next_up)]
    # A block of tied scores can take the share far past the aim, or to everyone.
    return float(next_up if misses[1] < misses[0] - 0.01 or cut == cuts.min() else cut)


def _is_less_fair(rates: Floats, others: Floats, aim: ParityConstraint) -> bool:
    """Whether the lowest ratio between two groups is lower, for a decision that the aim counts."""

    def ratios(each: Floats) -> Floats:
        both = np.array([each, 1 - each] if aim.outcome is None else [aim.favoured(each)])
        return np.nan_to_num(ratio(both.min(axis=1), both.max(axis=1)))

    return len(rates) > 1 and bool((ratios(rates) < ratios(others) - 1e-9).any())


def _no_less_fair(
    cuts: Floats, curves: Curves, common: float, large: np.ndarray, aim: ParityConstraint
) -> Floats:
    """`cuts`, unless one threshold is fairer among all groups, or among the large ones.

    Then each group's rate is brought into the range that one threshold gives, by the shortest
    step. Rates within that range are at least as equal, and the group's own is always among them.
    """
    before = curves.measured(np.full(len(cuts), just_below(common)))
    after = curves.measured(cuts)
    if not (_is_less_fair(after, before, aim) or _is_less_fair(after[large], before[large], aim)):
        return cuts
    mended = cuts.copy()
    for group, rate in enumerate(after):
        peers = before[large] if large[group] else before
        if not peers.min() <= rate <= peers.max():
            possible, rates = curves.possible_cuts(group)
            outside = (rates < peers.min()) | (rates > peers.max())
            mended[group] = possible[np.where(outside, np.inf, np.abs(rates - rate)).argmin()]
    return mended
