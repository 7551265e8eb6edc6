"""The search for a less discriminatory model, on a table."""

import hashlib
import pickle
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from skewcast._utils.arguments import whole_number
from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.groups import reference_classes
from skewcast.data.outcomes import favourable_code
from skewcast.data.questions import settled
from skewcast.data.reader.labels import labels_in, matching
from skewcast.data.reader.numbers import is_in_percent
from skewcast.data.reader.spec import Spec, documents_its_keys
from skewcast.data.reader.table import column, decimal_mark_of
from skewcast.data.sensitive_features import Groups
from skewcast.data.training import Training
from skewcast.data.user_table import UserTable
from skewcast.mitigation.alternatives.options import Options
from skewcast.mitigation.alternatives.results import GroupChange, Outcome
from skewcast.mitigation.alternatives.search import Search
from skewcast.mitigation.alternatives.steps import ReadColumns, with_threshold
from skewcast.models.classifiers import check_gives_scores, last_step
from skewcast.models.encoding import encoder_for
from skewcast.models.model_input import ModelInput
from skewcast.models.pickles import pickled
from skewcast.reporting.progress import tracked
from skewcast.reporting.report import Report, with_fields
from skewcast.storage.files import StrPath, check_same_kind, write_together
from skewcast.tools.alternatives.describe import describe
from skewcast.tools.alternatives.features import features_of
from skewcast.tools.alternatives.results import Alternatives, Entry
from skewcast.tools.training.leaks import NEVER_WRONG, PERFECT_AUC
from skewcast.tools.training.table import (
    TrainingTable,
    named_like_protected,
    not_for_a_baseline,
    read_training,
    reading_for,
)


@documents_its_keys("alternatives")
def find_alternatives(
    table: Any,
    protected: str | Sequence[str] | None = None,
    *,
    spec: Any = None,
    classifier: Any = "logistic",
    share: float | None = None,
    threshold: float | None = None,
    max_loss: float = 0.01,
    rate: str = "selection_rate",
    fixed: Collection[str] = (),
    save: StrPath | None = None,
    cores: int | None = None,
    seed: int = 0,
    **description: Any,
) -> Report:
    """Search for a model with less disparity and about the same AUC, and confirm it.

    The report's `model` is the winner, or the baseline if none is confirmed. It takes tables like
    this one, and needs no protected column. With a `reference`, only ratios to that group count.

    table: a DataFrame, or the path of a file.
    classifier: the baseline, as for `forecast_fairness`.
    share: of people who are to get the favourable decision. By default, the classifier's own.
    threshold: in place of a share, the score from which the baseline gives the positive label.
        Every alternative selects as many people as the baseline then does.
    max_loss: how much AUC an alternative may lose.
    rate: the rate of the favourable outcome whose lowest ratio between groups is to rise. It is
        "selection_rate" for demographic parity, "true_positive_rate" for equal opportunity,
        "false_positive_rate" for predictive equality, "precision" for predictive parity, or
        "false_omission_rate".
    fixed: columns that are never dropped.
    save: a file to pickle that model to.
    cores: how many to use, or -1 for all.
    seed: for splitting the rows, and for the classifier.
    """
    check_save(save)
    described = Spec.of(spec, protected=protected, **description).for_tool("alternatives")
    options = Options(
        share=share,
        threshold=threshold,
        max_loss=max_loss,
        rate=rate,
        fixed=labels_in(fixed, "fixed"),
        seed=whole_number(seed, "seed"),
        n_jobs=cores,
        track=tracked,
    )
    read = partial(_prepared, classifier=classifier, options=options)
    prepared = settled(table, described, read, **reading_for(classifier))
    outcome = prepared.search.run()
    model, kept = _kept_model(prepared, outcome)
    report, files = to_save(Report(_result(prepared, outcome, kept), describe, model=model), save)
    write_together(files)
    return report


class _Prepared(NamedTuple):
    training: TrainingTable
    features: pd.DataFrame
    options: Options
    search: Search


def _prepared(table: UserTable, classifier: Any, options: Options) -> _Prepared:
    """A search that is ready to run, with the options that only the table can complete."""
    training = read_training(table, classifier, options.seed, needs_favourable=True, is_blind=True)
    _, data, estimator, own, classes = training
    check_gives_scores(estimator)
    schema, frame = data.schema, data.to_frame()
    features = own.X if own else frame.drop(columns=[*schema.protected, schema.target])
    # scikit-learn sorts the classes, so the positive one may come first.
    sorted_labels, codes = np.unique(classes, return_inverse=True)
    categories = {name: schema.nominal[name] for name in schema.protected}
    options = replace(
        options,
        positive=int(codes[1]),
        favourable=int(
            codes[favourable_code(table.spec.favourable, schema.nominal[schema.target])]
        ),
        fixed=[_spelled(name, table, features) for name in options.fixed],
        hidden=own.hidden if own else (),
        unused=[name for name in features if own and name not in own.used],
        own_decisions=own is not None,
        reference=reference_classes(table.spec.reference, categories),
    )
    groups = Groups.of(frame[list(schema.protected)])
    X = features
    if (encoder := own.encoder if own else encoder_for(features)) is not None:
        X = features.astype(dict.fromkeys(features.select_dtypes("category"), object))
        estimator = Pipeline([("encode", encoder), ("classify", estimator)])
    rows = Training(sorted_labels, codes[data.target], groups, None, data.persons)
    search = Search(estimator, X, rows, options, {})
    if shortfall := search.shortfall():
        raise SkewcastError(shortfall)
    if copies := [name for name in search.protected_columns if name in schema.predictors]:
        determined = f"{listing(copies)}, which the protected columns determine."
        if own:
            raise not_for_a_baseline(f"The model decides by {determined}", copies)
        table.notes.append(f"Left out {determined}")
    return _Prepared(training, features, options, search)


def _kept_model(prepared: _Prepared, outcome: Outcome) -> tuple[Any, list[str]]:
    """The model with its threshold and a step that reads new tables, and the columns it reads."""
    (table, _, _, own, classes), features, options, search = prepared
    unread = [*search.protected_columns, *options.hidden, *outcome.chosen["dropped"]]
    kept = features.drop(columns=unread)
    reader: ReadColumns | ModelInput
    if own and own.encoder is None:
        reader = ModelInput(outcome.model, list(kept), table.missing, own.filling)
    else:
        reader = _reader(table, kept)
    steps = Pipeline([("read", reader), ("model", outcome.model)])
    model = with_threshold(steps, outcome.chosen["threshold"])
    model.positive_ = classes[1]  # Whose probability `skewcast predict` calls the score.
    return model, list(kept)


def _result(prepared: _Prepared, outcome: Outcome, kept: list[str]) -> Alternatives:
    (table, data, estimator, _, _), features, options, search = prepared
    schema = data.schema
    labels = list(schema.nominal[schema.target])
    if outcome.baseline["auc"]["value"] > PERFECT_AUC:
        table.warnings.append(NEVER_WRONG)
    table.notes += search.notes
    table.warnings += search.warnings
    predictors = set(schema.predictors) - set(search.protected_columns)
    used = [name for name in features if name in predictors]
    models = {"baseline": outcome.baseline_model}
    models |= {"tested": outcome.tested_model} if outcome.tested else {}
    untouched = np.sort(search.split.confirming)
    X, y = search.problem.X.iloc[untouched], search.problem.rows.outcomes[untouched]
    return {
        "confirmed": outcome.confirmed,
        "baseline": outcome.baseline,
        "chosen": outcome.chosen,
        "tested": outcome.tested,
        "change": outcome.change,
        "attributes": _entries(outcome.groups),
        "drivers": outcome.drivers,
        "candidates": outcome.candidates,
        "rows": len(data),
        "choosing_rows": sum(len(held_out) for _, held_out in search.split.folds),
        "confirming_rows": len(search.split.confirming),
        "target": {"column": schema.target, "values": labels},
        "positive": labels[1],
        "favourable": labels[options.favourable == options.positive],
        "favourable_assumed": False,
        "classifier": type(last_step(estimator)).__name__,
        "predictors": used,
        "allowed": [name for name in named_like_protected(schema) if name in kept],
        "rate": options.rate,
        "reference": dict(options.reference),
        "share": None if options.share is None else float(options.share),
        "max_loss": float(options.max_loss),
        "seed": options.seed,
        "threshold": None if options.threshold is None else float(options.threshold),
        "features": features_of(models, X, y, used, options.positive),
        "model_file": None,
        "saved": None,
        "saved_sha256": None,
        **table.reading(),
    }


def check_save(path: StrPath | None) -> None:
    if path is not None:
        check_same_kind(path, "a pickled model", pickle.PROTO, (".pkl", ".pickle", ".joblib"))


def to_save(report: Report, path: StrPath | None) -> tuple[Report, dict[Path, bytes]]:
    """The report that says where its model is, and that file, for the caller to write."""
    if path is None:
        return report, {}
    content = pickled(report.model)
    digest = hashlib.sha256(content).hexdigest()
    return with_fields(report, saved=Path(path).name, saved_sha256=digest), {Path(path): content}


def _spelled(name: str, table: UserTable, features: pd.DataFrame) -> str:
    """A column of the table, under the spelling that the model has for it."""
    return next(iter(matching(name, features)), None) or str(column(table.frame, name).name)


def _reader(table: UserTable, features: pd.DataFrame) -> ReadColumns:
    nominal = features.select_dtypes("category")
    labels = {name: list(cells.cat.categories) for name, cells in nominal.items()}
    usual = {
        name: cells.mode()[0] if name in labels else float(cells.median(skipna=False))
        for name, cells in features.items()
    }
    numbers = table.frame.loc[:, table.frame.columns.astype(str).isin(usual.keys() - labels)]
    decimal = table.decimal or decimal_mark_of(numbers[:200])
    in_percent = {name: is_in_percent(column(numbers, name)) for name in usual.keys() - labels}
    return ReadColumns(usual, labels, table.missing, decimal, in_percent)


def _entries(groups: list[GroupChange]) -> list[Entry]:
    by_attribute = groupby(groups, lambda group: group["columns"])
    return [Entry(columns=columns, groups=list(own)) for columns, own in by_attribute]
