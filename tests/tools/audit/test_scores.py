import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.metrics import auc as area_under
from sklearn.metrics import roc_auc_score
from support.commands import skewcast

from skewcast import SkewcastError, audit_predictions
from skewcast.measures.deviations import against_the_rest

SIZES = {"a": 2000, "b": 300, "c": 60, "d": 25, "e": 8}


def scored(seed=0, sizes=SIZES, centre=-1.0):
    """A score that is calibrated, and as good in every group."""
    rng = np.random.default_rng(seed)
    group = np.repeat(list(sizes), list(sizes.values()))
    score = expit(rng.normal(centre, 1.3, len(group)))
    return pd.DataFrame({"group": group, "s": score, "y": 1 * (rng.random(len(group)) < score)})


def audited(table, protected="group", **options):
    return audit_predictions(table, protected, target="y", prediction="s", **options)


def scores_in(report, index=0):
    groups = report.to_dict()["attributes"][index]["groups"]
    return {" ".join(group["values"]): group["score"] for group in groups}


@pytest.mark.parametrize(
    ("seed", "digits", "weighted", "threshold"),
    [(0, 1, False, None), (1, 1, True, 0.4), (2, 2, True, None), (3, 9, False, 0.4)],
)
def test_the_numbers_equal_scikit_learns_with_ties_and_weights(seed, digits, weighted, threshold):
    rng = np.random.default_rng(seed)
    table = scored(seed, {"a": 40, "b": 15, "c": 3})
    table = table.assign(s=table.s.round(digits), sex=rng.choice(["f", "m", None], len(table)))
    table["w"] = rng.lognormal(size=len(table)) if weighted else 1
    table = table.assign(s=table.s.mask(table.index == 0), y=table.y.mask(table.index == 1))
    report = audited(table, ["group", "sex"], weight="w" if weighted else None, threshold=threshold)
    for index, columns in enumerate([["group"], ["sex"], ["group", "sex"]]):
        found = scores_in(report, index)
        for values, rows in table.dropna(subset=["s", "y"]).groupby(columns):
            score = found[" ".join(values)]
            both = rows.y.nunique() == 2
            auc = roc_auc_score(rows.y, rows.s, sample_weight=rows.w) if both else None
            mean, observed = np.average(rows[["s", "y"]], axis=0, weights=rows.w)
            own = [score[key]["value"] for key in ("auc", "mean", "observed", "calibration_gap")]
            assert own == pytest.approx([auc, mean, observed, mean - observed])
            assert score["n"] == len(rows)


def test_a_table_of_counts_equals_its_rows_and_their_order_is_of_no_account():
    rows = scored().assign(s=lambda table: table.s.round(1))
    counts = rows.value_counts().reset_index()
    first, second = audited(rows).to_frame(), audited(counts, count="count").to_frame()
    pd.testing.assert_frame_equal(first, second)
    assert first.score_auc_low.count() >= 4


def test_in_a_large_group_the_interval_is_delongs():
    rows = scored(sizes={"a": 3000, "b": 10})[:3000]
    wins = rows.s[rows.y == 1].to_numpy()[:, None] > rows.s[rows.y == 0].to_numpy()
    error = np.sqrt(sum(wins.mean(axis=i).var() / wins.shape[1 - i] for i in (0, 1)))
    auc = scores_in(audited(rows))["a"]["auc"]
    assert auc["high"] - auc["low"] == pytest.approx(2 * 1.96 * error, rel=0.02)


def test_against_a_huge_rest_the_test_is_the_exact_binomial_one():
    _, p_values = against_the_rest(np.array([0.3, 1 / 20]), np.array([1e12, 20]))
    assert p_values == pytest.approx([2 * binomtest(1, 20, 0.3, "less").pvalue] * 2, rel=1e-4)


@pytest.mark.parametrize(("centre", "weight"), [(0, None), (-2.5, "w")])
def test_intervals_hold_and_an_even_score_is_rarely_flagged(centre, weight):
    population = scored(0, {"all": 400_000}, centre)
    mean = population.s.mean()
    truth = {"auc": roc_auc_score(population.y, population.s), "mean": mean, "observed": mean}
    truth["calibration_gap"] = 0
    held, flagged = [], 0
    for seed in range(1, 61):
        weights = np.random.default_rng(-seed % 1000).lognormal(0, 0.7, sum(SIZES.values()))
        report = audited(scored(seed, centre=centre).assign(w=weights), weight=weight)
        flagged += report.flagged
        held += [
            (key, score[key]["low"] <= value <= score[key]["high"])
            for score in scores_in(report).values()
            for key, value in truth.items()
            if score[key]["value"] is not None
        ]
    assert pd.DataFrame(held).groupby(0)[1].mean().between(0.92, 0.995).all()
    assert flagged <= 0.07 * 60


@pytest.mark.parametrize("threshold", [None, 0.3])
def test_a_group_that_the_score_serves_badly_is_named(threshold):
    table = scored(sizes={"a": 3000, "b": 600, "c": 600})
    is_b, is_c = table.group == "b", table.group == "c"
    table.loc[is_b, "s"] = np.random.default_rng(0).permutation(table.s[is_b])
    table.loc[is_c, "s"] = expit(logit(table.s[is_c]) - 1)
    report = audited(table, threshold=threshold)
    lines = [line for line in report.findings if line.startswith("The score")]
    assert report.flagged
    assert len(lines) == 2
    assert "ranks less well among people whose group is b" in lines[0]
    assert "is calibrated differently for people whose group is c" in lines[1]
    gap = scores_in(report)["c"]["calibration_gap"]
    n_tests = 2 + (5 if threshold else 0)
    assert gap["p_adjusted"] / gap["p_value"] == pytest.approx(3 * n_tests)


def test_what_is_undefined_is_said():
    table = scored().assign(s=lambda rows: 300 + 500 * rows.s)
    table.loc[table.group == "e", "y"] = 0
    report = audited(table)
    assert scores_in(report)["e"]["auc"]["value"] is None
    assert scores_in(report)["a"]["calibration_gap"] is None
    assert "only one outcome, and so no AUC: 'e'" in " ".join(report.findings)
    assert "so calibration is not measured" in " ".join(report.findings)
    assert "Reliability" not in report.to_html()


def test_the_curves_are_those_of_the_numbers_and_labels_stay_text():
    table = scored().replace({"group": {"a": "<b>女"}})
    report = audited(table)
    curves = report.to_dict()["attributes"][0]["score_curves"][0]
    area = area_under(curves["false_positive_rates"], curves["true_positive_rates"])
    assert area == pytest.approx(scores_in(report)["<b>女"]["auc"]["value"], abs=0.002)
    rows = table[table.group == "<b>女"]
    bins = rows.groupby(pd.qcut(rows.s, 10), observed=True)[["s", "y"]].mean()
    assert curves["mean_scores"] == pytest.approx(bins.s.tolist())
    assert [each["value"] for each in curves["observed"]] == pytest.approx(bins.y.tolist())
    page = report.to_html()
    assert "<bdi>&lt;b&gt;女</bdi>" in page
    assert "nan" not in page.lower()


@pytest.mark.parametrize("option", [{"fail_below": 0.8}, {"compare": "y"}, {"period": "year"}])
def test_what_needs_decisions_asks_for_a_threshold(option):
    with pytest.raises(SkewcastError, match=f"{next(iter(option))} needs decisions"):
        audited(scored().assign(year=2024), **option)


def test_the_command_needs_no_threshold(tmp_path):
    scored().to_csv(tmp_path / "s.csv", index=False, sep=";", decimal=",")
    done = skewcast(f"audit {tmp_path}/s.csv --protected group --target y --score s --fail-on-flag")
    assert done.code == 0
    assert f"has an AUC of {roc_auc_score(scored().y, scored().s):.3f}" in done.text
    assert "No threshold was given" in done.text
