"""What every tool returns: its typed result, with the function that describes it."""

import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import pandas as pd
from pydantic_core import to_jsonable_python

from skewcast._utils.errors import SkewcastError
from skewcast.data.user_table import Record
from skewcast.reporting.document import Document, Findings, PageOnly, Section, Table
from skewcast.reporting.page import as_page
from skewcast.reporting.terminal import as_text
from skewcast.storage.results import FORMAT_VERSION


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """`print` it for findings and tables. In a notebook it shows as its page."""

    _result: Mapping[str, Any]
    _describe: Callable[[Any], Document]
    flagged: bool = False
    """Whether an audit found a gap beyond chance, a constant model, or nothing to compare."""
    fails: bool = False
    """Whether an audit fell short of its `fail_below`."""
    _summarise: Callable[[Any, Any], Document] | None = None
    model: Any = None
    """The fitted classifier that a search for alternatives ends with."""

    @property
    def findings(self) -> list[str]:
        """What matters, in plain sentences."""
        return self._describe(self._result).findings

    def to_frame(self) -> pd.DataFrame:
        """A row for each group of each attribute. Undefined is NaN."""
        entries = self._result["attributes"]
        groups = pd.json_normalize(entries, "groups", sep="_")
        groups.columns = groups.columns.str.removeprefix("rates_").str.removesuffix("_value")
        columns = [tuple(entry["columns"]) for entry in entries for _ in entry["groups"]]
        groups = groups.drop(columns="columns", errors="ignore")
        groups.insert(0, "columns", pd.Series(columns))
        return groups.assign(values=groups["values"].map(tuple))

    def to_dict(self) -> dict[str, Any]:
        """Plain data, in which undefined is None."""
        fields = to_jsonable_python(self._result, inf_nan_mode="null")
        return {"format_version": FORMAT_VERSION, **fields, "findings": self.findings}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_html(self, title: str = "skewcast report") -> str:
        """One self-contained page, with plots."""
        return as_page(title, self._describe(self._result).sections)

    def to_summary(self, about: Any = None) -> str:
        """An audit's summary for New York City's Local Law 144, as a page to print.

        about: who audited what, as a mapping or the path of a YAML file. Warns of what it lacks.
        """
        if self._summarise is None:
            raise SkewcastError("A summary needs an audit of decisions, or a score's threshold.")
        document = self._summarise(self._result, about)
        for line in document.findings:
            warnings.warn(line, stacklevel=2)
        return as_page("Summary of a bias audit", document.sections, for_print=True)

    def to_text(self, full: bool = False) -> str:
        """What `print` shows. For an audit that is a summary, and `full` adds the other tables."""
        return as_text(self._describe(self._result).sections, full)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        """The page, in a frame so that its styles leave the notebook alone."""
        style = "width: 100%; height: 48rem; border: 0"
        return f'<iframe style="{style}" srcdoc="{escape(self.to_html())}"></iframe>'


def with_fields(report: Report, **fields: object) -> Report:
    return replace(report, _result={**report._result, **fields})


def data_section(record: Record, notes: Sequence[str], **facts: str) -> Section:
    """The section that every tool ends with."""
    rows = {
        "File": record["file"] or "a table in memory",
        "SHA-256": record["sha256"],
        "Columns": "; ".join(f"{name}: {role}" for name, role in record["columns"].items()),
        **facts,
        "Date": record["date"],
        "Software": f"skewcast {record['version']}",
    }
    table = Table(pd.DataFrame(rows.items(), columns=["Record", ""]), "")
    return Section("Data and notes", [PageOnly([table]), Findings(notes)])
