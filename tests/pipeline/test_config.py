import pytest
from support.configs import ROOT, configured, grids_of, plan_of

from skewcast import SkewcastError
from skewcast._utils.yaml_files import read_yaml
from skewcast.pipeline.planning import Planner

OWN = {"file": "a.csv", "target": "y", "positive": 1, "protected": ["sex", "education"]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"imbalance": {"seed": 3}}, r"imbalance\.seed: unknown key. Did you mean 'seeds'.*shares"),
        ({"imbalanse": {}}, "imbalanse: unknown key. Did you mean 'imbalance'"),
        ({"imbalance": {"seeds": 0}}, r"imbalance\.seeds: .* equal to 1 \(got 0\)"),
        ({"imbalance": {"seeds": 1001}}, r"imbalance\.seeds: .*1000"),
        ({"imbalance": {"seeds": True}}, r"imbalance\.seeds: .*whole number"),
        ({"imbalance": {"shares": [0.5, 1]}}, r"imbalance\.shares\.1: should be less than 1"),
        ({"imbalance": {"shares": [0.5, 0.5]}}, "'0.5' more than once"),
        ({"imbalance": {"jobs": "many"}}, r"imbalance\.jobs: .*'batched' or 'per_dataset'"),
        (
            {"imbalance": {"sampler": {"name": "adasyn"}}},
            r"sampler\.name: should be one of 'smote'",
        ),
        ({"imbalance": {"distributions": ["flat"]}}, "'one_off'"),
        ({"imbalance": {"dataset": "loans"}}, r"imbalance\.dataset: 'loans'.*Allowed: 'credit'"),
        ({"imbalance": {"share_attribute": "age"}}, r"share_attribute: 'age'.*Allowed: 'sex'"),
        ({"imbalance": {"share_attribute": "education"}}, "must differ"),
        ({"imbalance": {"classifier": {"name": "sklearn.svm.SVR"}}}, "not a classifier"),
        ({"imbalance": {"classifier": {"name": "forest"}}}, "Allowed: logistic"),
        (
            {"imbalance": {"classifier": {"name": "sklearn.svm.SVC", "parameters": {"C": -1}}}},
            r"imbalance\.classifier: .*'C'",
        ),
        ({"datasets": {"credit": {"positive": True}}}, "put labels in quotes"),
        ({"imbalance": {"measures": ["nowhere.f"]}}, "measures: cannot build 'nowhere.f'"),
        ({"imbalance": {"measures": ["mine.gini"]}}, "cannot be called 'gini'"),
        ({"imbalance": {"sampler": {"name": "collections.Counter"}}}, "sampler: cannot build"),
        ({"imbalance": {"distributions": [{"name": "a", "shares": [1]}]}}, "each of the 4"),
        ({"imbalance": {"classifier": {"threshold": 2}}}, r"threshold: .*less than 1"),
        ({"format_version": 2}, "format_version: should be 1"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(SkewcastError, match=message):
        plan_of("imbalance", **changes)


def test_numbers_from_the_command_line_may_be_text():
    config = configured(imbalance={"shares": ["0.1"], "seeds": "3"})
    assert (config.imbalance.shares, config.imbalance.seeds) == ([0.1], 3)


def test_the_papers_quirks_are_defaults_for_bundled_data_only():
    (bundled,) = grids_of("imbalance")
    (own,) = grids_of("imbalance", datasets={"own": OWN}, imbalance={"dataset": "own"})
    assert (bundled["protocol"], bundled["scoring"]["empty_groups"]) == ("mutate_first", "paper")
    assert (own["protocol"], own["scoring"]["empty_groups"]) == ("split_first", "in_data")


def test_the_replication_follows_the_seeds_alone_and_keeps_to_the_credit_data():
    changes = {"datasets": {"own": OWN}, "imbalance": {"dataset": "own", "seeds": 7}}
    fitted, _ = grids_of("replication", **changes)
    assert (fitted["dataset"], fitted["seeds"]) == ("credit", 7)
    assert fitted["scoring"]["extreme_rates"] == "skip"
    assert configured(**changes).default_studies() == ["imbalance", "adversarial"]
    assert "replication" in configured().default_studies()


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"name": "b", "changes": {"sampler": {"name": "smot"}}}, "in 'b': imbalance.sampler.name"),
        ({"name": "b", "changes": {"dataset": "adult"}}, "in 'b': imbalance.distribution_attr"),
        ({"name": "b", "changes": {"keep_files": False}}, "for all cases.*in the case 'b'"),
        ({"name": "b", "change": {}}, "Did you mean 'changes'.*in the case 'b'"),
        ({"name": "../b"}, "names a folder.*in the case '../b'"),
        ({"name": "Tables"}, "is taken.*in the case 'Tables'"),
        ({"name": "A"}, "lists 'a' more than once"),
    ],
)
def test_a_wrong_case_is_refused_by_its_name(case, message):
    with pytest.raises(SkewcastError, match=message):
        plan_of("comparison", comparison={"cases": [{"name": "a"}, case]})


def test_a_variant_and_a_case_with_equal_changes_have_equal_settings():
    listed = [{"name": "a", "changes": {"seeds": 3, "sampler": {"name": "random"}}}]
    case = grids_of("comparison/a", comparison={"cases": listed})
    assert case == grids_of("robustness", robustness={"variants": listed})[-1:]
    assert case != grids_of("imbalance")


def test_a_key_that_stands_twice_is_refused_with_its_lines(tmp_path):
    (tmp_path / "config.yaml").write_text("imbalance:\n  seeds: 3\n  shares: [0.5]\n  seeds: 4\n")
    with pytest.raises(SkewcastError, match="seeds stands in line 2, and again in line 4"):
        read_yaml(tmp_path / "config.yaml")


@pytest.mark.parametrize("as_init_wrote_it", [False, True])
def test_the_variants_of_a_study_on_a_users_file_keep_to_that_file(as_init_wrote_it):
    variants = read_yaml(ROOT / "config.yaml")["robustness"]["variants"]
    for variant in variants[-3:] if as_init_wrote_it else ():
        del variant["only_for_credit"]
    own = {"datasets": {"own": OWN}, "imbalance": {"dataset": "own"}}
    grids = grids_of("robustness", **own, robustness={"variants": variants})
    assert {grid["dataset"] for grid in grids} == {"own"}
    on_credit = grids_of("robustness", robustness={"variants": variants})
    assert len({grid["dataset"] for grid in on_credit}) == 4


def test_only_the_study_that_is_asked_for_is_planned():
    wrong = {"mitigation": {"cases": [{"dataset": "gone", "attributes": ["sex"]}]}}
    assert plan_of("imbalance", **wrong).key == plan_of("imbalance").key
    with pytest.raises(SkewcastError, match=r"mitigation\.cases\.0\.dataset: 'gone'"):
        plan_of("mitigation", **wrong)


def test_a_job_finds_its_task_by_its_key_alone():
    (job, *_) = plan_of("backtest").inputs["parts"]
    assert Planner(configured())[job.key].settings["experiment"].endswith("backtest.experiment")


def test_a_stored_config_may_have_a_number_of_resamples():
    assert configured(imbalance={"bootstrap": 500}) == configured()


def test_a_dataset_of_your_own_may_have_the_name_of_one_that_the_study_downloads():
    own = {"file": "mine.csv", "target": "admitted", "positive": "yes", "protected": ["sex"]}
    config = configured(datasets={"admissions": own})
    assert (config.datasets["admissions"].source, config.own_datasets()) == (None, ["admissions"])
    assert "admissions" not in config.representation.groups
    assert configured(datasets={"law": {"file": "copy.csv"}}).datasets["law"].target == "PF_1"


def test_the_representation_study_covers_nineteen_datasets_and_is_not_run_by_default():
    config = configured()
    groups = [group for listed in config.representation.groups.values() for group in listed]
    assert len({each["dataset"] for each in plan_of("representation").params["labels"]}) == 19
    assert (len(groups), sum(isinstance(group, list) for group in groups)) == (59, 6)
    assert len(set(config.representation.validation) & set(config.representation.groups)) == 8
    assert "representation" not in config.default_studies()
