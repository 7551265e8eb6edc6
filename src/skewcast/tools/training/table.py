"""Reading a user's table and classifier for the tools that train a model."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator

from skewcast._utils.errors import Question, SkewcastError, listing, option
from skewcast.data.amounts import refuse_counts
from skewcast.data.datasets.dataset import Dataset, Schema
from skewcast.data.datasets.predictors import PredictorOptions, read_predictors, summarised
from skewcast.data.datasets.preparation import coded_dataset, rows_with_labels
from skewcast.data.identifiers import ROLE as IDENTIFIER
from skewcast.data.outcomes import stated_favourable
from skewcast.data.people import find_people
from skewcast.data.reader.labels import matching
from skewcast.data.reader.table import column, columns_at_hand
from skewcast.data.reader.vocabulary import is_named_like_protected
from skewcast.data.user_table import UserTable
from skewcast.models.classifiers import build_classifier, has_own_steps, is_fitted, parts_of
from skewcast.tools.training.fitted_model import fitted_model
from skewcast.tools.training.leaks import leaking_predictors
from skewcast.tools.training.own_model import OwnModel, trains_on
from skewcast.tools.training.unfitted_model import unfitted_model


class TrainingTable(NamedTuple):
    """A table that is ready for training, with the classifier to train on it."""

    table: UserTable
    data: Dataset
    """The coded rows that have an outcome, including the rows of unknown group."""
    estimator: Any
    """An unfitted classifier."""
    own: OwnModel | None
    """How to hand the table to a user's own model. It is None for a named classifier, for which
    skewcast encodes the predictors itself."""
    classes: np.ndarray
    """The classifier's labels for the negative and the positive outcome."""


def read_training(
    table: UserTable, classifier: Any, seed: int, needs_favourable: bool, is_blind: bool = False
) -> TrainingTable:
    """Prepare a table for training the classifier, and refuse predictors that would mislead.

    Set `needs_favourable` if the user must have named the favourable label. Set `is_blind` for a
    tool whose models must never decide by a protected column, even if the user allows it.
    """
    estimator = build_classifier(classifier, seed)
    people = find_people(table)
    groups = {each.name: each for each in people.classes}
    outcomes = table.target()
    if needs_favourable:
        stated_favourable(table.spec.favourable, list(outcomes.cat.categories), outcomes.name)
    categorical, ignored, allowed = (
        [column(table.frame, name).name for name in columns_at_hand(table.frame, table.spec, key)]
        for key in ("categorical", "ignore", "allow")
    )
    options = PredictorOptions(categorical, ignored)
    refuse_counts(table, _needs_rows, [*ignored, *allowed])
    rows, labels, persons = rows_with_labels(
        table, groups, outcomes, people.persons, keep_unknown=True
    )
    outcomes = labels[outcomes.name]

    is_named = classifier is None or isinstance(classifier, str)
    if is_named and not has_own_steps(estimator):
        own, predictors = None, read_predictors(rows, options)
    else:
        own = _own_model(None if is_named else classifier, estimator, rows, labels, options)
        _check_protected(estimator, own, rows, outcomes, allowed, is_blind)
        predictors = summarised(own.X[[x for x in own.used if not matching(x, labels)]])
    data = coded_dataset(table, labels, predictors, persons)
    _check_predictors(data, allowed)
    return TrainingTable(
        table, data, estimator, own, own.classes if own else rows.typed_labels(outcomes)
    )


def reading_for(classifier: Any) -> dict[str, bool]:
    """Return the options of `read_file` that suit the classifier.

    A user's own model gets the cells with their white space, as pandas would read them.
    """
    return {"verbatim": not (classifier is None or isinstance(classifier, str))}


def named_like_protected(schema: Schema) -> list[str]:
    """Return the predictors whose names suggest a protected attribute, such as sex or age."""
    return list(filter(is_named_like_protected, schema.predictors))


def _needs_rows(finding: str, name: str) -> SkewcastError:
    """Return the error for a table that seems to hold counts instead of a row for each person.

    It is not a `Question`, because neither answer would be right for a real table of counts.
    """
    return SkewcastError(
        f"{finding} A model needs a row for each person. If each row is one person, give "
        f"{option('ignore', [name])} or {option('allow', [name])}."
    )


def not_for_a_baseline(finding: str, names: list[str]) -> Question:
    """Return the question for a search whose baseline uses protected columns or copies of them."""
    return Question(
        f"{finding} No alternative may use such a column, and neither may the baseline that they "
        f"are compared with. Save the model without it, or give {option('ignore', names)} to start "
        "from a copy that does not see it.",
        {"ignore": names},
    )


def _own_model(
    given: Any, estimator: Any, table: UserTable, labels: pd.DataFrame, options: PredictorOptions
) -> OwnModel:
    """Work out how to hand the table to a user's own model, and which columns to hide from it.

    `labels` holds the protected columns, followed by the target.
    """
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
        raise SkewcastError(f"The model uses the target, {leak[0]!r}. Fit it without that column.")
    names = [*options.ignore, *(name for name, role in table.roles.items() if role == IDENTIFIER)]
    if ignored := [name for name in own.used if matching(name, names)]:
        table.notes.append(
            f"The model takes {listing(ignored)}, which is to be left out. During training, "
            "everyone is given the same value in that column."
        )
    used = [name for name in own.used if name not in ignored]
    if not used:
        raise SkewcastError(
            "The model's scores depend on no predictor, so it decides nothing, and its impact "
            "ratios would be meaningless. Give it predictors that vary, or try another model."
        )
    # A copy that is trained on other rows might start to use a protected column that this model
    # takes but does not use, so such columns are hidden too.
    unused = [name for name in own.X if matching(name, labels) and name not in own.used]
    return replace(own, used=used, hidden=[*ignored, *unused])


def _check_protected(
    estimator: Any,
    own: OwnModel,
    table: UserTable,
    outcomes: pd.Series,
    allowed: Collection[str],
    is_blind: bool,
) -> None:
    """Refuse a model that decides by a protected column, unless the user clearly intends that.

    The intent is clear if the column is allowed, or if the model cannot be fitted without it. The
    report then has a warning instead.
    """
    protected = [name for name, role in table.roles.items() if role == "a protected column"]
    if not (used := [name for name in own.used if matching(name, protected)]):
        return
    found = f"The model decides by {listing(used)}, which is a protected column."
    if is_blind:
        raise not_for_a_baseline(found, used)
    y = own.classes[outcomes.cat.codes]
    # A model that fails without a column selects it on purpose. Any other may take it by accident.
    unapproved = [name for name in used if not matching(name, allowed)]
    if unapproved := [
        name for name in unapproved if trains_on(estimator, own.X.drop(columns=name), y)
    ]:
        raise Question(
            f"The model decides by {listing(unapproved)}, which is a protected column. Give "
            f"{option('allow', unapproved)} to judge the model as it is, or save it without that "
            "column.",
            {"allow": unapproved},
        )
    table.warnings.append(found)


def _check_predictors(data: Dataset, allowed: Collection[str]) -> None:
    """Ask about predictors that are named like protected columns or that leak the target."""
    if unapproved := [x for x in named_like_protected(data.schema) if not matching(x, allowed)]:
        raise Question(
            f"The model would decide by {listing(unapproved)}. A column with such a name is "
            "usually protected. Add it to --protected to compare its groups, give "
            f"{option('ignore', unapproved)} to leave it out, or give "
            f"{option('allow', unapproved)} to let the model use it.",
            {"ignore": unapproved},
        )
    if leaks := [name for name in leaking_predictors(data) if not matching(name, allowed)]:
        raise Question(
            f"The predictor {listing(leaks)} gives the target away: alone, it predicts "
            f"{data.schema.target!r} with an AUC of 1.000. If it is known only after the outcome, "
            f"give {option('ignore', leaks)}. If it is known when you decide, give "
            f"{option('allow', leaks)}.",
            {"ignore": leaks},
        )
