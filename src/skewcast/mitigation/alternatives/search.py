"""The whole search: split the rows, choose a candidate, and confirm it on the test rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import get_tags

from skewcast._utils.errors import as_bad_input, listing
from skewcast.data.groups import group_name
from skewcast.data.training import Training
from skewcast.measures.parity import SHARE_TOLERANCE, misses_an_outcome
from skewcast.measures.ranks import Ranking
from skewcast.mitigation.alternatives import confirmation, results
from skewcast.mitigation.alternatives.candidates import Problem, Recipe, Trainer
from skewcast.mitigation.alternatives.choice import Choice, Tried, thread_pools
from skewcast.mitigation.alternatives.confirmation import Scored
from skewcast.mitigation.alternatives.disparity import MIN_GROUP_ROWS, Disparity, LargeGroups, Rate
from skewcast.mitigation.alternatives.features import ProxyStrength, hiding_values, indices_of
from skewcast.mitigation.alternatives.judging import (
    baseline_threshold,
    own_decisions,
)
from skewcast.mitigation.alternatives.options import Options
from skewcast.mitigation.alternatives.splitting import in_order_of_content, split_rows
from skewcast.mitigation.thresholds.features import ProtectedColumns
from skewcast.models.classifiers import can_memorise, last_step, own_scores, weight_parameter
from skewcast.models.probing import trial_rows, weights_reach
from skewcast.models.subsets import input_for, parameters_for, rows_of

MIN_ROWS = 300
"""The fewest rows for a search, so that at least a hundred are left as test rows."""
MIN_OUTCOME_ROWS = 30
"""The fewest rows with the rarer outcome, so that every fold can expect some."""


class Search:
    """One search, with its rows reordered and split. Check `shortfall`, and then call `run`."""

    def __init__(
        self,
        estimator: Any,
        X: Any,
        training: Training,
        options: Options,
        fit_params: Mapping[str, Any],
    ) -> None:
        is_kernel = get_tags(estimator).input_tags.pairwise
        content = np.sort(X, axis=1) if is_kernel and not issparse(X) else X
        self.order = in_order_of_content(content, training, options.seed)
        """The original position of each row, in the order in which the search holds the rows."""
        fit_params = parameters_for(X, fit_params, self.order)
        X = input_for(estimator, X, self.order)
        classes, outcomes, groups, given, persons = training.take(self.order)
        weights = np.ones(len(outcomes)) if given is None else given
        rate = Rate.named(options.rate, options.favourable)
        self._selection = Rate.named("selection_rate", options.favourable)
        self.large = LargeGroups.of(
            groups, weights, rate.trials.sum(axis=1)[outcomes] > 0, options.reference
        )
        self.split = split_rows(groups.ranks()[groups.codes], outcomes, persons)
        table = None if is_kernel else X
        protected = ProtectedColumns.found_in(table, groups)
        self.protected_columns = protected.names
        columns = hiding_values(table, self.split.searching)
        self._options = replace(options, fixed=indices_of(options.fixed, columns))
        hidden = protected.values | {i: columns[i] for i in indices_of(options.hidden, columns)}
        idle = {*hidden, *indices_of(options.unused, columns)}
        self.problem = Problem(
            estimator,
            X,
            classes[outcomes],
            Disparity(rate, self.large, groups.codes, outcomes, weights, persons),
            given is not None,
            None,
            fit_params,
            hidden,
            {index: value for index, value in columns.items() if index not in idle},
        )
        self.notes: list[str] = []
        self.warnings: list[str] = []
        if given is not None and not weight_parameter(estimator):
            kind = type(last_step(estimator)).__name__
            self.warnings.append(
                f"{kind} takes no sample_weight, so the weights count only in the measures."
            )
        if self.large.too_small and not self.shortfall():
            small = listing(group_name(group.values) for group in self.large.too_small)
            self.warnings.append(
                f"The ratio leaves out {small}, since a group's rate needs {MIN_GROUP_ROWS} rows."
            )

    def shortfall(self) -> str | None:
        """Return a message if there are too few rows to search, and otherwise None."""
        rows = self.problem.rows
        counted = np.flatnonzero(rows.weights > 0)
        if rows.persons is not None:  # Each person counts once for each outcome that they have.
            pairs = 2 * rows.persons[counted] + rows.outcomes[counted]
            counted = counted[np.unique(pairs, return_index=True)[1]]
        counts = np.bincount(rows.outcomes[counted], minlength=2)
        if counts.sum() < MIN_ROWS or counts.min() < MIN_OUTCOME_ROWS:
            return (
                f"There are too few {'rows' if rows.persons is None else 'people'} to search and "
                f"to confirm: {counts.sum():,}, of which {counts.min():,} have the rarer outcome. "
                f"A search needs at least {MIN_ROWS}, with {MIN_OUTCOME_ROWS} of the rarer "
                "outcome, and confirming a gain usually takes thousands."
            )
        if not self.large.groups:
            return (
                "There are too few rows to compare groups: no attribute has two groups that each "
                f"hold 2% of the people and have {MIN_GROUP_ROWS} rows to measure their rate on."
            )
        return None

    def baseline_alone(self) -> tuple[Any, float]:
        """Return the baseline trained on all rows, and its threshold, when no search can run."""
        everyone = np.argsort(self.order)
        with as_bad_input():
            trainer = Trainer(self.problem, everyone, everyone)
        ranking = Ranking(own_scores(trainer.baseline, trainer.X), trainer.rows.weights)
        own = own_decisions(trainer.baseline, trainer.X, self._options)
        if own is not None and misses_an_outcome(own, trainer.rows.outcomes):
            own = None
        return trainer.baseline, baseline_threshold(
            trainer.baseline, ranking, own, trainer.rows, self._options
        )

    def run(self) -> results.Outcome:
        """Choose the best candidate, and compare it with the baseline on the test rows."""
        with as_bad_input(), thread_pools().limit(limits=1, user_api="blas"):
            self.problem = self.problem._replace(weighting=self._weighting_method())
            choice = Choice(self.problem, self.split.folds, self._options)
            best = choice.search()
            self.notes += [f"Skipped {what}: {why}." for what, why in choice.skipped.items()]
            return self._confirmed(choice, best)

    def _weighting_method(self) -> Literal["weights", "resampling"] | None:
        """Return how rows can be reweighed for this classifier, or None if they cannot be."""
        problem = self.problem
        # A kernel's columns stand for the training rows, so those rows cannot be resampled.
        if get_tags(problem.estimator).input_tags.pairwise:
            return "weights" if weight_parameter(problem.estimator) else None
        searching = self.split.searching
        rows = searching[trial_rows(problem.rows.outcomes[searching])]
        params = parameters_for(problem.X, problem.fit_params, rows)
        X = rows_of(problem.X, rows)
        if weights_reach(problem.estimator, X, problem.labels[rows], params):
            return "weights"
        self.notes.append(
            "Weights do not reach the classifier, so reweighing repeats some training rows and "
            "leaves out others."
        )
        return "resampling"

    def _confirmed(self, choice: Choice, best: Tried) -> results.Outcome:
        """Refit the baseline and the best candidate, and compare them on the test rows."""
        trainer = Trainer(self.problem, self.split.searching, self.split.confirming)
        rows = self.problem.rows.take(self.split.confirming)
        before, share = self._scored(trainer, rows, choice.baseline.recipe)
        outcome = results.Outcome(
            baseline_model=before.model,
            baseline=self._on_test_rows(rows, before, choice.baseline.recipe),
            candidates=[self._candidate(each, each is best) for each in choice.tried],
            drivers=self._drivers(choice),
            groups=confirmation.group_changes(
                rows, self._selection, before, before, self._options.positive
            ),
        )
        reached = self._options.favoured(share)
        if abs(reached - (self._options.share or reached)) > SHARE_TOLERANCE:
            self.warnings.append(f"Many scores are tied, so the share selected is {reached:.1%}.")
        if best is not choice.baseline:
            after, new_share = self._scored(trainer, rows, best.recipe, share)
            gain = confirmation.ratio_gain(rows, before, after)
            auc = confirmation.auc_change(rows, before, after)
            same_share = abs(new_share - share) <= SHARE_TOLERANCE
            outcome.tested_model = after.model
            outcome.tested = self._on_test_rows(rows, after, best.recipe)
            outcome.change = results.Comparison(ratio=gain, auc=auc, same_share=same_share)
            outcome.groups = confirmation.group_changes(
                rows, self._selection, before, after, self._options.positive
            )
            is_accurate = -auc["value"] <= self._options.max_loss
            outcome.confirmed = gain["low"] > 0 and is_accurate and same_share
        if not trainer.converged:
            self.warnings.append("The classifier did not converge. Give it more iterations.")
        return outcome

    def _scored(
        self, trainer: Trainer, rows: Disparity, recipe: Recipe, share: float | None = None
    ) -> tuple[Scored, float]:
        """Return a model with its threshold, and the share of rows that the threshold selects.

        For a candidate, `share` is the share to match. It is None for the baseline, which sets it.
        """
        model = trainer.baseline if share is None else trainer.train(recipe, share)
        ranking = setting = Ranking(own_scores(model, trainer.held_out), rows.weights)
        # A flexible model overfits its training rows, so its threshold is set on held-out scores.
        X = trainer.held_out
        if not can_memorise(model, len(trainer.rows.codes)):
            X = trainer.X
            setting = Ranking(own_scores(model, X), trainer.rows.weights)
        if share is None:
            own = own_decisions(model, X, self._options)
            threshold = baseline_threshold(model, setting, own, trainer.rows, self._options)
        else:
            threshold = setting.threshold(share)
        return Scored(model, ranking, threshold), setting.share(threshold)

    def _recipe_record(self, recipe: Recipe) -> results.ModelRecipe:
        return results.ModelRecipe(
            family=recipe.family,
            strength=float(recipe.strength),
            dropped=[self.problem.features[index].name for index in recipe.dropped],
            settings={name: repr(value) for name, value in recipe.settings.items()},
        )

    def _candidate(self, tried: Tried, is_best: bool) -> results.Candidate:
        return {
            **self._recipe_record(tried.recipe),
            "ratio": tried.marks.ratio,
            "smoothed_ratio": tried.marks.smoothed_ratio,
            "auc": tried.marks.auc,
            "share": self._options.favoured(tried.marks.share),
            "eligible": tried.marks.eligible,
            "best": is_best,
        }

    def _on_test_rows(
        self, rows: Disparity, scored: Scored, recipe: Recipe
    ) -> results.EvaluatedModel:
        ratio = confirmation.lowest_ratio(rows, scored.decisions)
        pair = self.large.ratios(rows.rates(scored.decisions)).argmin()
        lowest, highest = (
            None if np.isnan(ratio["value"]) else self.large.groups[side[pair]].named()
            for side in self.large.pairs
        )
        return {
            **self._recipe_record(recipe),
            "ratio": ratio,
            "auc": confirmation.auc_estimate(rows, scored.ranking.scores),
            "share": self._options.favoured(scored.ranking.share(scored.threshold)),
            "threshold": scored.threshold,
            "lowest": lowest,
            "highest": highest,
        }

    def _drivers(self, choice: Choice) -> list[results.Driver]:
        """Return the features that were dropped singly, from the highest ratio to the lowest."""
        problem = self.problem
        drops = [
            t for t in choice.tried if t.recipe.family == "dropping" and not t.recipe.dropped[1:]
        ]
        if not drops:
            return []
        proxy_strength = ProxyStrength(problem.X, problem.rows, self.split.searching)
        drivers = []
        for tried in sorted(drops, key=lambda each: -np.nan_to_num(each.marks.ratio, nan=-1)):
            (index,) = tried.recipe.dropped
            reveals, group = proxy_strength.by(index)
            drivers.append(
                results.Driver(
                    column=problem.features[index].name,
                    ratio_without=tried.marks.ratio,
                    auc_without=tried.marks.auc,
                    reveals=reveals,
                    revealed_group=group.named(),
                    fixed=index in self._options.fixed,
                )
            )
        return drivers
