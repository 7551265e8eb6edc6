"""The cases' tables side by side, and their correlations in one figure."""

from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from skewcast.pipeline.pages import Analysis
from skewcast.reporting.figures.panels import add_legend, panels
from skewcast.reporting.figures.plots import Series, correlation_axes
from skewcast.reporting.names import readable
from skewcast.studies.comparison.tables import CAPTIONS, of_intersections, side_by_side, tables
from skewcast.studies.imbalance.analysis.paper import CRITERIA, MEASURES


def analyse(stored: Path) -> Analysis:
    made = tables(stored)
    figure = correlations_by_case(of_intersections(made["correlations"], made["cases"]))
    for_people = partial(side_by_side, cases=made["cases"])
    return Analysis(made, CAPTIONS, {"correlations": figure}, for_people)


def correlations_by_case(correlations: pd.DataFrame) -> Figure:
    """Those of each case's intersection, with their intervals."""
    cases = Series("case", correlations.case)
    height = len(CRITERIA) * max(0.12 * len(cases.names), 0.3)
    titles = list(map(readable, MEASURES))
    figure, (row,) = panels([""], titles, height, least_width=1, margin=1, sharex="all")
    points = correlations.assign(place=correlations.criterion.map(CRITERIA.index))
    for axes, measure in zip(row, MEASURES, strict=True):
        cases.intervals(axes, points[points.measure == measure], "rho", "place")
        correlation_axes(axes, list(map(readable, CRITERIA)))
    figure.supxlabel("Correlation of the intersection's balance with unfairness")
    add_legend(figure, cases.dot_legend())
    return figure
