import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.linear_model import LinearRegression
from support.configs import ROOT, dataset_of, design_of, plan_of, random_dataset, study_of

from skewcast import SkewcastError
from skewcast._utils.yaml_files import read_yaml
from skewcast.data.datasets.dataset import Dataset, Schema
from skewcast.studies.imbalance.analysis import design_tables, rq1, rq2, rq3
from skewcast.studies.imbalance.analysis.claims import verdicts
from skewcast.studies.imbalance.grid import Mix
from skewcast.studies.imbalance.mutation.pools import make_pool
from skewcast.studies.imbalance.mutation.source import build_source

# The paper's five distributions over three classes, up to their order.
SHAPES = [(1, 1, 1), (0.9, 1, 1.1), (0, 1, 1), (1, 9, 9), (1, 2, 4)]
FURTHER = {"further_attributes": ["town"]}


def with_town(data):
    schema = data.schema
    protected = [*schema.protected, "town"]
    return Dataset(Schema(schema.numeric, schema.nominal, protected, "y"), data.numeric, data.codes)


@pytest.fixture(scope="module")
def two_and_three_attributes():
    """Return a source and its settings, without and with a further attribute."""
    data, plain = with_town(random_dataset()), design_of(sampler={"neighbors": 2})
    return [(build_source(data, design, 0), design) for design in (plain, plain | FURTHER)]


@given(st.integers(0, 1000), st.integers(0, 2))
def test_a_further_attribute_gets_a_distribution_and_leaves_the_first_one_alone(
    two_and_three_attributes, seed, permutation
):
    two, three = (
        make_pool(source, design, seed, Mix("power_2", permutation)).data
        for source, design in two_and_three_attributes
    )
    sizes = np.bincount(three.groups(["education", "town"]), minlength=9).reshape(3, 3)
    assert sizes.sum(axis=1).tolist() == np.bincount(two.column("education")).tolist()
    wanted = (np.outer(sizes.sum(axis=1), shape) / sum(shape) for shape in SHAPES)
    ordered = sizes[:, np.argsort(sizes.sum(axis=0))]
    assert min(np.abs(ordered - each).max() for each in wanted) < 2
    rows = [{*map(tuple, np.hstack([each.numeric, each.codes]))} for each in (two, three)]
    assert rows[1] <= rows[0]


@pytest.fixture(scope="module")
def study():
    return study_of(with_town(random_dataset(1500)), FURTHER, seeds=2, shares=[0.1, 0.3, 0.5])


def test_rq1_regresses_on_every_attribute(study):
    gini = study.measures.set_index("attribute").gini * 100
    singles = np.column_stack([gini[name] for name in ("sex", "education", "town")])
    model = LinearRegression().fit(singles, gini["sex_education_town"])
    row = rq1.tables(study)["table_04"].iloc[0]
    assert row[["c_sex", "c_education", "c_town"]].tolist() == pytest.approx(model.coef_)
    assert gini["town"].max() - gini["town"].min() > 15


def test_rq2_and_rq3_are_about_all_three(study):
    def rho(attribute):
        rows = study.measures[study.measures.attribute == attribute]
        return spearmanr(rows.gini, rows.independence, nan_policy="omit").statistic

    tables = rq3.tables(study)
    assert tables["table_06"].gini[0] == pytest.approx(rho("sex_education_town"))
    assert tables["table_13"].gini[0] == pytest.approx(rho("sex_education_town_target"))
    town = tables["all_attributes"].query("attribute == 'town'").iloc[0]
    assert town.difference == pytest.approx(rho("town") - rho("town_target"))
    claims = verdicts(
        rq1.tables(study) | tables, rq2.trends(study), study.measures, ["town"]
    ).set_index("claim")
    assert claims.checks["RQ3.1"] == 3 * 2 * 4
    assert design_tables.tables(study)["table_01"].groups.tolist() == [2, 3, 3, 18, 4, 6, 6, 36]


def adult(*more, **changes):
    protected = [{"column": "sex", "bands": [1]}, {"column": "race", "bands": [1, 2]}, *more]
    settings = {"dataset": "adult", "distribution_attribute": "race", "further_attributes": ["age"]}
    return plan_of(
        "imbalance", imbalance=settings | changes, datasets={"adult": {"protected": protected}}
    )


@pytest.mark.parametrize(
    ("age", "changes", "message"),
    [
        ({"bands": list(range(99))}, {}, r"11,050 datasets of 600 groups \(2 × 3 × 100\)"),
        ({"bands": list(range(9))}, {"seeds": 1000}, "221,000 datasets of 60 groups .* 13,260,000"),
        ({}, {}, "list the classes of 'age'"),
        ({"bands": [1]}, {"further_attributes": ["sex"]}, "must differ from share_attribute"),
        ({"bands": [1]}, {"further_attributes": ["job"]}, "'job' is not a protected attribute"),
    ],
)
def test_a_grid_that_cannot_be_run_is_refused_with_the_config(age, changes, message):
    with pytest.raises(SkewcastError, match=f"imbalance.further_attributes: .*{message}"):
        adult({"column": "age", **age}, **changes)


def test_the_shipped_comparison_differs_only_in_the_third_attribute():
    plan = plan_of("comparison", **read_yaml(ROOT / "workflow/configs/several_attributes.yaml"))
    settings = [case.params["grids"][0]["settings"] for case in plan.cases.values()]
    assert [each.pop("further_attributes") for each in settings] == [[], ["age"], [], ["age"]]
    assert settings[0] == settings[1] != settings[2] == settings[3]


def test_an_attribute_of_two_classes_keeps_both():
    data = random_dataset(1500)
    data = with_town(
        dataset_of(data.numeric, *(data.codes[:, [0, 1, 3]] % 2).T, town=data.codes[:, 2] % 2)
    )
    study = study_of(data, FURTHER, seeds=3, shares=[0.3, 0.5])
    datasets = len(study.by_attribute["town"])
    assert datasets == 3 * 7 * 2
    tables = rq1.tables(study)
    for name in ("table_04", "table_05"):
        assert set(tables[name].datasets) == {datasets}


def test_a_removed_class_counts_as_empty_and_one_that_the_data_lacks_does_not():
    data = with_town(random_dataset(1500))
    data = data.take(np.flatnonzero((data.column("education") != 2) | (data.column("town") != 0)))
    design = FURTHER | {
        "scoring": {"empty_groups": "in_data", "undefined_rates": "skip", "extreme_rates": "keep"}
    }
    study = study_of(data, design, seeds=3, shares=[0.5], distributions=["balance", "one_off"])
    single, both = (study.by_attribute[name] for name in ("education", "sex_education_town"))
    removed = single.distribution == "one_off"
    assert single.gini[removed].tolist() == pytest.approx([0.75] * 9, abs=0.01)
    assert (both.imbalance_ratio[removed] == 0).all()


def test_only_the_combinations_that_the_data_lacks_are_passed_over():
    data = random_dataset(1500)
    data = data.take(np.flatnonzero((data.column("education") != 2) | (data.column("sex") != 0)))
    scoring = {"empty_groups": "in_data"}
    grid = {"seeds": 1, "shares": [0.4], "distributions": ["balance", "one_off"]}
    rows = study_of(data, scoring=scoring, **grid).by_attribute["sex_education"]
    assert (rows.imbalance_ratio > 0).tolist() == [True, False, False, False]


def test_empty_groups_follow_the_real_data_by_default_with_three_attributes():
    three = {"dataset": "adult", "distribution_attribute": "race", "further_attributes": ["age"]}
    assert design_of(**three)["scoring"]["empty_groups"] == "in_data"
