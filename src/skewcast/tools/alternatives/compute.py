"""The search for a less discriminatory model, on a table."""

import pickle
import shlex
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
from skewcast.data.outcomes import stated_favourable
from skewcast.data.reader.labels import labels_in, matching
from skewcast.data.reader.numbers import is_in_percent
from skewcast.data.reader.table import column, decimal_mark_of
from skewcast.data.sensitive_features import Groups
from skewcast.data.training import Training
from skewcast.data.user_table import UserTable
from skewcast.mitigation.alternatives.options import Options
from skewcast.mitigation.alternatives.results import GroupChange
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
from skewcast.tools.alternatives.results import Alternatives, Entry
from skewcast.tools.training.leaks import NEVER_WRONG, PERFECT_AUC
from skewcast.tools.training.table import named_like_protected, read_training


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
    check_save(save)
    given = UserTable(table, missing, keep)
    data, estimator, own, classes = read_training(
        given,
        protected,
        target,
        classifier,
        positive=positive,
        ignore=ignore,
        categorical=categorical,
        allow=allow,
        bands=bands,
        seed=whole_number(seed, "seed"),
        is_blind=True,
    )
    check_gives_scores(estimator)
    schema = data.schema
    labels = list(schema.nominal[schema.target])
    wanted = stated_favourable(favourable, labels, schema.target)
    frame = data.to_frame()
    features = own.X if own else frame.drop(columns=[*schema.protected, schema.target])
    encoder = own.encoder if own else encoder_for(features)

    # scikit-learn sorts the classes, so the positive one may come first.
    sorted_labels, codes = np.unique(classes, return_inverse=True)
    options = Options(
        share=share,
        max_loss=max_loss,
        rate=rate,
        positive=int(codes[1]),
        favourable=int(codes[wanted]),
        fixed=[_spelled(name, given, features) for name in labels_in(fixed, "fixed")],
        hidden=own.hidden if own else (),
        unused=[name for name in features if own and name not in own.used],
        own_decisions=own is not None,
        reference=reference_classes(reference, {n: schema.nominal[n] for n in schema.protected}),
        seed=int(seed),
        n_jobs=cores,
        track=tracked,
    )
    training = Training(
        sorted_labels, codes[data.target], Groups.of(frame[list(schema.protected)]), None
    )
    X = features
    if encoder is not None:
        X = features.astype(dict.fromkeys(features.select_dtypes("category"), object))
        estimator = Pipeline([("encode", encoder), ("classify", estimator)])
    search = Search(estimator, X, training, options, {})
    if shortfall := search.shortfall():
        raise SkewcastError(shortfall)
    copies = [name for name in search.protected_columns if name in schema.predictors]
    if copies and own:
        raise SkewcastError(
            f"The model decides by {listing(copies)}, which the protected columns determine. An "
            "alternative never does, and nor can the baseline that it is compared with. Save the "
            f"model without it, or give --ignore {shlex.join(copies)} to start from a copy that "
            "does not see it."
        )
    if copies:
        given.notes.append(f"Left out {listing(copies)}, which the protected columns determine.")
    outcome = search.run()
    if outcome.baseline["auc"]["value"] > PERFECT_AUC:
        given.warnings.append(NEVER_WRONG)

    unread = [*search.protected_columns, *options.hidden, *outcome.chosen["dropped"]]
    kept = features.drop(columns=unread)
    reader: ReadColumns | ModelInput
    if own and encoder is None:
        reader = ModelInput(outcome.model, list(kept), given.missing, own.filling)
    else:
        reader = _reader(given, kept)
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
        "predictors": [
            name for name in features if name in schema.predictors and name not in copies
        ],
        "allowed": [name for name in named_like_protected(schema) if name in kept],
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


def check_save(path: StrPath | None) -> None:
    if path is not None:
        check_same_kind(path, "a pickled model", pickle.PROTO, (".pkl", ".pickle", ".joblib"))


def to_save(report: Report, path: StrPath | None) -> tuple[Report, dict[Path, bytes]]:
    """The report that says where its model is, and that file, for the caller to write."""
    if path is None:
        return report, {}
    return with_fields(report, saved=Path(path).name), {Path(path): pickled(report.model)}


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
