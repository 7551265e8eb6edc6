"""The corrected method as a scikit-learn classifier."""

import warnings
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from skewcast._utils.arguments import fraction
from skewcast._utils.errors import SkewcastError, as_bad_input
from skewcast._utils.randomness import stream
from skewcast._utils.splits import apart, shuffled
from skewcast.adversarial.examples import Array, Examples, unit_range
from skewcast.adversarial.feeder import feed
from skewcast.adversarial.loop import Checkpoint, confusion, stacked_rounds
from skewcast.adversarial.presets import Method, suited_to
from skewcast.adversarial.selection import stop_on_validation
from skewcast.data.training import checked_training
from skewcast.measures.parity import near_constant, scorecard
from skewcast.storage.migrations import MigratedPickle

_STARTS = 3


@dataclass(eq=False, repr=False)
class EthicalAdversaryClassifier(MigratedPickle, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A small network that is trained to hide the protected groups from an adversary.

    Each iteration trains the network against a Reader, which guesses a row's intersectional group
    from the hidden layer, and then adds the Feeder's adversarial examples to the training rows. Of
    all iterations it keeps the most accurate whose DFR on held-out rows is at least `min_dfr`, or
    else the fairest that beats guessing the commoner class.

    Features are scaled internally. Predicting needs no protected attributes.

    Parameters
    ----------
    adversary_weight : the strength, lambda, of the Reader's reversed gradient. 0 switches it off.
    iterations : rounds of training.
    epochs, batch_size, learning_rate : Adam's, in each round.
    attack_points : examples that the Feeder adds after each round. 0 switches it off.
    hidden_layer_sizes, dropout : the network's.
    validation_fraction : the share of rows that is held out to choose the iteration.
    min_dfr : the differential fairness ratio that counts as fair.
    threshold : the probability above which it predicts `classes_[1]`. By default 0.5, or the share
        of positives if one outcome is rare. A rare outcome also scales `adversary_weight` down.
    random_state : an int gives the same model every time.

    Attributes
    ----------
    classes_ : the two labels.
    threshold_ : the threshold in use.
    best_iteration_ : the iteration that was kept.
    history_ : a DataFrame with each iteration's metrics on the held-out rows.
    """

    _: KW_ONLY
    adversary_weight: float = Method.adversary_weight
    iterations: int = 20
    epochs: int = Method.epochs
    batch_size: int = Method.batch_size
    learning_rate: float = Method.learning_rate
    attack_points: int = Method.attack_points
    hidden_layer_sizes: tuple[int, ...] = Method.hidden
    dropout: float = Method.dropout
    validation_fraction: float = 0.2
    min_dfr: float = 0.8
    threshold: float | None = None
    random_state: int | np.random.RandomState | None = None

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sensitive_features: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """`sensitive_features` has a column for each protected attribute, with any labels.

        `sample_weight` counts in both losses, and in the rates by which the iteration is chosen.
        `groups` says which rows are one person, so that those are held out together.
        """
        with as_bad_input():
            method = self._method()
            features, _ = validate_data(self, X, y, accept_sparse="csr", ensure_min_samples=4)
            seed = int(check_random_state(self.random_state).randint(2**31))
        given = checked_training(X, y, sensitive_features, sample_weight, groups)
        if given.weights is not None:
            features, given = features[rows := np.flatnonzero(given.weights)], given.take(rows)
        self.classes_, target, protected, weights, persons = given
        if weights is not None:
            weights = (weights / weights.mean()).astype(np.float32)
        threshold = None if self.threshold is None else fraction(self.threshold, "threshold")
        method = suited_to(method, float(np.average(target, weights=weights)), threshold)
        features = _dense(features)
        self._limits = _tail_limits(features)
        self._range = unit_range(features.clip(*self._limits))
        scaled = self._scaled(features)
        levels = (len(protected.keys),)
        examples = Examples(
            scaled, target.astype(np.float32), protected.codes[:, None], levels, weights
        )

        order = shuffled(np.arange(len(examples)), persons, stream("validation", seed))
        n_held_out = int(np.clip(self.validation_fraction * len(order), 1, len(order) - 2))
        validation, training = (
            examples[part] for part in apart(np.split(order, [n_held_out]), persons)
        )
        checkpoints = self._rounds(training, validation, method, seed)
        kept = stop_on_validation(checkpoints, validation, self.min_dfr)
        if kept is None:
            raise SkewcastError(
                "Training diverged in every iteration. Lower adversary_weight or learning_rate."
            )

        counts = [confusion(validation, each.predict(validation.features)) for each in checkpoints]
        diverged = pd.Series([each.diverged for each in checkpoints])
        scores = pd.DataFrame(scorecard(counts)).mask(diverged, axis=0)
        self.history_ = scores.assign(diverged=diverged).rename_axis("iteration")
        self.best_iteration_ = kept
        self._network = checkpoints[kept].network
        # In single precision, a row's score would vary with the rows that are predicted with it.
        self._network.parameters = self._network.parameters.astype(np.float64)
        self.threshold_ = float(expit(method.cut))
        self._warn_if_wanting(self.history_.loc[kept])
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """The log-odds of `classes_[1]`, less those of the threshold."""
        check_is_fitted(self, "best_iteration_")
        with as_bad_input():
            features = self._scaled(validate_data(self, X, accept_sparse="csr", reset=False))
        return np.asarray(
            self._network.outputs(features.astype(np.float64))[0] - logit(self.threshold_)
        )

    def predict_proba(self, X: ArrayLike) -> Array:
        log_odds = self.decision_function(X) + logit(self.threshold_)
        return np.column_stack([expit(-log_odds), expit(log_odds)])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[positive.astype(int)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags

    def _rounds(
        self, training: Examples, validation: Examples, method: Method, seed: int
    ) -> list[Checkpoint]:
        """A network whose units all die in the first round never recovers, so another is tried."""
        for start in range(_STARTS):
            training_sets = islice(feed(training, method, stream("feeder", seed)), self.iterations)
            rounds = stacked_rounds(training_sets, validation, method, (seed, start), [[0]])
            (first,) = next(rounds)
            if first.diverged or np.ptp(first.network.outputs(validation.features)[0]):
                break
        return [first, *(checkpoint for (checkpoint,) in rounds)]

    def _warn_if_wanting(self, kept: pd.Series) -> None:
        if near_constant(kept.true_positive_rate, kept.positive_rate):
            problem = "is constant, or nearly so. Lower adversary_weight or learning_rate"
        elif kept.dfr < self.min_dfr:
            problem = f"has a DFR of {kept.dfr:.2f} on the held-out rows, short of min_dfr"
        else:
            return
        warnings.warn(f"The model that was kept {problem}. See history_.", stacklevel=3)

    def _scaled(self, features: Any) -> Array:
        offset, spread = self._range
        clipped = _dense(features).clip(*self._limits)
        return np.asarray((clipped - offset) / spread, dtype=np.float32)

    def _method(self) -> Method:
        for name in ("iterations", "epochs", "batch_size"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        for size in self.hidden_layer_sizes or [0]:
            check_scalar(size, "each of hidden_layer_sizes", Integral, min_val=1)
        check_scalar(self.attack_points, "attack_points", Integral, min_val=0)
        check_scalar(self.adversary_weight, "adversary_weight", Real, min_val=0)
        for name, largest, ends in (
            ("learning_rate", None, "neither"),
            ("dropout", 1, "left"),
            ("validation_fraction", 1, "neither"),
            ("min_dfr", 1, "both"),
        ):
            limits = {"min_val": 0, "max_val": largest, "include_boundaries": ends}
            check_scalar(getattr(self, name), name, Real, **limits)
        return Method(
            hidden=tuple(self.hidden_layer_sizes),
            dropout=self.dropout,
            learning_rate=self.learning_rate,
            adversary_weight=self.adversary_weight,
            epochs=self.epochs,
            batch_size=self.batch_size,
            attack_points=self.attack_points,
        )


def _tail_limits(features: Array) -> Array:
    """Where to clip each column, so that outliers do not squeeze its other values together."""
    inner = np.quantile(features, [0.01, 0.99], axis=0)
    width = inner[1] - inner[0]
    long_tailed = (width > 0) & (3 * width < np.ptp(features, axis=0))
    return np.where(long_tailed, inner, [[-np.inf], [np.inf]])


def _dense(features: Any) -> Array:
    return np.asarray(features.toarray() if issparse(features) else features, dtype=np.float64)
