"""The features of `models/encoding.py` without scikit-learn, which a grid job cannot wait for."""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from skewcast.data.datasets.dataset import Dataset

_BLOCK_CELLS = 30_000


def blocks(n_features: int, n_rows: int) -> list[slice]:
    """Runs of rows short enough for several passes over one to stay in the processor's cache."""
    size = min(max(_BLOCK_CELLS // n_features, 512), 4096)
    return [slice(start, start + size) for start in range(0, max(n_rows, 1), size)]


class Encoder:
    """An intercept, indicators for nominal predictors, then standardised numeric predictors.

    The commonest level of each nominal column has no indicator, so that a level which a training
    set lacks is treated as that one.
    """

    def __init__(self, reference: Dataset, *, protected_as_predictors: bool) -> None:
        schema = reference.schema
        left_out = {schema.target, *(() if protected_as_predictors else schema.protected)}
        self.names = ["intercept"]
        self._indicators: list[tuple[str, int]] = []
        for column, labels in schema.nominal.items():
            if column not in left_out:
                commonest = np.bincount(reference.column(column)).argmax()
                kept = [level for level in range(len(labels)) if level != commonest]
                self.names += [f"{column}={labels[level]}" for level in kept]
                self._indicators += [(column, level) for level in kept]
        self.n_indicators = len(self.names)
        """How many leading features are zero or one. The intercept is one of them."""
        self.names += schema.numeric
        self.centre = reference.numeric.mean(axis=0)
        varies = np.ptp(reference.numeric, axis=0) > 0
        self.scale = np.where(varies, reference.numeric.std(axis=0), np.inf)

    def encode(self, data: Dataset, dtype: DTypeLike = np.float64) -> NDArray[np.floating]:
        """A matrix of features by rows: the layout in which NumPy works on it fastest."""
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
        """A linear model's coefficients by name, with the standardisation undone."""
        original = coefficients.copy()
        original[self.n_indicators :] /= self.scale
        original[0] -= original[self.n_indicators :] @ self.centre
        return dict(zip(self.names, original.tolist(), strict=True))
