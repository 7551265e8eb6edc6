"""The paper's answers to its three research questions, as checks on this study's tables.

The paper states its answers in words. The rules here are one interpretation of those words, and the
paper's own tables pass them.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from skewcast.reporting.verdicts import Claim, judge, span
from skewcast.studies.imbalance.analysis.paper import MEASURES

_SMOOTH = ["gini", "shannon", "simpson"]
"""The balance measures that use every group's size, and not just the two extremes."""
_SUFFICIENCY = ["sufficiency_pp", "sufficiency_pn"]
_OTHER_CRITERIA = ["independence", "separation_tp", "separation_fp"]
_WELL_EXPLAINED = 0.8
"""The adjusted R² above which an intersection's value counts as set by its attributes."""
_ALPHA = 0.05
"""The significance level of the checks on p-values."""

Tables = Mapping[str, pd.DataFrame]


def verdicts(
    tables: Tables, trends: pd.DataFrame, models: pd.DataFrame, further: Sequence[str] = ()
) -> pd.DataFrame:
    """Judge each of the paper's claims, and return a row for each.

    Claims about single attributes are also checked on the `further` attributes. Custom balance
    measures are left out, because the paper claims nothing about them.
    """
    own = [name for name in tables["table_04"].iloc[:, 0] if name not in MEASURES]
    indexed = {
        name: table.set_index(table.columns[0]).drop(index=own, columns=own, errors="ignore")
        for name, table in tables.items()
    }
    others = [_differences(tables["all_attributes"], name) for name in further]
    trends = trends[trends.measure.isin(MEASURES)]
    return judge([*_rq1(indexed), *_rq2(indexed, trends), *_rq3(indexed, others)], models)


def _differences(all_attributes: pd.DataFrame, attribute: str) -> pd.DataFrame:
    """Return the equivalent of Table 9 for a further attribute."""
    rows = all_attributes[all_attributes.attribute == attribute]
    return rows.pivot(index="criterion", columns="measure", values="difference")[MEASURES]


def _rq1(tables: Tables) -> list[Claim]:
    balance, unfair = tables["table_04"].adjusted_r2, tables["table_05"].adjusted_r2
    significance = _ALPHA - tables["table_05"].p_value
    return [
        Claim(
            "RQ1.1",
            "An intersection's Gini, Shannon and Simpson balance follows from its attributes'.",
            f"Table 4: adjusted R² above {_WELL_EXPLAINED}",
            balance[_SMOOTH] - _WELL_EXPLAINED,
            f"R² {span(balance[_SMOOTH])}",
        ),
        Claim(
            "RQ1.2",
            "Its imbalance ratio follows less well.",
            "Table 4: adjusted R² below that of each other measure",
            balance[_SMOOTH] - balance["imbalance_ratio"],
            f"R² {span(balance['imbalance_ratio'])}",
        ),
        Claim(
            "RQ1.3",
            "An intersection's unfairness is partly, and only partly, set by its attributes'.",
            f"Table 5: p below {_ALPHA} and adjusted R² below {_WELL_EXPLAINED}",
            np.minimum(significance, _WELL_EXPLAINED - unfair),
            f"R² {span(unfair)}",
        ),
        Claim(
            "RQ1.4",
            "Unfairness follows from the single attributes less well than balance does.",
            "Table 5: adjusted R² below the mean of Table 4's",
            balance.mean() - unfair,
            f"mean R² {span(unfair.mean())} against {span(balance.mean())}",
        ),
    ]


def _rq2(tables: Tables, trends: pd.DataFrame) -> list[Claim]:
    curves = trends.groupby(["measure", "criterion"]).unfairness
    fall = (curves.first() - curves.last()).where(curves.size() > 1)
    return [
        Claim(
            "RQ2.1",
            "The less balanced an intersection, the higher its measured unfairness.",
            f"Table 6: correlation negative, with p below {_ALPHA}",
            np.minimum(-tables["table_06"], _ALPHA - tables["p_values_06"]),
            f"ρ {span(tables['table_06'])}",
        ),
        Claim(
            "RQ2.2",
            "Unfairness trends downwards as balance rises.",
            "Figure 1: the curve ends lower than it starts",
            fall,
            f"falls by {span(100 * fall, 1)} points",
        ),
    ]


def _rq3(tables: Tables, further: list[pd.DataFrame]) -> list[Claim]:
    single = pd.concat([tables["table_09"], tables["table_12"], *further])
    source = "Tables 9 and 12, and the further attributes" if further else "Tables 9 and 12"
    both = tables["table_14"]
    ratio = both.imbalance_ratio
    return [
        Claim(
            "RQ3.1",
            "Combining a single attribute with the target helps to detect a lack of sufficiency.",
            f"{source}: difference positive",
            single.loc[_SUFFICIENCY],
            f"differences {span(single.loc[_SUFFICIENCY])}",
        ),
        Claim(
            "RQ3.2",
            "It hinders detecting a lack of independence or separation.",
            f"{source}: difference negative",
            -single.loc[_OTHER_CRITERIA],
            f"differences {span(single.loc[_OTHER_CRITERIA])}",
        ),
        Claim(
            "RQ3.3",
            "For an intersection, the target helps Gini, Shannon and Simpson with sufficiency.",
            "Table 14: difference positive",
            both.loc[_SUFFICIENCY, _SMOOTH],
            f"differences {span(both.loc[_SUFFICIENCY, _SMOOTH])}",
        ),
        Claim(
            "RQ3.4",
            "It helps the imbalance ratio with independence and separation instead.",
            "Table 14: difference positive for those, and negative for sufficiency",
            pd.concat([ratio[_OTHER_CRITERIA], -ratio[_SUFFICIENCY]]),
            f"differences {span(ratio[_OTHER_CRITERIA])}; sufficiency {span(ratio[_SUFFICIENCY])}",
        ),
    ]
