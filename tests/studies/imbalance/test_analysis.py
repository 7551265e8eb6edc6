import numpy as np
import pandas as pd
import pytest
from skmisc.loess import loess
from support.configs import dataset_of, random_dataset, study_of

from skewcast import SkewcastError
from skewcast.reporting.verdicts import usefulness
from skewcast.studies.imbalance.analysis import rq1, rq3
from skewcast.studies.imbalance.analysis.claims import verdicts
from skewcast.studies.imbalance.analysis.paper import MEASURES, published
from skewcast.studies.imbalance.analysis.rq2 import trends
from skewcast.studies.imbalance.analysis.smoothing import smooth
from skewcast.studies.imbalance.attributes import attributes, roles


def paper_tables(results):
    return rq1.tables(results) | rq3.tables(results)


@pytest.fixture(scope="module")
def results():
    return study_of(random_dataset(), seeds=2, shares=[0.05, 0.3, 0.5, 0.9])


def test_each_dataset_has_the_papers_six_attributes(results):
    plain = ["sex", "education", "sex_education"]
    assert set(results.by_attribute) == {*plain, *(f"{name}_target" for name in plain)}
    assert len(results.measures) == 2 * 13 * 4 * 6


def test_the_paper_counts_empty_groups_for_single_attributes_only(results):
    one_off = results.measures.query("distribution == 'one_off' and p == 0.5")
    ratios = one_off.groupby("attribute").imbalance_ratio
    assert ratios.max()["education"] == 0
    assert ratios.min()["sex_education"] > 0.5


def test_regressions_equal_least_squares_in_percent(results):
    sex, education, both = (100 * results.by_attribute[name].gini for name in results.roles.studied)
    matrix = np.column_stack([np.ones(len(sex)), sex, education])
    coefficients, (residual,), *_ = np.linalg.lstsq(matrix, both)
    tables = paper_tables(results)
    row = tables["table_04"].set_index("measure").loc["gini"]
    assert row[["c_0", "c_sex", "c_education"]].tolist() == pytest.approx(coefficients)
    assert row.adjusted_r2 == pytest.approx(1 - residual / (len(sex) - 3) / both.var())
    anova = tables["anova_04"].set_index(["measure", "term"])
    assert anova.sum_of_squares["gini", "residual"] == pytest.approx(residual)


def test_correlations_and_their_differences_equal_pandas(results):
    def rho(attribute):
        rows = results.by_attribute[attribute]
        return rows.shannon.corr(rows.sufficiency_pp, method="spearman")

    cell = {k: table.shannon[3] for k, table in paper_tables(results).items() if "shannon" in table}
    assert cell["table_10"] == pytest.approx(rho("education"))
    assert cell["table_14"] == pytest.approx(rho("sex_education") - rho("sex_education_target"))


def test_a_grid_of_one_dataset_gives_undefined_tables_and_verdicts():
    single = study_of(random_dataset(), seeds=1, shares=[0.5], distributions=["balance"])
    tables = paper_tables(single)
    assert tables["table_06"][list(MEASURES)].isna().all(axis=None)
    assert set(verdicts(tables, trends(single), single.measures).verdict) == {"undefined"}


def verdicts_on_published(sign):
    tables = {}
    for number, cells in published().groupby("table"):
        table = cells.pivot(index="row", columns="column", values="published")
        tables[f"table_{number:02}"] = (
            sign * table if number > 5 else table.assign(p_value=0)
        ).reset_index()
    tables["p_values_06"] = tables["table_06"].assign(**dict.fromkeys(MEASURES, 0.0))
    curve = pd.DataFrame({"measure": "gini", "criterion": "independence", "unfairness": [sign, 0]})
    models = pd.DataFrame({"true_positive_rate": [0.5], "positive_rate": 0.2})
    return verdicts(tables, curve, models).set_index("claim").verdict


def test_the_papers_own_tables_pass_the_rules_and_their_negation_fails():
    assert set(verdicts_on_published(1)) == {"holds"}
    assert set(verdicts_on_published(-1).loc["RQ2.1":]) == {"does not hold"}


def test_the_smoother_is_loess():
    rng = np.random.default_rng(0)
    x = rng.random(400)
    y = np.sin(6 * x) + rng.normal(0, 0.3, 400)
    curve, model = smooth(x, y), loess(x, y, surface="direct")
    model.fit()
    assert len(curve) == 101
    assert curve.y.to_numpy() == pytest.approx(
        model.predict(curve.x.to_numpy(copy=True)).values, abs=0.05
    )


def test_the_smoother_survives_ties():
    curve = smooth([0] * 8 + [0.5, 1], range(1, 11))
    assert curve.iloc[0, :2].tolist() == pytest.approx([0, 4.5])
    assert curve.notna().all(axis=None)


def test_attribute_names_that_clash_are_refused():
    protected = ["a", "b", "a_b"]
    with pytest.raises(SkewcastError, match="the same name"):
        attributes(protected, roles(protected, "a", "b"))


@pytest.mark.parametrize("name", ["logistic", "sklearn.linear_model.LogisticRegression"])
def test_a_rare_target_gets_a_warning_unless_the_threshold_follows_it(name):
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    target = rng.random(2000) < 1 / (1 + np.exp(2.6 - 0.6 * x))
    data = dataset_of(x, rng.integers(2, size=2000), rng.integers(3, size=2000), target)
    grid = {"seeds": 1, "shares": [0.3, 0.5], "distributions": ["balance"]}
    half, base_rate = (
        study_of(data, classifier={"name": name, "threshold": threshold}, **grid).measures
        for threshold in (0.5, "base_rate")
    )
    assert "decide nothing" in usefulness(half)[-1]
    assert len(usefulness(base_rate)) == 1
    assert base_rate.positive_rate.mean() == pytest.approx(0.4, abs=0.1)


def test_a_curve_knows_where_it_has_no_data():
    x = np.r_[np.linspace(0, 0.2, 50), np.linspace(0.8, 1, 50)]
    curve = smooth(x, x**2)
    assert (curve.nearby[curve.x.between(0.3, 0.7)] == 0).all()
    assert (curve.nearby[curve.x < 0.2] > 0).all()


@pytest.mark.parametrize("strategy", ["prior", "stratified"])
def test_a_classifier_that_decides_nothing_bears_out_no_claim(strategy):
    dummy = {"name": "sklearn.dummy.DummyClassifier", "parameters": {"strategy": strategy}}
    study = study_of(random_dataset(), seeds=1, shares=[0.1, 0.3, 0.5], classifier=dummy)
    assert set(verdicts(paper_tables(study), trends(study), study.measures).verdict) == {
        "undefined"
    }


def test_a_table_says_how_many_datasets_it_leaves_out_and_why():
    study = study_of(random_dataset(), seeds=1, shares=[0.001, 0.5], distributions=["balance"])
    assert study.by_attribute["sex"].separation_tp.isna().sum() == 1
    assert "In 1 of the 2 datasets a value is undefined" in study.captions["table_05"]
    assert "undefined" not in study.captions["table_10"]
