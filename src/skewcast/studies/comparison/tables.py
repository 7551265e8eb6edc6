"""Tables that compare the cases, built from each case's own results."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from skewcast.reporting.table_text import UNDEFINED
from skewcast.reporting.tables import read_csv
from skewcast.storage.results import read_metadata
from skewcast.studies.comparison.differences import COLUMNS, differences, mean_difference
from skewcast.studies.imbalance.analysis.controls import summary_of
from skewcast.studies.imbalance.analysis.paper import CRITERIA
from skewcast.studies.imbalance.analysis.results import OUTCOMES, Results

_CAPTIONS = {
    "cases": "The mean correlation of the intersection's balance with unfairness in each case: as "
    "observed, for a classifier that is fair by construction, and on the fixed population. The "
    "difference is the observed value minus the first case's, with a paired 95% confidence "
    "interval.",
    "correlations": "Spearman correlation of the intersection's balance with unfairness in each "
    "case, with a 95% confidence interval from a jackknife over the seeds.",
    "differences": "The correlation of the intersection's balance with unfairness in each case, "
    "minus the same correlation in the case {first}. The 95% confidence intervals come from a "
    "jackknife that pairs the seeds.",
    "findings": "Which findings of Mecati et al. 2023 hold in each case. A finding holds if all "
    "its checks pass, and partly holds if at least half do.",
}
_MOST_CASES_ACROSS = 4
"""The most cases that fit across a page as columns. Any more are shown as rows instead."""
CORRELATION_COLUMNS = {"observed": "rho", "observed_low": "low", "observed_high": "high"}
"""What the comparison's tables call the observed correlation of a case's `controls.csv`."""


def results_by_case(index: Path) -> dict[str, Results]:
    """Load the results of every case, by the case's name.

    `index` is the comparison's stored file, which lists the cases and lies next to their folders.
    """
    names = read_metadata(index)["cases"]
    return {name: Results.load(index.parent / name / "measures.parquet") for name in names}


def tables(results: Mapping[str, Results], folder: Path) -> dict[str, pd.DataFrame]:
    """Return the comparison's tables by name. `folder` holds a subfolder for each case."""
    first = next(iter(results.values()))
    cases, correlations, findings, changes = [], [], [], []
    for name, own in results.items():
        change = (
            dict.fromkeys(COLUMNS[-3:], np.nan) if own is first else mean_difference(own, first)
        )
        cases.append({"case": name, **_described(own), **change})
        controls = read_csv(folder / name / "controls.csv").assign(case=name)
        correlations.append(
            controls[["case", "attribute", "measure", "criterion", *CORRELATION_COLUMNS]]
        )
        claims = read_csv(folder / name / "claims.csv")
        findings.append(claims.assign(case=name)[["case", *claims.columns]])
        changes += [] if own is first else [(name, *row) for row in differences(own, first)]
    renamed = {"attribute": "attributes", **CORRELATION_COLUMNS}
    return {
        "cases": pd.DataFrame(cases),
        "correlations": pd.concat(correlations, ignore_index=True).rename(columns=renamed),
        "differences": pd.DataFrame(changes, columns=COLUMNS),
        "findings": pd.concat(findings, ignore_index=True),
    }


def captions(cases: pd.DataFrame) -> dict[str, str]:
    """Return the caption of each table, including the number of seeds in each case."""
    seeds = f"Seeds in each case: {cases.seeds[0]}."
    if cases.seeds.nunique() > 1:
        seeds = f"Seeds: {', '.join(cases.case + ' ' + cases.seeds.astype(str))}."
    return {name: f"{text.format(first=cases.case[0])} {seeds}" for name, text in _CAPTIONS.items()}


def sweep_caption(key: str) -> str:
    return (
        f"The mean gap between the intersection's groups at each value of {key}, in percentage "
        "points, and its Spearman correlation with Gini balance. The correlation has a 95% "
        "confidence interval over the seeds. The columns marked “if fair” are for a classifier "
        "that is fair by construction."
    )


def sweep_summary(table: pd.DataFrame) -> pd.DataFrame:
    """Select and format the part of a sweep's table that is shown in the report and in LaTeX."""
    rows = table[table.is_intersection & (table.measure == "gini") & table.criterion.isin(CRITERIA)]
    rows = rows.iloc[np.lexsort([pd.factorize(rows[key])[0] for key in ("criterion", "case")])]
    return rows[["case", "criterion"]].assign(
        value=rows.value.astype(str),
        **{
            "Gap": (100 * rows.gap).map(_in_points),
            "Gap if fair": (100 * rows.fair_null_gap).map(_in_points),
            "Correlation": _with_intervals(rows),
            "Correlation if fair": [_with_interval(rho, np.nan, np.nan) for rho in rows.fair_null],
        },
    )


def _in_points(gap: float) -> str:
    return UNDEFINED if pd.isna(gap) else f"{gap:.1f}"


def of_intersections(table: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """Return the rows about each case's intersection, which is the attribute of Table 6."""
    return table.merge(cases[["case", "attributes"]])


def side_by_side(table: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """Format one of the comparison's tables for the report and for LaTeX.

    The table's columns tell whether it holds verdicts, correlations or one summary per case.
    """
    across = len(cases) <= _MOST_CASES_ACROSS
    if "verdict" in table:
        if not across:
            return _spread(table[["case"]], table.claim, table.verdict)
        statements = (table.claim + ". " + table.statement).rename("The paper's finding")
        return _spread(statements.to_frame(), table.case, table.verdict)
    if "measure" in table:
        rows = of_intersections(table, cases)
        if not across:
            rows = rows[rows.criterion.isin(CRITERIA)]
            return _spread(rows[["case", "measure"]], rows.criterion, _with_intervals(rows))
        return _spread(rows[["measure", "criterion"]], rows.case, _with_intervals(rows))
    shown = table[["case", "intersection", "datasets", "accuracy", *OUTCOMES]]
    return shown.assign(difference=_with_intervals(table))


def _described(results: Results) -> dict[str, object]:
    """Return a case's row of the `cases` table: its main settings and its mean results."""
    settings = results.record["settings"]
    return {
        "attributes": results.roles.intersection,
        "intersection": results.labels[results.roles.intersection],
        "dataset": settings["dataset"],
        "classifier": settings["classifier"]["name"],
        "sampler": settings["sampler"]["name"],
        "seeds": settings["seeds"],
        **summary_of(results),
    }


def _spread(labels: pd.DataFrame, heading: pd.Series, cells: pd.Series) -> pd.DataFrame:
    """Pivot the cells into one column per heading and one row per distinct row of `labels`.

    Cells can be missing, because a custom balance measure may be used in only some cases.
    """
    keys = pd.MultiIndex.from_frame(labels)
    columns = {
        name: cells.set_axis(keys)[(heading == name).to_numpy()] for name in heading.unique()
    }
    return pd.DataFrame(columns, keys.unique()).reset_index()


def _with_intervals(rows: pd.DataFrame) -> pd.Series:
    values = rows["rho" if "rho" in rows else "difference"]
    return pd.Series(map(_with_interval, values, rows.low, rows.high), rows.index, object)


def _with_interval(rho: float, low: float, high: float) -> str:
    """Format a correlation with its interval. Every number gets a sign, so that columns align."""
    if pd.isna(rho):
        return UNDEFINED
    interval = "" if pd.isna(low) else f" ({low:+z.2f},\N{NO-BREAK SPACE}{high:+z.2f})"
    return f"{rho:+z.2f}{interval}".replace("-", "−")
