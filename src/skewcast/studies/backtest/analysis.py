"""The backtest's tables, and its figure of forecast gaps against measured ones."""

from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from skewcast.measures.criteria import CRITERIA
from skewcast.pipeline.pages import Analysis
from skewcast.reporting.figures.panels import add_legend, panels
from skewcast.reporting.figures.plots import Series
from skewcast.reporting.figures.style import GUIDE, shortened
from skewcast.reporting.names import readable
from skewcast.storage.results import read_frame
from skewcast.studies.backtest import scores
from skewcast.studies.backtest.report import CAPTIONS


def analyse(stored: Path) -> Analysis:
    rows, _ = read_frame(stored)
    return Analysis(scores.tables(rows), CAPTIONS, {"forecasts": forecast_against_measured(rows)})


def forecast_against_measured(stored: pd.DataFrame) -> Figure:
    classifiers = stored.classifier.unique()
    figure, grid = panels(
        list(map(shortened, classifiers)), list(map(readable, CRITERIA)), 1.15, sharey="column"
    )
    points = stored.assign(forecast=100 * stored.forecast, measured=100 * stored.measured)
    datasets = Series("dataset", stored.dataset)
    for axes, (classifier, criterion) in zip(
        grid.flat, product(classifiers, CRITERIA), strict=True
    ):
        rows = points[(points.classifier == classifier) & (points.criterion == criterion)]
        axes.axline((0, 0), slope=1, **GUIDE)
        datasets.dots(axes, rows, "forecast", "measured", s=9, alpha=0.8)
    figure.supxlabel("Forecast gap (points)")
    figure.supylabel("Gap on unseen rows (points)")
    add_legend(figure, datasets.dot_legend())
    return figure
