"""The result of `measure_balance` or `audit_predictions`."""

import json
from math import isnan
from typing import Any

import pandas as pd

from skewcast.audit import presentation
from skewcast.audit.content import Content, is_audit
from skewcast.audit.findings import findings
from skewcast.reporting.html import render
from skewcast.reporting.terminal import as_text
from skewcast.storage import FORMAT_VERSION


class Report:
    """`print` it for tables and findings. docs/audit.md lists the fields of `to_dict`."""

    def __init__(self, content: Content) -> None:
        self._content = content

    @property
    def findings(self) -> list[str]:
        """What matters, in plain sentences."""
        return findings(self._content)

    @property
    def flagged(self) -> bool:
        """Whether an audit found a gap beyond noise, a constant model, or nothing to compare."""
        content = self._content
        return is_audit(content) and (
            content["flagged"] or content["constant_model"] or not content["tests"]
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain data, in which undefined is None."""
        return {
            "format_version": FORMAT_VERSION,
            **_plain(self._content),
            "findings": self.findings,
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_frame(self) -> pd.DataFrame:
        """A row for each group of each attribute. Undefined is NaN."""
        groups = pd.json_normalize(self._content["attributes"], "groups", sep="_")
        columns = [tuple(a["columns"]) for a in self._content["attributes"] for _ in a["groups"]]
        groups = groups.rename(
            columns=lambda name: name.removeprefix("rates_").removesuffix("_value")
        )
        numbers = groups.columns.difference(["values", "n", "too_small", "n_by_target"])
        groups.insert(0, "columns", pd.Series(columns))
        return groups.astype(dict.fromkeys(numbers, float)).assign(
            values=groups["values"].map(tuple)
        )

    def to_html(self, title: str = "skewcast report") -> str:
        """One self-contained page, with plots."""
        from skewcast.audit.page import sections

        return render(title, sections(self._content))

    def __str__(self) -> str:
        return as_text(presentation.overview(self._content))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return None if isnan(value) else float(value)
    return value
