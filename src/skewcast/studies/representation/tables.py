"""The study's tables. Every change is paired: the same draw, tested on the same rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from skewcast.measures.balance import MEASURES
from skewcast.measures.counts import ratio
from skewcast.measures.criteria import CRITERIA
from skewcast.measures.uncertainty import student_margin
from skewcast.tools.forecast.harm import CLEAR_HARM

HARMED, OTHERS = "harm over 5%", "the other groups"
REAL_ROWS = "real rows"

_GROUP = ["dataset", "group", "classifier"]
_SCORES = ["brier", "auc", "calibration", "brier_of_others", *CRITERIA]
_RIVALS = ["base_rate_gap", "refit_gain", "mean_residual"]


def tables(stored: pd.DataFrame, small: float) -> dict[str, pd.DataFrame]:
    plain = stored[stored.remedy == "none"]
    equal = plain[plain.share == plain.share.max()]
    rows = _less(plain, equal)
    harm = _harm(rows)
    groups = harm[harm.share == small].drop(columns="share")
    kinds = groups[_GROUP].assign(
        groups=np.where(groups.relative_harm > CLEAR_HARM, HARMED, OTHERS)
    )
    files = _files(rows)
    at_small = plain[plain.share == small]
    cures = pd.concat([equal.assign(remedy=REAL_ROWS), stored[stored.remedy != "none"]])
    calls = at_small[[*_GROUP, "draw"]].assign(groups="advised: " + at_small.advice).dropna()
    cured = _less(cures, at_small)
    return {
        "harm": harm,
        "groups": groups[[*_GROUP, "harm", "low", "high", "forecast", "relative_harm"]],
        "changes": _changes(rows[rows.share == small].merge(kinds)),
        "indexes": pd.DataFrame(_indexes(files, small)),
        "intervals": _intervals(files),
        "remedies": _remedies(pd.concat([cured.merge(kinds), cured.merge(calls)])),
    }


def _less(rows: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    """Each score as its change from the baseline's, whose Brier score is kept beside it."""
    keys = [*_GROUP, "draw"]
    before = rows[keys].merge(baseline, on=keys, how="left")[_SCORES].set_axis(rows.index)
    return rows.assign(**(rows[_SCORES] - before), baseline=before.brier)


def _mean(rows: pd.DataFrame, keys: list[str], column: str, name: str) -> pd.DataFrame:
    """The mean over groups, with a 95% interval over the draws."""
    by_draw = rows.groupby([*keys, "draw"], sort=False)[column].mean().groupby(keys, sort=False)
    mean, margin = by_draw.mean(), student_margin(by_draw.sem(), by_draw.count() - 1)
    return pd.DataFrame({name: mean, "low": mean - margin, "high": mean + margin})


def _harm(rows: pd.DataFrame) -> pd.DataFrame:
    keys = [*_GROUP, "share"]
    means = rows.groupby(keys, sort=False).mean(numeric_only=True)
    table = _mean(rows, keys, "brier", "harm").assign(
        forecast=means.forecast_value,
        relative_harm=ratio(means.brier, means.baseline),
        cost_to_others=0 - means.brier_of_others,
        auc_loss=0 - means.auc,
        **means[["calibration", *CRITERIA]],
        training_rows=means.rows.astype(int),
    )
    return table.reset_index()


def _changes(rows: pd.DataFrame) -> pd.DataFrame:
    long = rows.melt([*_GROUP, "draw", "groups"], _SCORES, "measure")
    keys = ["classifier", "groups", "measure"]
    each = _mean(long, [*keys, "dataset", "group"], "value", "change")
    counts = pd.DataFrame({"higher": each.low > 0, "lower": each.high < 0, "out_of": 1})
    table = _mean(long, keys, "value", "change").join(counts.groupby(keys).sum()).reset_index()
    return table.sort_values(["classifier", "groups"], ascending=[False, True], kind="stable")


def _files(rows: pd.DataFrame) -> pd.DataFrame:
    """Each training file that was forecast, with the truth from the other draws."""
    by_case = rows.groupby([*_GROUP, "share"])

    def elsewhere(column: str) -> np.ndarray:
        others = by_case[column].transform("size") - 1
        return ratio(by_case[column].transform("sum") - rows[column], others)

    sizes = np.column_stack([rows.share, 1 - rows.share])
    return rows.assign(
        truth=elsewhere("brier"),
        true_cost=-elsewhere("brier_of_others"),
        forecast=rows.forecast_value,
        **{name: 1 - measure(sizes) for name, measure in MEASURES.items()},
    ).dropna(subset=["forecast", "truth"])


def _indexes(files: pd.DataFrame, small: float) -> Iterator[dict[str, object]]:
    for classifier, rows in files.groupby("classifier", sort=False):
        now = rows[rows.share == small]
        for index in [*MEASURES, *_RIVALS, "forecast"]:
            ranks = pd.Series([_rank(each, index) for _, each in now.groupby("draw")], dtype=float)
            guess = now.forecast if index == "forecast" else _from_other_datasets(now, index)
            yield {
                "classifier": classifier,
                "index": index,
                "rank_correlation": ranks.mean(),
                "low": ranks.quantile(0.05),
                "high": ranks.quantile(0.95),
                "skill": 1 - float(ratio(((guess - now.truth) ** 2).mean(), now.truth.var(ddof=0))),
                "over_all_shares": _rank(rows, index),
            }


def _rank(rows: pd.DataFrame, index: str) -> float:
    values = rows[index]
    is_defined = values.notna().all() and values.nunique() > 1 and rows.truth.nunique() > 2
    return float(values.rank().corr(rows.truth.rank())) if is_defined else np.nan


def _from_other_datasets(rows: pd.DataFrame, index: str) -> pd.Series:
    """A rival is not in units of harm, so it gets a line. All but a gain are squared first."""
    values = rows[index] ** (1 if index == "refit_gain" else 2)
    design = np.column_stack([np.ones(len(rows)), values])
    guess = pd.Series(np.nan, rows.index)
    for dataset in rows.dataset.unique():
        if (others := (rows.dataset != dataset).to_numpy()).any():
            guess[~others] = (
                design[~others] @ np.linalg.lstsq(design[others], rows.truth[others])[0]
            )
    return guess


def _intervals(files: pd.DataFrame) -> pd.DataFrame:
    checks = files.assign(
        coverage=files.truth.between(files.forecast_low, files.forecast_high),
        cost_coverage=files.true_cost.between(files.forecast_cost_low, files.forecast_cost_high),
        called_harmed=files.advice != "nothing",
        width=files.forecast_high - files.forecast_low,
    ).groupby(["classifier", "share"])
    means = checks[["coverage", "cost_coverage", "width", "called_harmed"]].mean()
    table = means.assign(forecasts=checks.size()).reset_index()
    return table.sort_values("classifier", ascending=False, kind="stable")


def _remedies(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(won_back=-rows.brier).sort_values(
        ["classifier", "groups"], ascending=[False, True], kind="stable"
    )
    keys = ["classifier", "groups", "remedy"]
    each = _mean(rows, [*keys, "dataset", "group"], "won_back", "won_back")
    means = rows.groupby([*keys, "draw"])[_SCORES].mean().groupby(keys).mean()
    table = _mean(rows, keys, "won_back", "won_back").assign(
        cost_to_others=means.brier_of_others,
        selection_gap=means.independence,
        made_worse=(each.high < 0).groupby(keys).sum(),
        out_of=each.groupby(keys).size(),
    )
    return table.reset_index()
