"""Classifiers that train on rows of a pool, and predict the test rows and the population."""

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
    test: Mask
    population: Mask
    converged: bool
    iterations: int | None = None
    coefficients: Array | None = None
    """One for each feature of the classifier's `encoder`."""


def make_classifier(source: Source, settings: Settings) -> "LogisticClassifier | NamedClassifier":
    encoder = Encoder(source.training, protected_as_predictors=settings["protected_as_predictors"])
    if settings["name"] == "logistic":
        return LogisticClassifier(source, encoder, settings["threshold"])
    return NamedClassifier(source, encoder, settings)


def classifier_notes(settings: Settings) -> list[str]:
    if settings["threshold"] == 0.5 or (name := settings["name"]) == "logistic":
        return []
    from skewcast.models.classifiers import build_classifier

    if hasattr(build_classifier(name, 0, settings["parameters"]), "predict_proba"):
        return []
    return [f"{name} gives no probabilities, so its own decisions count, not the threshold."]


def _threshold(setting: float | str, pool: Dataset, split: Split) -> float:
    if setting != "base_rate":
        return float(setting)
    return float(np.clip(pool.target[split.training].mean(), 1e-9, 1 - 1e-9))


class LogisticClassifier:
    """Gives the predictions of the exact maximum-likelihood fit, at single precision's speed.

    A fit is carried on in double precision if any row that it scores lies too near the threshold
    to be sure of. So neither the batch that a dataset is in nor the processor decides a prediction.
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
        signed = self._signed(pool.data, np.float32)
        n_training = pool.partition_sizes[0]
        fitter = ResampleFitter(signed[:, :n_training], self.encoder.n_indicators, self._start)
        weights = np.empty((len(splits), n_training), dtype=np.float32)
        for copies, split in zip(weights, splits, strict=True):
            copies[:] = np.bincount(split.training, minlength=n_training)
        fits = fitter.fit(weights)

        cuts = np.array([self._cut(pool.data, split) for split in splits])
        shifted = (fits.coefficients - cuts).astype(np.float32)
        bounds = (
            fitter.error_bounds if n_training == len(pool.data) else fitter.error_bounds_for(signed)
        )
        right, borderline = _classify(shifted, signed, bounds)
        on_pool = right == pool.data.target.astype(bool)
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
        # In a tiny dataset a probability can equal the threshold, which rounding must not decide.
        shifted = coefficients - self._cut(pool, split)
        on_test = shifted @ self.encoder.encode(pool.take(split.test)) > 1e-10
        return Fit(on_test, shifted @ self._population > 1e-10, converged, iterations, coefficients)

    def _cut(self, pool: Dataset, split: Split) -> Array:
        """The threshold, as a shift of the coefficients."""
        cut = np.zeros(len(self.encoder.names))
        threshold = _threshold(self._threshold, pool, split)
        cut[0] = log(threshold / (1 - threshold))
        return cut

    def _signed(self, data: Dataset, dtype: DTypeLike) -> Array:
        features = self.encoder.encode(data, dtype)
        features *= (2 * data.target - 1).astype(dtype)
        return features


def _classify(coefficients: Array, features: Array, bounds: Array) -> tuple[Mask, Mask]:
    """By fit and row: whether the score is positive, and whether it is within its bound of zero."""
    positive, borderline = np.empty((2, len(coefficients), features.shape[1]), dtype=bool)
    for block in blocks(*features.shape):
        scores = coefficients @ features[:, block]
        np.greater(scores, 0, out=positive[:, block])
        np.less(np.abs(scores, out=scores), bounds[block], out=borderline[:, block])
    return positive, borderline


class NamedClassifier:
    """Any scikit-learn classifier. It sees each copy of a row, since not all accept weights."""

    def __init__(self, source: Source, encoder: Encoder, settings: Settings) -> None:
        self.encoder = encoder
        self._settings = settings
        self._population = self._features(source.population)

    def fit(self, pool: Pool, splits: Sequence[Split]) -> Iterator[Fit]:
        # Late, since importing scikit-learn takes longer than a whole seed of logistic fits.
        from skewcast.models.classifiers import build_classifier, fit_converges

        features = self._features(pool.data)
        target = pool.data.target
        for split in splits:
            outcomes = target[split.training]
            scored = (features[split.test], self._population)
            if np.ptp(outcomes) == 0:  # Most estimators refuse a single class.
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
        """Rows by features, without the intercept: an estimator brings its own."""
        return np.ascontiguousarray(self.encoder.encode(data)[1:].T)

    def _predict(self, estimator: Any, features: Array, threshold: float) -> Mask:
        if not len(features):
            return np.zeros(0, dtype=bool)
        if hasattr(estimator, "predict_proba"):
            return np.asarray(estimator.predict_proba(features)[:, 1] > threshold)
        return np.asarray(estimator.predict(features) == 1)
