import pandas as pd
import pytest

from skewcast.studies.robustness.tables import claim_shares, unexplained


def test_claim_shares_leave_out_undefined_verdicts():
    verdicts = ["holds", "partly holds", "does not hold", "holds", "undefined"]
    judged = pd.DataFrame(
        {"claim": "c", "statement": "s", "verdict": verdicts, "crossed": [True] * 3 + [False] * 2}
    )
    assert claim_shares(judged).iloc[0, 2:].tolist() == pytest.approx([4, 1 / 2, 3 / 4, 1 / 3, 1])


def test_a_number_is_unexplained_only_if_no_variant_comes_near():
    numbers = pd.DataFrame(
        {
            "table": 6,
            "row": list("aabb"),
            "column": "gini",
            "variant": list("vwvw"),
            "published": 0.0,
        }
    ).assign(ours=[0.3, 0.01, 0.3, -0.2], difference=lambda rows: rows.ours)
    assert unexplained(numbers)[["row", "nearest", "variant"]].to_numpy().tolist() == [
        ["b", -0.2, "w"]
    ]
