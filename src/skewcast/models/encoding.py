"""The encoding of a dataset's predictors as numbers, which all tools and contests share."""

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skewcast.data.datasets.dataset import Dataset
from skewcast.measures.counts import Floats


def encoder_for(predictors: pd.DataFrame, standardise: bool = True) -> ColumnTransformer:
    """Return an unfitted transformer that one-hot encodes categories and standardises numbers.

    The indicators come first in its output. The commonest value of each categorical column has no
    indicator, so a value that the training rows lack is treated like the commonest one.
    """
    nominal = predictors.select_dtypes("category")
    levels = [list(cells.cat.categories) for _, cells in nominal.items()]
    commonest = [cells.mode()[0] for _, cells in nominal.items()]
    indicators = OneHotEncoder(categories=levels, drop=commonest, sparse_output=False)
    numeric = list(predictors.columns.drop(nominal.columns))
    scaler = StandardScaler() if standardise else "passthrough"
    return make_column_transformer((indicators, list(nominal)), (scaler, numeric))


def encoded(data: Dataset, training: Dataset | None = None) -> Floats:
    """Return the encoded predictors of `data`, with the encoder fitted on `training` if given."""
    predictors = data.to_frame()[data.schema.predictors]
    seen = predictors if training is None else training.to_frame()[data.schema.predictors]
    return np.ascontiguousarray(encoder_for(seen).fit(seen).transform(predictors))
