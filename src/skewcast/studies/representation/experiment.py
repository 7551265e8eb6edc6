"""One dataset's groups at every share: the harm, what forecasts it, and what wins it back."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError
from skewcast._utils.randomness import stream
from skewcast._utils.splits import among
from skewcast.data.datasets.dataset import Dataset, Rows, concatenate
from skewcast.measures.counts import Floats, confusion_counts, is_rare
from skewcast.measures.criteria import unfairness
from skewcast.measures.ranks import plain_auc
from skewcast.models.crossfit import FOLDS, stratified_folds
from skewcast.studies.imbalance.fitting.encoding import Encoder
from skewcast.studies.imbalance.mutation.smote import nearest_neighbors, synthesize
from skewcast.studies.representation.learner import Learner, Model
from skewcast.studies.representation.sampling import Draw, draw_rows, groups_in, left_out
from skewcast.tools.forecast.harm import MIN_ROWS, TIMES, Residuals, RuleGap

Row = dict[str, Any]


def run(data: Dataset, settings: Mapping[str, Any], repeat: int) -> pd.DataFrame:
    """A row for each group, draw, share and remedy."""
    experiment = Experiment(data, settings, Learner(settings["classifier"], repeat))
    count = settings["draws" if experiment.learner.is_quick else "slow_draws"]
    rows = pd.DataFrame(
        {"group": name, "draw": number, **row}
        for name, members in groups_in(data, settings["groups"]).items()
        for number in range(repeat * count, (repeat + 1) * count)
        for row in experiment.rows(members, number, stream("share", settings["seed"], name, number))
    )
    if "refit_gain" not in rows:
        raise SkewcastError(
            f"At representation.small_share, no group has the {MIN_ROWS} training rows that a "
            "forecast needs. Raise it, and list it under representation.shares."
        )
    return rows.assign(left_out=left_out(data, settings["groups"]) or "")


class Experiment:
    def __init__(self, data: Dataset, settings: Mapping[str, Any], learner: Learner) -> None:
        self.data = data
        self.settings = settings
        self.learner = learner
        self._encoder = Encoder(data, protected_as_predictors=False)
        self._features = self._encoded(data)
        self._target = data.target.copy()
        self._threshold = self._target.mean() if is_rare(self._target.mean()) else 0.5

    def rows(self, members: np.ndarray, number: int, rng: np.random.Generator) -> Iterator[Row]:
        draw = draw_rows(members, self.settings, rng, self.data.persons)
        small, (*lesser, equal) = self.settings["small_share"], self.settings["shares"]
        # A forecast takes five fits, so a slow classifier's draws take the other shares in turn.
        others = [share for share in lesser if share != small] or [small]
        forecast_at = lesser if self.learner.is_quick else [small, others[number % len(others)]]
        test = np.concatenate(draw.tests)
        unseen = self._features[test]
        for share in [*lesser, equal]:
            rows, own = draw.training(share)
            features, target = self._features[rows], self._target[rows]
            model = self.learner.fit(features, target)
            row = {"share": share, "remedy": "none", "rows": len(rows)}
            row |= self.scores(model(unseen), draw)
            if share in forecast_at and own.sum() >= MIN_ROWS:
                row |= self._indexes(rows, own, number, with_refit=share == small)
            yield row
            if share == small:
                for remedy, chances in self._remedies(rows, own, unseen, members[test], rng):
                    yield {"share": share, "remedy": remedy, **self.scores(chances, draw)}

    def scores(self, chances: Floats, draw: Draw) -> Row:
        """On the test rows, of which the group's come first."""
        target, n = self._target[np.concatenate(draw.tests)], len(draw.tests[0])
        errors = chances - target
        counts = confusion_counts(np.arange(len(target)) >= n, 2, target, chances > self._threshold)
        return {
            "brier": np.mean(errors[:n] ** 2),
            "auc": plain_auc(chances[:n], target[:n]) if np.ptp(target[:n]) else np.nan,
            "calibration": abs(errors[:n].mean()),
            "brier_of_others": np.mean(errors[n:] ** 2),
            **{name: float(gap) for name, gap in unfairness(counts).items()},
        }

    def _indexes(self, rows: Rows, own: np.ndarray, seed: int, *, with_refit: bool) -> Row:
        """What the training file alone tells. The forecast is that of `skewcast forecast`."""
        features, target = self._features[rows], self._target[rows]
        persons = among(self.data.persons, rows)
        folds = stratified_folds(target, seed, persons)
        chances = self._cross_fitted(features, target, folds, np.ones(len(own), dtype=int))
        residuals = Residuals(features[:, 1:], chances, target, persons)
        gap = RuleGap(residuals, own, seed)
        equal = self.settings["shares"][-1]
        harm, cost = gap.against(equal)
        row = {
            **{f"forecast_{key}": value for key, value in harm.items()},
            **{f"forecast_cost_{key}": value for key, value in cost.items()},
            "advice": gap.remedy(harm, equal) or "nothing",
            "base_rate_gap": abs(target[own].mean() - target[~own].mean()),
            "mean_residual": abs(residuals.errors[own].mean()),
        }
        if with_refit:
            # A flexible model would learn copies by heart, so it gets a quarter of the rows.
            quick = self.learner.is_quick
            copies = np.where(own, TIMES if quick else np.arange(len(own)) % TIMES == 0, 1)
            now, changed = (
                -np.log(np.where(target, each, 1 - each)[own].clip(1e-3)).mean()
                for each in (chances, self._cross_fitted(features, target, folds, copies))
            )
            row["refit_gain"] = now - changed if quick else changed - now
        return row

    def _cross_fitted(
        self, features: Floats, target: np.ndarray, folds: np.ndarray, copies: Rows
    ) -> Floats:
        chances = np.empty(len(target))
        for fold in range(FOLDS):
            held_out = folds == fold
            rows = np.repeat(np.arange(len(target)), copies * ~held_out)
            chances[held_out] = self.learner.fit(features[rows], target[rows])(features[held_out])
        return chances

    def _remedies(
        self,
        rows: Rows,
        own: np.ndarray,
        unseen: Floats,
        tested: np.ndarray,
        rng: np.random.Generator,
    ) -> Iterator[tuple[str, Floats]]:
        """Those that need no new rows, each with its chances for the test rows."""
        features, target, equal = (
            self._features[rows],
            self._target[rows],
            self.settings["shares"][-1],
        )
        if self.learner.takes_weights:
            weights = np.where(own, equal / own.mean(), (1 - equal) / (1 - own.mean()))
            yield "reweighing", self.learner.fit(features, target, weights)(unseen)
        yield "SMOTE", self._after_smote(rows, own, equal, rng)(unseen)
        aware = self.learner.fit(np.column_stack([features, own]), target)
        yield "group as a predictor", aware(np.column_stack([unseen, tested]))

    def _after_smote(
        self, rows: Rows, own: np.ndarray, share: float, rng: np.random.Generator
    ) -> Model:
        """As in the first paper: the group is filled up, and the others are thinned."""
        real, wanted = self.data.take(rows[own]), round(share * len(rows))
        made = synthesize(real, nearest_neighbors(real, 5, "heom"), wanted - len(real), rng)
        data = concatenate([real, made, self.data.take(rows[~own][: len(rows) - wanted])])
        return self.learner.fit(self._encoded(data), data.target)

    def _encoded(self, data: Dataset) -> Floats:
        return np.ascontiguousarray(self._encoder.encode(data).T, dtype=float)
