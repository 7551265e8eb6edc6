"""The preset `corrected` of the ethical adversary, as a scikit-learn classifier."""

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
from skewcast._utils.docstrings import shared_parameters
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
"""The most random initialisations to try, if the network keeps collapsing in the first round."""

_documented = shared_parameters(
    features="""
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The predictors, which must be numbers with no missing values.
        """
)


@dataclass(eq=False, repr=False)
class EthicalAdversaryClassifier(MigratedPickle, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Small neural network that is trained to hide the protected groups from an adversary.

    Each iteration trains the network against an adversary, the Reader, which predicts a row's group
    from the last hidden layer. A second adversary, the Feeder, then adds adversarial examples to
    the training rows. The features are scaled internally, and predicting needs no protected
    attributes.

    Fairness is measured on validation rows by the differential fairness ratio (DFR), which is the
    lowest ratio between two groups' probabilities of either decision. The classifier keeps the most
    accurate iteration whose DFR is at least `min_dfr`, or else the fairest. An iteration that does
    no better than guessing the commoner label is kept only if there is no other.

    This is the preset `corrected` of the adversarial study, which reproduces Regunath and
    Vandenbussche (2021). Before you prefer it to thresholds, read how the two compare in the
    manual's contest of mitigation methods.

    Parameters
    ----------
    adversary_weight : float, default=1.0
        The factor, lambda, on the Reader's reversed gradient. This parameter matters most: try
        values from 0.3 to 10, or 0 to switch the Reader off. If one outcome has under 20% of the
        rows, the factor is multiplied by twice that outcome's share.
    iterations : int, default=20
        The number of rounds of training.
    epochs : int, default=30
        The most passes over the training rows in each round.
    batch_size : int, default=128
        The number of rows in each step of the Adam optimiser.
    learning_rate : float, default=0.01
        Adam's learning rate at the start of each round. With tens of thousands of rows, lower it to
        0.001, or the network can collapse to a constant prediction.
    attack_points : int, default=10
        The number of examples that the Feeder adds after each round. 0 switches it off.
    hidden_layer_sizes : tuple of int, default=(32,)
        The number of units in each hidden layer.
    dropout : float, default=0.1
        The probability that a hidden unit is dropped during training.
    validation_fraction : float, default=0.2
        The share of rows that is held out to lower the learning rate and choose the iteration.
    min_dfr : float, default=0.8
        The lowest DFR that counts as fair. `fit` warns if the kept iteration falls short of it.
    threshold : float, default=None
        The probability above which the prediction is `classes_[1]`. By default it is 0.5, or the
        share of `classes_[1]` if that is under 20% or over 80%.
    random_state : int or RandomState instance, default=None
        The source of all random draws. Pass an int to make the fit repeatable.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The two labels.
    threshold_ : float
        The probability above which the prediction is `classes_[1]`.
    best_iteration_ : int
        The iteration that was kept, counting from 0.
    history_ : DataFrame
        A row for each iteration, with its metrics on the validation rows, such as `accuracy`,
        `positive_rate` and `dfr`. They are NaN for an iteration that is marked as `diverged`.
    n_features_in_ : int
        The number of columns of `X` in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of those columns. It is defined only if they are all strings.

    Examples
    --------
    >>> import numpy as np
    >>> from skewcast import EthicalAdversaryClassifier
    >>> rng = np.random.default_rng(0)
    >>> sex = np.repeat(["female", "male"], 500)
    >>> X = rng.normal(size=(1000, 2)) + np.outer(sex == "male", [0, 2])
    >>> y = (X[:, 0] + 0.2 * X[:, 1] > 0).astype(int)
    >>> model = EthicalAdversaryClassifier(iterations=3, min_dfr=0.6, random_state=0)
    >>> model.fit(X, y, sensitive_features=sex).predict([[-2, 1], [2, 1]]).tolist()
    [0, 1]
    >>> len(model.history_)
    3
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

    @_documented
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sensitive_features: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Train the network, and keep the best iteration.

        `sensitive_features` is required. Its categories can be of any type. In a `Pipeline` whose
        step is called "model", pass it as `model__sensitive_features`.

        Parameters
        ----------
        {features}
        {y}
        sample_weight : array-like of shape (n_samples,), default=None
            Sampling weights. They count in the losses of the network and of the Reader, and in the
            metrics by which the iteration is chosen.
        {sensitive_features}
        groups : array-like of shape (n_samples,), default=None
            The identifier of the person to whom each row belongs, as for `GroupKFold`. One person's
            rows are never split between training and validation.

        Returns
        -------
        self : object
            The fitted estimator.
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
        self._warn_if_constant_or_unfair(self.history_.loc[kept])
        return self

    @_documented
    def decision_function(self, X: ArrayLike) -> Array:
        """Return the log-odds of `classes_[1]` minus the log-odds of the threshold.

        Parameters
        ----------
        {features}

        Returns
        -------
        margins : ndarray of shape (n_samples,)
            A positive value means that the prediction is `classes_[1]`.
        """
        check_is_fitted(self, "best_iteration_")
        with as_bad_input():
            features = self._scaled(validate_data(self, X, accept_sparse="csr", reset=False))
        return np.asarray(
            self._network.outputs(features.astype(np.float64))[0] - logit(self.threshold_)
        )

    @_documented
    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each row's probability of each label.

        Parameters
        ----------
        {features}

        Returns
        -------
        probabilities : ndarray of shape (n_samples, 2)
            The probabilities, in the order of `classes_`.
        """
        log_odds = self.decision_function(X) + logit(self.threshold_)
        return np.column_stack([expit(-log_odds), expit(log_odds)])

    @_documented
    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict `classes_[1]` where its probability is above `threshold_`, else `classes_[0]`.

        Parameters
        ----------
        {features}

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            The predicted labels.
        """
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
        """Train the network, and return its checkpoint after each round.

        A network whose units all die in the first round never recovers, so training then starts
        again from other random weights.
        """
        for start in range(_STARTS):
            training_sets = islice(feed(training, method, stream("feeder", seed)), self.iterations)
            rounds = stacked_rounds(training_sets, validation, method, (seed, start), [[0]])
            (first,) = next(rounds)
            if first.diverged or np.ptp(first.network.outputs(validation.features)[0]):
                break
        return [first, *(checkpoint for (checkpoint,) in rounds)]

    def _warn_if_constant_or_unfair(self, kept: pd.Series) -> None:
        if near_constant(kept.true_positive_rate, kept.positive_rate):
            problem = "is constant, or nearly so. Lower adversary_weight or learning_rate"
        elif kept.dfr < self.min_dfr:
            problem = f"has a DFR of {kept.dfr:.2f} on the validation rows, short of min_dfr"
        else:
            return
        warnings.warn(f"The model that was kept {problem}. See history_.", stacklevel=3)

    def _scaled(self, features: Any) -> Array:
        offset, spread = self._range
        clipped = _dense(features).clip(*self._limits)
        return np.asarray((clipped - offset) / spread, dtype=np.float32)

    def _method(self) -> Method:
        """Check the parameters, and return them as a `Method`."""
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
    """Return the limits at which to clip each column before it is scaled to [0, 1].

    Without clipping, outliers would squeeze a long-tailed column's other values together.
    """
    inner = np.quantile(features, [0.01, 0.99], axis=0)
    width = inner[1] - inner[0]
    long_tailed = (width > 0) & (3 * width < np.ptp(features, axis=0))
    return np.where(long_tailed, inner, [[-np.inf], [np.inf]])


def _dense(features: Any) -> Array:
    return np.asarray(features.toarray() if issparse(features) else features, dtype=np.float64)
