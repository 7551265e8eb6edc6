"""A threshold that shifts with a person's probability of being in each group.

The true group is therefore not needed to make a decision. This is Xian and Zhao's LinearPost
(2024), with a bound on the ratio between rates, and with calibrated scores.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linprog

from skewcast._utils.errors import SkewcastError
from skewcast.data.sensitive_features import Groups
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.parity import SMALL_SHARE
from skewcast.mitigation.thresholds.aim import FRONTIER, ParityConstraint, dfr_of, share_limits
from skewcast.mitigation.thresholds.side_features import SideFeatures, logistic, sample_rows
from skewcast.mitigation.thresholds.soundness import check_scores_vary
from skewcast.models.subsets import rows_of

_MAX_CELLS = 500_000
"""The limit on rows times groups in the linear program, which keeps it quick to solve."""


class _Sample(NamedTuple):
    """The training rows, in the form that the linear program needs."""

    probabilities: Floats
    """Each row's calibrated probability of the positive outcome."""
    membership: Floats
    """Each row's probability of being in each group, divided by that group's share of the rows."""
    target: np.ndarray
    codes: np.ndarray
    given_weights: Floats | None = None

    @property
    def weights(self) -> Floats:
        return np.ones(len(self.codes)) if self.given_weights is None else self.given_weights


class BlindFit:
    """The fitted rule of `BlindThresholdClassifier`.

    A row gets the positive label if its calibrated probability is above its threshold. That
    threshold is a common one plus an offset, or "price", for each group, weighted by the row's
    estimated membership of the group.
    """

    def __init__(
        self,
        scores: Floats,
        target: np.ndarray,
        groups: Groups,
        aim: ParityConstraint,
        X: Any,
        weights: Floats | None,
    ) -> None:
        """Fit the rule. Pass None as X if the groups cannot be estimated from the predictors."""
        groups.check_for_fitting()
        check_scores_vary(scores, np.zeros(len(scores), dtype=np.intp))
        rows = sample_rows(scores, groups, _MAX_CELLS // len(groups.keys))
        X = None if X is None else rows_of(X, rows)
        scores = scores[rows]
        target = target[rows]
        codes = groups.codes[rows]
        weights = None if weights is None else weights[rows] / weights[rows].mean()
        self._side = SideFeatures()
        self.aim = aim
        features = self._side.fit_transform(X, scores)
        self._calibration = logistic(self._side.spline(scores), target, weights, C=100, tol=1e-5)
        self._membership = logistic(features, codes, weights)
        probabilities = self._probabilities(scores)
        membership = self._membership.predict_proba(features)
        self._shares = np.average(membership, axis=0, weights=weights)
        self._sample = _Sample(probabilities, membership / self._shares, target, codes, weights)
        solved = self._solve(aim.min_ratio)
        plain = self._one_threshold()
        # The solution puts some rows exactly on the threshold, where rounding would decide them.
        solved[0] += 1e-7
        self.keeps_one_threshold = self._large_dfr(solved) < self._large_dfr(plain)
        """Whether one threshold for all is used, because it is fairer among the large groups.

        That can happen when the estimates of the groups are misleading.
        """
        self._prices = plain if self.keeps_one_threshold else solved
        self.reached = self._frontier_point(self._prices)

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle, with the frontier in place of the rows that it comes from."""
        state = {**vars(self), "frontier": self.frontier}
        state.pop("_sample", None)
        return state

    def margins(self, X: Any, scores: Floats) -> Floats:
        """Return each row's calibrated probability minus its threshold."""
        membership = self._membership.predict_proba(self._side.transform(X, scores)) / self._shares
        return np.asarray(
            self._probabilities(scores) - self._prices[0] - membership @ self._prices[1:]
        )

    @cached_property
    def frontier(self) -> pd.DataFrame:
        """The results for a range of ratios. It is lazy, since each one is a linear program."""
        return pd.DataFrame(
            {"min_ratio": each, **self._frontier_point(self._solve(each))} for each in FRONTIER
        )

    def _probabilities(self, scores: Floats) -> Floats:
        return np.asarray(self._calibration.predict_proba(self._side.spline(scores))[:, 1])

    def _solve(self, min_ratio: float) -> Floats:
        """Return the common threshold, followed by each group's price.

        They come from the dual values of a linear program. Its variables are each row's decision
        (from 0 to 1), followed by the lowest and the highest group rate, both multiplied by the
        number of rows.
        """
        probabilities, weights = self._sample.probabilities, self._sample.weights
        membership = self._sample.membership * weights[:, None]
        (n, m) = membership.shape
        cost, share = self.aim.cost, self.aim.share
        free_share = float(np.average(probabilities > cost, weights=weights))
        least, most = share_limits(free_share) if share is None else (share, share)
        ones, zeros = np.ones((m, 1)), np.zeros((m, 1))
        constraints = np.block(
            [
                [membership.T, zeros, -ones],
                [-membership.T, ones, zeros],
                [weights, 0, 0],
                [-weights, 0, 0],
                [np.zeros(n), -1, min_ratio],
                [np.zeros(n), -min_ratio, 1],
            ]
        )
        limits = [*np.zeros(2 * m), n * most, -n * least, 0, n * (1 - min_ratio)]
        bounds = np.column_stack([np.zeros(n + 2), np.append(np.ones(n), [n, n])])
        solved = linprog(
            np.append(weights * (cost - probabilities), [0, 0]),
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

    def _one_threshold(self) -> Floats:
        """Return a solution with the same threshold for everyone, in which every price is 0."""
        sample = self._sample
        plain = np.zeros(1 + len(self._shares))
        plain[0] = self.aim.cost
        if self.aim.share is not None:
            plain[0] = np.quantile(
                sample.probabilities,
                1 - self.aim.share,
                weights=sample.weights,
                method="inverted_cdf",
            )
        return plain

    def _large_dfr(self, prices: Floats) -> float:
        """Return the DFR among the large groups.

        It is 0 if they all get the same decision, or if fewer than two groups are large.
        """
        sample = self._sample
        large = np.bincount(sample.codes, sample.weights) >= SMALL_SHARE * len(sample.codes)
        rates = self._rates(self._selected(prices))[large]
        return float(np.nan_to_num(dfr_of(rates))) if len(rates) > 1 else 0.0

    def _selected(self, prices: Floats) -> np.ndarray:
        return np.asarray(
            self._sample.probabilities - prices[0] - self._sample.membership @ prices[1:] > 0
        )

    def _rates(self, selected: np.ndarray) -> Floats:
        codes, weights = self._sample.codes, self._sample.weights
        return ratio(np.bincount(codes, weights * selected), np.bincount(codes, weights))

    def _frontier_point(self, prices: Floats) -> dict[str, float]:
        """Return the DFR, accuracy and positive rate that a solution gives on the sample."""
        selected = self._selected(prices)
        rates = self._rates(selected)
        target, weights = self._sample.target, self._sample.weights
        return {
            "dfr": float(dfr_of(rates[~np.isnan(rates)])),
            "accuracy": float(np.average(selected == target, weights=weights)),
            "positive_rate": float(np.average(selected, weights=weights)),
        }
