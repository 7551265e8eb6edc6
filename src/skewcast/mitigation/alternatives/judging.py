"""Measuring a candidate against the baseline, when both select the same share of people."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from skewcast._utils.errors import SkewcastError
from skewcast.data.datasets.dataset import Rows
from skewcast.measures.counts import Floats, is_rare
from skewcast.measures.parity import SHARE_TOLERANCE
from skewcast.measures.ranks import Auc, Ranking
from skewcast.mitigation.alternatives.disparity import Disparity
from skewcast.mitigation.alternatives.options import Options
from skewcast.models.classifiers import gives_probabilities, gives_second_class

SMOOTHING = 0.05
"""The width of the smoothing, by which a row near the threshold counts as partly selected."""
_CAUTION = 1.28
"""The number of standard errors added to a loss of AUC, to make it a 90% upper bound."""


class Metrics(NamedTuple):
    """A candidate's performance on the validation rows."""

    ratio: float
    smoothed_ratio: float
    auc: float
    share: float
    """The share of rows that get the second label."""
    loss: float
    """The 90% upper confidence bound on the AUC that is lost against the baseline."""
    eligible: bool


class NearlyConstantError(SkewcastError):
    """The classifier gives nearly everyone the same decision, so it cannot be the baseline."""


def baseline_threshold(
    model: Any, ranking: Ranking, own: np.ndarray | None, rows: Disparity, options: Options
) -> float:
    """Return the baseline's threshold on the score of the second label.

    The first of these that is available decides: the user's threshold, the user's share, and the
    model's `own` decisions. Without any of them, the threshold is the usual 0.5, or 0 for a
    decision function. If one outcome is rare, or the usual threshold gives nearly everyone the same
    decision, the threshold matches the share of decisions to the share of outcomes instead.
    """
    if (given := options.threshold) is not None:
        if not options.positive:  # The scores are those of the second label.
            given = np.nextafter(1 - given if gives_probabilities(model) else -given, np.inf)
        if ranking.share(given) <= 0 or ranking.share(given) >= 1 - 1e-9:
            raise SkewcastError(
                f"A threshold of {options.threshold:g} gives everyone the same decision. Give one "
                "on the scale of the model's scores, or give --share."
            )
        return float(given)
    if options.share is not None:
        return ranking.threshold(options.favoured(options.share))
    usual = 0.5 if gives_probabilities(model) else 0.0
    if own is not None:
        return ranking.threshold_behind(own, usual)
    base_rate = float(np.average(rows.outcomes, weights=rows.weights))
    is_usable = not is_rare(base_rate) and 0.05 <= ranking.share(usual) <= 0.95
    return usual if is_usable else ranking.threshold(base_rate)


def own_decisions(model: Any, X: Any, options: Options) -> np.ndarray | None:
    """Return where the model predicts the second label, or None if that is not the baseline."""
    follows = options.own_decisions and options.share is None and options.threshold is None
    return gives_second_class(model, X) if follows else None


class Judge:
    """Measure candidates against the baseline on the validation rows.

    Scores come as one array for each fold. The folds are ranked separately, since each was scored
    by a different fit of the model.
    """

    def __init__(
        self,
        everyone: Disparity,
        folds: list[Rows],
        model: Any,
        scores: list[Floats],
        options: Options,
        own: Sequence[np.ndarray | None] = (None,),
    ) -> None:
        """Set the baseline from its `scores` and its `own` decisions in each fold.

        `model` only shows whether the scores are probabilities, so it need not be fitted.
        """
        self._max_loss = options.max_loss
        self._folds = [everyone.take(fold) for fold in folds]
        self.rows = everyone.take(np.concatenate(folds))
        rankings = self._rankings(scores)
        self.shares = [
            ranking.share(baseline_threshold(model, ranking, decisions, self.rows, options))
            for ranking, decisions in zip(rankings, own, strict=True)
        ]
        self.decisions = self._decided(rankings)[0]
        self._share = float(np.average(self.decisions, weights=self.rows.weights))
        self._auc = self._mean_auc(rankings)
        self.baseline = self.marks(scores)

    def marks(self, scores: Iterable[Floats]) -> Metrics:
        """Return the metrics of the candidate that gave these scores."""
        rows = self.rows
        rankings = self._rankings(scores)
        decided = self._decided(rankings)
        ratio, smoothed = (rows.large.lowest(rows.rates(each)) for each in decided)
        auc = self._mean_auc(rankings)
        loss, error = self._auc.less(auc, rows.persons)
        loss += _CAUTION * error
        share = float(rows.weights @ decided[0] / rows.weights.sum())
        holds_share = abs(share - self._share) <= SHARE_TOLERANCE
        eligible = loss <= self._max_loss and holds_share and not np.isnan(ratio)
        return Metrics(ratio, smoothed, auc.value, share, loss, eligible)

    def helpful(self, marks: list[Metrics]) -> list[int]:
        """Return the indices of the eligible candidates that beat the baseline, best first."""
        least = self.baseline.smoothed_ratio
        indices = [
            i for i, each in enumerate(marks) if each.eligible and each.smoothed_ratio > least
        ]
        return sorted(indices, key=lambda index: -marks[index].smoothed_ratio)

    def _rankings(self, scores: Iterable[Floats]) -> list[Ranking]:
        return [Ranking(each, fold.weights) for each, fold in zip(scores, self._folds, strict=True)]

    def _decided(self, rankings: list[Ranking]) -> Floats:
        """Return the decisions for the rows of all folds, and the smoothed decisions."""
        parts = []
        for ranking, share in zip(rankings, self.shares, strict=True):
            threshold = ranking.threshold(share)
            parts.append([ranking.scores >= threshold, ranking.smoothed(threshold, SMOOTHING)])
        return np.hstack(parts)

    def _mean_auc(self, rankings: list[Ranking]) -> Auc:
        aucs = [each.auc(fold.outcomes) for each, fold in zip(rankings, self._folds, strict=True)]
        influence = np.concatenate([each.influence for each in aucs]) / len(aucs)
        return Auc(sum(each.value for each in aucs) / len(aucs), influence)
