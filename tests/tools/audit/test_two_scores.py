"""What a validator asks of scores: a paired comparison, a control group, and other thresholds."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

from skewcast import SkewcastError, audit_predictions, find_alternatives
from skewcast.data.people import People
from skewcast.tools.audit.scores.comparison import compare_scores


def scored(n=3000, seed=0, base=0):
    rng = np.random.default_rng(seed)
    g = rng.choice(["a", "b", "c"], n, p=[0.5, 0.3, 0.2])
    x, z = rng.normal(size=(2, n))
    x += 0.6 * (g == "c") - 0.6 * (g == "b")
    y = (rng.random(n) < expit(base + x + z)).astype(int)
    scores = {"old": expit(base + x), "new": expit(base + x + 0.7 * z + 0.2)}
    return pd.DataFrame({"g": g, "x": x, "z": z, "y": y, **scores})


def audit(table, **options):
    return audit_predictions(table, "g", target="y", prediction="old", **options).to_dict()


@pytest.mark.parametrize("threshold", [None, 0.5])
def test_changes_equal_scikit_learns_and_a_paired_t_test(threshold):
    table = scored()
    result = audit(table, compare="new", threshold=threshold)
    comparison = result["comparison"]
    groups = zip(comparison["attributes"][0]["groups"], table.groupby("g"), strict=True)
    for found, rows in [(comparison, table), *((group, own) for group, (_, own) in groups)]:
        for key, measure in (("auc", roc_auc_score), ("brier", brier_score_loss)):
            own, other = (measure(rows.y, rows[name]) for name in ("old", "new"))
            numbers = [found[key][name] for name in ("value", "other", "change")]
            assert numbers == pytest.approx([own, other, other - own])
        gap = found["calibration_gap"]
        assert gap["value"] == pytest.approx((rows.old - rows.y).mean())
        ends = stats.ttest_rel(rows.new, rows.old).confidence_interval()
        assert (gap["low"], gap["high"]) == pytest.approx(ends)
    assert any("would take the AUC from" in line for line in result["findings"])


def test_counted_rows_are_compared_like_repeated_ones():
    table = scored(400).assign(n=np.arange(400) % 3 + 1)
    counted = audit(table, compare="new", count="n")["comparison"]
    repeated = audit(table.loc[table.index.repeat(table.n)].drop(columns="n"), compare="new")
    for key in ("auc", "calibration_gap"):
        assert counted[key] == pytest.approx(repeated["comparison"][key])


@pytest.mark.parametrize(("rows", "base"), [(40, 0), (150, -2.5), (1000, 0)])
def test_the_paired_intervals_hold(rows, base):
    def changes(table):
        people = People([pd.Series(pd.Categorical(["all"] * len(table)), name="g")])
        # With no attributes, only the overall changes are computed.
        return compare_scores(people, table.old, table.new, table.y.to_numpy(), {"attributes": []})

    population = scored(300_000, base=base)
    truth = changes(population)
    found = [changes(population[start : start + rows]) for start in range(0, 300_000, rows)[:600]]
    for key in ("auc", "calibration_gap", "brier"):
        ends = [each[key] for each in found if not np.isnan(each[key]["low"])]
        assert (
            0.92 <= np.mean([e["low"] <= truth[key]["change"] <= e["high"] for e in ends]) < 0.995
        )


@pytest.mark.parametrize("favourable", [0, 1])
@pytest.mark.parametrize("options", [{}, {"threshold": 0.5}])
def test_the_ratio_at_each_share_equals_that_of_pandas(favourable, options):
    table = scored()
    curve = audit(table, favourable=favourable, **options)["attributes"][0]["ratio_by_share"]
    assert sorted(curve["shares"]) == pytest.approx(np.arange(1, 20) / 20, abs=1e-3)
    ranks = table.old.rank(ascending=not favourable)
    for share, ratio in zip(curve["shares"], curve["ratios"], strict=True):
        rates = (ranks <= round(share * len(table))).groupby(table.g).mean()
        assert ratio == pytest.approx(rates.min() / rates.max())


def test_the_findings_are_against_the_control_group():
    table = scored()
    rates = (table.old >= 0.5).groupby(table.g).mean()
    result = audit(table, threshold=0.5, favourable=1, reference={"g": "A"})
    assert f"is {rates.b / rates.a:.3f}, for b against the reference, a." in result["findings"][0]
    assert result["attributes"][0]["impact"]["to_reference"]["verdict"] == "fails"
    assert not any(f"{rates.b / rates.c:.3f}" in line for line in result["findings"])


@pytest.mark.parametrize("positive", [0, 1])
def test_a_search_raises_the_ratio_to_the_control_group_and_reports_calibration(positive):
    table = scored(6000)[["g", "x", "z", "y"]]
    table.loc[(table.g == "b") & (table.index % 4 == 0), "y"] = 1
    options = {"target": "y", "positive": positive, "favourable": 1, "max_loss": 0.03}
    result = find_alternatives(table, "g", reference={"g": "a"}, **options).to_dict()
    a, b, c = result["attributes"][0]["groups"]
    assert result["confirmed"]
    for model in ("baseline", "tested"):
        rates = [group["selection_rate"][model] for group in (a, b, c)]
        assert result[model]["ratio"]["value"] == pytest.approx(min(rates) / rates[0])
    gap = b["calibration_gap"]["baseline"]
    assert gap["low"] < gap["value"] < gap["high"]
    assert gap["value"] == pytest.approx(-0.11 if positive else 0.11, abs=0.04)
    # Group b's extra positives raise everyone's probabilities, which the large group a shows best.
    verb = "overstate" if positive else "understate"
    size = abs(a["calibration_gap"]["tested"]["value"])
    said = f"miscalibrated for a: they {verb} the rate of '{positive}' by {100 * size:.1f} "
    assert any(said in line for line in result["findings"])


def test_a_control_group_must_be_large():
    table = scored()[["g", "x", "z", "y"]]
    table.loc[:20, "g"] = "few"
    with pytest.raises(SkewcastError, match="Name a larger group"):
        find_alternatives(table, "g", target="y", favourable=1, reference={"g": "few"})
