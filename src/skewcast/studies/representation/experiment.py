"""Train with each of a dataset's groups at every share, and try the forecast and the remedies."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from skewcast._utils.errors import SkewcastError
from skewcast._utils.randomness import stream
from skewcast.data.datasets.dataset import Dataset, Rows, concatenate
from skewcast.measures.counts import Floats, confusion_counts, is_rare, ratio
from skewcast.measures.criteria import unfairness
from skewcast.measures.ranks import plain_auc
from skewcast.models import classifiers
from skewcast.models.crossfit import FOLDS
from skewcast.models.newton import NewtonLogistic
from skewcast.studies.imbalance.fitting.encoding import Encoder
from skewcast.studies.imbalance.mutation.smote import nearest_neighbors, synthesize
from skewcast.studies.representation import MORE_ROWS
from skewcast.studies.representation.sampling import (
    Case,
    Draw,
    cases_in,
    draw_rows,
    left_out,
    shares_of,
)
from skewcast.tools.forecast.grouping import Grouping
from skewcast.tools.forecast.remedies import MIN_ROWS, Remedies
from skewcast.tools.forecast.results import REMEDIES
from skewcast.tools.forecast.trial import Trial, is_default_classifier

Row = dict[str, Any]

_DRAWS_FOR_EACH_SLOW_ONE = 3
"""How many draws a slow classifier gets in total, for each draw that is run in full.

The extra draws fit only the small share and the equal share. They make the measured harm less noisy
at little cost.
"""


def run(data: Dataset, settings: Mapping[str, Any], repeat: int) -> pd.DataFrame:
    """Run one repeat on a dataset, and return a row for each group, draw, share and remedy."""
    experiment = Experiment(data, settings, repeat)
    in_full = settings["draws" if experiment.is_quick else "slow_draws"]
    count = in_full if experiment.is_quick else _DRAWS_FOR_EACH_SLOW_ONE * in_full
    rows = pd.DataFrame(
        row
        for case in cases_in(data, settings["groups"])
        for index in range(count)
        for row in experiment.rows(case, repeat * count + index, in_full=index < in_full)
    )
    if "forecast_value" not in rows:
        raise SkewcastError(
            f"At representation.small_share, no group can be forecast. A forecast needs {MIN_ROWS} "
            f"training rows of the group, in a sample with {FOLDS} rows of each outcome. Raise "
            "representation.small_share, and list the new value under representation.shares."
        )
    return rows.assign(
        favourable=settings["favourable"] or "assumed",
        left_out=left_out(data, settings["groups"]) or "",
    )


class Experiment:
    """Train and score one classifier on samples of one dataset.

    A `sample` is a list of arrays of row indices: one array for each small group, and a last one
    for all other people. A `side` is a position in that list.
    """

    def __init__(self, data: Dataset, settings: Mapping[str, Any], seed: int) -> None:
        self.data, self.settings = data, settings
        chosen = settings["classifier"]
        self._estimator = classifiers.build_classifier(chosen["name"], seed, chosen["parameters"])
        classifiers.check_gives_scores(self._estimator)
        self._weight_parameter = classifiers.weight_parameter(self._estimator)
        self._encoder = Encoder(data, protected_as_predictors=False)
        self._features, self._target = self._encoded(data), data.target.copy()
        self._threshold = self._target.mean() if is_rare(self._target.mean()) else 0.5
        self._favourable = int(settings["favourable"] != "negative")
        self.is_quick = is_default_classifier(self._estimator)
        if self.is_quick:  # Start each fit from the whole dataset's coefficients, which are close.
            whole = NewtonLogistic().fit(self._features, self._target)
            self._estimator = NewtonLogistic(whole.coefficients_)

    def rows(self, case: Case, number: int, *, in_full: bool) -> Iterator[Row]:
        """Yield the result rows of one draw.

        Unless `in_full` is set, the draw tries only the small and the equal share, with no remedies
        and no forecast.
        """
        rng = stream("share", self.settings["seed"], case.names[0], number)
        draw = draw_rows(case, self.settings, rng, self.data.persons)
        small, (*lesser, equal) = self.settings["small_share"], shares_of(case, self.settings)
        # A forecast takes 13 fits, so each draw forecasts at the small share and at most one other.
        forecast_at = [small, lesser[number % len(lesser)]] if self.is_quick else [small]
        unseen = self._features[np.concatenate(draw.tests)]
        for share in [*lesser, equal] if in_full else [small, equal]:
            sample = draw.training(share)
            rows = np.concatenate(sample)
            arms = {"none": self._fit_predict(self._features[rows], self._target[rows], unseen)}
            if in_full and share == small:
                arms |= self._remedies(sample, draw.training(equal), draw, unseen, rng)
            forecasts: list[Row] = [{}] * len(case.names)
            if in_full and share in forecast_at and self._can_forecast(sample):
                forecasts = list(self._forecasts(sample, draw.training(equal), number))
            for remedy, probabilities in arms.items():
                labels = {"draw": number, "share": share, "remedy": remedy, "rows": draw.size}
                for side, scores in enumerate(self._scores(probabilities, draw)):
                    group = {"group": case.names[side], "small_groups": len(case.names)}
                    yield group | labels | scores | (forecasts[side] if remedy == "none" else {})

    def _scores(self, probabilities: Floats, draw: Draw) -> Iterator[Row]:
        """Yield each small group's scores on the test rows.

        The fairness criteria are gaps between that group and the people outside all small groups.
        """
        target, sides = self._target[np.concatenate(draw.tests)], _sides(draw.tests)
        errors, sizes = probabilities - target, np.bincount(sides)
        counts = confusion_counts(sides, len(sizes), target, probabilities > self._threshold)
        briers = np.bincount(sides, errors**2) / sizes
        shares = Grouping(_sides(draw.training(self.settings["small_share"])))
        favoured = counts[:, :, self._favourable].sum(axis=1) / sizes
        favourable_outcomes = counts[:, self._favourable]
        for side in range(len(sizes) - 1):
            own = sides == side
            yield {
                "brier": briers[side],
                "auc": plain_auc(probabilities[own], target[own])
                if np.ptp(target[own])
                else np.nan,
                "calibration": abs(errors[own].mean()),
                "brier_of_others": shares.of_others(briers)[side],
                "favourable_rate": favoured[side],
                "true_positive_rate": float(
                    ratio(
                        favourable_outcomes[side, self._favourable], favourable_outcomes[side].sum()
                    )
                ),
                "impact_ratio": float(ratio(favoured[side], np.delete(favoured, side).max())),
                **{name: float(gap) for name, gap in unfairness(counts[[side, -1]]).items()},
            }

    def _can_forecast(self, sample: list[Rows]) -> bool:
        outcomes = np.bincount(self._target[np.concatenate(sample)], minlength=2)
        return bool(len(sample[0]) >= MIN_ROWS and outcomes.min() >= FOLDS)

    def _forecasts(self, sample: list[Rows], equal: list[Rows], seed: int) -> Iterator[Row]:
        """Yield each small group's forecast and its rival indexes, from the sample alone."""
        rows = np.concatenate(sample)
        data, features = self.data.take(rows), self._features[rows]
        trial = Trial(self._estimator, data, seed, self._threshold, features=features)
        # Pass the weights in the same way as the remedies that the forecast is checked against.
        trial.weight_parameter = self._weight_parameter
        groups = _grouping(sample, equal, data.persons)
        remedies = Remedies(trial, groups, self._favourable)
        real, weighted = remedies.equal_shares.by_group(), remedies.equal_share_weights.by_group()
        base_rates = groups.means(data.target).values
        residual = groups.means(data.target - trial.plain.probabilities)
        moved = (1 - groups.shares) ** 2 - (1 - groups.equal_shares) ** 2
        for side in range(len(sample) - 1):
            found = remedies.representation(side)
            estimates = {
                "forecast": found["harm"],
                "forecast_cost": found["cost_to_others"],
                "forecast_favourable_rate": real[side]["favourable_rate"],
                "forecast_true_positive_rate": real[side]["true_positive_rate"],
                "forecast_weighted_rate": weighted[side]["favourable_rate"],
                "forecast_weighted_brier": weighted[side]["brier"],
            }
            yield {
                **{f"{name}_{k}": x for name, each in estimates.items() for k, x in each.items()},
                "verdict": found["verdict"],
                "advice": found["remedy"] or "nothing",
                "base_rate_gap": abs(base_rates - groups.of_others(base_rates))[side],
                "mean_residual": abs(residual.values[side]),
                "squared_residual": (moved * (residual.values**2 - residual.errors**2))[side],
            }

    def _remedies(
        self,
        sample: list[Rows],
        equal: list[Rows],
        draw: Draw,
        unseen: Floats,
        rng: np.random.Generator,
    ) -> Iterator[tuple[str, Floats]]:
        """Yield the name of each remedy, and its model's probabilities for the test rows.

        The remedy of real rows is not among them, because it is the plain model at the equal share.
        """
        rows, groups = np.concatenate(sample), _grouping(sample, equal)
        features, target = self._features[rows], self._target[rows]
        if self._weight_parameter:
            # Give each small group the rows of its equal share, but only the total weight of its
            # small share.
            more = [*equal[:-1], sample[-1]]
            all_rows, sides = np.concatenate(more), _sides(more)
            weights = (groups.sizes / np.bincount(sides))[sides]
            more_data = self._features[all_rows], self._target[all_rows]
            yield MORE_ROWS, self._fit_predict(*more_data, unseen, weights)
            for key in ("equal_share_weights", "reweighing"):
                yield (
                    REMEDIES[key],
                    self._fit_predict(features, target, unseen, groups.weights(key, target)),
                )
        # As in the first paper, SMOTE grows each small group, and the other people are
        # undersampled.
        parts = [self.data.take(equal[-1])]
        for few, many in zip(sample[:-1], equal, strict=False):
            real = self.data.take(few)
            neighbors = nearest_neighbors(real, 5, "heom")
            parts += [real, synthesize(real, neighbors, len(many) - len(few), rng)]
        filled = concatenate(parts)
        yield "SMOTE", self._fit_predict(self._encoded(filled), filled.target, unseen)
        indicators = np.eye(len(sample))[:, :-1]
        aware = np.hstack([features, indicators[groups.index]])
        tested = np.hstack([unseen, indicators[_sides(draw.tests)]])
        yield "group as a predictor", self._fit_predict(aware, target, tested)

    def _fit_predict(
        self, features: Floats, target: np.ndarray, unseen: Floats, weights: Floats | None = None
    ) -> Floats:
        """Fit a model to the training rows, and return its probabilities for the `unseen` rows."""
        if target.min() == target.max():
            return np.full(len(unseen), float(target[0]))
        model = clone(self._estimator)
        if self.is_quick:  # The coefficients of any added group indicators start at 0.
            model.start = np.pad(model.start, (0, features.shape[1] + 1 - len(model.start)))
        given = {} if weights is None else {str(self._weight_parameter): weights}
        classifiers.fit_converges(model, features, target, **given)
        return classifiers.probabilities(model, unseen)

    def _encoded(self, data: Dataset) -> Floats:
        return np.ascontiguousarray(self._encoder.encode(data)[1:].T, dtype=float)


def _grouping(sample: list[Rows], equal: list[Rows], persons: Rows | None = None) -> Grouping:
    """Return the sample's groups, with the equal shares that the study's config sets."""
    groups = Grouping(_sides(sample), persons)
    groups.equal_shares = Grouping(_sides(equal)).shares
    return groups


def _sides(parts: list[Rows]) -> Rows:
    """Return, for each row of the concatenated parts, the index of the part that it came from."""
    return np.repeat(np.arange(len(parts)), list(map(len, parts)))
