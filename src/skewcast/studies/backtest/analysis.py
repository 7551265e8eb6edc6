"""Make the backtest's tables, its methods section, and its figure of forecast gaps."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from skewcast._utils.errors import counted
from skewcast.measures.counts import ratio
from skewcast.measures.criteria import CRITERIA
from skewcast.pipeline.methods_section import classifiers_sentence, methods_section
from skewcast.pipeline.pages import Analysis
from skewcast.reporting.figures.panels import add_legend, panels
from skewcast.reporting.figures.plots import Series
from skewcast.reporting.figures.style import GUIDE, shortened
from skewcast.reporting.names import readable
from skewcast.storage.results import Metadata, read_frame
from skewcast.studies.backtest.report import CAPTIONS

_FORECASTERS = ["forecast", "cross_validation", "balance_curve", "constant", "dataset_mean"]
_CASE = ["dataset", "sample", "criterion"]


def analyse(stored: Path) -> Analysis:
    rows, record = read_frame(stored)
    figures = {"forecasts": forecast_against_measured(rows)}
    return Analysis(tables(rows), CAPTIONS, figures, files={"methods.tex": methods(rows, record)})


def methods(rows: pd.DataFrame, record: Metadata) -> str:
    settings = record["settings"]
    samples = len(rows[["dataset", "sample"]].drop_duplicates())
    seeds = counted(settings["curve_seeds"], "seed")
    design = [
        f"We draw {samples:,} samples (seed {settings['seed']}). In each sample, every category of "
        "every protected attribute has a random sampling weight between 0.1 and 1.",
        f"A sample has {rows.training_rows.min():,} to {rows.training_rows.max():,} training rows, "
        f"and up to {settings['test_rows']:,} test rows.",
        classifiers_sentence(settings["classifiers"]),
    ]
    measures = [
        "The gaps between the groups of the intersection of all attributes are forecast from the "
        "training rows alone, with 90% intervals, and then measured on the test rows.",
        "We compare the forecast with plain cross-validation, with two constants that are chosen "
        "with hindsight, and with the balance curves of the imbalance study on the credit data, "
        f"run with {seeds}.",
    ]
    return methods_section(record, {"Design": design, "Measures": measures})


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


def tables(stored: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the backtest's tables by name.

    The two constant guesses are the mean measured gap over all datasets, and the mean within each
    dataset. `transfer` scores each classifier's forecast against every classifier's gaps.
    """
    rows = stored.dropna(subset=["measured", *_FORECASTERS[:3]])
    by_criterion = ["classifier", "criterion"]
    rows = rows.assign(
        constant=rows.groupby(by_criterion).measured.transform("mean"),
        dataset_mean=rows.groupby([*by_criterion, "dataset"]).measured.transform("mean"),
    )
    criteria = _scores(rows, by_criterion)
    datasets = _scores(rows, ["classifier", "dataset"])
    held = ["coverage", "curve_coverage"]
    actual = rows[[*_CASE, "classifier", "measured"]].rename(columns={"classifier": "trained"})
    crossed = rows.drop(columns="measured").merge(actual, on=_CASE)
    return {
        "errors": criteria[[*by_criterion, *_FORECASTERS[:4]]],
        "skill": criteria[[*by_criterion, "skill", "skill_within", *held]],
        "datasets": datasets[
            ["classifier", "dataset", "forecasts", *_FORECASTERS[:3], "skill_within", *held]
        ],
        "transfer": _scores(crossed, ["classifier", "trained"])[
            ["classifier", "trained", "forecast", "coverage"]
        ],
    }


def _scores(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return each forecaster's root mean squared error, with the skill and coverage, by `keys`."""
    errors = rows[_FORECASTERS].sub(rows.measured, axis=0) ** 2
    for name, source in (("coverage", "forecast"), ("curve_coverage", "balance_curve")):
        errors[name] = rows.measured.between(rows[f"{source}_low"], rows[f"{source}_high"])
    grouped = errors.groupby([rows[key] for key in keys], sort=False)
    means = grouped.mean()
    return means.assign(
        skill=1 - ratio(means.forecast, means.constant),
        skill_within=1 - ratio(means.forecast, means.dataset_mean),
        forecasts=grouped.size(),
        **np.sqrt(means[_FORECASTERS]),
    ).reset_index()
