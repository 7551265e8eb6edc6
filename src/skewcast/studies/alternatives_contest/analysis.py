"""The contest's tables, and its figure of each method's gain."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from skewcast.pipeline.pages import Analysis
from skewcast.reporting.figures.panels import add_legend, panels, tick_labels
from skewcast.reporting.figures.plots import Series, correlation_axes
from skewcast.reporting.figures.style import shortened
from skewcast.storage.results import read_frame
from skewcast.studies.alternatives_contest.tables import CAPTIONS, differences, gains, labelled


def analyse(stored: Path) -> Analysis:
    draws, _ = read_frame(stored)
    tables = {"gains": gains(draws), "differences": differences(draws)}
    return Analysis(tables, CAPTIONS, {"gains": _by_case(tables["gains"])}, labelled)


def _by_case(table: pd.DataFrame) -> Figure:
    """The lines reach one standard error to each side."""
    cases = {case: place for place, case in enumerate(table.case.unique())}
    rows = labelled(table).assign(place=table.case.map(cases))
    rows = rows.assign(low=rows.gain - rows.gain_se, high=rows.gain + rows.gain_se)
    methods = Series("method", rows.method)
    labels, height = tick_labels(list(cases))
    classifiers = list(rows.classifier.unique())
    height = max(height, 0.42 * len(cases))
    figure, (grid,) = panels(
        [""], list(map(shortened, classifiers)), height, margin=1.7, sharex="all"
    )
    for axes, classifier in zip(grid, classifiers, strict=True):
        methods.intervals(axes, rows[rows.classifier == classifier], "gain", "place")
        correlation_axes(axes, labels)
    figure.supxlabel("Gain in the lowest impact ratio")
    add_legend(figure, methods.dot_legend())
    return figure
