import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.configs import configured

from skewcast import SkewcastError
from skewcast.pipeline.planning import Planner
from skewcast.studies.comparison.plan import CaseConfig, _folder_name

TREE = {"classifier": {"name": "sklearn.tree.DecisionTreeClassifier"}}


def cases_of(key, values, imbalance=None, **section):
    comparison = {"sweep": {"key": key, "values": values}, **section}
    config = configured(comparison=comparison, imbalance=imbalance or {})
    cases = Planner(config).plan("comparison").cases
    for plan in cases.values():
        plan.check()
    return {key.partition("/")[2]: plan for key, plan in cases.items()}


def settings_of(cases):
    return {name: plan.params["grids"][0]["settings"] for name, plan in cases.items()}


def test_a_sweep_alone_varies_imbalance_and_leaves_the_example_cases_out():
    found = settings_of(cases_of("test_fraction", [0.2, 0.4]))
    assert {name: each["test_fraction"] for name, each in found.items()} == {
        "test_fraction 0.2": 0.2,
        "test_fraction 0.4": 0.4,
    }
    assert found == settings_of(cases_of("test_fraction", [0.2, 0.4], cases=[]))


def test_each_listed_case_runs_at_each_value():
    entropy = {"classifier": TREE["classifier"] | {"parameters": {"criterion": "entropy"}}}
    cases = [{"name": "gini", "changes": TREE}, {"name": "entropy", "changes": entropy}]
    found = settings_of(cases_of("classifier.parameters.max_depth", [2, None], cases=cases))
    assert {name: each["classifier"]["parameters"] for name, each in found.items()} == {
        "gini 2": {"max_depth": 2},
        "gini null": {"max_depth": None},
        "entropy 2": {"criterion": "entropy", "max_depth": 2},
        "entropy null": {"criterion": "entropy", "max_depth": None},
    }


def test_adding_a_value_leaves_the_plans_of_the_others_as_they_are():
    before = cases_of("predictors", [["AGE"], None])
    after = cases_of("predictors", [["AGE", "PAY_0"], None, ["AGE"]])
    assert len(after) == 3
    assert {name: after[name].key for name in before} == {n: p.key for n, p in before.items()}


@pytest.mark.parametrize(
    ("key", "values", "imbalance", "message"),
    [
        ("positive_shar", [0.1], {}, "Did you mean 'positive_share'"),
        ("positive_share", [0.1, 10], {}, r"'positive_share 10': .* less than 1"),
        ("positive_share", [], {}, "comparison.sweep.values"),
        ("seeds", [1, 1.0], {}, "lists '1' more than once"),
        ("keep_files", [True], {}, "cannot be swept"),
        ("classifier.parameters.C", [1], {}, "logistic takes no parameters"),
        ("classifier.parameters.max_dept", [1], TREE, "max_dept"),
        ("classifier.parameters.max_depth", [1, -1], TREE, "must be an int"),
    ],
)
def test_a_wrong_key_or_value_is_named_before_anything_runs(key, values, imbalance, message):
    with pytest.raises(SkewcastError, match=message):
        cases_of(key, values, imbalance)


@given(st.text(max_size=90), st.text(max_size=90))
def test_any_two_values_get_valid_folders_of_their_own(one, other):
    names = [CaseConfig(name=_folder_name(f"key {each}")).name for each in (one, other)]
    assert (names[0] == names[1]) == (one == other)
