"""`skewcast predict`: adding a saved model's or saved thresholds' decisions to a file's rows."""

import warnings
from argparse import Namespace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from skewcast._utils.arguments import real_number
from skewcast._utils.errors import SkewcastError, cause_of, printable
from skewcast.cli.files import described, spec_to_save
from skewcast.data.questions import settled
from skewcast.data.reader.spec import Spec
from skewcast.data.user_table import UserTable
from skewcast.storage.files import write_together
from skewcast.tools.mitigate.output import check_output, has_types, with_columns
from skewcast.tools.mitigate.rule import Rule


def predict(options: Namespace) -> int:
    check_output(options.output)
    spec = described(options).for_tool("predict")
    are_thresholds = options.command == "mitigate" or options.apply.suffix.lower() == ".json"
    if are_thresholds and options.threshold is not None:
        raise SkewcastError("Each group has its own saved threshold, so leave out --threshold.")
    table, added = (_by_thresholds if are_thresholds else _by_model)(options, spec)
    rows = with_columns(table, added, options.output)
    write_together({options.output: rows, **spec_to_save(options)})
    warnings = [f"WARNING: {line}" for line in table.warnings]
    print(*map(printable, [*warnings, *table.notes]), sep="\n")
    return 0


def _by_thresholds(options: Namespace, spec: Spec) -> tuple[UserTable, pd.DataFrame]:
    """Return the table, and the column of decisions that the saved thresholds give."""
    rule = Rule.load(options.apply)
    reading = rule.to_read() | {"keep_text": True}
    table, decisions = settled(options.file, spec, rule.checked_decisions, **reading)
    column = rule.typed(decisions) if has_types(options.output) else decisions
    return table, column.to_frame("decision")


def _by_model(options: Namespace, spec: Spec) -> tuple[UserTable, pd.DataFrame]:
    """Return the table, and the columns of scores and decisions that the saved model gives."""
    from skewcast.models import classifiers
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
    read = partial(_scored, model=model, reader=reader, threshold=options.threshold)
    return settled(options.file, spec, read, columns=names, verbatim=True, keep_text=True)


def _scored(
    table: UserTable, model: Any, reader: Any, threshold: float | None
) -> tuple[UserTable, pd.DataFrame]:
    """Apply the model to a table. `reader` is the model's own reading step, if it has one."""
    from skewcast.models import classifiers
    from skewcast.models.model_input import Columns, input_names

    if reader:
        reader.missing = [*reader.missing, *table.missing]
        X = table.frame.copy(deep=False)
        X.attrs["decimal"] = table.decimal
    elif names := input_names(model, table):
        X, table.warnings = Columns(table, names).for_model(model)
    else:
        raise SkewcastError("The model names no columns. Fit it on a DataFrame, and save it.")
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
    if threshold is not None:
        classifiers.check_gives_scores(model)
        is_positive = scores >= real_number(threshold, "The threshold")
        if hasattr(model, "predict_proba") and not 0 <= threshold <= 1:
            raise SkewcastError(
                f"The scores are probabilities, so the threshold must be from 0 to 1, not "
                f"{threshold:g}."
            )
        decisions = model.classes_[np.where(is_positive == (positive == model.classes_[1]), 1, 0)]
    note = (
        f"The model gives {str(positive)!r} to {np.mean(decisions == positive):.1%} of these rows."
    )
    added = pd.DataFrame({"decision": pd.Categorical(decisions, model.classes_)})
    if classifiers.gives_scores(model):
        added.insert(0, "score", scores)
        note += " A higher score points to that label."
    table.notes.append(note)
    return table, added
