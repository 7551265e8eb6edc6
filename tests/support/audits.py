"""A quick audit for the simulations that run hundreds of them."""

from unittest.mock import Mock, patch

import numpy as np
import pandas as pd

from skewcast.data.people import People
from skewcast.measures.counts import ratio
from skewcast.measures.criteria import CRITERIA
from skewcast.tools.audit import gaps
from skewcast.tools.audit.decisions import Decisions
from skewcast.tools.audit.rates import Settings
from skewcast.tools.audit.sections import audit_decisions

_TABLE = Mock(reading=dict)


def quick_audit(groups, predicted, *, y=None, strata=None, counts=None, weights=None, alpha=0.05):
    """Audit arrays of 0 and 1, and return the result as `audit_predictions` computes it.

    Reading a table and pooling the rates take most of a small audit's time, and no flag, harm or
    ratio depends on pooling. So both are skipped, and the pooled figures mean nothing.
    """
    people = People(
        [pd.Series(groups, name="g", dtype="category")],
        None if strata is None else pd.Series(strata, name="job", dtype="category"),
        None if counts is None else np.asarray(counts, dtype=float),
        None if weights is None else np.asarray(weights, dtype=float),
    )
    decisions = Decisions(
        people,
        labels=["0", "1"],
        favourable=1,
        favourable_assumed=False,
        target=None if y is None else {"column": "y", "values": ["0", "1"]},
        actual=np.asarray(np.zeros(len(groups)) if y is None else y, dtype=np.int8),
        prediction={"column": "p", "threshold": None, "kind": "labels"},
        predicted=np.asarray(predicted, dtype=np.int8),
        other=None,
        scores=None,
    )
    settings = Settings(["independence"] if y is None else CRITERIA, favourable=1, alpha=alpha)
    with patch.object(gaps, "pooled_draws", lambda k, n, *_: ratio(k, n)[None]):
        return audit_decisions(_TABLE, decisions, settings, {})
