"""Trying candidates on the rows that are there to train and to choose."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from skewcast.data.dataset import Rows
from skewcast.measures.counts import Floats, is_rare
from skewcast.measures.ranks import Auc, Ranking
from skewcast.mitigation.alternatives.candidates import (
    STRENGTHS,
    Family,
    Problem,
    Recipe,
    Trainer,
    evening_factors,
)
from skewcast.mitigation.alternatives.linear import MAX_COEFFICIENTS, is_adjustable
from skewcast.mitigation.alternatives.options import Options
from skewcast.models.classifiers import last_step, own_scores, weight_parameter
from skewcast.reporting.progress import tracked

SMOOTHING = 0.05
SHARE_TOLERANCE = 0.02
"""Tied scores can keep a candidate from selecting the baseline's share."""
_MOST_DROPPED = 3
_DROPS_TRIED_AGAIN = 3
_CAUTION = 0.5
"""Standard errors added to a loss of AUC: the best of many candidates is often a lucky one."""


class Tried(NamedTuple):
    recipe: Recipe
    ratio: float
    smoothed_ratio: float
    auc: float
    share: float
    loss: float
    """Of AUC, with the caution added."""
    eligible: bool


@cache
def thread_pools() -> ThreadpoolController:
    """BLAS rounds differently on more threads, so every process keeps it to one."""
    return ThreadpoolController()


def baseline_threshold(
    model: Any, ranking: Ranking, share: float | None, base_rate: float
) -> float:
    """Without a share, the model's own, unless that gives nearly everyone the same decision."""
    own = 0.5 if hasattr(model, "predict_proba") else 0.0
    if share is None and not is_rare(base_rate) and 0.05 <= ranking.share(own) <= 0.95:
        return own
    return ranking.threshold(base_rate if share is None else share)


class Choice:
    """Every candidate is trained on each split's training rows, and measured on its others."""

    def __init__(self, problem: Problem, splits: list[tuple[Rows, Rows]], options: Options) -> None:
        self._problem = problem
        self._options = options
        self._trainers = [Trainer(problem, *split) for split in splits]
        self._folds = [problem.rows.take(held_out) for _, held_out in splits]
        self._rows = rows = problem.rows.take(np.concatenate([each for _, each in splits]))
        self._all_rows = problem.rows.take(np.concatenate(splits[0]))
        rankings = self._rankings(own_scores(t.baseline, t.held_out) for t in self._trainers)
        base_rate = float(np.average(rows.outcomes, weights=rows.weights))
        self._shares = [
            each.share(
                baseline_threshold(problem.estimator, each, options.second_class_share, base_rate)
            )
            for each in rankings
        ]
        self._auc = self._mean_auc(rankings)
        self._decisions = self._decided(rankings)[0]
        self.share = float(np.average(self._decisions, weights=rows.weights))
        self.baseline = self._measured(Recipe("baseline"), rankings)
        self.tried = [self.baseline]
        self.skipped: dict[str, str] = {}
        """By what was left out, the reason."""

    def search(self) -> Tried:
        """The best eligible candidate, which may be the baseline."""
        self._try([*self._drops(), *self._strengths(), *self._settings()], "Trying candidates")
        self._try(list(self._up_to_the_limit()), "Refining their strengths")
        for count in range(1, _MOST_DROPPED):
            self._try(self._further_drops(count), "Dropping more features")
        self._try(self._combinations(), "Combining the best")
        best = next(iter(self._helpful(self.tried)), None)
        return next((each for each in self.tried if each.recipe is best), self.baseline)

    def _drops(self) -> list[Recipe]:
        features = self._problem.features
        if not 1 < len(features) <= MAX_COEFFICIENTS:
            self.skipped["dropping"] = f"X is no table of 2 to {MAX_COEFFICIENTS} features"
            return []
        return [Recipe("dropping", dropped=(place,)) for place in features]

    def _strengths(self) -> list[Recipe]:
        estimator = self._problem.estimator
        kinds = []
        if weight_parameter(estimator):
            kinds += self._reweighings()
        else:
            self.skipped["reweighing"] = f"{type(last_step(estimator)).__name__} takes no weights"
        if is_adjustable(self._trainers[0].baseline):
            kinds += [Recipe("penalty"), Recipe("tuning")]
        else:
            self.skipped["penalty and tuning"] = (
                f"they need a logistic regression with 2 to {MAX_COEFFICIENTS} coefficients"
            )
        return [replace(kind, strength=each) for kind in kinds for each in STRENGTHS[kind.family]]

    def _reweighings(self) -> list[Recipe]:
        """Weights that even out the groups' outcomes, or the baseline's decisions about them."""
        everyone, rows = self._all_rows, self._rows
        weights = everyone.weights
        size = float(weights.mean())
        outcomes = everyone.by_finest_group(np.array([weights * everyone.outcomes, weights]))
        by_outcomes = evening_factors(outcomes[0], outcomes[1], size)
        if rows.rate.is_among_decided:
            return [Recipe("reweighing_outcomes", factors=1 / by_outcomes)]
        _, counted = rows.parts(self._decisions)
        decisions = rows.by_finest_group(np.array([counted * self._decisions, counted]))
        return [
            Recipe("reweighing_outcomes", factors=by_outcomes),
            Recipe(
                "reweighing_decisions", factors=evening_factors(decisions[0], decisions[1], size)
            ),
        ]

    def _settings(self) -> list[Recipe]:
        return [Recipe("settings", settings=each) for each in self._options.settings]

    def _up_to_the_limit(self) -> Iterator[Recipe]:
        """For each family, the strength that should lose just under what is allowed."""
        limit = self._options.max_loss
        for family in STRENGTHS:
            path = [(0.0, self.baseline)]
            path += [(each.recipe.strength, each) for each in self._of(family)]
            for (weak, within), (strong, beyond) in pairwise(path):
                if within.loss < 0.9 * limit and beyond.loss > limit:
                    strength = np.interp(limit, [within.loss, beyond.loss], [weak, strong])
                    yield replace(beyond.recipe, strength=float(f"{strength:.2g}"))
                    break

    def _further_drops(self, count: int) -> list[Recipe]:
        """The best drop of `count` features, with each of the next best single ones."""
        helpful = self._helpful(self._of("dropping"))
        best = next((each.dropped for each in helpful if len(each.dropped) == count), None)
        if best is None or len(self._problem.features) <= count + 1:
            return []
        others = [each.dropped for each in helpful if len(each.dropped) == 1]
        others = [each for each in others if each[0] not in best][:_DROPS_TRIED_AGAIN]
        return [Recipe("dropping", dropped=best + each) for each in others]

    def _combinations(self) -> list[Recipe]:
        drops = self._helpful(self._of("dropping"))
        weighings = self._helpful(self._of("reweighing_outcomes", "reweighing_decisions"))
        if not (drops and weighings):
            return []
        both = replace(weighings[0], family="combination", dropped=drops[0].dropped)
        return [replace(both, strength=part * both.strength) for part in (0.5, 1)]

    def _of(self, *families: Family) -> list[Tried]:
        return [each for each in self.tried if each.recipe.family in families]

    def _helpful(self, tried: list[Tried]) -> list[Recipe]:
        """The eligible ones that beat the baseline, from the best down."""
        better = [
            t for t in tried if t.eligible and t.smoothed_ratio > self.baseline.smoothed_ratio
        ]
        return [each.recipe for each in sorted(better, key=lambda each: -each.smoothed_ratio)]

    def _try(self, recipes: list[Recipe], description: str) -> None:
        jobs = (delayed(_scores)(self._trainers, recipe, self._shares) for recipe in recipes)
        found = Parallel(self._options.n_jobs, return_as="generator")(jobs)
        if self._options.progress:
            found = tracked(found, len(recipes), description)
        for scores, recipe in zip(found, recipes, strict=True):
            if isinstance(scores, str):
                self.skipped.setdefault(f"some of {recipe.family.replace('_', ' ')}", scores)
            else:
                self.tried.append(self._measured(recipe, self._rankings(scores)))

    def _rankings(self, scores: Iterable[Floats]) -> list[Ranking]:
        return [Ranking(each, fold.weights) for each, fold in zip(scores, self._folds, strict=True)]

    def _decided(self, rankings: list[Ranking]) -> Floats:
        """All rows' decisions, and the smoothed ones."""
        parts = []
        for ranking, share in zip(rankings, self._shares, strict=True):
            threshold = ranking.threshold(share)
            parts.append([ranking.scores >= threshold, ranking.smoothed(threshold, SMOOTHING)])
        return np.hstack(parts)

    def _mean_auc(self, rankings: list[Ranking]) -> Auc:
        aucs = [each.auc(fold.outcomes) for each, fold in zip(rankings, self._folds, strict=True)]
        influence = np.concatenate([each.influence for each in aucs]) / len(aucs)
        return Auc(sum(each.value for each in aucs) / len(aucs), influence)

    def _measured(self, recipe: Recipe, rankings: list[Ranking]) -> Tried:
        rows = self._rows
        decisions, smoothed = self._decided(rankings)
        ratio, smoothed_ratio = (
            rows.large.lowest(rows.rates(each)) for each in (decisions, smoothed)
        )
        auc = self._mean_auc(rankings)
        loss, error = self._auc.less(auc)
        loss += _CAUTION * error
        share = float(rows.weights @ decisions / rows.weights.sum())
        eligible = (
            loss <= self._options.max_loss
            and abs(share - self.share) <= SHARE_TOLERANCE
            and not np.isnan(ratio)
            and set(recipe.dropped).isdisjoint(self._options.fixed)
        )
        return Tried(recipe, ratio, smoothed_ratio, auc.value, share, loss, eligible)


def _scores(trainers: list[Trainer], recipe: Recipe, shares: list[float]) -> list[Floats] | str:
    """The held-out rows' scores, or why there are none."""
    try:
        with thread_pools().limit(limits=1, user_api="blas"):
            return [
                own_scores(trainer.train(recipe, share), trainer.held_out)
                for trainer, share in zip(trainers, shares, strict=True)
            ]
    except (ValueError, TypeError) as error:
        return f"the classifier failed with {str(error).strip()!r}"
