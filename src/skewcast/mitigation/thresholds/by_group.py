"""A threshold for each group, and the chance that their ratio holds on new people."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from skewcast.errors import listing
from skewcast.measures.counts import Floats
from skewcast.measures.parity import FOUR_FIFTHS, SMALL_SHARE
from skewcast.mitigation.thresholds.aim import FRONTIER, Aim, dfr_of
from skewcast.mitigation.thresholds.borrowing import borrowed_cuts
from skewcast.mitigation.thresholds.groups import Groups, Key, name_of
from skewcast.mitigation.thresholds.rates import STEPS, Curves, Search
from skewcast.mitigation.thresholds.side_features import is_table
from skewcast.randomness import stream

_BORROWED_ROWS = 100
"""What a group borrows counts for as much as this many rows of its own."""
_DRAWS = 1000


class Thresholds:
    """A person is selected if their score is above their group's threshold."""

    def __init__(self, cuts: dict[Key, float], sizes: dict[Key, int]) -> None:
        self.cuts, self.sizes = cuts, sizes

    def for_rows(self, groups: Groups) -> Floats:
        return np.array([self._cut(key) for key in groups.keys])[groups.codes]

    def unseen_warnings(self, groups: Groups) -> list[str]:
        unseen = [name_of(key) for key in groups.keys if key not in self.cuts]
        text = (
            "have no threshold of their own, and get one from the groups that share their classes."
        )
        return [f"The groups {listing(unseen, 6)} {text}"] if unseen else []

    def _cut(self, key: Key) -> float:
        if key in self.cuts:
            return self.cuts[key]
        cuts, sizes = np.array(list(self.cuts.values())), np.array(list(self.sizes.values()))
        overall, sharing = (
            np.average(cuts, weights=sizes),
            np.array(list(self.cuts), object) == np.array(key, object),
        )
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
        aim: Aim,
        confidence: float | None = None,
        X: Any = None,
        score: Callable[[Any], Floats] | None = None,
    ) -> None:
        """With the rows X and a way to `score` such rows, small groups borrow more."""
        groups.check_for_fitting()
        curves = Curves(scores, target, groups)
        search, self.sizes, self.aim = Search(curves, aim), curves.sizes, aim
        # Borrowing through the features steadies a threshold: at best, it doubles a group's rows.
        borrowed = _BORROWED_ROWS * self.sizes / (self.sizes + _BORROWED_ROWS)
        self._evidence = self.sizes + borrowed * is_table(X)
        for caution in np.arange(0, 4.01, 0.25) if confidence else [0]:
            steps = search.steps(aim.min_ratio, caution)
            self.rates = curves.at(curves.rates, steps)
            if (chance := self.chance(aim.min_ratio)) >= (confidence or 0):
                break
        cuts = _mixed(curves, steps, borrowed_cuts(X, scores, groups, score))
        self.thresholds = Thresholds(
            dict(zip(groups.keys, cuts.tolist(), strict=True)),
            dict(zip(groups.keys, self.sizes.tolist(), strict=True)),
        )
        self.frontier = pd.DataFrame(
            self._point(curves, search.steps(least), least)
            for least in np.union1d(FRONTIER, aim.min_ratio)
        )
        self.warnings = self._warnings(curves, groups)
        if confidence and chance < confidence:
            self.warnings.append(
                f"The ratio holds with a chance of only {chance:.0%}, not {confidence:.0%}."
            )

    def chance(self, ratio: float) -> float:
        """That the DFR among very many new people is at least `ratio`."""
        return _chance(self.rates, self._evidence, ratio)

    def _point(self, curves: Curves, steps: np.ndarray, min_ratio: float) -> dict[str, float]:
        rates, large = curves.at(curves.rates, steps), self.sizes >= SMALL_SHARE * self.sizes.sum()
        return {
            "min_ratio": min_ratio,
            "dfr": float(dfr_of(rates)),
            "accuracy": curves.accuracy(steps),
            "positive_rate": rates @ self.sizes / self.sizes.sum(),
            "chance_of_four_fifths": _chance(rates, self._evidence, FOUR_FIFTHS),
            "chance_among_large_groups": _chance(rates[large], self._evidence[large], FOUR_FIFTHS),
        }

    def _warnings(self, curves: Curves, groups: Groups) -> list[str]:
        share = self.rates @ self.sizes / self.sizes.sum()
        if share in (0, 1):
            return [
                f"{'Everyone' if share else 'Nobody'} is selected. Set a cost threshold, or a "
                "share to select."
            ]
        lines, yardstick = [], min(self.aim.min_ratio, FOUR_FIFTHS)
        room = min(share, 1 - share) * (1 - yardstick) / (1 + yardstick)
        small = [groups.keys[i] for i in np.argsort(self.sizes) if curves.spread(share)[i] > room]
        if small and yardstick:
            lines.append(
                f"The groups {listing(map(name_of, small), 8)} are too small for their rates to be "
                f"set surely. With them, the chance that a ratio of {yardstick:g} holds on new "
                f"people is about {self.chance(yardstick):.0%}."
            )
        if (reached := np.nan_to_num(dfr_of(self.rates))) < self.aim.min_ratio - 0.01:
            lines.append(
                f"Tied scores allow a ratio of only {reached:.2f}, not {self.aim.min_ratio:g}."
            )
        if self.aim.share and abs(share - self.aim.share) > 0.01:
            lines.append(
                f"Tied scores make the share selected {share:.1%}, not {self.aim.share:.1%}."
            )
        return lines


def _mixed(curves: Curves, steps: np.ndarray, borrowed: Floats) -> Floats:
    """Between a group's own cut and the borrowed one, but within a spread of its own."""
    own, rates = curves.at(curves.cuts, steps), curves.at(curves.rates, steps)
    weight = _BORROWED_ROWS / (curves.sizes + _BORROWED_ROWS)
    mixed = own + weight * np.nan_to_num(curves.at(borrowed, steps) - own)
    reach = np.rint(STEPS * curves.spread(rates)).astype(int)
    low, high = (curves.at(curves.cuts, (steps + sign * reach).clip(0, STEPS)) for sign in (1, -1))
    tied = curves.at(curves.tied, steps)
    return np.asarray(np.where(tied, own, mixed.clip(low, high)))


def _chance(rates: Floats, sizes: np.ndarray, ratio: float) -> float:
    if len(rates) < 2:
        return np.nan
    a, b = (np.maximum(each * (sizes + 1), 1e-3) for each in (rates, 1 - rates))
    drawn = stream("holding").beta(a, b, (_DRAWS, len(rates)))
    return float((dfr_of(drawn) >= ratio).mean())
