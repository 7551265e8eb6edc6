"""What its share of the training rows costs a group, from one cross-fitted model's residuals.

A model that cannot see the group settles between the group's rule and the rest's, by their shares.
The residuals tell how far apart the two rules are. docs/representation.md gives the method, and
the datasets on which these constants were chosen.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh

from skewcast._utils.randomness import stream
from skewcast._utils.splits import Rows
from skewcast.measures.counts import Floats
from skewcast.measures.dependence import design_effect
from skewcast.tools.forecast.results import Estimate, MoreRows, Remedy

MIN_ROWS = 20
SMALL = 0.8
"""A group is small below this part of an equal share."""
TIMES = 4
"""`more_rows` is about this many times the group's rows."""
CLEAR_HARM = 0.05
"""As a share of the group's Brier score. A group is called harmed from `_LEAST_HARM` up."""

_LEAST_HARM = 0.02
_GAIN_THAT_MATTERS = 0.01
_DRAWS = 1000
_LEVELS, _SLOPES = (
    grid.ravel() for grid in np.meshgrid(np.geomspace(0.02, 1.2, 12), np.geomspace(0.02, 1, 10))
)
_LOG_PRIOR = -np.log1p((_SLOPES / 0.2) ** 4)
"""How far rules may differ in level, and in all slopes together, in deviations of the outcome."""
_LOG_ERROR = (0.1, 0.25)
"""The formula's own error, as the mean and deviation of the logarithm of a factor. It runs low."""
_ADDED_ERROR = 0.01
"""A deviation, as a share of the Brier score, for each unit of share that is moved."""


class _Sums(NamedTuple):
    rows: Any
    variance: Any
    gradient: Floats
    information: Floats
    """How fast the log loss grows as the coefficients move."""
    sensitivity: Floats
    """The same for the Brier score."""


class Residuals:
    """`features` are standardised, and each row's chance is from a model that did not see it."""

    def __init__(
        self, features: Floats, chances: Floats, target: np.ndarray, persons: Rows | None = None
    ) -> None:
        self._features = features
        self.errors = target - chances
        self.brier = max(float(np.mean(self.errors**2)), 1e-6)
        # An overconfident model's chances understate the noise, so they only share it out. In the
        # weights they are flattened, or one confident mistake would pass for another rule.
        spreads = (chances * (1 - chances) + floor for floor in (0.001, 0.1))
        self._variances, self._weights = (each * self.brier / each.mean() for each in spreads)
        self._variances *= design_effect(self.errors, persons)
        self.whole = self.sums(np.arange(len(target)))

    def sums(self, rows: np.ndarray) -> _Sums:
        size = self._features.shape[1] + 1
        gradient, information, sensitivity = np.zeros(size), *np.zeros((2, size, size))
        for block in np.array_split(rows, len(rows) // 4096 + 1):  # No second copy of a table.
            design = np.column_stack([np.ones(len(block)), self._features[block]])
            weighted = design * self._weights[block, None]
            gradient += self.errors[block] @ design
            information += weighted.T @ design
            sensitivity += weighted.T @ weighted
        return _Sums(len(rows), self._variances[rows].sum(), gradient, information, sensitivity)


class RuleGap:
    """Draws of the difference between a group's coefficients and the rest's."""

    def __init__(self, residuals: Residuals, members: np.ndarray, seed: int = 0) -> None:
        group = residuals.sums(np.flatnonzero(members))
        sides = group, _Sums(*map(np.subtract, residuals.whole, group))
        self._share = group.rows / len(members)
        self.group_brier = float(np.mean(residuals.errors[members] ** 2))

        # In this basis each side's information is diagonal, so the directions can be taken singly.
        ridge = np.eye(len(group.gradient)) / len(members)
        own, other = (side.information / side.rows + ridge for side in sides)
        both = (own + other) / 2
        self._own, basis = eigh(own, both)
        self._other = 2 - self._own
        self._sensitivity = [basis.T @ side.sensitivity @ basis / side.rows for side in sides]

        precisions = self._own * group.rows, self._other * sides[1].rows
        steps = [side.gradient @ basis / each for side, each in zip(sides, precisions, strict=True)]
        level = both[0] @ basis / np.sqrt(both[0, 0])
        rng = stream("rule gap", seed)
        self._noise = [
            side.variance / side.information[0, 0] / each
            for side, each in zip(sides, precisions, strict=True)
        ]
        self._gaps = _posterior(steps[0] - steps[1], np.add(*self._noise), level, rng)
        self._factors = rng.lognormal(*_LOG_ERROR, _DRAWS)
        self._added = rng.normal(0, _ADDED_ERROR * residuals.brier, _DRAWS)

    def against(self, share: float) -> tuple[Estimate, Estimate]:
        """The harm, and what this other share would cost the rest. Both are Brier scores."""
        now, then = map(self._losses, (self._share, share))
        harm, cost = now[0] - then[0], then[1] - now[1]
        return self._estimate(harm, share), self._estimate(cost, share)

    def more_rows(self) -> MoreRows:
        """The fall in the group's log loss, if it had more rows and the rest kept theirs."""
        share = TIMES * self._share / (1 + (TIMES - 1) * self._share)
        gain = self._estimate(self._losses(self._share)[2] - self._losses(share)[2], share)
        helps = gain["low"] > 0 and gain["value"] > _GAIN_THAT_MATTERS
        return MoreRows(gain=gain["value"], low=gain["low"], high=gain["high"], helps=helps)

    def remedy(self, harm: Estimate, share: float) -> Remedy | None:
        """None for a group that is not clearly harmed.

        Weights move the model as real rows would, but let a few rows' noise count for more. They
        are advised if that costs under half of the harm.
        """
        if harm["low"] <= 0 or harm["value"] <= _LEAST_HARM * self.group_brier:
            return None
        noise = self._loss_to_noise(share) - self._loss_to_noise(self._share)
        return "reweighing" if noise < harm["value"] / 2 else "real rows"

    def _pull(self, share: float) -> Floats:
        """In each direction, how far the model moves from the rest's rule to the group's."""
        return np.asarray(share * self._own / (share * self._own + (1 - share) * self._other))

    def _loss_to_noise(self, share: float) -> float:
        pull = self._pull(share)
        variances = pull**2 * self._noise[0] + (1 - pull) ** 2 * self._noise[1]
        return float(self._sensitivity[0].diagonal() @ variances)

    def _losses(self, share: float) -> tuple[Floats, Floats, Floats]:
        """What each side loses beside its own rule: both Brier scores, and the group's log loss."""
        moved = self._gaps * self._pull(share)
        left = self._gaps - moved
        group, rest = (
            (distance @ matrix * distance).sum(axis=1)
            for distance, matrix in zip((left, moved), self._sensitivity, strict=True)
        )
        return group, rest, left**2 @ self._own / 2

    def _estimate(self, draws: Floats, share: float) -> Estimate:
        """The median and a 90% interval."""
        widened = draws * self._factors + self._added * (share - self._share)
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
