"""The readings' tables, and the figure of published against reproduced correlations."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from skewcast.pipeline.pages import Analysis
from skewcast.reporting.figures.panels import add_legend, panels
from skewcast.reporting.figures.plots import Series
from skewcast.reporting.figures.style import GUIDE
from skewcast.storage.results import read_arrays
from skewcast.studies.imbalance.analysis.paper import CORRELATION_TABLES
from skewcast.studies.replication.readings import READINGS, compared, tables
from skewcast.studies.replication.report import CAPTIONS


def analyse(stored: Path) -> Analysis:
    numbers = compared(*read_arrays(stored))
    figures = {"agreement": published_against_reproduced(numbers)}
    return Analysis(tables(numbers), CAPTIONS, figures, files={"readings.csv": numbers})


def published_against_reproduced(numbers: pd.DataFrame) -> Figure:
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
