"""The table and figure of a sweep, which show gaps and correlations against one config key."""

from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pandas.api.types import is_numeric_dtype

from skewcast.measures.criteria import CRITERIA
from skewcast.measures.uncertainty import student_margin
from skewcast.reporting.figures.panels import add_legend, panels
from skewcast.reporting.figures.plots import Series
from skewcast.reporting.figures.style import GUIDE, shortened
from skewcast.reporting.names import readable
from skewcast.reporting.tables import read_csv
from skewcast.studies.comparison.tables import CORRELATION_COLUMNS
from skewcast.studies.imbalance.analysis import paper
from skewcast.studies.imbalance.analysis.results import OUTCOMES, Results, column_of

_FIRST_COLUMNS = ["value", "attributes", "measure", "criterion", "rho", "low", "high", "case"]
_PARTS = ("", "_low", "_high")
"""The suffixes of the columns for an estimate and for the ends of its confidence interval."""
_WIDE_RANGE = 10
"""The ratio of the largest to the smallest swept value above which the axis is logarithmic."""


def sweep_table(
    results: Mapping[str, Results], swept: Mapping[str, Mapping[str, str]], folder: Path
) -> pd.DataFrame:
    """Return a table with a row per case, value, attribute, balance measure and criterion.

    `swept` maps the name of each case that was run to the listed case and the swept value that it
    was made from.
    """
    parts = []
    for name, own in results.items():
        correlations = read_csv(folder / name / "controls.csv")
        rows = correlations.merge(pd.DataFrame(_mean_gaps(own)), how="left")
        is_intersection = rows.attribute == own.roles.intersection
        parts.append(rows.assign(**swept[name], is_intersection=is_intersection))
    renamed = {"attribute": "attributes", **CORRELATION_COLUMNS}
    table = pd.concat(parts, ignore_index=True).rename(columns=renamed)
    numbers = pd.to_numeric(table.value, errors="coerce")
    if np.isfinite(numbers).all():
        table["value"] = numbers
    return table[[*_FIRST_COLUMNS, *table.columns.drop(_FIRST_COLUMNS)]]


def sweep_figure(table: pd.DataFrame, key: str) -> Figure:
    """Draw each case's mean gaps, and below them the gaps' correlation with Gini balance."""
    rows = table[table.is_intersection & (table.measure == "gini")]
    rows = rows.rename(columns={new: old for old, new in CORRELATION_COLUMNS.items()})
    values, is_numeric = rows.value.unique(), is_numeric_dtype(rows.value)
    positions = pd.Series(values if is_numeric else range(len(values)), values).sort_values()
    rows = rows.assign(position=rows.value.map(positions)).sort_values("position", kind="stable")

    cases = rows.case.unique()
    quantities = {"gap (points)": ("gap", 100), "correlation": ("observed", 1)}
    lines = list(product(cases, quantities))
    figure, grid = panels(
        [f"{shortened(case, 20)}: {quantity}" for case, quantity in lines],
        list(map(readable, paper.CRITERIA)),
        1.05 if is_numeric else 1.3,
        least_width=0.8,
        margin=0.7,
        sharex="all",
    )
    kinds = Series("kind", OUTCOMES, are_keys=True)
    for axes, ((case, quantity), criterion) in zip(
        grid.flat, product(lines, paper.CRITERIA), strict=True
    ):
        own = rows[(rows.case == case) & (rows.criterion == criterion)]
        name, scale = quantities[quantity]
        for shift, kind in enumerate(OUTCOMES, start=-1):
            column = column_of("gap", kind) if name == "gap" else kind
            value, low, high = (scale * own[column + part] for part in _PARTS)
            x = own.position + (0 if is_numeric else 0.2 * shift)
            look = kinds.look(kind) | ({} if is_numeric else {"linestyle": "none"})
            axes.plot(x, value, markersize=3, **look)
            axes.vlines(x, low, high, look["color"], linewidth=0.8)
        axes.axhline(0, **GUIDE)
        _mark_values(axes, positions, is_numeric)
    figure.supxlabel(key)
    add_legend(figure, kinds.dot_legend())
    return figure


def _mean_gaps(results: Results) -> Iterator[dict[str, object]]:
    """Yield each attribute's mean gaps, with 95% confidence intervals over the seeds."""
    for (attribute, rows), criterion in product(results.by_attribute.items(), CRITERIA):
        row: dict[str, object] = {"attribute": attribute, "criterion": criterion}
        for kind in OUTCOMES:
            by_seed = rows[column_of(criterion, kind)].groupby(rows.seed).mean().dropna()
            margin = float(student_margin(by_seed.sem(), len(by_seed) - 1))
            ends = by_seed.mean() + np.array([0, -margin, margin])
            names = (column_of("gap", kind) + part for part in _PARTS)
            row.update(zip(names, ends.clip(0, 1), strict=True))
        yield row


def _mark_values(axes: Axes, positions: pd.Series, is_numeric: bool) -> None:
    """Label the x axis with the swept values.

    Values that are not numbers each get a tick. Positive numbers that span a wide range get a
    logarithmic axis.
    """
    if not is_numeric:
        # An import path is too long for a tick, so only its last part is shown.
        names = (
            label.rpartition(".")[2] if label[:1].isalpha() else label for label in positions.index
        )
        axes.set_xticks(positions, [shortened(name, 16) for name in names], rotation=90)
        axes.set_xlim(-0.5, len(positions) - 0.5)
        return
    if 0 < _WIDE_RANGE * positions.min() < positions.max():
        axes.set_xscale("log")
        axes.minorticks_off()
        middle = float(f"{np.sqrt(positions.min() * positions.max()):.1g}")
        ticks = [positions.min(), middle, positions.max()]
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.margins(x=0.1)
