"""The cases side by side, from the tables that each has of its own."""

from pathlib import Path

import pandas as pd

from skewcast.reporting.table_text import UNDEFINED
from skewcast.reporting.tables import read_csv
from skewcast.storage.files import StrPath
from skewcast.storage.results import read_metadata
from skewcast.studies.imbalance.analysis import paper
from skewcast.studies.imbalance.analysis.controls import summary_of
from skewcast.studies.imbalance.analysis.results import OUTCOMES, Results

CAPTIONS = {
    "cases": "Each case, and the mean correlation of its intersection's balance with unfairness: "
    "as observed, for a classifier that is fair by construction, and on a fixed population.",
    "correlations": "Spearman correlation of the intersection's balance with unfairness in each "
    "case, with a 95% interval from a jackknife over the seeds.",
    "findings": "Which findings of Mecati et al. 2023 hold in each case. A finding holds if all "
    "its checks pass, and partly holds if at least half do.",
}
_INTERVAL = {"observed": "rho", "observed_low": "low", "observed_high": "high"}


def tables(index: StrPath) -> dict[str, pd.DataFrame]:
    """`index` is the comparison's stored file, beside the cases' folders."""
    cases = []
    correlations = []
    findings = []
    for name in read_metadata(index)["cases"]:
        folder = Path(index).parent / name
        cases.append({"case": name, **_described(Results.load(folder / "measures.parquet"))})
        controls = read_csv(folder / "controls.csv").assign(case=name)
        correlations.append(controls[["case", "attribute", "measure", "criterion", *_INTERVAL]])
        claims = read_csv(folder / "claims.csv")
        findings.append(claims.assign(case=name)[["case", *claims.columns]])
    renamed = {"attribute": "attributes", **_INTERVAL}
    return {
        "cases": pd.DataFrame(cases),
        "correlations": pd.concat(correlations, ignore_index=True).rename(columns=renamed),
        "findings": pd.concat(findings, ignore_index=True),
    }


def of_intersections(correlations: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """The correlations of each case's Table 6, for the paper's own measures."""
    rows = correlations.merge(cases[["case", "attributes"]])
    return rows[rows.measure.isin(paper.MEASURES) & rows.criterion.isin(paper.CRITERIA)]


def side_by_side(table: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """One of the tables as a reader sees it."""
    if "verdict" in table:
        statements = (table.claim + ". " + table.statement).rename("The paper's finding")
        return _by_case(statements.to_frame(), table.case, table.verdict)
    if "rho" in table:
        rows = of_intersections(table, cases)
        texts = pd.Series(map(_with_interval, rows.rho, rows.low, rows.high), rows.index)
        return _by_case(rows[["measure", "criterion"]], rows.case, texts)
    return table[["case", "intersection", "datasets", "accuracy", *OUTCOMES]]


def _described(results: Results) -> dict[str, object]:
    settings = results.record["settings"]
    return {
        "attributes": results.roles.intersection,
        "intersection": results.labels[results.roles.intersection],
        "dataset": settings["dataset"],
        "classifier": settings["classifier"]["name"],
        "sampler": settings["sampler"]["name"],
        **summary_of(results),
    }


def _by_case(labels: pd.DataFrame, case: pd.Series, cells: pd.Series) -> pd.DataFrame:
    """A column of cells for each case. All cases have the same labels, in the same order."""
    columns = {name: own.to_numpy() for name, own in cells.groupby(case, sort=False)}
    rows = labels.drop_duplicates(ignore_index=True)
    return pd.concat([rows, pd.DataFrame(columns)], axis=1)


def _with_interval(rho: float, low: float, high: float) -> str:
    """Every number has its sign, so that a column of them aligns."""
    if pd.isna(rho):
        return UNDEFINED
    interval = "" if pd.isna(low) else f" ({low:+z.2f},\N{NO-BREAK SPACE}{high:+z.2f})"
    return f"{rho:+z.2f}{interval}".replace("-", "−")
