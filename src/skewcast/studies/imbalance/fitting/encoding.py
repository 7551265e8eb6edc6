"""Feature encoding for the grid's classifiers.

It gives the same features as `models/encoding.py`, but avoids scikit-learn, which is too slow to
import in every job of the grid.
"""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from skewcast.data.datasets.dataset import Dataset

_BLOCK_CELLS = 30_000
"""The number of matrix entries to process at a time, chosen to fit in the processor's cache."""


def blocks(n_features: int, n_rows: int) -> list[slice]:
    """Split the rows into slices that stay in the processor's cache over several passes."""
    size = min(max(_BLOCK_CELLS // n_features, 512), 4096)
    return [slice(start, start + size) for start in range(0, max(n_rows, 1), size)]


class Encoder:
    """An encoder of predictors as an intercept, one-hot indicators and standardised numbers.

    The features come in that order, and the first `n_indicators` of them, including the intercept,
    are 0 or 1. The most common category of each nominal column has no indicator. A category that is
    missing from a training set is therefore treated like the most common one.
    """

    def __init__(self, reference: Dataset, *, protected_as_predictors: bool) -> None:
        schema = reference.schema
        left_out = {schema.target, *(() if protected_as_predictors else schema.protected)}
        self.names = ["intercept"]
        self._indicators: list[tuple[str, int]] = []
        for column, labels in schema.nominal.items():
            if column not in left_out:
                most_common = np.bincount(reference.column(column)).argmax()
                kept = [level for level in range(len(labels)) if level != most_common]
                self.names += [f"{column}={labels[level]}" for level in kept]
                self._indicators += [(column, level) for level in kept]
        self.n_indicators = len(self.names)
        self.names += schema.numeric
        self.centre = reference.numeric.mean(axis=0)
        varies = np.ptp(reference.numeric, axis=0) > 0
        self.scale = np.where(varies, reference.numeric.std(axis=0), np.inf)

    def encode(self, data: Dataset, dtype: DTypeLike = np.float64) -> NDArray[np.floating]:
        """Return the features, of shape (n_features, n_rows).

        This is the transpose of scikit-learn's layout, because NumPy runs the fits faster on it.
        """
        features = np.empty((len(self.names), len(data)), dtype=dtype)
        features[0] = 1
        for row, (column, level) in enumerate(self._indicators, start=1):
            features[row] = data.column(column) == level
        numeric = features[self.n_indicators :]
        for block in blocks(*features.shape):
            np.subtract(data.numeric[block].T, self.centre[:, None], out=numeric[:, block])
        numeric *= (1 / self.scale[:, None]).astype(dtype)
        return features

    def in_original_units(self, coefficients: NDArray[np.floating]) -> dict[str, float]:
        """Return a linear model's coefficients by name, with the standardisation undone."""
        original = coefficients.copy()
        original[self.n_indicators :] /= self.scale
        original[0] -= original[self.n_indicators :] @ self.centre
        return dict(zip(self.names, original.tolist(), strict=True))
