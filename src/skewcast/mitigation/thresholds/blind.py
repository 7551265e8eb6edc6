"""A threshold that needs no group at the decision: it shifts with each group's chance instead.

This is Xian and Zhao's LinearPost (2024), with a bound on the ratio, and calibrated scores.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from sklearn.utils import _safe_indexing

from skewcast.errors import SkewcastError
from skewcast.measures.counts import Floats, ratio
from skewcast.mitigation.thresholds.aim import FRONTIER, Aim, dfr_of, share_limits
from skewcast.mitigation.thresholds.groups import Groups
from skewcast.mitigation.thresholds.side_features import SideFeatures, logistic, some_rows

_MAX_CELLS = 500_000


class _Sample(NamedTuple):
    """What the linear program needs of the training rows."""

    chances: Floats
    membership: Floats
    target: np.ndarray
    codes: np.ndarray


class BlindFit:
    def __init__(
        self, scores: Floats, target: np.ndarray, groups: Groups, aim: Aim, X: Any
    ) -> None:
        groups.check_for_fitting()
        rows = some_rows(len(scores), _MAX_CELLS // len(groups.keys))
        X, scores, target, codes = (
            _safe_indexing(X, rows),
            scores[rows],
            target[rows],
            groups.codes[rows],
        )
        self._side, self.aim = SideFeatures(), aim
        features = self._side.fit_transform(X, scores)
        self._calibration = logistic(self._side.spline(scores), target, C=100, tol=1e-5)
        self._membership = logistic(features, codes)
        chances, membership = self._chances(scores), self._membership.predict_proba(features)
        self._shares = membership.mean(axis=0)
        self._sample = _Sample(chances, membership / self._shares, target, codes)
        self._prices = self._solve(aim.min_ratio)
        self.reached = self._point(self._prices)

    def margins(self, X: Any, scores: Floats) -> Floats:
        """Positive for those who are selected."""
        membership = self._membership.predict_proba(self._side.transform(X, scores)) / self._shares
        return np.asarray(self._chances(scores) - self._prices[0] - membership @ self._prices[1:])

    def frontier(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"min_ratio": each, **self._point(self._solve(each))} for each in FRONTIER
        )

    def _chances(self, scores: Floats) -> Floats:
        return np.asarray(self._calibration.predict_proba(self._side.spline(scores))[:, 1])

    def _solve(self, min_ratio: float) -> Floats:
        """The common threshold, and then each group's price: the linear program's multipliers.

        The unknowns are each row's selection, then the lowest and highest rate, times the rows.
        """
        chances, membership = self._sample.chances, self._sample.membership
        (n, m), (_, cost, share) = membership.shape, self.aim
        least, most = share_limits((chances > cost).mean()) if share is None else (share, share)
        ones, zeros = np.ones((m, 1)), np.zeros((m, 1))
        constraints = np.block(
            [
                [membership.T, zeros, -ones],
                [-membership.T, ones, zeros],
                [np.ones(n), 0, 0],
                [-np.ones(n), 0, 0],
                [np.zeros(n), -1, min_ratio],
                [np.zeros(n), -min_ratio, 1],
            ]
        )
        limits = [*np.zeros(2 * m), n * most, -n * least, 0, n * (1 - min_ratio)]
        bounds = np.column_stack([np.zeros(n + 2), np.append(np.ones(n), [n, n])])
        solved = linprog(
            np.append(cost - chances, [0, 0]),
            constraints,
            limits,
            bounds=bounds,
            method="highs-ds",
            options={"presolve": False},
        )
        if not solved.success:
            raise SkewcastError(f"No thresholds were found: {solved.message}")
        upper, lower, (too_many, too_few, *_) = np.split(-solved.ineqlin.marginals, [m, 2 * m])
        return np.append(cost + too_many - too_few, upper - lower)

    def _point(self, prices: Floats) -> dict[str, float]:
        chances, membership, target, codes = self._sample
        selected = chances - prices[0] - membership @ prices[1:] > 0
        rates = ratio(np.bincount(codes, selected), np.bincount(codes))
        return {
            "dfr": float(dfr_of(rates[~np.isnan(rates)])),
            "accuracy": float((selected == target).mean()),
            "positive_rate": float(selected.mean()),
        }
