"""The groups that rows belong to, by their labels."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from skewcast.data.dataset import Rows
from skewcast.data.reader.labels import as_text
from skewcast.errors import SkewcastError, as_bad_input

Key = tuple[str | None, ...]
"""A label for each attribute. None is a blank."""

MAX_GROUPS = 5000


@dataclass(frozen=True)
class Groups:
    keys: list[Key]
    """Those that occur."""
    codes: Rows
    """Each row's place among them."""

    @classmethod
    def of(cls, sensitive_features: Any) -> Self:
        if sensitive_features is None:
            raise SkewcastError(
                "sensitive_features is needed. In a Pipeline without metadata routing, fit takes "
                "<step>__sensitive_features, and predict takes sensitive_features."
            )
        with as_bad_input():
            table = pd.DataFrame(
                getattr(sensitive_features, "to_pandas", lambda: sensitive_features)()
            )
        columns = [as_text(table.iloc[:, i]).cat for i in range(table.shape[1])]
        codes = np.zeros(len(table), dtype=np.intp)
        for column in columns:
            codes = pd.factorize(codes * (len(column.categories) + 1) + column.codes.to_numpy())[0]
        examples = np.empty(codes.max(initial=-1) + 1, dtype=np.intp)
        examples[codes] = np.arange(len(codes))
        labels = (
            np.append(c.categories.to_numpy(), [None])[c.codes.to_numpy()[examples]]
            for c in columns
        )
        return cls(list(zip(*labels, strict=True)), codes)

    @property
    def sizes(self) -> Rows:
        return np.bincount(self.codes, minlength=len(self.keys))

    def check_for_fitting(self) -> None:
        if unknown := sum(n for key, n in zip(self.keys, self.sizes, strict=True) if None in key):
            raise SkewcastError(f"sensitive_features is missing for {unknown:,} rows.")
        if not 2 <= len(self.keys) <= MAX_GROUPS:
            raise SkewcastError(
                f"The protected attributes must form 2 to {MAX_GROUPS:,} groups, but form "
                f"{len(self.keys):,}."
            )

    def classes(self) -> list[Rows]:
        """For each attribute, every group's class."""
        return [
            pd.factorize(np.array(labels, dtype=object))[0]
            for labels in zip(*self.keys, strict=True)
        ]


def name_of(key: Key) -> str:
    return " × ".join(label or "(blank)" for label in key)
