"""Measuring a candidate's scores against the baseline's, at the same share selected."""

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
_CAUTION = 1.28
"""Standard errors added to a loss of AUC, which makes it an upper bound at 90%."""


class Marks(NamedTuple):
    ratio: float
    smoothed_ratio: float
    auc: float
    share: float
    loss: float
    """Of AUC, with the caution added."""
    eligible: bool


class NearlyConstantError(SkewcastError):
    """The classifier's own decisions are no baseline, since nearly everyone gets the same."""


def baseline_threshold(
    model: Any, ranking: Ranking, own: np.ndarray | None, rows: Disparity, options: Options
) -> float:
    """The given threshold or that for the given share, or else for the model's `own` decisions.

    Without any, it is the usual one, unless that gives nearly everyone the same decision.
    """
    if (given := options.threshold) is not None:
        if not options.positive:  # The scores are those of the second class.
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
    """Whom the model's own `predict` selects, if that is what sets the baseline."""
    follows = options.own_decisions and options.share is None and options.threshold is None
    return gives_second_class(model, X) if follows else None


class Judge:
    """Scores come as an array for each fold. They are ranked apart, as each has its own model."""

    def __init__(
        self,
        everyone: Disparity,
        folds: list[Rows],
        model: Any,
        scores: list[Floats],
        options: Options,
        own: Sequence[np.ndarray | None] = (None,),
    ) -> None:
        """`scores` and `own` decisions are the baseline's, which is of the kind of `model`."""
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

    def marks(self, scores: Iterable[Floats]) -> Marks:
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
        return Marks(ratio, smoothed, auc.value, share, loss, eligible)

    def helpful(self, marks: list[Marks]) -> list[int]:
        """The places of the eligible ones that beat the baseline, from the best down."""
        least = self.baseline.smoothed_ratio
        places = [
            i for i, each in enumerate(marks) if each.eligible and each.smoothed_ratio > least
        ]
        return sorted(places, key=lambda place: -marks[place].smoothed_ratio)

    def _rankings(self, scores: Iterable[Floats]) -> list[Ranking]:
        return [Ranking(each, fold.weights) for each, fold in zip(scores, self._folds, strict=True)]

    def _decided(self, rankings: list[Ranking]) -> Floats:
        """All rows' decisions, and the smoothed ones."""
        parts = []
        for ranking, share in zip(rankings, self.shares, strict=True):
            threshold = ranking.threshold(share)
            parts.append([ranking.scores >= threshold, ranking.smoothed(threshold, SMOOTHING)])
        return np.hstack(parts)

    def _mean_auc(self, rankings: list[Ranking]) -> Auc:
        aucs = [each.auc(fold.outcomes) for each, fold in zip(rankings, self._folds, strict=True)]
        influence = np.concatenate([each.influence for each in aucs]) / len(aucs)
        return Auc(sum(each.value for each in aucs) / len(aucs), influence)
