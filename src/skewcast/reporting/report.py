"""What the library's functions return: findings, tables, JSON and a page."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from html import escape
from math import isfinite
from typing import Any

import pandas as pd

from skewcast.reporting.html import Block, Section, render
from skewcast.reporting.terminal import as_text
from skewcast.storage import FORMAT_VERSION


class Report(ABC):
    """`print` it for findings and tables. In a notebook it shows as its page."""

    _content: Mapping[str, object]

    @property
    @abstractmethod
    def findings(self) -> list[str]:
        """What matters, in plain sentences."""

    @property
    def flagged(self) -> bool:
        """Whether an audit found a gap beyond noise, a constant model, or nothing to compare."""
        return False

    @property
    def fails(self) -> bool:
        """Whether an audit fell short of its `fail_below`."""
        return False

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """A row for each group of each attribute. Undefined is NaN."""

    def to_dict(self) -> dict[str, Any]:
        """Plain data, in which undefined is None."""
        return {
            "format_version": FORMAT_VERSION,
            **_plain(self._content),
            "findings": self.findings,
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_html(self, title: str = "skewcast report") -> str:
        """One self-contained page, with plots."""
        return render(title, self._sections())

    def __str__(self) -> str:
        return as_text(self._terminal())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles leave the notebook alone."""
        style = "width: 100%; height: 48rem; border: 0"
        return f'<iframe style="{style}" srcdoc="{escape(self.to_html())}"></iframe>'

    @abstractmethod
    def _sections(self) -> list[Section]: ...

    @abstractmethod
    def _terminal(self) -> list[Block]: ...


def groups_frame(entries: list[Any]) -> pd.DataFrame:
    """A row for each of the entries' `groups`, with nested fields side by side."""
    groups = pd.json_normalize(entries, "groups", sep="_")
    columns = [tuple(entry["columns"]) for entry in entries for _ in entry["groups"]]
    groups = groups.rename(columns=lambda name: name.removeprefix("rates_").removesuffix("_value"))
    groups.insert(0, "columns", pd.Series(columns))
    return groups.assign(values=groups["values"].map(tuple))


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
