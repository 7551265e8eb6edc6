"""The cases side by side, from the tables that each has of its own."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from skewcast.reporting.table_text import UNDEFINED
from skewcast.reporting.tables import read_csv
from skewcast.storage.results import read_metadata
from skewcast.studies.comparison.differences import COLUMNS, differences, mean_difference
from skewcast.studies.imbalance.analysis.controls import summary_of
from skewcast.studies.imbalance.analysis.results import OUTCOMES, Results

_CAPTIONS = {
    "cases": "Each case, and the mean correlation of its intersection's balance with unfairness: "
    "as observed, for a classifier that is fair by construction, and on a fixed population. The "
    "difference is to the first case, with a paired 95% interval.",
    "correlations": "Spearman correlation of the intersection's balance with unfairness in each "
    "case, with a 95% interval from a jackknife over the seeds.",
    "differences": "The correlation of the intersection's balance with unfairness, less that in "
    "the case {first}, with a 95% interval from a jackknife that pairs the seeds.",
    "findings": "Which findings of Mecati et al. 2023 hold in each case. A finding holds if all "
    "its checks pass, and partly holds if at least half do.",
}
_INTERVAL = {"observed": "rho", "observed_low": "low", "observed_high": "high"}


def results_by_case(index: Path) -> dict[str, Results]:
    """`index` is the comparison's stored file, beside the cases' folders."""
    names = read_metadata(index)["cases"]
    return {name: Results.load(index.parent / name / "measures.parquet") for name in names}


def tables(results: Mapping[str, Results], folder: Path) -> dict[str, pd.DataFrame]:
    first = next(iter(results.values()))
    cases, correlations, findings, changes = [], [], [], []
    for name, own in results.items():
        change = (
            dict.fromkeys(COLUMNS[-3:], np.nan) if own is first else mean_difference(own, first)
        )
        cases.append({"case": name, **_described(own), **change})
        controls = read_csv(folder / name / "controls.csv").assign(case=name)
        correlations.append(controls[["case", "attribute", "measure", "criterion", *_INTERVAL]])
        claims = read_csv(folder / name / "claims.csv")
        findings.append(claims.assign(case=name)[["case", *claims.columns]])
        changes += [] if own is first else [(name, *row) for row in differences(own, first)]
    renamed = {"attribute": "attributes", **_INTERVAL}
    return {
        "cases": pd.DataFrame(cases),
        "correlations": pd.concat(correlations, ignore_index=True).rename(columns=renamed),
        "differences": pd.DataFrame(changes, columns=COLUMNS),
        "findings": pd.concat(findings, ignore_index=True),
    }


def captions(cases: pd.DataFrame) -> dict[str, str]:
    seeds = f"Seeds in each case: {cases.seeds[0]}."
    if cases.seeds.nunique() > 1:
        seeds = f"Seeds: {', '.join(cases.case + ' ' + cases.seeds.astype(str))}."
    return {name: f"{text.format(first=cases.case[0])} {seeds}" for name, text in _CAPTIONS.items()}


def of_intersections(table: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """The rows that are about each case's Table 6."""
    return table.merge(cases[["case", "attributes"]])


def side_by_side(table: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """One of the tables as a reader sees it."""
    if "verdict" in table:
        statements = (table.claim + ". " + table.statement).rename("The paper's finding")
        return _by_case(statements.to_frame(), table.case, table.verdict)
    if "measure" in table:
        rows = of_intersections(table, cases)
        return _by_case(rows[["measure", "criterion"]], rows.case, _with_intervals(rows))
    shown = table[["case", "intersection", "datasets", "accuracy", *OUTCOMES]]
    return shown.assign(difference=_with_intervals(table))


def _described(results: Results) -> dict[str, object]:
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


def _by_case(labels: pd.DataFrame, case: pd.Series, cells: pd.Series) -> pd.DataFrame:
    """A column of cells for each case. A measure of the user's own may be in only some."""
    keys = pd.MultiIndex.from_frame(labels)
    columns = {name: cells.set_axis(keys)[(case == name).to_numpy()] for name in case.unique()}
    return pd.DataFrame(columns, keys.unique()).reset_index()


def _with_intervals(rows: pd.DataFrame) -> pd.Series:
    values = rows["rho" if "rho" in rows else "difference"]
    return pd.Series(map(_with_interval, values, rows.low, rows.high), rows.index, object)


def _with_interval(rho: float, low: float, high: float) -> str:
    """Every number has its sign, so that a column of them aligns."""
    if pd.isna(rho):
        return UNDEFINED
    interval = "" if pd.isna(low) else f" ({low:+z.2f},\N{NO-BREAK SPACE}{high:+z.2f})"
    return f"{rho:+z.2f}{interval}".replace("-", "−")
