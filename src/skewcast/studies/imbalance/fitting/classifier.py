"""Classifiers that train on rows of a pool and predict the test rows and fixed population."""

from collections.abc import Iterator, Sequence
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from skewcast._utils.randomness import stream
from skewcast.data.datasets.dataset import Dataset
from skewcast.studies.imbalance.fitting.encoding import Encoder, blocks
from skewcast.studies.imbalance.fitting.logistic import Array, newton
from skewcast.studies.imbalance.fitting.resample_fits import Fits, Mask, ResampleFitter, refine
from skewcast.studies.imbalance.mutation.pools import Pool, Split
from skewcast.studies.imbalance.mutation.source import Source
from skewcast.studies.imbalance.settings import Settings


class Fit(NamedTuple):
    """The outcome of fitting a classifier to one dataset."""

    test: Mask
    """For each test row, whether it is predicted positive."""
    population: Mask
    """For each row of the fixed population, whether it is predicted positive."""
    converged: bool
    iterations: int | None = None
    coefficients: Array | None = None
    """The built-in logistic regression's coefficients, one per feature of its `encoder`."""


def make_classifier(source: Source, settings: Settings) -> "LogisticClassifier | NamedClassifier":
    """Return the built-in logistic regression, or a wrapper for a scikit-learn classifier."""
    encoder = Encoder(source.training, protected_as_predictors=settings["protected_as_predictors"])
    if settings["name"] == "logistic":
        return LogisticClassifier(source, encoder, settings["threshold"])
    return NamedClassifier(source, encoder, settings)


def classifier_notes(settings: Settings) -> list[str]:
    """Return a note if the config sets a threshold that the classifier cannot apply."""
    if settings["threshold"] == 0.5 or (name := settings["name"]) == "logistic":
        return []
    from skewcast.models.classifiers import build_classifier

    if hasattr(build_classifier(name, 0, settings["parameters"]), "predict_proba"):
        return []
    return [f"{name} gives no probabilities, so its own decisions are used, not the threshold."]


def _threshold(setting: float | str, pool: Dataset, split: Split) -> float:
    """Return a dataset's threshold. "base_rate" means its share of positive training rows."""
    if setting != "base_rate":
        return float(setting)
    return float(np.clip(pool.target[split.training].mean(), 1e-9, 1 - 1e-9))


class LogisticClassifier:
    """Unpenalised logistic regression that is fast, yet predicts as the exact fit would.

    All datasets of a pool are first fitted together in single precision. If any row's score is so
    close to the threshold that the remaining error could flip its prediction, that fit is continued
    in double precision. Predictions therefore depend neither on the processor nor on which other
    datasets are in the batch.
    """

    def __init__(self, source: Source, encoder: Encoder, threshold: float | str) -> None:
        self.encoder = encoder
        self._threshold = threshold
        self._population = encoder.encode(source.population)
        self._single_population = self._population.astype(np.float32)
        unmutated = ResampleFitter(self._signed(source.training, np.float32), encoder.n_indicators)
        self._start = unmutated.start
        self._population_bounds = unmutated.error_bounds_for(self._single_population)

    def fit(self, pool: Pool, splits: Sequence[Split]) -> Iterator[Fit]:
        """Fit all datasets of a pool together, and yield the fit of each in order."""
        signed = self._signed(pool.data, np.float32)
        n_training = pool.partition_sizes[0]
        fitter = ResampleFitter(signed[:, :n_training], self.encoder.n_indicators, self._start)
        weights = np.empty((len(splits), n_training), dtype=np.float32)
        for copies, split in zip(weights, splits, strict=True):
            copies[:] = np.bincount(split.training, minlength=n_training)
        fits = fitter.fit(weights)

        shifts = np.array([self._threshold_shift(pool.data, split) for split in splits])
        shifted = (fits.coefficients - shifts).astype(np.float32)
        bounds = (
            fitter.error_bounds if n_training == len(pool.data) else fitter.error_bounds_for(signed)
        )
        correct, borderline = _classify(shifted, signed, bounds)
        on_pool = correct == pool.data.target.astype(bool)
        on_population, borderline_there = _classify(
            shifted, self._single_population, self._population_bounds
        )
        for index, split in enumerate(splits):
            too_close = borderline_there[index].any() or (
                borderline[index].any() and borderline[index].take(split.test).any()
            )
            if fits.converged[index] and not too_close:
                predictions = on_pool[index].take(split.test), on_population[index]
                yield Fit(*predictions, True, int(fits.iterations[index]), fits.coefficients[index])
            else:
                yield self._fit_exactly(pool.data, split, fits, index)

    def _fit_exactly(self, pool: Dataset, split: Split, fits: Fits, index: int) -> Fit:
        """Continue one dataset's fit in double precision, falling back on Newton's method."""
        copies = np.bincount(split.training)
        rows = np.flatnonzero(copies)
        signed = self._signed(pool.take(rows), np.float64)
        problem = signed, copies[rows].astype(np.float64), self.encoder.n_indicators
        coefficients = fits.coefficients[index]
        converged = False
        iterations = 0
        if fits.converged[index]:
            refined = refine(*problem, coefficients, fits.inverse_hessians[index])
            coefficients = refined.coefficients[0]
            converged = bool(refined.converged[0])
            iterations = int(fits.iterations[index] + refined.iterations[0])
        if not converged:
            solved = newton(*problem)
            coefficients, converged = solved.coefficients, solved.converged
            iterations = solved.iterations
        # In a tiny dataset, a probability can equal the threshold exactly. Comparing with 1e-10
        # instead of 0 keeps rounding errors from deciding such a tie.
        shifted = coefficients - self._threshold_shift(pool, split)
        on_test = shifted @ self.encoder.encode(pool.take(split.test)) > 1e-10
        return Fit(on_test, shifted @ self._population > 1e-10, converged, iterations, coefficients)

    def _threshold_shift(self, pool: Dataset, split: Split) -> Array:
        """Return the vector to subtract from the coefficients so that the threshold is at 0."""
        shift = np.zeros(len(self.encoder.names))
        threshold = _threshold(self._threshold, pool, split)
        shift[0] = log(threshold / (1 - threshold))
        return shift

    def _signed(self, data: Dataset, dtype: DTypeLike) -> Array:
        """Encode the rows and negate the negative ones, as the module `logistic` expects."""
        features = self.encoder.encode(data, dtype)
        features *= (2 * data.target - 1).astype(dtype)
        return features


def _classify(coefficients: Array, features: Array, bounds: Array) -> tuple[Mask, Mask]:
    """Return whether each score is positive, and whether it is within its error bound of 0.

    Both masks have the shape (n_fits, n_rows).
    """
    positive, borderline = np.empty((2, len(coefficients), features.shape[1]), dtype=bool)
    for block in blocks(*features.shape):
        scores = coefficients @ features[:, block]
        np.greater(scores, 0, out=positive[:, block])
        np.less(np.abs(scores, out=scores), bounds[block], out=borderline[:, block])
    return positive, borderline


class NamedClassifier:
    """A wrapper for the scikit-learn classifier that the config names by import path.

    A row that was drawn several times is passed several times, because not every classifier accepts
    sample weights.
    """

    def __init__(self, source: Source, encoder: Encoder, settings: Settings) -> None:
        self.encoder = encoder
        self._settings = settings
        self._population = self._features(source.population)

    def fit(self, pool: Pool, splits: Sequence[Split]) -> Iterator[Fit]:
        """Fit a new estimator to each dataset of a pool, and yield the fits in order."""
        # Imported here, because loading scikit-learn takes longer than a seed's logistic fits.
        from skewcast.models.classifiers import build_classifier, fit_converges

        features = self._features(pool.data)
        target = pool.data.target
        for split in splits:
            outcomes = target[split.training]
            scored = (features[split.test], self._population)
            if np.ptp(outcomes) == 0:  # Most estimators cannot be fitted to a single label.
                on_test, on_population = (np.full(len(x), bool(outcomes[0])) for x in scored)
                yield Fit(on_test, on_population, converged=True)
                continue
            seed = int(stream("fit", *split.identity).integers(2**31))
            estimator = build_classifier(self._settings["name"], seed, self._settings["parameters"])
            converged = fit_converges(estimator, features[split.training], outcomes)
            threshold = _threshold(self._settings["threshold"], pool.data, split)
            on_test, on_population = (self._predict(estimator, x, threshold) for x in scored)
            yield Fit(on_test, on_population, converged)

    def _features(self, data: Dataset) -> Array:
        """Return the (n_rows, n_features) matrix, without the intercept that estimators add."""
        return np.ascontiguousarray(self.encoder.encode(data)[1:].T)

    def _predict(self, estimator: Any, features: Array, threshold: float) -> Mask:
        if not len(features):
            return np.zeros(0, dtype=bool)
        if hasattr(estimator, "predict_proba"):
            return np.asarray(estimator.predict_proba(features)[:, 1] > threshold)
        return np.asarray(estimator.predict(features) == 1)
