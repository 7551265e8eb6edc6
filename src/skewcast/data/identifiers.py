"""Find the rows that belong to one person, from an identifier or from being exact copies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from skewcast._utils.errors import Question, SkewcastError, listing, option
from skewcast.data.datasets.dataset import Rows
from skewcast.data.reader.labels import LOOKS_MISSING, matching
from skewcast.data.reader.spec import NO_PERSON_ID
from skewcast.data.reader.table import column
from skewcast.data.reader.vocabulary import is_named_like_a_person, is_named_like_an_identifier
from skewcast.data.user_table import UserTable

ROLE = "the person identifier"

_MIN_PEOPLE = 20
"""A column with fewer distinct values than this is not detected as an identifier."""
_MAX_ROWS_EACH = 25
"""The most rows per value, on average, of an identifier whose name does not refer to people."""
_MIN_EXPECTED = 5
"""The number of changes of category that must be expected for their absence to be evidence."""
_STRAY, _UNRELATED = 0.1, 0.5
"""Limits on the changes of category within an identifier, relative to unrelated rows.

Up to the first share, the changes are taken for stray errors. From the second share up, the column
is taken to be unrelated to people. In between, the user is asked.
"""
_MEASURED_VALUES = 20
"""A numeric column with more distinct values than this is a measurement, and not a code."""
_UNLIKELY = 0.01
"""Equal rows count as copies only if fewer matches than this are expected by chance."""


def find_persons(table: UserTable, classes: Sequence[pd.Series]) -> Rows | None:
    """Return a person code for each row, or None if nobody is known to have several rows.

    `classes` holds the protected columns. The identifier's role and a note are added to the table.
    """
    named = table.spec.person_id
    if named == NO_PERSON_ID and not matching(named, map(str, table.frame.columns)):
        return None
    if named is not None:
        name = table.cells(named, ROLE).name
        persons = _codes(table, name)
    elif found := _detect_identifier(table, classes):
        name, persons = found
        table.cells(name, ROLE)
    else:
        return None
    table.count_people(name, n_people := int(persons.max()) + 1)
    size = f"{len(persons):,} applications from {n_people:,} people"
    note = f"{name!r} says which rows are one person: {size}."
    if named is None:
        note += f" If it does not, set person-id to {NO_PERSON_ID}."
    table.notes.append(note)
    return persons if n_people < len(persons) else None


def persons_of(identifiers: Any) -> Rows | None:
    """Return a person code for each of an array's identifiers, or None if none is repeated."""
    persons = _codes(UserTable({"groups": np.ravel(identifiers)}), "groups")
    return persons if persons.max() + 1 < len(persons) else None


def find_copies(X: Any) -> Rows | None:
    """Return a code for each row that its exact copies share, or None if copies are negligible.

    Different people can agree in every categorical column. So rows count as copies only if they
    agree in all their measurements, and those values are unlikely to coincide by chance.
    """
    if not isinstance(X, pd.DataFrame) and not (isinstance(X, np.ndarray) and X.ndim == 2):
        return None
    frame = pd.DataFrame(X)
    numbers = frame.select_dtypes("number")
    measured = numbers.loc[
        :, (numbers[:: 1 + len(frame) // 2000].nunique() > _MEASURED_VALUES).array
    ]
    if measured.shape[1] < 2:
        return None
    codes = pd.factorize(pd.util.hash_pandas_object(measured, index=False))[0]
    copies = np.bincount(codes)[codes]
    if copies.max() == 1:
        return None
    # The expected number of other people with the same measurements, if the columns were
    # independent.
    expected = np.full(len(frame), float(len(frame)))
    for _, cells in measured.items():
        values = pd.factorize(cells, use_na_sentinel=False)[0]
        expected *= (np.bincount(values)[values] - copies + 0.5) / len(frame)
    is_unlikely = expected < _UNLIKELY
    is_copy = is_unlikely & (copies > 1)
    if is_copy.sum() <= 10 * expected[is_unlikely].sum():
        return None
    return np.asarray(pd.factorize(np.where(is_copy, codes, -1 - np.arange(len(frame))))[0])


def _detect_identifier(table: UserTable, classes: Sequence[pd.Series]) -> tuple[str, Rows] | None:
    """Detect the column that identifies people, and return its name and person codes, or None.

    The column must be named like an identifier, and the protected columns must be nearly constant
    within each of its values. A doubtful case raises a question.
    """
    found: dict[str, Rows] = {}
    for name in dict.fromkeys(map(str, table.frame.columns)):
        if not is_named_like_an_identifier(name) or matching(name, table.spec.columns()):
            continue
        persons = _codes(table, name)
        # A code for a few dozen countries can also determine a protected column, so a column with
        # many rows per value needs a name that refers to people.
        most_rows = len(persons) if is_named_like_a_person(name) else _MAX_ROWS_EACH
        if not max(_MIN_PEOPLE, len(persons) / most_rows) <= persons.max() + 1 < len(persons):
            continue
        changes, expected = np.transpose([_changes(each, persons) for each in classes])
        if expected.sum() < _MIN_EXPECTED and (changes.any() or not is_named_like_a_person(name)):
            continue
        if (changes <= _STRAY * expected).all():
            if not any(np.array_equal(persons, other) for other in found.values()):
                found[name] = persons
        elif ((changes < _UNRELATED * expected) & (expected >= 4 * _MIN_EXPECTED)).any():
            varying = classes[int(np.argmax(changes - _STRAY * expected))].name
            raise _identifier_question(
                [name], f"{name!r} may identify people, but {varying!r} varies within it."
            )
    if len(found) > 1:
        raise _identifier_question(list(found), f"Each of {listing(found)} may identify people.")
    return next(iter(found.items()), None)


def _identifier_question(names: list[str], doubt: str) -> SkewcastError:
    """Return the question of whether one of these columns identifies people."""
    choices = " or ".join(option("person_id", name) for name in names)
    return Question(
        f"{doubt} Give {choices} to count its rows as one person, or "
        f"{option('person_id', NO_PERSON_ID)} if each row is a different person.",
        {"person_id": names[0]},
    )


def _changes(classes: pd.Series, persons: Rows) -> tuple[float, float]:
    """Count the rows whose category differs from that in the same person's last row.

    Also return the count that would be expected if the rows belonged to unrelated people.
    """
    codes = classes.cat.codes.to_numpy()
    if codes.min() < 0:
        codes, persons = codes[codes >= 0], persons[codes >= 0]
    of_person = np.full(persons.max() + 1, -1, dtype=codes.dtype)
    of_person[persons] = codes
    compared = len(codes) - np.count_nonzero(of_person >= 0)
    shares = np.bincount(codes) / len(codes)
    changes = float(np.count_nonzero(codes != of_person[persons]))
    return changes, float(compared * (1 - shares @ shares))


def _codes(table: UserTable, name: str) -> Rows:
    """Return a person code for each row. A row without an identifier is a separate person.

    Letter case matters here, because identifiers can be hashes.
    """
    cells = column(table.frame, name)
    try:
        codes, values = pd.factorize(cells)
    except TypeError as error:
        raise SkewcastError(f"{name!r} holds lists or records, not identifiers.") from error
    # A placeholder such as "NA" matters only if it repeats, so check only the most common values.
    counts = np.bincount(codes + 1, minlength=len(values) + 1)
    commonest = np.argpartition(-counts, min(10, len(values)))[:10] - 1
    placeholders = [*LOOKS_MISSING, *table.missing, "", "unknown"]
    lacking = [code for code in commonest[commonest >= 0] if matching(values[code], placeholders)]
    if lacking or counts[0]:
        is_lacking = np.isin(codes, [-1, *lacking])
        codes = pd.factorize(np.where(is_lacking, -1 - np.arange(len(codes)), codes))[0]
    return np.asarray(codes, dtype=np.intp)
