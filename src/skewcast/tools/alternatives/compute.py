"""Running the search for a less discriminatory model on a user's table."""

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
from skewcast.tools.alternatives.results import Alternatives, AttributeChanges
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
    """Search for a model with less disparity and about the same AUC, and test it on new rows.

    The classifier is trained on the table as the *baseline*, and *candidates* are made from it, for
    example by dropping features or reweighing rows. All select the same share of people. The best
    candidate has the highest *ratio*, which is the lowest ratio between the rates of two groups
    that each hold at least 2% of the people. If you give a `reference`, only the ratios to that
    group count.

    The best candidate is compared with the baseline once, on a third of the rows that was set
    aside. It is kept if its gain is confirmed there, and otherwise the baseline is kept. The table
    needs a `target`, and you must say which label is `favourable`.

    Parameters
    ----------
    {table}
    {protected}
    {spec}
    classifier : str or estimator, default="logistic"
        The baseline, which must give scores. A scikit-learn classifier or `Pipeline`, fitted or
        not, is cloned and trained on the columns as they are. If you give a classifier's name or
        import path instead, the predictors are encoded and standardised for it.
    share : float, default=None
        The share of people who are to get the favourable decision, between 0 and 1. By default, it
        is the share that the classifier selects by itself. For a named classifier and a rare
        outcome, the default is the share of favourable outcomes.
    threshold : float, default=None
        The score from which the baseline gives the positive label. Every candidate then selects as
        many people as the baseline does. It cannot be combined with `share`.
    max_loss : float, default=0.01
        The most AUC that an alternative may lose against the baseline, from 0 to 0.5.
    {rate}
    fixed : list of str, default=()
        The columns that must not be dropped.
    save : str or path-like, default=None
        A file in which to pickle the model that is kept.
    cores : int, default=None
        The number of cores to use. None means one, and -1 means all. The result does not depend on
        it.
    {seed}

    Returns
    -------
    report : Report
        The comparison on the test rows, every candidate, and the features that drive the
        disparity. Its `model` is the fitted model that is kept, whose `predict` takes a table
        like this one and needs no protected column.

    Other Parameters
    ----------------
    {description}

    Raises
    ------
    SkewcastError
        If the input cannot be used, for example because it has under 300 rows, or under 30 with
        the rarer outcome.

    See Also
    --------
    AlternativeSearch : The same search as a scikit-learn estimator.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from skewcast import find_alternatives
    >>> rng = np.random.default_rng(0)
    >>> sex = rng.choice(["female", "male"], 3000)
    >>> merit, hobby = rng.normal(size=(2, 3000))
    >>> table = pd.DataFrame({"sex": sex, "merit": merit, "hobby": hobby + 3 * (sex == "male")})
    >>> table["hired"] = (3 * merit + 2 * (sex == "male") > rng.logistic(size=3000)).astype(int)
    >>> report = find_alternatives(table, "sex", target="hired", favourable=1, max_loss=0.05)
    >>> result = report.to_dict()
    >>> result["confirmed"], result["drivers"][0]["column"]
    (True, 'hobby')
    >>> report.model.predict(table[["merit", "hobby"]]).shape
    (3000,)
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
    """Read the table, complete the options from it, and set up the search."""
    training = read_training(table, classifier, options.seed, needs_favourable=True, is_blind=True)
    _, data, estimator, own, classes = training
    check_gives_scores(estimator)
    schema, frame = data.schema, data.to_frame()
    features = own.X if own else frame.drop(columns=[*schema.protected, schema.target])
    # scikit-learn sorts the labels, so the positive one may come first.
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
    """Return the kept model, wrapped to read new tables, and the columns that it reads."""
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
    model.positive_ = classes[1]  # `skewcast predict` reports this label's probability.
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
    test_rows = np.sort(search.split.confirming)
    X, y = search.problem.X.iloc[test_rows], search.problem.rows.outcomes[test_rows]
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
    """Raise an error if a pickled model must not or cannot be written to this path."""
    if path is not None:
        check_same_kind(path, "a pickled model", pickle.PROTO, (".pkl", ".pickle", ".joblib"))


def to_save(report: Report, path: StrPath | None) -> tuple[Report, dict[Path, bytes]]:
    """Return the report with the saved model's name and hash, and the file to write."""
    if path is None:
        return report, {}
    content = pickled(report.model)
    digest = hashlib.sha256(content).hexdigest()
    return with_fields(report, saved=Path(path).name, saved_sha256=digest), {Path(path): content}


def _spelled(name: str, table: UserTable, features: pd.DataFrame) -> str:
    """Return a column's name as the model spells it."""
    return next(iter(matching(name, features)), None) or str(column(table.frame, name).name)


def _reader(table: UserTable, features: pd.DataFrame) -> ReadColumns:
    """Return the step that reads new rows as this table's features were read."""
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


def _entries(groups: list[GroupChange]) -> list[AttributeChanges]:
    by_attribute = groupby(groups, lambda group: group["columns"])
    return [AttributeChanges(columns=columns, groups=list(own)) for columns, own in by_attribute]
