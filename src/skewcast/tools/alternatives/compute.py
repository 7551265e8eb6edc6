"""The search for a less discriminatory model, on a table."""

from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from skewcast._utils.arguments import whole_number
from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.groups import Bands, reference_classes
from skewcast.data.outcomes import as_users_have_them, stated_favourable
from skewcast.data.reader.labels import labels_in
from skewcast.data.reader.numbers import is_in_percent
from skewcast.data.reader.table import column, decimal_mark_of
from skewcast.data.sensitive_features import Groups
from skewcast.data.training import Training
from skewcast.data.user_table import UserTable
from skewcast.mitigation.alternatives.options import Options
from skewcast.mitigation.alternatives.results import GroupChange
from skewcast.mitigation.alternatives.search import Search
from skewcast.mitigation.alternatives.steps import ReadColumns, with_threshold
from skewcast.models.classifiers import build_classifier, check_gives_scores, encoders_in, last_step
from skewcast.models.encoding import encoder_for
from skewcast.models.pickles import pickled
from skewcast.reporting.progress import tracked
from skewcast.reporting.report import Report, with_fields
from skewcast.storage.files import StrPath, check_writable, write_together
from skewcast.tools.alternatives.describe import describe
from skewcast.tools.alternatives.results import Alternatives, Entry
from skewcast.tools.training_table import named_like_protected, read_training


def find_alternatives(
    table: pd.DataFrame,
    protected: str | Sequence[str],
    *,
    target: str,
    positive: object = None,
    favourable: object = None,
    ignore: Collection[str] = (),
    categorical: Collection[str] = (),
    allow: Collection[str] = (),
    classifier: Any = "logistic",
    share: float | None = None,
    max_loss: float = 0.01,
    rate: str = "selection_rate",
    fixed: Collection[str] = (),
    save: StrPath | None = None,
    cores: int | None = None,
    bands: Bands | None = None,
    missing: Collection[str] = (),
    keep: Collection[str] = (),
    seed: int = 0,
    reference: Mapping[str, object] | None = None,
) -> Report:
    """Search for a model with less disparity and about the same AUC, and confirm it.

    The report's `model` is the winner, or the baseline if none is confirmed. It takes tables like
    this one, and needs no protected column.

    share: of people who are to get the favourable decision. By default, the classifier's own.
    max_loss: how much AUC an alternative may lose.
    rate: the key of one of the audit's rates, whose lowest ratio between groups is to rise.
    reference: the control group's class, by column. Only ratios to it then count.
    fixed: columns that are never dropped.
    save: a file to pickle that model to.
    cores: how many to use, or -1 for all.
    For the others, see `forecast_fairness`.
    """
    if save is not None:
        check_writable(save)
    given = UserTable(table, missing, keep)
    estimator = build_classifier(classifier, whole_number(seed, "seed"))
    check_gives_scores(estimator)
    data = read_training(
        given, protected, target, positive, ignore, categorical, allow, bands, estimator
    )
    schema = data.schema
    labels = list(schema.nominal[schema.target])
    wanted = stated_favourable(favourable, labels, schema.target)
    frame = data.to_frame()
    features = frame.drop(columns=[*schema.protected, schema.target])

    # scikit-learn sorts the classes, so the positive one may come first.
    sorted_labels, codes = np.unique(as_users_have_them(labels), return_inverse=True)
    options = Options(
        share=share,
        max_loss=max_loss,
        rate=rate,
        positive=int(codes[1]),
        favourable=int(codes[wanted]),
        fixed=[column(given.frame, name).name for name in labels_in(fixed, "fixed")],
        reference=reference_classes(reference, {n: schema.nominal[n] for n in schema.protected}),
        seed=int(seed),
        n_jobs=cores,
        track=tracked,
    )
    training = Training(
        sorted_labels, codes[data.target], Groups.of(frame[list(schema.protected)]), None
    )
    X = features.astype(dict.fromkeys(features.select_dtypes("category"), object))
    if not encoders_in(estimator):
        estimator = Pipeline([("encode", encoder_for(features)), ("classify", estimator)])
    search = Search(estimator, X, training, options, {})
    if shortfall := search.shortfall():
        raise SkewcastError(shortfall)
    outcome = search.run()
    if copies := search.protected_columns:
        given.notes.append(f"Left out {listing(copies)}, which the protected columns determine.")

    reader = _reader(given, features.drop(columns=[*copies, *outcome.chosen["dropped"]]))
    model = Pipeline([("read", reader), ("model", outcome.model)])
    model = with_threshold(model, outcome.chosen["threshold"])
    model.positive_ = sorted_labels[codes[1]]  # Whose chance `skewcast predict` calls the score.
    given.notes += search.notes
    given.warnings += search.warnings
    result: Alternatives = {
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
        "favourable": labels[wanted],
        "favourable_assumed": False,
        "classifier": type(last_step(estimator)).__name__,
        "predictors": [name for name in features if name not in copies],
        "allowed": [name for name in named_like_protected(schema) if name in reader.usual],
        "rate": rate,
        "reference": dict(options.reference),
        "share": None if share is None else float(share),
        "max_loss": float(max_loss),
        "seed": int(seed),
        "saved": None,
        **given.reading(),
    }
    report, files = to_save(Report(result, describe, model=model), save)
    write_together(files)
    return report


def to_save(report: Report, path: StrPath | None) -> tuple[Report, dict[Path, bytes]]:
    """The report that says where its model is, and that file, for the caller to write."""
    if path is None:
        return report, {}
    return with_fields(report, saved=Path(path).name), {Path(path): pickled(report.model)}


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
