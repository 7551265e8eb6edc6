"""Descriptions of the parameters that several public functions and estimators share.

A docstring names one on a line of its own, as in `{min_size}`, and `shared_parameters` fills it in.
"""

import re
from collections.abc import Callable
from inspect import cleandoc
from textwrap import indent
from typing import TypeVar

Documented = TypeVar("Documented")

_PARAMETERS = {
    "table": """
        table : DataFrame, dict, str or path-like
            The data, with a header and one row for each person or case. It can be a pandas or
            polars DataFrame, an Arrow table, a dict of columns, or the path of a CSV, Excel,
            Parquet or JSON Lines file.
        """,
    "protected": """
        protected : str or list of str, default=None
            The protected columns, such as sex and race. Groups are formed from each column and
            from each intersection of columns. It is required unless `spec` names them.
        """,
    "spec": """
        spec : dict, str or path-like, default=None
            A description of the table, as a dict of the keywords under Other Parameters or as
            the path of a YAML file that has them. A keyword overrides the description.
        """,
    "min_size": """
        min_size : int, default=10
            Groups with fewer rows than this are marked as too small.
        """,
    "seed": """
        seed : int, default=0
            The seed of all random draws. The same seed and data give the same result.
        """,
    "rate": """
        rate : str, default="selection_rate"
            The rate of the favourable outcome by which groups are compared. Use
            "selection_rate" for demographic parity, "true_positive_rate" for equal opportunity,
            "false_positive_rate" for predictive equality, "precision" for predictive parity, or
            "false_omission_rate".
        """,
    "X": """
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The predictors, in any form that the underlying estimator accepts.
        """,
    "y": """
        y : array-like of shape (n_samples,)
            The true outcomes, which must have exactly two labels.
        """,
    "sensitive_features": """
        sensitive_features : array-like of shape (n_samples,) or (n_samples, n_attributes)
            Each row's category of each protected attribute. The groups are the combinations of
            those categories. Rows are matched to `X` by position.
        """,
    "sample_weight": """
        sample_weight : array-like of shape (n_samples,), default=None
            Sampling weights. By default, all rows have the same weight.
        """,
}


def shared_parameters(**further: str) -> Callable[[Documented], Documented]:
    """Return a decorator that fills the shared descriptions into a docstring.

    The keywords add descriptions that only one package shares.
    """
    texts = _PARAMETERS | further

    def fill(placeholder: re.Match[str]) -> str:
        return indent(cleandoc(texts[placeholder["name"]]), placeholder["margin"])

    def decorate(documented: Documented) -> Documented:
        pattern = r"(?m)^(?P<margin> *)\{(?P<name>\w+)\}$"
        documented.__doc__ = re.sub(pattern, fill, documented.__doc__ or "")
        return documented

    return decorate
