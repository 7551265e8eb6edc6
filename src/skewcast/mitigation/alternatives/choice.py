"""Trying candidates on the rows that are there to train and to choose."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from skewcast._utils.errors import SkewcastError, cause_of
from skewcast.data.datasets.dataset import Rows
from skewcast.measures.counts import Floats
from skewcast.measures.parity import SHARE_TOLERANCE, misses_an_outcome
from skewcast.mitigation.alternatives.candidates import STRENGTHS, Family, Problem, Recipe, Trainer
from skewcast.mitigation.alternatives.features import gaps_carried
from skewcast.mitigation.alternatives.judging import (
    Judge,
    Marks,
    NearlyConstantError,
    own_decisions,
)
from skewcast.mitigation.alternatives.linear import MAX_COEFFICIENTS, is_adjustable
from skewcast.mitigation.alternatives.options import Options
from skewcast.mitigation.reweighing import evening_factors
from skewcast.models.classifiers import own_scores

_MOST_SINGLE_DROPS = 20
_MOST_DROPPED = 3
_DROPS_TRIED_AGAIN = 3


class Tried(NamedTuple):
    recipe: Recipe
    marks: Marks


@cache
def thread_pools() -> ThreadpoolController:
    """BLAS rounds differently on more threads, so every process keeps it to one."""
    return ThreadpoolController()


class Choice:
    """Every candidate is trained on each split's training rows, and measured on its others."""

    def __init__(self, problem: Problem, splits: list[tuple[Rows, Rows]], options: Options) -> None:
        self._problem = problem
        self._options = options
        self._trainers = [Trainer(problem, *split) for split in splits]
        self._searching = problem.rows.take(np.concatenate(splits[0]))
        scores = [own_scores(each.baseline, each.held_out) for each in self._trainers]
        folds = [held_out for _, held_out in splits]
        own = [own_decisions(each.baseline, each.held_out, options) for each in self._trainers]
        self._judge = Judge(problem.rows, folds, problem.estimator, scores, options, own)
        self._baseline_ranks = list(map(rankdata, scores))
        if (decisions := [each for each in own if each is not None]) and any(map(np.ptp, scores)):
            self._check_own(np.hstack(decisions))
        if np.ptp(self._judge.decisions) == 0 or not any(map(np.ptp, scores)):
            raise SkewcastError(
                "The classifier gives everyone the same decision, so it decides nothing, and no "
                "ratio of it means anything. Give it features that vary, or try another."
            )
        self.baseline = Tried(Recipe("baseline"), self._judge.baseline)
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

    def _check_own(self, decisions: np.ndarray) -> None:
        """Refuse a classifier whose own decisions cannot be the baseline."""
        remedy = "Give the share of people who are to get the favourable decision, with --share."
        outcomes = self._judge.rows.outcomes
        if misses_an_outcome(decisions, outcomes):
            share = self._options.favoured(float(decisions.mean()))
            raise NearlyConstantError(
                f"The model's own decisions are nearly constant: {share:.1%} of the rows get the "
                f"favourable one. {remedy}"
            )
        if np.mean(decisions != self._judge.decisions) > SHARE_TOLERANCE:
            raise SkewcastError(
                "The model's decisions do not follow from one threshold on its scores, as every "
                f"alternative's do. {remedy} The baseline is then its scores, cut at that share."
            )

    def _drops(self) -> list[Recipe]:
        features = self._problem.features
        if not 1 < len(features) <= MAX_COEFFICIENTS:
            self.skipped["dropping"] = f"X is no table of 2 to {MAX_COEFFICIENTS} features"
            return []
        places = list(features)
        if len(places) > _MOST_SINGLE_DROPS:
            self.skipped[f"dropping {len(places) - _MOST_SINGLE_DROPS} of the features"] = (
                f"the other {_MOST_SINGLE_DROPS} carry the most of the gaps in the scores"
            )
            trainer = self._trainers[0]
            scores = own_scores(trainer.baseline, trainer.X)
            gaps = gaps_carried(trainer.X, trainer.rows, scores, places)
            places = sorted(np.array(places)[np.argsort(-gaps)[:_MOST_SINGLE_DROPS]].tolist())
        return [Recipe("dropping", dropped=(place,)) for place in places]

    def _strengths(self) -> list[Recipe]:
        kinds = []
        if self._problem.weighing:
            kinds += self._reweighings()
        else:
            self.skipped["reweighing"] = "a classifier on a precomputed kernel must take weights"
        if is_adjustable(self._trainers[0].baseline, self._trainers[0].held_out):
            kinds += [Recipe("penalty"), Recipe("tuning")]
        else:
            self.skipped["penalty and tuning"] = (
                f"they need a logistic regression with 2 to {MAX_COEFFICIENTS} coefficients"
            )
        return [kind._replace(strength=each) for kind in kinds for each in STRENGTHS[kind.family]]

    def _reweighings(self) -> list[Recipe]:
        """Weights that even out the groups' outcomes, or the baseline's decisions about them."""
        everyone, rows = self._searching, self._judge.rows
        weights = everyone.weights
        size = float(weights.mean())
        outcomes = everyone.by_finest_group(np.array([weights * everyone.outcomes, weights]))
        by_outcomes = evening_factors(outcomes[0], outcomes[1], size)
        if rows.rate.is_among_decided:
            return [Recipe("reweighing_outcomes", factors=1 / by_outcomes)]
        _, counted = rows.parts(self._judge.decisions)
        decisions = rows.by_finest_group(np.array([counted * self._judge.decisions, counted]))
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
                if within.marks.loss < 0.9 * limit and beyond.marks.loss > limit:
                    strength = np.interp(
                        limit, [within.marks.loss, beyond.marks.loss], [weak, strong]
                    )
                    yield beyond.recipe._replace(strength=float(f"{strength:.2g}"))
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
        both = weighings[0]._replace(family="combination", dropped=drops[0].dropped)
        return [both._replace(strength=part * both.strength) for part in (0.5, 1)]

    def _of(self, *families: Family) -> list[Tried]:
        return [each for each in self.tried if each.recipe.family in families]

    def _helpful(self, tried: list[Tried]) -> list[Recipe]:
        return [tried[place].recipe for place in self._judge.helpful([t.marks for t in tried])]

    def _try(self, recipes: list[Recipe], description: str) -> None:
        options = self._options
        jobs = (delayed(_scores)(self._trainers, each, self._judge.shares) for each in recipes)
        found = Parallel(options.n_jobs, return_as="generator")(jobs)
        if options.track and recipes:
            found = options.track(found, len(recipes), description)
        for scores, recipe in zip(found, recipes, strict=True):
            if not isinstance(scores, str) and self._is_the_baseline(recipe, scores):
                scores = "they ranked people just as the baseline does"
            if isinstance(scores, str):
                self.skipped.setdefault(f"some of {recipe.family.replace('_', ' ')}", scores)
                continue
            marks = self._judge.marks(scores)
            if not set(recipe.dropped).isdisjoint(options.fixed):  # It still counts as a driver.
                marks = marks._replace(eligible=False)
            self.tried.append(Tried(recipe, marks))

    def _is_the_baseline(self, recipe: Recipe, scores: list[Floats]) -> bool:
        """Settings that the user listed stay among the results, even if they change nothing."""
        ranks = map(rankdata, scores)
        return not recipe.settings and all(map(np.array_equal, ranks, self._baseline_ranks))


def _scores(trainers: list[Trainer], recipe: Recipe, shares: list[float]) -> list[Floats] | str:
    """The held-out rows' scores, or why there are none."""
    try:
        with thread_pools().limit(limits=1, user_api="blas"):
            return [
                own_scores(trainer.train(recipe, share), trainer.held_out)
                for trainer, share in zip(trainers, shares, strict=True)
            ]
    except (ValueError, TypeError, KeyError) as error:
        return f"the classifier failed with {cause_of(error)!r}"
