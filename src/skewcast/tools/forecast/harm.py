"""What its share of the training rows costs a group, from one cross-fitted model's residuals.

A model that cannot see the group settles between the group's rule and the rest's, by their shares.
The residuals tell how far apart the two rules are. docs/representation.md gives the method, and
the datasets on which these constants were chosen.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import eigh

from skewcast._utils.randomness import stream
from skewcast.measures.counts import Floats
from skewcast.tools.forecast.results import Estimate, MoreRows

MIN_ROWS = 20
TIMES = 4
"""`more_rows` is about this many times the group's rows."""
HARM_THAT_MATTERS = 0.02
"""As a share of the group's Brier score."""

_GAIN_THAT_MATTERS = 0.01
_DRAWS = 1000
_LEVELS, _SLOPES = (
    grid.ravel() for grid in np.meshgrid(np.geomspace(0.02, 1.2, 12), np.geomspace(0.02, 1, 10))
)
_LOG_PRIOR = -np.log1p((_SLOPES / 0.2) ** 4)
"""How far rules may differ in level, and in all slopes together, in deviations of the outcome."""
_RELATIVE_ERROR = 0.2
_ABSOLUTE_ERROR = 0.008
"""The formula's own. The second is a share of the Brier score, for each unit of share moved."""


class _Sums(NamedTuple):
    rows: int
    gradient: Floats
    information: Floats
    """How fast the log loss grows as the coefficients move."""
    sensitivity: Floats
    """The same for the Brier score."""

    def __sub__(self, part: Self) -> "_Sums":
        return _Sums(*(whole - own for whole, own in zip(self, part, strict=True)))  # type: ignore[operator, arg-type]


class Residuals:
    """`features` are standardised, and each row's chance is from a model that did not see it."""

    def __init__(self, features: Floats, chances: Floats, target: np.ndarray) -> None:
        self._features = features
        self.errors = target - chances
        self.brier = float(np.mean(self.errors**2))
        # An overconfident model's chances understate the noise, so they only share it out.
        spread = chances * (1 - chances) + 1e-3
        self._variances = spread * max(self.brier, 1e-6) / spread.mean()
        self.whole = self.sums(np.arange(len(target)))

    def sums(self, rows: np.ndarray) -> _Sums:
        size = self._features.shape[1] + 1
        gradient, information, sensitivity = np.zeros(size), *np.zeros((2, size, size))
        for block in np.array_split(rows, len(rows) // 4096 + 1):  # No second copy of a table.
            design = np.column_stack([np.ones(len(block)), self._features[block]])
            weighted = design * self._variances[block, None]
            gradient += self.errors[block] @ design
            information += weighted.T @ design
            sensitivity += weighted.T @ weighted
        return _Sums(len(rows), gradient, information, sensitivity)


class RuleGap:
    """Draws of the difference between a group's coefficients and the rest's."""

    def __init__(self, residuals: Residuals, members: np.ndarray, seed: int = 0) -> None:
        group = residuals.sums(np.flatnonzero(members))
        sides = group, residuals.whole - group
        self._rows = len(members)
        self._share = group.rows / self._rows
        self._brier = residuals.brier
        self.group_brier = float(np.mean(residuals.errors[members] ** 2))

        # In this basis each side's information is diagonal, so the directions can be taken singly.
        ridge = np.eye(len(group.gradient)) / self._rows
        own, other = (side.information / side.rows + ridge for side in sides)
        both = (own + other) / 2
        self._own, basis = eigh(own, both)
        self._other = 2 - self._own
        self._sensitivity = [basis.T @ side.sensitivity @ basis / side.rows for side in sides]

        precisions = self._own * group.rows, self._other * sides[1].rows
        steps = [side.gradient @ basis / each for side, each in zip(sides, precisions, strict=True)]
        level = both[0] @ basis / np.sqrt(both[0, 0])
        rng = stream("rule gap", seed)
        noise = 1 / precisions[0] + 1 / precisions[1]
        self._gaps = _posterior(steps[0] - steps[1], noise, level, rng)
        self._errors = rng.standard_normal((2, _DRAWS))

    def against(self, share: float) -> tuple[Estimate, Estimate]:
        """The harm, and the cost to the others: Brier scores, against this share of as many rows."""
        now, then = (self._losses(each, self._rows) for each in (self._share, share))
        harm, cost = now[0] - then[0], then[1] - now[1]
        return self._estimate(harm, share), self._estimate(cost, share)

    def more_rows(self) -> MoreRows:
        """The fall in the group's log loss, if it had more rows and the rest kept theirs."""
        growth = 1 + (TIMES - 1) * self._share
        share = TIMES * self._share / growth
        now = self._losses(self._share, self._rows)[2]
        gain = self._estimate(now - self._losses(share, growth * self._rows)[2], share)
        helps = gain["low"] > 0 and gain["value"] > _GAIN_THAT_MATTERS
        return MoreRows(gain=gain["value"], low=gain["low"], high=gain["high"], helps=helps)

    def is_harmed(self, harm: Estimate) -> bool:
        return harm["low"] > 0 and harm["value"] > HARM_THAT_MATTERS * self.group_brier

    def _losses(self, share: float, rows: float) -> tuple[Floats, Floats, Floats]:
        """What is lost beside a side's own best rule: both Brier scores, and the group's log loss.

        Each is the squared distance to where the model settles, plus the variance of a fit.
        """
        information = share * self._own + (1 - share) * self._other
        moved = self._gaps * (share * self._own / information)
        left = self._gaps - moved
        variance = 1 / (rows * information)
        group, rest = (
            (distance @ matrix * distance).sum(axis=1) + matrix.diagonal() @ variance
            for distance, matrix in zip((left, moved), self._sensitivity, strict=True)
        )
        return group, rest, (left**2 + variance) @ self._own / 2

    def _estimate(self, draws: Floats, share: float) -> Estimate:
        """The median and a 90% interval."""
        floor = _ABSOLUTE_ERROR * self._brier * (share - self._share)
        widened = draws * np.exp(_RELATIVE_ERROR * self._errors[0]) + floor * self._errors[1]
        low, value, high = np.quantile(widened, [0.05, 0.5, 0.95]).tolist()
        return Estimate(value=value, low=low, high=high)


def _posterior(seen: Floats, noise: Floats, level: Floats, rng: np.random.Generator) -> Floats:
    """Draws of the true gap: a shift along `level`, plus a smaller one in every direction.

    The scales of both are unknown too. A few rows cannot tell dozens of slopes, so those shrink
    towards 0 unless they differ clearly.
    """
    slopes = _SLOPES[:, None] ** 2 / len(seen)
    total = noise + slopes
    precision = (level**2 / total).sum(axis=1) + 1 / _LEVELS**2
    shift = (level * seen / total).sum(axis=1) / precision
    deviance = (np.log(total) + seen**2 / total).sum(axis=1)
    deviance += np.log(precision * _LEVELS**2) - shift**2 * precision
    weights = np.exp(_LOG_PRIOR - (deviance - deviance.min()) / 2)
    scales = rng.choice(len(weights), _DRAWS, p=weights / weights.sum())
    shifts = np.outer(rng.normal(shift[scales], precision[scales] ** -0.5), level)
    kept = (slopes / total)[scales]
    jitter = np.sqrt(kept * noise) * rng.standard_normal(kept.shape)
    return np.asarray(shifts + kept * (seen - shifts) + jitter)
