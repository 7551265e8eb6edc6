"""From a dataset's predictors to the features that a classifier sees, in every tool and contest."""

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skewcast.data.datasets.dataset import Dataset
from skewcast.measures.counts import Floats


def encoder_for(predictors: pd.DataFrame, standardise: bool = True) -> ColumnTransformer:
    """Indicators for the columns of categories, and then the numbers, standardised.

    A column's commonest level has no indicator, so a level that training lacks is taken as that.
    """
    nominal = predictors.select_dtypes("category")
    levels = [list(cells.cat.categories) for _, cells in nominal.items()]
    commonest = [cells.mode()[0] for _, cells in nominal.items()]
    indicators = OneHotEncoder(categories=levels, drop=commonest, sparse_output=False)
    numeric = list(predictors.columns.drop(nominal.columns))
    scaler = StandardScaler() if standardise else "passthrough"
    return make_column_transformer((indicators, list(nominal)), (scaler, numeric))


def encoded(data: Dataset, training: Dataset | None = None) -> Floats:
    """As an encoder that is fitted on `training` gives them, or else on the rows themselves."""
    predictors = data.to_frame()[data.schema.predictors]
    seen = predictors if training is None else training.to_frame()[data.schema.predictors]
    return np.ascontiguousarray(encoder_for(seen).fit(seen).transform(predictors))
