"""Tables and a figure that compare the fitted and plain readings with the published numbers."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from skewcast.pipeline.pages import Analysis
from skewcast.reporting.figures.panels import add_legend, panels
from skewcast.reporting.figures.plots import Series
from skewcast.reporting.figures.style import GUIDE
from skewcast.storage.results import read_arrays
from skewcast.studies.imbalance.analysis import rq1, rq3
from skewcast.studies.imbalance.analysis.paper import (
    CORRELATION_TABLES,
    agreement,
    compare,
    tolerances,
)
from skewcast.studies.imbalance.analysis.results import Results, balance_and_unfairness
from skewcast.studies.imbalance.counts import Arrays, counts_in
from skewcast.studies.imbalance.settings import Record
from skewcast.studies.replication.report import CAPTIONS

READINGS = {
    "plain": "Plain reading",
    "predictors": "Fewer predictors alone",
    "extremes": "Rates of 0 and 1 skipped alone",
    "fitted": "Both (fitted to the paper)",
}
"""The label of each reading. The fitted one makes two changes, which are also tried alone."""

_SHOWN = ["table", "row", "column", "published"]


def analyse(stored: Path) -> Analysis:
    """Make the tables and the figure from the stored counts of both readings."""
    numbers = compared(*read_arrays(stored))
    figures = {"agreement": published_against_reproduced(numbers)}
    return Analysis(tables(numbers), CAPTIONS, figures, files={"readings.csv": numbers})


def published_against_reproduced(numbers: pd.DataFrame) -> Figure:
    """Plot reproduced against published correlations, for the plain and the fitted reading."""
    cells = numbers[numbers.table.isin(CORRELATION_TABLES)]
    cells = cells.assign(table=cells.table.map("Table {}".format))
    shown = ("plain", "fitted")
    titles = [
        f"{READINGS[name]}: off by {(cells[name] - cells.published).abs().mean():.3f}"
        for name in shown
    ]
    figure, (row,) = panels(["Reproduced correlation"], titles, 2.6, least_width=2, sharex="all")
    tables = Series("table", cells.table)
    for axes, name in zip(row, shown, strict=True):
        axes.axline((0, 0), slope=1, **GUIDE)
        tables.dots(axes, cells, "published", name, s=16)
    figure.supxlabel("Published correlation")
    add_legend(figure, tables.dot_legend())
    return figure


def compared(stored: Arrays, record: Record) -> pd.DataFrame:
    """Return a table with a row for each published number and a column for each reading.

    Two grids were run: one with all predictors, and one with the predictors that were fitted to the
    paper. Scoring each with and without the rates of exactly 0 or 1 gives four readings.
    """
    settings = record["settings"]
    columns = {}
    keeping = settings["scoring"].copy()
    keeping["extreme_rates"] = "keep"
    for name, prefix, scoring in (
        ("plain", "plain/", keeping),
        ("predictors", "", keeping),
        ("extremes", "plain/", settings["scoring"]),
        ("fitted", "", settings["scoring"]),
    ):
        own: Record = {**record, "settings": {**settings, "scoring": scoring}}
        results = Results(
            balance_and_unfairness(counts_in(stored, prefix), own, controls=False), own
        )
        numbers = compare(rq1.tables(results) | rq3.tables(results), own)
        columns[name] = numbers.ours
    return numbers[_SHOWN].assign(**columns)


def tables(numbers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return each reading's agreement with the paper, the main numbers, and the misses."""
    explained = numbers.column == "adjusted_r2"
    summaries = []
    for name, label in READINGS.items():
        own = numbers.assign(ours=numbers[name], difference=numbers[name] - numbers.published)
        table_4 = own.difference[explained & (own.table == 4)].abs().max()
        summaries.append({"reading": label, **agreement(own), "table_4_error": table_4})
    distance = (numbers.fitted - numbers.published).abs()
    other_sign = numbers.table.isin(CORRELATION_TABLES) & (numbers.fitted * numbers.published < 0)
    far = distance > tolerances(numbers)
    headline = explained | ((numbers.table == 6) & (numbers.column == "gini"))
    return {
        "readings": pd.DataFrame(summaries),
        "side_by_side": numbers.loc[headline, [*_SHOWN, "plain", "fitted"]],
        "unexplained": numbers.loc[far | other_sign, [*_SHOWN, "fitted"]],
    }
