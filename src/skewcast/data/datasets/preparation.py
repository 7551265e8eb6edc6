"""Turn a table and its definition in the config into an encoded dataset."""

from collections.abc import Mapping
from contextlib import nullcontext
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from skewcast._utils.errors import SkewcastError, listing, rows
from skewcast._utils.splits import Rows, among
from skewcast.data.datasets.dataset import Dataset, Origin, Schema
from skewcast.data.datasets.definition import MAX_STORED_GROUPS, DatasetConfig, ProtectedConfig
from skewcast.data.datasets.derivation import derived
from skewcast.data.datasets.predictors import PredictorOptions, read_predictors
from skewcast.data.datasets.sources import table_file
from skewcast.data.groups import check_group_count
from skewcast.data.identifiers import find_copies, find_persons
from skewcast.data.outcomes import favourable_code
from skewcast.data.reader.labels import as_labels, folded, relabel
from skewcast.data.reader.table import column, read_file, with_labels_of
from skewcast.data.user_table import UserTable

MIN_ROWS = 20


def prepare_file(definition: DatasetConfig, download: str | None = None) -> tuple[Dataset, Origin]:
    """Read and encode a dataset, from the user's `file` if given, or else from its source."""
    source, own = definition.source, definition.file
    spec = definition.spec()
    with table_file(source, download) if source and not own else nullcontext(str(own)) as path:
        table = with_labels_of(spec, read_file(path, spec)[0])
    digest = table.attrs["source"]["sha256"]
    if source and own and digest != source.sha256:
        table.attrs["notes"].append(f"This is your own copy, in place of {source.table_name}.")
    if source:
        table = derived(table, source, definition.missing_values)
        if source.columns:
            table = pd.concat([column(table, name) for name in source.columns], axis=1)
    data, notes = prepare(derived(table, definition, definition.missing_values), definition)
    name = source.table_name if source and not own else Path(str(own)).name
    return data, Origin(file=name, sha256=digest, rows=len(data), notes=notes)


def prepare(frame: pd.DataFrame, definition: DatasetConfig) -> tuple[Dataset, list[str]]:
    """Encode a table, and return it with notes on everything that was left out or filled in."""
    table = UserTable(frame, definition.spec())
    target = table.target()
    is_positive = favourable_code(definition.favourable, list(target.cat.categories))
    if is_positive and definition.favourable not in (None, definition.positive):
        # A study is planned without the data, and so can only compare the two spellings.
        raise SkewcastError(
            f"favourable and positive name the same label, so spell both {definition.positive!r}."
        )
    protected = {item.name: _listed_classes(table, item) for item in definition.protected}
    if len(table.roles) <= len(protected):
        raise SkewcastError("The target and the protected attributes must be different columns.")
    persons = find_persons(table, list(protected.values()))
    options = PredictorOptions(
        definition.categorical, definition.ignore, definition.predictors, definition.missing
    )
    known, labels, persons = rows_with_labels(table, protected, target, persons)
    data = coded_dataset(table, labels, read_predictors(known, options), persons)
    check_group_count(
        {name: len(data.schema.nominal[name]) for name in protected}, MAX_STORED_GROUPS
    )
    return data, [*table.notes, *table.warnings]


def rows_with_labels(
    table: UserTable,
    protected: Mapping[str, pd.Series],
    target: pd.Series,
    persons: Rows | None,
    *,
    keep_unknown: bool = False,
) -> tuple[UserTable, pd.DataFrame, Rows | None]:
    """Keep the rows whose target and protected attributes are known.

    Return a table of those rows, a DataFrame of their protected attributes and target, and their
    person codes. With `keep_unknown`, only the target has to be known. The new table shares its
    notes with the given table. The DataFrame is indexed from 0, since a user's index may repeat.
    """
    if target.name in protected:
        raise _name_taken(target.name)
    labelled = {**protected, target.name: target}
    known = pd.Series(True, table.frame.index)
    for name in [target.name] if keep_unknown else labelled:
        if unknown := int(labelled[name][known].isna().sum()):
            table.notes.append(
                f"Left out {rows(unknown)} whose {name} is blank or not a listed class."
            )
            known &= labelled[name].notna()
    labels = pd.DataFrame(labelled)[known].reset_index(drop=True)
    _check_enough(labels, table.notes)
    kept = copy(table)
    kept.frame = table.frame[known]
    return kept, labels, among(persons, known.to_numpy())


def coded_dataset(
    table: UserTable, labels: pd.DataFrame, predictors: pd.DataFrame, persons: Rows | None
) -> Dataset:
    """Encode the rows that are in both `labels` and `predictors` as a dataset.

    An unknown protected category gets the code -1. If there is no identifier, rows that are exact
    copies in their measurements count as one person.
    """
    *protected, target = labels
    if clash := [name for name in protected if name in predictors]:
        raise _name_taken(clash[0])
    frame = labels.join(predictors, how="inner")[[*protected, *predictors, target]]
    _check_enough(frame[list(labels)], table.notes)
    nominal = {name: list(frame[name].cat.categories) for name in frame.select_dtypes("category")}
    numeric = [name for name in frame if name not in nominal]
    if (persons := among(persons, frame.index.to_numpy())) is not None:
        table.count_people(table.reading()["person_id"], len(np.unique(persons)))
    elif table.spec.person_id is None and "people" not in table.reading():
        persons = find_copies(frame[list(predictors)])
        if persons is not None:
            table.notes.append(
                f"Found {rows(len(persons) - int(persons.max()) - 1)} whose measurements are an "
                "exact copy of another row's. They may be one person, so they stay together in "
                "every split."
            )
    data = Dataset.from_frame(frame, Schema(numeric, nominal, protected, target))
    return replace(data, persons=persons)


def _name_taken(name: object) -> SkewcastError:
    return SkewcastError(f"The protected attribute {name!r} has another column's name.")


def _check_enough(labels: pd.DataFrame, notes: list[str]) -> None:
    """Refuse too few rows, or a target or protected attribute with fewer than two values."""
    if len(labels) < MIN_ROWS:
        problem = f"At least {MIN_ROWS} rows are needed, and there are {len(labels)}."
        raise SkewcastError(" ".join([problem, *notes]))
    if constant := [name for name in labels if labels[name].nunique() < 2]:
        problem = f"Fewer than two different values of {constant[0]!r} occur in the usable rows."
        raise SkewcastError(" ".join([problem, *notes]))


def _listed_classes(table: UserTable, attribute: ProtectedConfig) -> pd.Series:
    """Return a protected attribute's categories.

    If `classes` is given, other values are missing.
    """
    if attribute.classes is None:
        return table.classes(attribute.column, attribute.bands)
    classes = as_labels(
        table.cells(attribute.column, "a protected column"), table.notes, table.missing
    )
    class_of = {folded(v): name for name, values in attribute.classes.items() for v in values}
    listed = relabel(classes, lambda label: class_of.get(folded(label)))
    if absent := [name for name in attribute.classes if name not in listed.cat.categories]:
        table.notes.append(
            f"{attribute.name} has no rows of {listing(absent)}. The column holds "
            f"{listing(classes.cat.categories)}."
        )
    return listed.cat.set_categories(list(attribute.classes))
