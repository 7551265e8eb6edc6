"""Make the study's tables, its methods section, and its figure of each method's gain."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from skewcast._utils.errors import counted
from skewcast.pipeline.methods_section import classifiers_sentence, methods_section
from skewcast.pipeline.pages import Analysis
from skewcast.reporting.figures.panels import add_legend, panels, tick_labels
from skewcast.reporting.figures.plots import Series, correlation_axes
from skewcast.reporting.figures.style import shortened
from skewcast.reporting.names import in_words
from skewcast.reporting.numbers import exact_percent
from skewcast.storage.results import Metadata, read_frame
from skewcast.studies.alternatives_contest.tables import (
    CAPTIONS,
    RIVALS,
    differences,
    gains,
    labelled,
)


def analyse(stored: Path) -> Analysis:
    draws, record = read_frame(stored)
    tables = {"gains": gains(draws), "differences": differences(draws)}
    figures = {"gains": _by_case(tables["gains"])}
    return Analysis(tables, CAPTIONS, figures, labelled, {"methods.tex": methods(draws, record)})


def methods(draws: pd.DataFrame, record: Metadata) -> str:
    settings = record["settings"]
    design = [
        f"The cases are {'; '.join(draws.case.unique())}.",
        f"Each gets {counted(settings['repeats'], 'draw')} (seed {settings['seed']}) of up to "
        f"{settings['training_rows']:,} rows, and at most 60% of its dataset. We measure the "
        "chosen models' lowest impact ratio and AUC on all the other rows.",
        classifiers_sentence(settings["classifiers"]),
    ]
    studied = {case["dataset"] for case in settings["cases"]}
    for dataset, decision in settings["decisions"].items():
        if dataset not in studied:
            continue
        share = exact_percent(decision["share"]) if decision["share"] else "the baseline's share"
        design.append(
            f"In {dataset}, the {decision['favourable']} outcome is favourable, and every model "
            f"gives it to {share} of the people."
        )
    compared = [
        "We compare the search for a less discriminatory alternative with "
        f"{in_words(RIVALS.values())}.",
        "The rivals train on the rows that the search uses, and choose their model on the rows "
        "with which it confirms its candidate.",
        f"No method may lose more than {settings['max_loss']:g} of AUC on the rows used for "
        "choosing.",
    ]
    return methods_section(record, {"Design": design, "Methods": compared})


def _by_case(table: pd.DataFrame) -> Figure:
    """Plot each method's gain in each case, with one standard error to either side."""
    cases = {case: position for position, case in enumerate(table.case.unique())}
    rows = labelled(table).assign(position=table.case.map(cases))
    rows = rows.assign(low=rows.gain - rows.gain_se, high=rows.gain + rows.gain_se)
    methods = Series("method", rows.method)
    labels, height = tick_labels(list(cases))
    classifiers = list(rows.classifier.unique())
    height = max(height, 0.42 * len(cases))
    figure, (grid,) = panels(
        [""], list(map(shortened, classifiers)), height, margin=1.7, sharex="all"
    )
    for axes, classifier in zip(grid, classifiers, strict=True):
        methods.intervals(axes, rows[rows.classifier == classifier], "gain", "position")
        correlation_axes(axes, labels)
    figure.supxlabel("Gain in the lowest impact ratio")
    add_legend(figure, methods.dot_legend())
    return figure
