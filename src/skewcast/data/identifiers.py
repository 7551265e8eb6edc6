"""Which rows are one person: by a column of identifiers, or else by being exact copies."""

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

_FEWEST_PEOPLE = 20
_MOST_ROWS_EACH = 25
"""On average, unless the column's name says that it is about people."""
_FEWEST_EXPECTED = 5
"""Unless chance would have given this many changes of category, their absence proves nothing."""
_STRAY, _UNRELATED = 0.1, 0.5
"""Changes of category within an identifier, as a share of those that strangers would show."""
_MEASURED_VALUES = 20
"""A column of numbers with more values than this is a measurement, and not a code."""
_UNLIKELY = 0.01


def find_persons(table: UserTable, classes: Sequence[pd.Series]) -> Rows | None:
    """Each row's person, or None if nobody is known to have several rows.

    `classes` are the protected columns. The identifier gets its role in the table, and a note.
    """
    named = table.spec.person_id
    if named == NO_PERSON_ID and not matching(named, map(str, table.frame.columns)):
        return None
    if named is not None:
        name = table.cells(named, ROLE).name
        persons = _codes(table, name)
    elif found := _identifier(table, classes):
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
    """The same, from an array of identifiers."""
    persons = _codes(UserTable({"groups": np.ravel(identifiers)}), "groups")
    return persons if persons.max() + 1 < len(persons) else None


def find_copies(X: Any) -> Rows | None:
    """A code for each row that its exact copies share, or None if there are none to speak of.

    Strangers can agree in every code and label. So rows count as copies if they share all their
    measurements, and those would hardly coincide by chance.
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
    # How many strangers would share a row's measurements, if those were independent.
    expected = np.full(len(frame), float(len(frame)))
    for _, cells in measured.items():
        values = pd.factorize(cells, use_na_sentinel=False)[0]
        expected *= (np.bincount(values)[values] - copies + 0.5) / len(frame)
    is_unlikely = expected < _UNLIKELY
    is_copy = is_unlikely & (copies > 1)
    if is_copy.sum() <= 10 * expected[is_unlikely].sum():
        return None
    return np.asarray(pd.factorize(np.where(is_copy, codes, -1 - np.arange(len(frame))))[0])


def _identifier(table: UserTable, classes: Sequence[pd.Series]) -> tuple[str, Rows] | None:
    """The column that is named like an identifier, and within which nobody changes category."""
    found: dict[str, Rows] = {}
    for name in dict.fromkeys(map(str, table.frame.columns)):
        if not is_named_like_an_identifier(name) or matching(name, table.spec.columns()):
            continue
        persons = _codes(table, name)
        # A code for one of a few dozen countries can settle a protected column too.
        most_rows = len(persons) if is_named_like_a_person(name) else _MOST_ROWS_EACH
        if not max(_FEWEST_PEOPLE, len(persons) / most_rows) <= persons.max() + 1 < len(persons):
            continue
        changes, expected = np.transpose([_changes(each, persons) for each in classes])
        if expected.sum() < _FEWEST_EXPECTED and (
            changes.any() or not is_named_like_a_person(name)
        ):
            continue
        if (changes <= _STRAY * expected).all():
            if not any(np.array_equal(persons, other) for other in found.values()):
                found[name] = persons
        elif ((changes < _UNRELATED * expected) & (expected >= 4 * _FEWEST_EXPECTED)).any():
            varying = classes[int(np.argmax(changes - _STRAY * expected))].name
            raise _which([name], f"{name!r} may identify people, but {varying!r} varies within it.")
    if len(found) > 1:
        raise _which(list(found), f"Each of {listing(found)} may identify people.")
    return next(iter(found.items()), None)


def _which(names: list[str], doubt: str) -> SkewcastError:
    choices = " or ".join(option("person_id", name) for name in names)
    return Question(
        f"{doubt} Give {choices} to count its rows as one person, or "
        f"{option('person_id', NO_PERSON_ID)} if each row is a person of its own.",
        {"person_id": names[0]},
    )


def _changes(classes: pd.Series, persons: Rows) -> tuple[float, float]:
    """How many rows differ in category from their person's last, and how many strangers would."""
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
    """A row without an identifier is a person of its own. Letter case counts, as in a hash."""
    cells = column(table.frame, name)
    try:
        codes, values = pd.factorize(cells)
    except TypeError as error:
        raise SkewcastError(f"{name!r} holds lists or records, not identifiers.") from error
    # Only a placeholder that repeats matters, and a million identifiers need not be looked at.
    counts = np.bincount(codes + 1, minlength=len(values) + 1)
    commonest = np.argpartition(-counts, min(10, len(values)))[:10] - 1
    placeholders = [*LOOKS_MISSING, *table.missing, "", "unknown"]
    lacking = [code for code in commonest[commonest >= 0] if matching(values[code], placeholders)]
    if lacking or counts[0]:
        is_lacking = np.isin(codes, [-1, *lacking])
        codes = pd.factorize(np.where(is_lacking, -1 - np.arange(len(codes)), codes))[0]
    return np.asarray(codes, dtype=np.intp)
