"""The paper's Figures 1 to 3, and the figure of the controls."""

from itertools import product

import pandas as pd
from matplotlib.figure import Figure

from skewcast.reporting.figures.panels import Sharing, add_legend, panels
from skewcast.reporting.figures.plots import Series, cloud, correlation_axes, histogram
from skewcast.reporting.figures.style import shortened
from skewcast.reporting.names import readable
from skewcast.studies.imbalance.analysis.paper import CRITERIA
from skewcast.studies.imbalance.analysis.results import OUTCOMES, Results
from skewcast.studies.imbalance.analysis.smoothing import smooth
from skewcast.studies.imbalance.attributes import with_target

_MAX_POINTS = 20_000
"""The most datasets that one scatter plot shows. Larger grids are thinned out evenly."""


def unfairness_trends(trends: pd.DataFrame, results: Results) -> Figure:
    """Draw Figure 1: unfairness against balance, above a histogram of the datasets' balance."""
    measures = results.tabled_measures
    intersection = results.roles.intersection
    figure, grid = panels(["", ""], [shortened(readable(m)) for m in measures], [1.6, 0.25])
    criteria = Series("criterion", CRITERIA, are_keys=True)
    curves = trends.assign(
        balance=100 * trends.balance,
        unfairness=100 * trends.unfairness.where(trends.datasets_nearby > 0),
    )
    for (axes, below), measure in zip(grid.T, measures, strict=True):
        own = curves[curves.measure == measure]
        is_coarse = len(own) <= 20 * len(CRITERIA)
        criteria.lines(axes, own, "balance", "unfairness", marker="o" if is_coarse else "", ms=3)
        histogram(below, 100 * results.by_attribute[intersection][measure].dropna(), bins=40)
        below.set(yticks=[])
    grid[0, 0].set(ylim=(0, None))
    figure.supxlabel("Balance (%), and where the datasets lie")
    figure.supylabel(f"Unfairness of {shortened(results.labels[intersection], 48)} (%)")
    add_legend(figure, criteria.line_legend())
    return figure


def balance_with_target(results: Results) -> Figure:
    """Draw Figure 2: each dataset's balance with the target against its balance without it."""
    measures = results.tabled_measures
    shared: Sharing = "row" if results.own_measures else "all"
    figure, grid = panels(
        [shortened(readable(measure)) for measure in measures],
        _attribute_labels(results),
        1.15,
        least_width=0.8,
        margin=0.7,
        sharex=shared,
        sharey=shared,
    )
    for axes, (measure, attribute) in zip(
        grid.flat, product(measures, results.roles.studied), strict=True
    ):
        x = 100 * results.by_attribute[attribute][measure]
        y = 100 * results.by_attribute[with_target(attribute)][measure]
        every = len(x) // _MAX_POINTS + 1
        cloud(axes, x[::every], y[::every])
        curve = smooth(x, y)
        axes.plot(curve.x, curve.y.where(curve.nearby > 0), color="C1")
        if measure not in results.own_measures:
            axes.set(xlim=(-4, 104), ylim=(-4, 104))
    figure.supxlabel("Balance without the target (%)")
    figure.supylabel("Balance combined with the target (%)")
    return figure


def correlations_with_target(correlations: pd.DataFrame, results: Results) -> Figure:
    """Draw Figure 3: the correlations without and with the target, from `all_attributes`."""
    measures = [shortened(readable(measure), 16) for measure in results.tabled_measures]
    figure, grid = panels(
        list(map(readable, CRITERIA)),
        _attribute_labels(results),
        max(0.19 * len(measures), 0.95),
        least_width=0.62,
        margin=1.25,
        sharex="all",
    )
    kinds = Series("variable", ["without_target", "with_target"], are_keys=True)
    points = correlations.assign(position=correlations.measure.map(results.tabled_measures.index))
    for axes, (criterion, attribute) in zip(
        grid.flat, product(CRITERIA, results.roles.studied), strict=True
    ):
        own = points[(points.criterion == criterion) & (points.attribute == attribute)]
        axes.hlines(own.position, own.without_target, own.with_target, color="#bbbbbb", zorder=1)
        kinds.dots(axes, own.melt("position", list(kinds.names)), "value", "position")
        correlation_axes(axes, measures)
    figure.supxlabel("Spearman correlation of balance with unfairness")
    add_legend(figure, kinds.dot_legend())
    return figure


def control_correlations(controls: pd.DataFrame, results: Results) -> Figure:
    """Draw the correlations of Gini balance with unfairness, observed and in both controls."""
    figure, (row,) = panels(
        [""], _attribute_labels(results), 2, least_width=0.7, margin=1, sharex="all"
    )
    cells = controls[(controls.measure == "gini") & controls.criterion.isin(CRITERIA)]
    long = pd.concat(
        cells.assign(kind=k, rho=cells[k], low=cells[f"{k}_low"], high=cells[f"{k}_high"])
        for k in OUTCOMES
    ).reset_index()
    long["position"] = long.criterion.map(CRITERIA.index)
    kinds = Series("kind", OUTCOMES, are_keys=True)
    for axes, attribute in zip(row, results.roles.studied, strict=True):
        kinds.intervals(axes, long[long.attribute == attribute], "rho", "position")
        correlation_axes(axes, list(map(readable, CRITERIA)))
    figure.supxlabel("Spearman correlation of Gini balance with unfairness")
    add_legend(figure, kinds.dot_legend())
    return figure


def _attribute_labels(results: Results) -> list[str]:
    return [shortened(results.labels[attribute], 40) for attribute in results.roles.studied]
