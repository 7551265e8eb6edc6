"""The robustness study's analysis: its tables, specification curve and methods section."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from skewcast.pipeline.pages import Analysis
from skewcast.reporting.figures.panels import add_legend, panels, tick_labels
from skewcast.reporting.figures.plots import Series, correlation_axes
from skewcast.reporting.figures.style import GREY, GUIDE
from skewcast.reporting.names import in_words
from skewcast.studies.imbalance.analysis.balance_curves import transfer_table
from skewcast.studies.imbalance.analysis.methods_section import methods_of_cases
from skewcast.studies.imbalance.analysis.results import OUTCOMES, Results
from skewcast.studies.robustness.report import CAPTIONS, shown
from skewcast.studies.robustness.tables import Variants, claim_shares, evaluate, unexplained

_RING: dict[str, Any] = {"color": "black", "marker": "o", "mfc": "none", "ms": 8, "ls": "none"}
_RANGE: dict[str, Any] = {"color": "C0", "alpha": 0.2}
_CORRELATION = "Mean correlation, and its range"


def analyse(stored: Path) -> Analysis:
    """Make the study's tables, figure and methods section from its stored counts."""
    variants = Variants.load(stored)
    summaries, verdicts, numbers = evaluate(variants)
    default = variants.results(next(variant for variant in variants if variant["default"]))
    others = variants.on_other_data(default.record["origin"]["sha256"])
    tables = {
        "variants": summaries,
        "claims": claim_shares(verdicts),
        "unexplained": unexplained(numbers),
        "transfer": transfer_table(default, others),
    }
    keys = [choice["key"] for choice in variants.record["settings"]["choices"]]
    figures = {"specification_curve": specification_curve(summaries, keys)}
    files = {"verdicts.csv": verdicts, "methods.tex": methods(variants, default)}
    return Analysis(tables, CAPTIONS, figures, shown, files)


def methods(variants: Variants, default: Results) -> str:
    """Describe the default variant in full, then the crossed choices and each other variant."""
    others = [each for each in variants if not (each["choices"] or each["default"])]
    cases = {"defaults": default}
    cases |= {each["name"]: variants.results(each) for each in others}
    if not (choices := variants.record["settings"]["choices"]):
        return methods_of_cases(cases)
    count = sum(bool(each["choices"]) for each in variants)
    listed = in_words(f"{each['key']} ({', '.join(map(str, each['values']))})" for each in choices)
    return methods_of_cases(cases, f"We repeat this for all {count} combinations of {listed}.")


def specification_curve(variants: pd.DataFrame, choice_keys: list[str]) -> Figure:
    """Draw the mean correlation of every variant.

    The top panel shows the crossed variants, sorted by their result. The middle panel marks the
    choices that each of them makes, and the bottom panel shows the other variants.
    """
    variants = variants.sort_values("observed", kind="stable")
    crossed, others = (
        rows.assign(position=np.arange(len(rows)))
        for rows in (variants[variants.crossed], variants[~variants.crossed])
    )
    options = [(key, value) for key in choice_keys for value in sorted(crossed[key].unique())]
    option_labels, options_height = tick_labels(
        [f"{key.rpartition('.')[2]}: {value}".replace("_", " ") for key, value in options]
    )
    names, names_height = tick_labels(list(others.variant.astype(str)))
    figure, grid = panels(
        [_CORRELATION, "", ""],
        ["Open choices"],
        [2, options_height + 0.3, names_height + 0.5],
        sharex="none",
    )
    curve, choices, below = grid.flat
    kinds = Series("variable", OUTCOMES, are_keys=True)

    _draw_curve(curve, crossed, kinds)
    for row, (key, value) in enumerate(options):
        chosen = crossed.position[crossed[key] == value]
        color = "black" if choice_keys.index(key) % 2 else GREY
        choices.plot(chosen, [row] * len(chosen), "|", color=color, markersize=5, mew=0.8)
    choices.set_yticks(range(len(options)), option_labels)
    choices.set(xlim=curve.get_xlim(), xticks=[], ylim=(max(len(options), 1) - 0.5, -0.5))
    choices.set_xlabel("Variants, by observed correlation")

    below.hlines(others.position, others.observed_lowest, others.observed_highest, **_RANGE)
    kinds.dots(below, others.melt("position", OUTCOMES), "value", "position")
    below.plot(others.observed[others.default], others.position[others.default], **_RING)
    correlation_axes(below, names)
    below.set(title="Other variants", xlabel=_CORRELATION)
    add_legend(figure, kinds.dot_legend() | {"Defaults": Line2D([], [], **_RING)})
    return figure


def _draw_curve(axes: Axes, rows: pd.DataFrame, kinds: Series) -> None:
    axes.vlines(rows.position, rows.observed_lowest, rows.observed_highest, **_RANGE)
    kinds.dots(axes, rows.melt("position", OUTCOMES), "position", "value", s=9)
    axes.plot(rows.position[rows.default], rows.observed[rows.default], **_RING)
    axes.axhline(0, **GUIDE)
    axes.set(xticks=[], xlim=(-1, max(len(rows), 1)))
