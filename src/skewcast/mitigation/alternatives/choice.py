"""Choosing the best candidate, using only the training and validation rows."""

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
    Metrics,
    NearlyConstantError,
    own_decisions,
)
from skewcast.mitigation.alternatives.linear import MAX_COEFFICIENTS, is_adjustable
from skewcast.mitigation.alternatives.options import Options
from skewcast.mitigation.reweighing import evening_factors
from skewcast.models.classifiers import own_scores

_MAX_SINGLE_DROPS = 20
"""The most features that are dropped one at a time, since each costs a fit in every fold."""
_MAX_DROPPED = 3
"""The most features that one candidate drops together."""
_DROPS_TRIED_AGAIN = 3
"""How many of the best single drops are tried as additions to the best set of drops."""


class Tried(NamedTuple):
    """A candidate's recipe, with its metrics on the validation rows."""

    recipe: Recipe
    marks: Metrics


@cache
def thread_pools() -> ThreadpoolController:
    """Return the controller that limits BLAS to one thread.

    BLAS rounds differently on several threads, so results would depend on the number of cores.
    """
    return ThreadpoolController()


class Choice:
    """Train every candidate on each fold's training rows, and measure it on the validation rows."""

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
                "The classifier gives everyone the same decision, so it decides nothing and there "
                "is no disparity to measure. Give it features that vary, or try another classifier."
            )
        self.baseline = Tried(Recipe("baseline"), self._judge.baseline)
        self.tried = [self.baseline]
        self.skipped: dict[str, str] = {}
        """The reason why candidates were skipped, keyed by a description of those candidates."""

    def search(self) -> Tried:
        """Try all candidates, and return the best eligible one, or else the baseline."""
        self._try([*self._drops(), *self._strengths(), *self._settings()], "Trying candidates")
        self._try(list(self._up_to_the_limit()), "Refining their strengths")
        for count in range(1, _MAX_DROPPED):
            self._try(self._further_drops(count), "Dropping more features")
        self._try(self._combinations(), "Combining the best")
        best = next(iter(self._helpful(self.tried)), None)
        return next((each for each in self.tried if each.recipe is best), self.baseline)

    def _check_own(self, decisions: np.ndarray) -> None:
        """Raise an error if the classifier's own decisions cannot serve as the baseline."""
        remedy = (
            "Give the share of people who are to get the favourable decision, with --share (or "
            "with selection_share in AlternativeSearch)."
        )
        outcomes = self._judge.rows.outcomes
        if misses_an_outcome(decisions, outcomes):
            share = self._options.favoured(float(decisions.mean()))
            raise NearlyConstantError(
                f"The model's own decisions are nearly constant: {share:.1%} of the rows get the "
                f"favourable one. {remedy}"
            )
        if np.mean(decisions != self._judge.decisions) > SHARE_TOLERANCE:
            raise SkewcastError(
                "The model's decisions do not come from one threshold on its scores, so they "
                f"cannot be compared with an alternative's. {remedy} The baseline will then use "
                "the threshold that selects that share."
            )

    def _drops(self) -> list[Recipe]:
        """Return the recipes that each drop one feature."""
        features = self._problem.features
        if not 1 < len(features) <= MAX_COEFFICIENTS:
            self.skipped["dropping"] = f"it needs a table of 2 to {MAX_COEFFICIENTS} features"
            return []
        indices = list(features)
        if len(indices) > _MAX_SINGLE_DROPS:
            self.skipped[f"dropping {len(indices) - _MAX_SINGLE_DROPS} of the features"] = (
                f"the other {_MAX_SINGLE_DROPS} explain more of the gaps between groups' scores"
            )
            trainer = self._trainers[0]
            scores = own_scores(trainer.baseline, trainer.X)
            gaps = gaps_carried(trainer.X, trainer.rows, scores, indices)
            indices = sorted(np.array(indices)[np.argsort(-gaps)[:_MAX_SINGLE_DROPS]].tolist())
        return [Recipe("dropping", dropped=(index,)) for index in indices]

    def _strengths(self) -> list[Recipe]:
        """Return a recipe for each strength of each family that the classifier supports."""
        kinds = []
        if self._problem.weighting:
            kinds += self._reweighings()
        else:
            self.skipped["reweighing"] = (
                "with a precomputed kernel, the classifier must accept weights"
            )
        if is_adjustable(self._trainers[0].baseline, self._trainers[0].held_out):
            kinds += [Recipe("penalty"), Recipe("tuning")]
        else:
            self.skipped["penalty and tuning"] = (
                f"they need a logistic regression with 2 to {MAX_COEFFICIENTS} coefficients"
            )
        return [kind._replace(strength=each) for kind in kinds for each in STRENGTHS[kind.family]]

    def _reweighings(self) -> list[Recipe]:
        """Return the recipes that even out the groups' outcomes, or the baseline's decisions."""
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
        """Yield, for each family, a recipe that should lose about as much AUC as is allowed.

        Its strength is interpolated between two tried strengths on either side of the limit.
        """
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
        """Return recipes that add one good single drop to the best drop of `count` features."""
        helpful = self._helpful(self._of("dropping"))
        best = next((each.dropped for each in helpful if len(each.dropped) == count), None)
        if best is None or len(self._problem.features) <= count + 1:
            return []
        others = [each.dropped for each in helpful if len(each.dropped) == 1]
        others = [each for each in others if each[0] not in best][:_DROPS_TRIED_AGAIN]
        return [Recipe("dropping", dropped=best + each) for each in others]

    def _combinations(self) -> list[Recipe]:
        """Return recipes that combine the best drop with the best reweighing."""
        drops = self._helpful(self._of("dropping"))
        reweighings = self._helpful(self._of("reweighing_outcomes", "reweighing_decisions"))
        if not (drops and reweighings):
            return []
        both = reweighings[0]._replace(family="combination", dropped=drops[0].dropped)
        return [both._replace(strength=part * both.strength) for part in (0.5, 1)]

    def _of(self, *families: Family) -> list[Tried]:
        return [each for each in self.tried if each.recipe.family in families]

    def _helpful(self, tried: list[Tried]) -> list[Recipe]:
        """Return the recipes of the eligible candidates that beat the baseline, best first."""
        return [tried[index].recipe for index in self._judge.helpful([t.marks for t in tried])]

    def _try(self, recipes: list[Recipe], description: str) -> None:
        """Train and measure the recipes, and record each as tried or as skipped."""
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
            # A candidate that drops a fixed column cannot win, but is needed for the drivers.
            if not set(recipe.dropped).isdisjoint(options.fixed):
                marks = marks._replace(eligible=False)
            self.tried.append(Tried(recipe, marks))

    def _is_the_baseline(self, recipe: Recipe, scores: list[Floats]) -> bool:
        """Tell whether a candidate can be left out because it ranks the rows as the baseline does.

        Settings that the user listed stay among the results, even if they change nothing.
        """
        ranks = map(rankdata, scores)
        return not recipe.settings and all(map(np.array_equal, ranks, self._baseline_ranks))


def _scores(trainers: list[Trainer], recipe: Recipe, shares: list[float]) -> list[Floats] | str:
    """Return a candidate's scores for each fold's validation rows, or the reason why it failed."""
    try:
        with thread_pools().limit(limits=1, user_api="blas"):
            return [
                own_scores(trainer.train(recipe, share), trainer.held_out)
                for trainer, share in zip(trainers, shares, strict=True)
            ]
    except (ValueError, TypeError, KeyError) as error:
        return f"the classifier failed with {cause_of(error)!r}"
