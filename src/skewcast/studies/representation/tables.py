"""Make the representation study's tables.

Every change is a paired difference between two models of one draw, tested on the same rows.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from skewcast.measures.counts import ratio
from skewcast.measures.criteria import CRITERIA
from skewcast.measures.uncertainty import student_margin
from skewcast.studies.representation import MORE_ROWS
from skewcast.studies.representation.skill import GROUP, judged_forecasts
from skewcast.tools.forecast.remedies import HARM_LIMIT
from skewcast.tools.forecast.results import REMEDIES

HARMED, OTHERS = f"harm over {HARM_LIMIT:.0%}", "the other groups"
REAL_ROWS = REMEDIES["equal_shares"]
VALIDATION, DEVELOPMENT, ALL, TOGETHER = "validation", "development", "all", "several small groups"
"""The parts of the study that are reported separately.

`ALL` replaces the first two if the study has no validation datasets.
"""

_SCORES = ["brier", "auc", "calibration", "brier_of_others", *CRITERIA]
_DECISIONS = ["favourable_rate", "true_positive_rate", "impact_ratio"]


def tables(
    stored: pd.DataFrame, small: float, validation: Collection[str] = ()
) -> dict[str, pd.DataFrame]:
    """Return all the study's tables by name. `small` is the share at which remedies are tried."""
    is_held_out = stored.dataset.isin(validation)
    part = np.where(is_held_out, VALIDATION, DEVELOPMENT if is_held_out.any() else ALL)
    stored = stored.assign(part=np.where(stored.small_groups > 1, TOGETHER, part))
    is_equal = stored.share == stored.groupby(GROUP).share.transform("max")
    plain = stored[stored.remedy == "none"]
    at_small = plain[plain.share == small]
    shares = _change_from(plain, stored[is_equal])
    arms = _change_from(stored.assign(remedy=stored.remedy.mask(is_equal, REAL_ROWS)), at_small)
    harm, decisions = _harm(shares), _decisions(arms)
    groups = _groups(harm[harm.share == small], decisions, at_small)

    # Leave out the cases of several small groups, which would count a group twice if it is also
    # studied on its own.
    kinds = groups.loc[groups.part != TOGETHER, [*GROUP, "harmed"]]
    kinds["groups"] = np.where(kinds.pop("harmed"), HARMED, OTHERS)
    alone = at_small[at_small.part != TOGETHER].dropna(subset="advice")
    advice = alone[[*GROUP, "draw"]].assign(groups="advised: " + alone.advice)
    remedied = pd.concat([arms[is_equal], arms[stored.remedy != "none"]])
    return {
        "harm": harm,
        "decisions": decisions,
        "groups": groups,
        "changes": _changes(shares[shares.share == small].merge(kinds)),
        **judged_forecasts(shares, arms, small),
        "remedies": _remedies(pd.concat([remedied.merge(kinds), remedied.merge(advice)])),
    }


def _change_from(rows: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    """Subtract the same draw's baseline from each score, and add the baseline's Brier score."""
    keys, scores = [*GROUP, "draw"], [*_SCORES, *_DECISIONS]
    before = rows[keys].merge(baseline, on=keys, how="left")[scores].set_axis(rows.index)
    return rows.assign(**(rows[scores] - before), baseline=before.brier)


def _mean(rows: pd.DataFrame, keys: list[str], column: str, name: str) -> pd.DataFrame:
    """Return the mean of a column for each key, with a 95% confidence interval over the draws."""
    by_draw = rows.groupby([*keys, "draw"], sort=False)[column].mean().groupby(keys, sort=False)
    mean, margin = by_draw.mean(), student_margin(by_draw.sem(), by_draw.count() - 1)
    return pd.DataFrame({name: mean, "low": mean - margin, "high": mean + margin})


def _harm(rows: pd.DataFrame) -> pd.DataFrame:
    """Tabulate each group's mean harm at every share."""
    keys = [*GROUP, "share"]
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


def _decisions(arms: pd.DataFrame) -> pd.DataFrame:
    """Tabulate how each share and remedy changes each group's decisions and error."""
    keys = [*GROUP, "share", "remedy", "favourable"]
    means = arms.groupby(keys, sort=False)[["brier", "baseline", *_DECISIONS]].mean()
    table = _mean(arms, keys, "favourable_rate", "favourable_rate").assign(
        **means[["true_positive_rate", "impact_ratio", "brier"]],
        relative_brier=ratio(means.brier, means.baseline),
    )
    return table.reset_index()


def _groups(harm: pd.DataFrame, decisions: pd.DataFrame, at_small: pd.DataFrame) -> pd.DataFrame:
    """Tabulate each group's harm by cause, and what an equal share does to its decisions."""
    real, more_rows = (
        decisions[decisions.remedy == arm].set_index(GROUP) for arm in (REAL_ROWS, MORE_ROWS)
    )
    before = at_small.groupby(GROUP)
    table = harm.set_index(GROUP)[["harm", "low", "high", "forecast", "relative_harm"]]
    return table.assign(
        harmed=table.relative_harm > HARM_LIMIT,
        outvoted=table.harm + more_rows.brier.reindex(table.index),
        too_few_rows=0 - more_rows.brier,
        favourable_rate=real.favourable_rate,
        ratio_before=before.impact_ratio.mean(),
        ratio_after=before.impact_ratio.mean() + real.impact_ratio,
        favourable=real.favourable,
        part=before.part.first(),
    ).reset_index()


def _changes(rows: pd.DataFrame) -> pd.DataFrame:
    """Tabulate each measure's mean change, and count the groups where it is significant."""
    long = rows.melt([*GROUP, "draw", "groups"], _SCORES, "measure")
    keys = ["classifier", "groups", "measure"]
    each = _mean(long, [*keys, "dataset", "group"], "value", "change")
    counts = pd.DataFrame({"higher": each.low > 0, "lower": each.high < 0, "out_of": 1})
    table = _mean(long, keys, "value", "change").join(counts.groupby(keys).sum()).reset_index()
    return table.sort_values(["classifier", "groups"], ascending=[False, True], kind="stable")


def _remedies(rows: pd.DataFrame) -> pd.DataFrame:
    """Tabulate each remedy's mean effects, and count the groups where they are significant."""
    rows = rows.assign(won_back=-rows.brier).sort_values(
        ["classifier", "groups"], ascending=[False, True], kind="stable"
    )
    keys = ["classifier", "groups", "remedy"]
    each = _mean(rows, [*keys, "dataset", "group"], "won_back", "won_back")
    rates = _mean(rows, [*keys, "dataset", "group"], "favourable_rate", "rate").dropna()
    means = rows.groupby([*keys, "draw"])[_SCORES].mean().groupby(keys).mean()
    table = _mean(rows, keys, "won_back", "won_back").assign(
        cost_to_others=means.brier_of_others,
        selection_gap=means.independence,
        made_worse=(each.high < 0).groupby(keys).sum(),
        lose_decisions=(rates.high < 0).groupby(keys).sum(),
        gain_decisions=(rates.low > 0).groupby(keys).sum(),
        out_of=each.groupby(keys).size(),
    )
    return table.reset_index()
