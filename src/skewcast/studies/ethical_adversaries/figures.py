"""Draw the paper's Figures 2 and 4 to 8, and a figure of the Feeder's effect.

A line shows the mean over the repeats, and its band shows their range. A marker at the left edge
shows the network without a Reader. Diverged iterations have no metrics, so they are not drawn.
"""

from itertools import product

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skewcast.adversarial.presets import NO_READER
from skewcast.measures.parity import FOUR_FIFTHS
from skewcast.reporting.figures.panels import add_legend, panels
from skewcast.reporting.figures.plots import Series
from skewcast.reporting.figures.style import GUIDE, shortened
from skewcast.studies.ethical_adversaries.results import Results
from skewcast.studies.ethical_adversaries.tables import pairs_of

_FRACTION = "Added points (% of the original training rows)"
_MAX_LINES = 6
"""The most categories or pairs of groups that one figure shows, so that it stays readable."""


def score_distributions(results: Results) -> Figure:
    """Draw Figure 2, the values that the Target is trained on, by the first measured attribute."""
    distribution = results.source["distribution"]
    categories = list(distribution["counts"][results.first[0]].items())[:_MAX_LINES]
    figure, (row,) = panels(["People"], [shortened(label) for label, _ in categories], 1.7)
    for axes, (_, counts) in zip(row, categories, strict=True):
        axes.bar(distribution["values"], counts)
        axes.grid(axis="x", visible=False)
    figure.supxlabel(shortened(distribution["column"]))
    return figure


def utility(results: Results) -> Figure:
    """Draw Figure 4, the accuracy, F1 and positive rate as examples are added."""
    rows = _with_feeder(results, results.finest)
    rows = rows[rows.optimized == results.joint]
    metrics = Series("variable", ["accuracy", "f1", "positive_rate"], are_keys=True)
    long = rows.melt(["experiment", "iteration", "percent"], list(metrics.names))
    label = f"Value on the test rows, optimised on {shortened(results.label(results.joint), 24)}"
    figure, (row,) = panels([label], _experiment_titles(rows), 1.9)
    for axes, (_, part) in zip(row, long.groupby("experiment"), strict=True):
        draw_runs(axes, part, "value", metrics)
    return _finished(figure, metrics)


def equal_opportunity(results: Results) -> Figure:
    """Draw Figure 5, the gap in true-positive rates as examples are added."""
    label = f"Equal-opportunity gap by {shortened(' × '.join(results.first), 24)}"
    return _above_utility(_with_feeder(results, results.first), "eo", label)


def fairness_ratios(results: Results) -> Figure:
    """Draw Figure 6, each run's differential fairness ratio by each measured set of attributes."""
    rows = _percent(results.trajectories.query("feeder"))
    rows = rows.assign(line="Measured by " + rows.measured.map(results.label))
    return _by_run(results, rows, "dfr", "DFR", thresholds=[FOUR_FIFTHS])


def subgroup_ratios(results: Results) -> Figure:
    """Draw Figure 7, the ratios of positive rates between pairs of groups."""
    pairs = pairs_of(results, results.finest)[:_MAX_LINES]
    rows = _percent(results.ratios(results.finest, pairs).query("feeder"))
    rows = rows.assign(line=rows.numerator + " / " + rows.denominator)
    thresholds = [FOUR_FIFTHS, 1 / FOUR_FIFTHS]
    return _by_run(results, rows, "ratio", "Ratio of positive rates", thresholds)


def parity_ratio(results: Results) -> Figure:
    """Draw Figure 8, the ratio of positive rates by the first measured attribute."""
    pair = pairs_of(results, results.first)[0]
    ratios = results.ratios(results.first, [pair]).query("feeder").ratio.to_numpy()
    rows = _with_feeder(results, results.first).assign(ratio=ratios)
    label = f"Ratio of positive rates, {shortened(' / '.join(pair), 26)}"
    return _above_utility(rows, "ratio", label, FOUR_FIFTHS)


def feeder_effect(results: Results) -> Figure:
    """Draw the run that optimises the most attributes, with and without the Feeder."""
    rows = results.trajectories
    rows = rows[(rows.optimized == results.joint) & (rows.measured == "_".join(results.finest))]
    line = rows.feeder.map({True: "With the Feeder", False: "Without"})
    rows = rows.assign(percent=rows.iteration.clip(lower=0), line=line)
    label = f"DFR by {shortened(' × '.join(results.finest), 24)}"
    figure = _above_utility(rows, "dfr", label, FOUR_FIFTHS)
    figure.supxlabel("Iteration")
    return figure


def draw_runs(axes: Axes, rows: pd.DataFrame, value: str, series: Series) -> None:
    """Draw each series' mean and range over the repeats, and mark its value without a Reader."""
    during = rows[rows.iteration >= 0].groupby([series.column, "percent"])[value]
    bands = during.agg(["mean", "min", "max"]).reset_index()
    series.lines(axes, bands, "percent", "mean")
    for label, band in bands.groupby(series.column):
        color = series.colors[label]
        axes.fill_between(band.percent, band["min"], band["max"], color=color, alpha=0.13, lw=0)
    for label, before in rows[rows.iteration == NO_READER].groupby(series.column)[value]:
        axes.plot(0, before.mean(), "o", color=series.colors[label], mfc="white", markersize=4)


def _percent(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(percent=100 * rows.adversarial_fraction)


def _with_feeder(results: Results, measured: list[str]) -> pd.DataFrame:
    rows = results.trajectories
    rows = _percent(rows[rows.feeder & (rows.measured == "_".join(measured))])
    return rows.assign(line="Optimised on " + rows.optimized.map(results.label))


def _above_utility(rows: pd.DataFrame, value: str, label: str, *thresholds: float) -> Figure:
    """Draw a fairness metric above the accuracy and positive rate, in a column per experiment."""
    lines = Series("line", rows.line)
    labels = [label, "Accuracy", "Positive rate"]
    figure, grid = panels(labels, _experiment_titles(rows), [1.9, 0.85, 0.85])
    for column, (_, part) in zip(grid.T, rows.groupby("experiment"), strict=True):
        for axes, metric in zip(column, (value, "accuracy", "positive_rate"), strict=True):
            draw_runs(axes, part, metric, lines)
        for level in thresholds:
            column[0].axhline(level, **GUIDE)
    return _finished(figure, lines)


def _by_run(
    results: Results, rows: pd.DataFrame, value: str, label: str, thresholds: list[float]
) -> Figure:
    """Draw a panel for each optimised set and experiment, with its mean utility in the title."""
    optimized = rows.optimized.unique()
    experiments = sorted(rows.experiment.unique())
    lines = Series("line", rows.line)
    labels = [f"Optimised on {shortened(results.label(name), 24)}" for name in optimized]
    figure, grid = panels(labels, _experiment_titles(rows), 1.7, sharey="all")
    during = results.trajectories.query("feeder and iteration >= 0")
    means = during.groupby(["optimized", "experiment"])[["accuracy", "f1", "positive_rate"]].mean()
    for axes, (name, experiment) in zip(grid.flat, product(optimized, experiments), strict=True):
        own = rows[(rows.optimized == name) & (rows.experiment == experiment)]
        draw_runs(axes, own, value, lines)
        for level in thresholds:
            axes.axhline(level, **GUIDE)
        accuracy, f1, positive_rate = means.loc[name, experiment]
        parts = f"Accuracy {accuracy:.2f}", f"F1 {f1:.2f}", f"positive rate {positive_rate:.2f}"
        quality = ", ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in parts)
        axes.set_title(f"{axes.get_title()}\n{quality}".strip())
    grid[0, 0].set_ylim(0, min(grid[0, 0].get_ylim()[1], 2))
    figure.supylabel(label)
    return _finished(figure, lines)


def _experiment_titles(rows: pd.DataFrame) -> list[str]:
    return [f"Experiment {number}" for number in sorted(rows.experiment.unique())]


def _finished(figure: Figure, series: Series) -> Figure:
    figure.supxlabel(_FRACTION)
    add_legend(figure, series.line_legend())
    return figure
