"""`skewcast predict`: a file's rows as they came in, with a model's or thresholds' decisions."""

from argparse import Namespace
from itertools import chain, count
from typing import Any

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError, listing, printable
from skewcast.cli.files import reading_options
from skewcast.data.reader import rewriting
from skewcast.data.reader.labels import folded
from skewcast.data.reader.layout import Original
from skewcast.data.reader.table import column, decimal_mark_of, merge_labels, read_with_original
from skewcast.data.user_table import UserTable
from skewcast.reporting.spreadsheet import defuse_label
from skewcast.storage.files import write_together
from skewcast.tools.mitigate.rule import Rule


def predict(options: Namespace) -> int:
    are_thresholds = options.command == "mitigate" or options.apply.suffix.lower() == ".json"
    original, added, table = (_by_thresholds if are_thresholds else _by_model)(options)
    write_together({options.output: with_columns(original, added, table, options)})
    warnings = [f"WARNING: {line}" for line in table.warnings]
    print(*map(printable, [*warnings, *table.notes]), sep="\n")
    return 0


def with_columns(
    original: Original, added: pd.DataFrame, table: UserTable, options: Namespace
) -> bytes:
    taken = set(map(folded, table.frame.attrs["header"]))
    output = options.output

    def free(name: str) -> str:
        names = chain([name], (f"{name}_{number}" for number in count(2)))
        return next(each for each in names if each not in taken)

    added = added.rename(columns=free)
    noun = "columns" if added.shape[1] > 1 else "column"
    table.notes.append(
        f"Wrote {len(added):,} rows to {output.name}, with the new {noun} {listing(added)}."
    )
    if output.suffix.lower() == ".parquet":
        return rewriting.as_parquet(original, added, table.notes)
    if output.suffix.lower() == ".jsonl":
        return rewriting.as_json_lines(original, added)
    for name in added.select_dtypes("category"):
        added[name] = added[name].cat.rename_categories(defuse_label)
    for name in added.select_dtypes(float):
        added[name] = added[name].astype(str).str.replace(".", _decimal_mark(table))
    return rewriting.as_delimited(original, added, options.file, output)


def _by_thresholds(options: Namespace) -> tuple[Original, pd.DataFrame, UserTable]:
    rule = Rule.load(options.apply)
    reading: dict[str, Any] = reading_options(options) | {"columns": [*rule.protected, rule.score]}
    frame, original = read_with_original(options.file, only=True, **reading)
    for name, labels in rule.relabel.items():
        given = frame.attrs.get("relabel", {}).get(column(frame, name).name, {})
        if not labels.items() <= given.items():  # Two labels that are swapped must be so once.
            merge_labels(frame, name, labels)
    table = UserTable(frame, [*rule.missing, *options.missing])
    decisions = rule.decide(table)
    rule.check_share(decisions, table)
    return original, decisions.to_frame("decision"), table


def _by_model(options: Namespace) -> tuple[Original, pd.DataFrame, UserTable]:
    from skewcast.models.classifiers import check_gives_scores, own_scores
    from skewcast.models.own_columns import columns_for
    from skewcast.models.pickles import load_model

    model = load_model(options.apply)
    check_gives_scores(model)
    steps = getattr(getattr(model, "estimator", None), "named_steps", {})
    reader: Any = steps.get("read")
    names = list(reader.usual if reader else getattr(model, "feature_names_in_", []))
    if not names:
        raise SkewcastError(
            f"{options.apply} names no columns. Fit it on a DataFrame, and save it."
        )
    reading: dict[str, Any] = reading_options(options) | {"columns": names}
    frame, original = read_with_original(options.file, only=False, **reading)
    table = UserTable(frame, options.missing)
    if reader:
        reader.missing = [*reader.missing, *table.missing]
    X = frame if reader else columns_for(model, table)
    try:
        scores, decisions = own_scores(model, X), model.predict(X)
    except (ValueError, TypeError, KeyError) as error:
        raise SkewcastError(f"The model failed on these rows: {error}") from error
    if len(model.classes_) != 2:
        raise SkewcastError(f"The model must have two classes, not {listing(model.classes_)}.")
    positive = getattr(model, "positive_", model.classes_[1])
    if positive != model.classes_[1]:
        scores = 1 - scores if hasattr(model, "predict_proba") else -scores
    table.notes.append(
        f"The model gives {str(positive)!r} to {np.mean(decisions == positive):.1%} of these rows. "
        "A higher score speaks for that label."
    )
    added = {"score": scores, "decision": pd.Categorical(decisions.astype(str))}
    return original, pd.DataFrame(added), table


def _decimal_mark(table: UserTable) -> str:
    has_semicolons = table.frame.attrs["separator"] == ";"
    return table.decimal or (has_semicolons and decimal_mark_of(table.frame)) or "."
