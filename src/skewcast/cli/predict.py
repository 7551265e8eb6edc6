"""`skewcast predict`: a file's rows as they came in, with a model's or thresholds' decisions."""

import warnings
from argparse import Namespace
from itertools import chain, count
from typing import Any

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError, cause_of, listing, printable
from skewcast.cli.files import reading_options
from skewcast.data.outcomes import as_users_have_them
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
        added[name] = added[name].cat.rename_categories(lambda label: defuse_label(str(label)))
    for name in added.select_dtypes(float):
        added[name] = added[name].astype(str).str.replace(".", _decimal_mark(table))
    return rewriting.as_delimited(original, added, options.file, output)


def decision_column(decisions: pd.Series, rule: Rule, options: Namespace) -> pd.DataFrame:
    """In a format that has types, the decisions get that of the target."""
    if not rule.labels_are_text and options.output.suffix.lower() in (".parquet", ".jsonl"):
        decisions = decisions.cat.rename_categories(as_users_have_them(rule.labels))
    return decisions.to_frame("decision")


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
    return original, decision_column(decisions, rule, options), table


def _by_model(options: Namespace) -> tuple[Original, pd.DataFrame, UserTable]:
    from skewcast.models import classifiers
    from skewcast.models.model_input import Columns, input_names
    from skewcast.models.own_columns import Stateless
    from skewcast.models.pickles import load_model

    model = load_model(options.apply)
    if not classifiers.is_fitted(model):
        raise SkewcastError(f"The model in {options.apply} is not fitted. Fit it, and save it.")
    classifiers.check_two_classes(model)
    # A model that `alternatives` saved has a first step that reads the table.
    reader: Any = getattr(getattr(model, "estimator", None), "named_steps", {}).get("read")
    reader = reader if isinstance(reader, Stateless) else None
    names = list(reader.names if reader else getattr(model, "feature_names_in_", []))
    reading: dict[str, Any] = reading_options(options) | {"columns": names}
    frame, original = read_with_original(options.file, only=False, verbatim=True, **reading)
    table = UserTable(frame, options.missing)
    if reader:
        reader.missing = [*reader.missing, *table.missing]
        X = frame
    elif names := input_names(model, table):
        X, table.warnings = Columns(table, names).for_model(model)
    else:
        raise SkewcastError(
            f"{options.apply} names no columns. Fit it on a DataFrame, and save it."
        )
    try:
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            scores, decisions = classifiers.responses(model, X), np.ravel(model.predict(X))
    except SkewcastError:
        raise
    except (ValueError, TypeError, KeyError) as error:
        raise SkewcastError(f"The model failed on these rows: {cause_of(error)}.") from error
    if reader:
        table.warnings += dict.fromkeys(str(each.message) for each in caught)
    positive = getattr(model, "positive_", model.classes_[1])
    if positive != model.classes_[1]:
        scores = 1 - scores if hasattr(model, "predict_proba") else -scores
    note = (
        f"The model gives {str(positive)!r} to {np.mean(decisions == positive):.1%} of these rows."
    )
    added = pd.DataFrame({"decision": pd.Categorical(decisions, model.classes_)})
    if classifiers.gives_scores(model):
        added.insert(0, "score", scores)
        note += " A higher score speaks for that label."
    table.notes.append(note)
    return original, added, table


def _decimal_mark(table: UserTable) -> str:
    has_semicolons = table.frame.attrs["separator"] == ";"
    return table.decimal or (has_semicolons and decimal_mark_of(table.frame)) or "."
