"""Store a dataset as two NumPy matrices, so that a study's many jobs need not import pandas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, TypedDict

import numpy as np
from numpy.typing import NDArray

from skewcast._utils.splits import among
from skewcast.storage.files import StrPath
from skewcast.storage.results import read_arrays, write_arrays

if TYPE_CHECKING:
    import pandas as pd

Rows = NDArray[np.intp]


class Origin(TypedDict):
    """Where a dataset came from, and what was done to it."""

    file: str
    sha256: str
    rows: int
    notes: list[str]


@dataclass(frozen=True)
class Schema:
    """The names of a dataset's columns, and the labels behind its codes."""

    numeric: list[str]
    nominal: dict[str, list[str]]
    """The values of each categorical column: predictors, protected attributes and the target."""
    protected: list[str]
    target: str
    """The name of the target, which is coded 1 for the positive label and 0 for the other."""

    @property
    def predictors(self) -> list[str]:
        others = [*self.protected, self.target]
        return [name for name in (*self.numeric, *self.nominal) if name not in others]

    def position(self, nominal_column: str) -> int:
        return list(self.nominal).index(nominal_column)

    def levels(self, nominal_columns: Sequence[str]) -> list[int]:
        return [len(self.nominal[name]) for name in nominal_columns]


@dataclass(frozen=True)
class Dataset:
    """A table without missing predictors, as a matrix of numbers and a matrix of category codes."""

    schema: Schema
    numeric: NDArray[np.float64]
    codes: NDArray[np.int16]
    persons: Rows | None = None
    """A person code for each row, or None if nobody has several rows."""

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def target(self) -> NDArray[np.int16]:
        return self.column(self.schema.target)

    def column(self, name: str) -> NDArray[np.int16]:
        """Return the codes of a categorical column."""
        return self.codes[:, self.schema.position(name)]

    def groups(self, columns: Sequence[str]) -> Rows:
        """Return each row's group in an intersection of columns. The last column varies fastest."""
        group = np.zeros(len(self), dtype=np.intp)
        for name, levels in zip(columns, self.schema.levels(columns), strict=True):
            group = group * levels + self.column(name)
        return group

    def take(self, rows: Rows) -> Self:
        numeric, codes = self.numeric.take(rows, 0), self.codes.take(rows, 0)
        return replace(self, numeric=numeric, codes=codes, persons=among(self.persons, rows))

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(self.numeric, columns=self.schema.numeric)
        for name, labels in self.schema.nominal.items():
            frame[name] = pd.Categorical.from_codes(self.column(name), labels)
        return frame

    @classmethod
    def from_frame(cls, frame: "pd.DataFrame", schema: Schema) -> Self:
        """Encode a DataFrame with the given schema. This is the inverse of `to_frame`."""
        import pandas as pd

        codes = [
            pd.Index(labels).get_indexer(frame[name]) for name, labels in schema.nominal.items()
        ]
        numeric = np.ascontiguousarray(frame[schema.numeric], dtype=np.float64)
        return cls(schema, numeric, np.column_stack(codes).astype(np.int16))


def concatenate(parts: Sequence[Dataset]) -> Dataset:
    return Dataset(
        parts[0].schema,
        np.concatenate([part.numeric for part in parts]),
        np.concatenate([part.codes for part in parts]),
    )


def save_dataset(path: StrPath, data: Dataset, origin: Origin) -> None:
    metadata = {"schema": vars(data.schema), "origin": origin}
    persons = {} if data.persons is None else {"persons": data.persons}
    write_arrays(path, {"numeric": data.numeric, "codes": data.codes, **persons}, metadata)


def load_dataset(path: StrPath) -> tuple[Dataset, Origin]:
    arrays, metadata = read_arrays(path)
    data = Dataset(
        Schema(**metadata["schema"]), arrays["numeric"], arrays["codes"], arrays.get("persons")
    )
    return data, metadata["origin"]
