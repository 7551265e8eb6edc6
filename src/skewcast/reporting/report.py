"""The report that every tool returns, which pairs a result with the function that describes it."""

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
    """The result of a tool, which can be shown as text or a page, or exported as data.

    You get a report from `measure_balance`, `audit_predictions`, `forecast_fairness`,
    `find_alternatives` or `mitigate_decisions`, and never need to construct one. Print it to see
    the text that the command shows in a terminal. A notebook displays it as its HTML page.

    Attributes
    ----------
    findings : list of str
        The findings, warnings and notes, as sentences that can be read without the tables.
    flagged : bool
        Whether an audit found a statistically significant gap, a constant model, or no groups
        that it could compare. If so, `skewcast audit --fail-on-flag` would exit with status 1.
        It is always False for the other tools.
    fails : bool
        Whether an audit failed the check that `fail_below` asks for. If so,
        `skewcast audit --fail-below` would exit with status 1. It is False without `fail_below`.
    model : object or None
        The model that `find_alternatives` keeps, or the thresholds that `mitigate_decisions`
        fits. Its `predict` method takes a table and returns a decision for each row. It is None
        for the other tools.

    Examples
    --------
    >>> from skewcast import audit_predictions
    >>> table = {"sex": ["female", "male"], "applicants": [200, 200], "hired": [40, 100]}
    >>> report = audit_predictions(
    ...     table, "sex", count="applicants", selected="hired", fail_below=0.8
    ... )
    >>> report.flagged, report.fails
    (True, True)
    """

    _result: Mapping[str, Any]
    _describe: Callable[[Any], Document]
    flagged: bool = False
    fails: bool = False
    _summarise: Callable[[Any, Any], Document] | None = None
    model: Any = None

    @property
    def findings(self) -> list[str]:
        """The findings, warnings and notes, as sentences that can be read without the tables."""
        return self._describe(self._result).findings

    def to_frame(self) -> pd.DataFrame:
        """Return the figures for each group as a DataFrame.

        Returns
        -------
        groups : DataFrame
            One row for each group of each attribute. `columns` holds a tuple of the attribute's
            protected columns, and `values` holds a tuple of the group's categories. The other
            columns are the group's JSON fields, with nested names joined by underscores. A rate
            goes by its own name, as in `selection_rate` and `selection_rate_low`. An undefined
            number is NaN.

        Examples
        --------
        >>> from skewcast import measure_balance
        >>> report = measure_balance({"sex": ["female"] * 10 + ["male"] * 90}, "sex")
        >>> report.to_frame()[["values", "n", "share"]]
              values   n  share
        0  (female,)  10    0.1
        1    (male,)  90    0.9
        """
        entries = self._result["attributes"]
        groups = pd.json_normalize(entries, "groups", sep="_")
        groups.columns = groups.columns.str.removeprefix("rates_").str.removesuffix("_value")
        columns = [tuple(entry["columns"]) for entry in entries for _ in entry["groups"]]
        groups = groups.drop(columns="columns", errors="ignore")
        groups.insert(0, "columns", pd.Series(columns))
        return groups.assign(values=groups["values"].map(tuple))

    def to_dict(self) -> dict[str, Any]:
        """Return the whole result as plain Python data.

        Returns
        -------
        result : dict
            The fields that the command prints with `--json`, including `format_version` and
            `findings`. An undefined number is None.

        Examples
        --------
        >>> from skewcast import measure_balance
        >>> report = measure_balance({"sex": ["female"] * 10 + ["male"] * 90}, "sex")
        >>> report.to_dict()["rows"]
        100
        """
        fields = to_jsonable_python(self._result, inf_nan_mode="null")
        return {"format_version": FORMAT_VERSION, **fields, "findings": self.findings}

    def to_json(self) -> str:
        """Return the whole result as JSON.

        Returns
        -------
        text : str
            The fields of `to_dict` as one indented JSON object. An undefined number is null.

        Examples
        --------
        >>> import json
        >>> from skewcast import measure_balance
        >>> report = measure_balance({"sex": ["female"] * 10 + ["male"] * 90}, "sex")
        >>> json.loads(report.to_json())["rows"]
        100
        """
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_html(self, title: str = "skewcast report") -> str:
        """Return the report as a self-contained HTML page, with its tables and charts.

        Parameters
        ----------
        title : str, default="skewcast report"
            The title and main heading of the page.

        Returns
        -------
        page : str
            The HTML of the page, which needs no other file and no network.

        Examples
        --------
        >>> from skewcast import measure_balance
        >>> report = measure_balance({"sex": ["female"] * 10 + ["male"] * 90}, "sex")
        >>> "<h1>Applicants</h1>" in report.to_html("Applicants")
        True
        """
        return as_page(title, self._describe(self._result).sections)

    def to_summary(self, about: Any = None) -> str:
        """Return the summary of an audit for New York City's Local Law 144, as a page to print.

        The summary gives each category's number of people, selection rate and impact ratio. It
        makes no legal finding.

        Parameters
        ----------
        about : dict, str or path-like, default=None
            The facts that the data cannot supply, as a dict or the path of a YAML file. The
            expected keys are "employer", "tool", "auditor", "audit_date", "first_use_date",
            "data_source" and "data_explanation". The optional key "exclusion_reason" excludes
            categories with under 2% of the people from the impact ratios, and says why. The
            optional key "statements" adds a text, or a list of texts, of your own.

        Returns
        -------
        page : str
            The HTML of the summary.

        Raises
        ------
        SkewcastError
            If the report is not an audit of decisions, if the audit needs a favourable label and
            was given none, or if one category is spelt in two ways.

        Warns
        -----
        UserWarning
            If `about` lacks an expected key, which the page then shows as "not stated", or if the
            audit has only one protected column.

        Examples
        --------
        >>> from skewcast import audit_predictions
        >>> table = {
        ...     "sex": ["female", "female", "male", "male"],
        ...     "race": ["Black", "White", "Black", "White"],
        ...     "applicants": [180, 420, 160, 460],
        ...     "hired": [72, 205, 66, 230],
        ... }
        >>> report = audit_predictions(table, ["sex", "race"], count="applicants", selected="hired")
        >>> about = {
        ...     "employer": "Example Ltd",
        ...     "tool": "CV screener 2.1",
        ...     "auditor": "A. N. Auditor",
        ...     "audit_date": "2026-03-02",
        ...     "first_use_date": "2025-01-06",
        ...     "data_source": "The employer's own applications.",
        ...     "data_explanation": "Everyone whom the tool screened in 2025.",
        ... }
        >>> "By sex and race" in report.to_summary(about)
        True
        """
        if self._summarise is None:
            raise SkewcastError(
                "A summary needs an audit of decisions. To summarise a score, give the audit a "
                "threshold."
            )
        document = self._summarise(self._result, about)
        for line in document.findings:
            warnings.warn(line, stacklevel=2)
        return as_page("Summary of a bias audit", document.sections, for_print=True)

    def to_text(self, full: bool = False) -> str:
        """Return the report as text for a terminal, which is also what `print` shows.

        Parameters
        ----------
        full : bool, default=False
            Whether to include the detailed tables that follow an audit's overview, as `--full`
            does on the command line.

        Returns
        -------
        text : str
            The findings and the main tables.

        Examples
        --------
        >>> from skewcast import measure_balance
        >>> report = measure_balance({"sex": ["female"] * 10 + ["male"] * 90}, "sex")
        >>> report.to_text() == str(report)
        True
        """
        return as_text(self._describe(self._result).sections, full)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        """Return the page inside an iframe, so that its styles do not affect the notebook."""
        style = "width: 100%; height: 48rem; border: 0"
        return f'<iframe style="{style}" srcdoc="{escape(self.to_html())}"></iframe>'


def with_fields(report: Report, **fields: object) -> Report:
    """Return a copy of a report with further fields in its result."""
    return replace(report, _result={**report._result, **fields})


def data_section(record: Record, notes: Sequence[str], **facts: str) -> Section:
    """Return the last section of every tool's report, with the data's origin and the notes."""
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
