"""A user's table and classifier, as the tools that train a model take them."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator

from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.amounts import refuse_counts
from skewcast.data.datasets.dataset import Dataset, Schema
from skewcast.data.datasets.predictors import PredictorOptions, read_predictors, summarised
from skewcast.data.datasets.preparation import coded_dataset, rows_with_labels
from skewcast.data.groups import Bands
from skewcast.data.people import find_people
from skewcast.data.reader.labels import labels_in, matching
from skewcast.data.reader.table import column
from skewcast.data.reader.vocabulary import is_named_like_protected
from skewcast.data.user_table import UserTable
from skewcast.models.classifiers import build_classifier, has_own_steps, is_fitted, parts_of
from skewcast.tools.training.fitted_model import fitted_model
from skewcast.tools.training.leaks import leaking_predictors
from skewcast.tools.training.own_model import OwnModel, trains_on
from skewcast.tools.training.unfitted_model import unfitted_model


class TrainingTable(NamedTuple):
    data: Dataset
    """The coded rows that have an outcome, with those of unknown group."""
    estimator: Any
    """An unfitted classifier."""
    own: OwnModel | None
    """None for a classifier that is only named, for which skewcast prepares the predictors."""
    classes: np.ndarray
    """The classifier's labels for the negative and the positive outcome."""


def read_training(
    table: UserTable,
    protected: str | Sequence[str],
    target: str,
    classifier: Any,
    *,
    positive: object,
    ignore: Collection[str],
    categorical: Collection[str],
    allow: Collection[str],
    bands: Bands | None,
    seed: int,
    is_blind: bool = False,
) -> TrainingTable:
    """`is_blind` is for a tool whose models must never decide by a protected column."""
    estimator = build_classifier(classifier, seed)
    groups = {each.name: each for each in find_people(table, protected, bands).classes}
    outcomes = table.target(target, positive)
    options = PredictorOptions(labels_in(categorical, "categorical"), labels_in(ignore, "ignore"))
    allowed = [column(table.frame, name).name for name in labels_in(allow, "allow")]
    remedy = (
        "A model needs a row for each person. If each row is one, give --ignore {0} or --allow {0}."
    )
    refuse_counts(table, remedy, [*options.ignore, *allowed])
    rows, labels = rows_with_labels(table, groups, outcomes, keep_unknown=True)
    outcomes = labels[outcomes.name]

    is_named = classifier is None or isinstance(classifier, str)
    if is_named and not has_own_steps(estimator):
        own, predictors = None, read_predictors(rows, options)
    else:
        own = _own_model(None if is_named else classifier, estimator, rows, labels, options)
        _check_protected(estimator, own, rows, outcomes, allowed, is_blind)
        predictors = summarised(own.X[[x for x in own.used if not matching(x, labels)]])
    data = coded_dataset(table, labels, predictors)
    _check_predictors(data, allowed)
    return TrainingTable(data, estimator, own, own.classes if own else rows.typed_labels(outcomes))


def named_like_protected(schema: Schema) -> list[str]:
    """Among the predictors."""
    return list(filter(is_named_like_protected, schema.predictors))


def _own_model(
    given: Any, estimator: Any, table: UserTable, labels: pd.DataFrame, options: PredictorOptions
) -> OwnModel:
    """`labels` has the protected columns, and last the target."""
    if any(isinstance(part, FrozenEstimator) for part in parts_of(estimator)):
        raise SkewcastError(
            "This model is frozen, so it cannot be trained anew. Score a file with skewcast "
            "predict, and audit that."
        )
    *groups, outcomes = (cells for _, cells in labels.items())
    if given is not None and is_fitted(given):
        own = fitted_model(given, estimator, table, outcomes, groups, options)
    else:
        own = unfitted_model(estimator, table, outcomes, options)
    table.notes += own.notes
    if leak := matching(outcomes.name, own.used):
        raise SkewcastError(f"The model learnt from the target, {leak[0]!r}. Fit it without that.")
    names = [column(table.frame, name).name for name in options.ignore]
    if ignored := [name for name in own.used if matching(name, names)]:
        table.notes.append(
            f"The model takes {listing(ignored)}, which you ignore. It is trained with the same "
            "value there for everyone."
        )
    used = [name for name in own.used if name not in ignored]
    if not used:
        raise SkewcastError(
            "The model's scores depend on no predictor, so it decides nothing, and no ratio of it "
            "means anything. Give it features that vary, or try another."
        )
    # A copy that is trained on other rows could take up a protected column that this one spares.
    spared = [name for name in own.X if matching(name, labels) and name not in own.used]
    return replace(own, used=used, hidden=[*ignored, *spared])


def _check_protected(
    estimator: Any,
    own: OwnModel,
    table: UserTable,
    outcomes: pd.Series,
    allowed: Collection[str],
    is_blind: bool,
) -> None:
    """Refuse a model that decides by a protected column, unless its user evidently wants that."""
    protected = [name for name, role in table.roles.items() if role == "a protected column"]
    if not (used := [name for name in own.used if matching(name, protected)]):
        return
    found = f"The model decides by {listing(used)}, which is a protected column."
    if is_blind:
        raise SkewcastError(
            f"{found} An alternative never does, and nor can the baseline that it is compared "
            f"with. Save the model without it, or give --ignore {shlex.join(used)} to start from "
            "a copy that does not see it."
        )
    y = own.classes[outcomes.cat.codes]
    # A model that fails without a column asks for it by name. Others take it by accident.
    unsaid = [name for name in used if not matching(name, allowed)]
    if unsaid := [name for name in unsaid if trains_on(estimator, own.X.drop(columns=name), y)]:
        raise SkewcastError(
            f"The model decides by {listing(unsaid)}, which is a protected column. Save the model "
            f"without it, or give --allow {shlex.join(unsaid)} to judge the model as it is."
        )
    table.warnings.append(found)


def _check_predictors(data: Dataset, allowed: Collection[str]) -> None:
    unsaid = [name for name in named_like_protected(data.schema) if not matching(name, allowed)]
    if unsaid:
        typed = shlex.join(unsaid)
        raise SkewcastError(
            f"The model would decide by {listing(unsaid)}, which is named like a protected "
            f"attribute. Add {typed} to --protected to compare its groups, give --ignore {typed} "
            f"to leave it out, or give --allow {typed} to let the model use it."
        )
    if leaks := [name for name in leaking_predictors(data) if not matching(name, allowed)]:
        typed = shlex.join(leaks)
        raise SkewcastError(
            f"The predictor {listing(leaks)} gives the target away: alone, it predicts "
            f"{data.schema.target!r} with an AUC of 1.000. If it is known only after the outcome, "
            f"give --ignore {typed}. If it is known when you decide, give --allow {typed}."
        )
