"""The comparison's analysis: tables of the cases side by side, and a figure of correlations."""

from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from skewcast.pipeline.pages import Analysis
from skewcast.reporting.figures.panels import add_legend, panels
from skewcast.reporting.figures.plots import Series, correlation_axes
from skewcast.reporting.names import readable
from skewcast.storage.results import read_metadata
from skewcast.studies.comparison.sweeps import sweep_figure, sweep_table
from skewcast.studies.comparison.tables import (
    captions,
    of_intersections,
    results_by_case,
    side_by_side,
    sweep_caption,
    sweep_summary,
    tables,
)
from skewcast.studies.imbalance.analysis.methods_section import methods_of_cases
from skewcast.studies.imbalance.analysis.paper import CRITERIA


def analyse(stored: Path) -> Analysis:
    """Make the comparison's tables, figure and methods section from its stored result."""
    results = results_by_case(stored)
    made = tables(results, stored.parent)
    figure = correlations_by_case(of_intersections(made["correlations"], made["cases"]))
    for_people = partial(side_by_side, cases=made["cases"])
    return Analysis(
        made,
        captions(made["cases"]),
        {"correlations": figure},
        for_people,
        {"methods.tex": methods_of_cases(results)},
    )


def sweep(stored: Path) -> Analysis:
    """Make the table and the figure of a sweep from the comparison's stored result."""
    record = read_metadata(stored)
    table = sweep_table(results_by_case(stored), record["swept"], stored.parent)
    key = record["settings"]["comparison"]["sweep"]["key"]
    figures = {"sweep": sweep_figure(table, key)}
    return Analysis({"sweep": table}, {"sweep": sweep_caption(key)}, figures, sweep_summary)


def correlations_by_case(correlations: pd.DataFrame) -> Figure:
    """Draw the correlations of each case's intersection, with their confidence intervals."""
    cases = Series("case", correlations.case)
    height = len(CRITERIA) * max(0.12 * len(cases.names), 0.3)
    measures = correlations.measure.unique()
    titles = list(map(readable, measures))
    figure, (row,) = panels([""], titles, height, least_width=0.9, margin=1, sharex="all")
    points = correlations.assign(position=correlations.criterion.map(CRITERIA.index))
    for axes, measure in zip(row, measures, strict=True):
        cases.intervals(axes, points[points.measure == measure], "rho", "position")
        correlation_axes(axes, list(map(readable, CRITERIA)))
    figure.supxlabel("Correlation of the intersection's balance with unfairness")
    add_legend(figure, cases.dot_legend())
    return figure
