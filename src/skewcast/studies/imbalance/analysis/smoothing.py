"""The smooth curves of the paper's figures."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from skmisc.loess import loess

_MIN_DISTINCT = 10
"""The fewest distinct x values for which LOESS is tried, since it fits local parabolas."""
_MAX_BINS = 20
"""The most points on a curve that joins bin means because LOESS cannot be used."""


def smooth(x: ArrayLike, y: ArrayLike, points: int = 101) -> pd.DataFrame:
    """Return a LOESS curve of y against x, with R's defaults of span 0.75 and degree 2.

    If x has too few distinct values or too many ties for LOESS, the curve joins the means of y in
    bins of x. The column `nearby` counts the data points whose x is within 4% of the range of x
    from each point of the curve. Where it is 0, no data supports the curve.
    """
    data = pd.DataFrame({"x": np.asarray(x, float), "y": np.asarray(y, float)}).dropna()
    curve = _curve(data, points)
    ordered = np.sort(data.x)
    reach = (data.x.max() - data.x.min()) / 25
    upper = np.searchsorted(ordered, curve.x + reach, side="right")
    return curve.assign(nearby=upper - np.searchsorted(ordered, curve.x - reach))


def _curve(data: pd.DataFrame, points: int) -> pd.DataFrame:
    if data.x.nunique() >= _MIN_DISTINCT and data.x.value_counts(normalize=True).max() < 0.7:
        grid = np.linspace(data.x.min(), data.x.max(), points)
        try:
            # Do not ask for standard errors: with many ties, computing them crashes Python.
            model = loess(data.x.to_numpy(copy=True), data.y.to_numpy(copy=True))
            model.fit()
            return pd.DataFrame({"x": grid, "y": np.array(model.predict(grid).values)})
        except ValueError:  # A neighbourhood was singular.
            pass
    bins = np.ceil(data.x.rank(method="dense", pct=True) * _MAX_BINS)
    return data.groupby(bins.to_numpy()).mean().reset_index(drop=True)
