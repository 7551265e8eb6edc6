"""Score the forecast, and the simpler indexes that rival it, against the measured changes.

A `file` is one training sample, which is all that a forecast gets to see.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from skewcast._utils.randomness import stream
from skewcast.measures.balance import MEASURES
from skewcast.measures.counts import ratio
from skewcast.tools.forecast.remedies import HARM_LIMIT
from skewcast.tools.forecast.results import REMEDIES

GROUP = ["dataset", "group", "classifier"]

_PART = ["classifier", "part"]
_FITTED_RIVALS = [*MEASURES, "base_rate_gap", "refit_gain", "mean_residual"]
"""The indexes that are not in units of harm, and need a regression to convert them.

A stored result has only the indexes that the release which made it computed.
"""
_QUANTITIES = {
    "harm": "forecast",
    "favourable_rate": "forecast_favourable_rate",
    "true_positive_rate": "forecast_true_positive_rate",
    "weighted_rate": "forecast_weighted_rate",
    "weighted_brier": "forecast_weighted_brier",
}
"""For each column of true values, the prefix of the columns that hold its forecast."""
_RESAMPLES = 500
"""The number of bootstrap resamples of the datasets."""


def judged_forecasts(
    shares: pd.DataFrame, arms: pd.DataFrame, small: float
) -> dict[str, pd.DataFrame]:
    """Return the tables `forecasts`, `indexes` and `intervals`.

    The scores in `shares` are changes from the equal share. The scores in `arms` are changes from
    the small share without a remedy.
    """
    files = _files(shares, arms).sort_values(_PART, ascending=False, kind="stable")
    return {
        "forecasts": pd.DataFrame(_forecasts(files[files.share == small])),
        "indexes": pd.DataFrame(_indexes(files, small)),
        "intervals": _intervals(files),
    }


def _files(shares: pd.DataFrame, arms: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each training file that was forecast, with the true values.

    The true effect of an equal share is its mean effect in the other draws. The true effect of
    weights is measured on the test rows, with the models that were trained on this very file.
    """
    by_case = shares.groupby([*GROUP, "share"])

    def mean_of_other_draws(column: str) -> np.ndarray:
        others = by_case[column].transform("size") - 1
        return ratio(by_case[column].transform("sum", min_count=1) - shares[column], others)

    keys = [*GROUP, "draw"]
    weighted = shares[keys].merge(arms[arms.remedy == REMEDIES["equal_share_weights"]], "left")
    sizes = np.column_stack([shares.share, 1 - shares.share])
    return shares.assign(
        harm=mean_of_other_draws("brier"),
        is_harmed=mean_of_other_draws("brier") > HARM_LIMIT * mean_of_other_draws("baseline"),
        cost=-mean_of_other_draws("brier_of_others"),
        favourable_rate=-mean_of_other_draws("favourable_rate"),
        true_positive_rate=-mean_of_other_draws("true_positive_rate"),
        weighted_rate=weighted.favourable_rate.to_numpy(),
        weighted_brier=weighted.brier.to_numpy(),
        forecast=shares.forecast_value,
        **{name: 1 - measure(sizes) for name, measure in MEASURES.items()},
    ).dropna(subset=["forecast", "harm"])


def _forecasts(files: pd.DataFrame) -> Iterator[dict[str, object]]:
    for labels, rows in files.groupby(_PART, sort=False):
        for truth, start in _QUANTITIES.items():
            value, low, high = (f"{start}_{end}" for end in ("value", "low", "high"))
            if value in rows and len(known := rows.dropna(subset=[truth, value])):
                yield {
                    **dict(zip(_PART, labels, strict=True)),
                    "measure": truth,
                    "rank_correlation": _ranks_by_draw(known, value, truth).mean(),
                    **_over_datasets(known, value, truth),
                    "skill": _skill(known[value], known[truth]),
                    "coverage": known[truth].between(known[low], known[high]).mean(),
                    "forecasts": len(known),
                }


def _indexes(files: pd.DataFrame, small: float) -> Iterator[dict[str, object]]:
    indexes = [name for name in (*_FITTED_RIVALS, "squared_residual", "forecast") if name in files]
    for labels, rows in files.groupby(_PART, sort=False):
        now = rows[rows.share == small]
        for index in indexes:
            ranks = _ranks_by_draw(now, index, "harm")
            guess = _from_other_datasets(now, index) if index in _FITTED_RIVALS else now[index]
            yield {
                **dict(zip(_PART, labels, strict=True)),
                "index": index,
                "rank_correlation": ranks.mean(),
                **_over_datasets(now, index, "harm"),
                "low": ranks.quantile(0.05),
                "high": ranks.quantile(0.95),
                "skill": _skill(guess, now.harm),
                "over_all_shares": _rank(rows, index, "harm"),
            }


def _skill(guess: pd.Series, truth: pd.Series) -> float:
    """Return R², the share of the true values' variance that the guesses explain."""
    return 1 - float(ratio(((guess - truth) ** 2).mean(), truth.var(ddof=0)))


def _rank(rows: pd.DataFrame, index: str, truth: str) -> float:
    """Return Spearman's correlation between two columns, or NaN if they vary too little."""
    values = rows[index]
    is_defined = values.notna().all() and values.nunique() > 1 and rows[truth].nunique() > 2
    return float(values.rank().corr(rows[truth].rank())) if is_defined else np.nan


def _ranks_by_draw(rows: pd.DataFrame, index: str, truth: str) -> pd.Series:
    """Return each draw's rank correlation over the groups, which uses one file per group."""
    return pd.Series([_rank(each, index, truth) for _, each in rows.groupby("draw")], dtype=float)


def _over_datasets(rows: pd.DataFrame, index: str, truth: str) -> dict[str, float]:
    """Return a 95% confidence interval for the mean rank correlation, by resampling datasets."""
    wide = rows.pivot(index=["dataset", "group"], columns="draw", values=[index, truth]).dropna()
    datasets = list(wide.groupby("dataset").indices.values())
    means = [np.nan]
    if len(datasets) > 2 and rows[index].nunique() > 1:
        values = np.array([wide[index], wide[truth]])  # The axes are variable, group and draw.
        for drawn in stream("datasets").integers(len(datasets), size=(_RESAMPLES, len(datasets))):
            ranks = rankdata(values[:, np.concatenate([datasets[i] for i in drawn])], axis=1)
            x, y = ranks - ranks.mean(axis=1, keepdims=True)
            spread = np.sqrt((x**2).sum(axis=0) * (y**2).sum(axis=0))
            means.append(ratio((x * y).sum(axis=0), spread).mean())
    low, high = pd.Series(means).quantile([0.025, 0.975])
    return {"rank_low": low, "rank_high": high}


def _from_other_datasets(rows: pd.DataFrame, index: str) -> pd.Series:
    """Predict each dataset's harms from an index, by a linear regression on the other datasets.

    Every index but `refit_gain` is squared first, because the harm is a squared error.
    """
    values = rows[index] ** (1 if index == "refit_gain" else 2)
    design = np.column_stack([np.ones(len(rows)), values])
    guess = pd.Series(np.nan, rows.index)
    for dataset in rows.dataset.unique():
        if (others := (rows.dataset != dataset).to_numpy()).any():
            guess[~others] = design[~others] @ np.linalg.lstsq(design[others], rows.harm[others])[0]
    return guess


def _intervals(files: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the coverage of the forecast's intervals, and how often its verdicts are right."""
    called_harmed = (files.verdict == "harmed") * 1.0
    cleared = (files.verdict == "not harmed").where(files.verdict.notna()).astype(float)
    checks = pd.DataFrame(
        {
            "coverage": files.harm.between(files.forecast_low, files.forecast_high),
            "cost_coverage": files.cost.between(files.forecast_cost_low, files.forecast_cost_high),
            "width": files.forecast_high - files.forecast_low,
            "called_harmed": called_harmed,
            "harms_found": called_harmed.where(files.is_harmed),
            "harms_denied": cleared.where(files.is_harmed & cleared.notna().all()),
            "false_harms": called_harmed.where(~files.is_harmed),
        }
    ).groupby([files[key] for key in (*_PART, "share")])
    table = checks.mean().assign(forecasts=checks.size()).reset_index()
    return table.sort_values(_PART, ascending=False, kind="stable")
