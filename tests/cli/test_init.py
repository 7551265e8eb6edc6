from support.configs import loans

from skewcast._utils.yaml_files import read_yaml
from skewcast.cli import main
from skewcast.data.datasets.preparation import prepare_file
from skewcast.pipeline.config import validate


def init(tmp_path, table, *protected):
    table.to_csv(tmp_path / "data.csv", index=False)
    options = ["--data", str(tmp_path / "data.csv"), "--target", "repaid", "--protected"]
    return main(["init", str(tmp_path / "study"), *options, *protected])


def written(tmp_path):
    return validate(read_yaml(tmp_path / "study" / "config.yaml"))


def test_the_config_holds_only_what_the_file_calls_for(tmp_path, capsys):
    assert init(tmp_path, loans(), "Region", "gender", "income", "--bands", "income=40,60") == 0
    own = read_yaml(tmp_path / "study" / "config.yaml")
    assert "seeds" not in own["imbalance"]
    assert list(own["datasets"]["own"]) == ["file", "target", "positive", "protected"]
    config = written(tmp_path)
    settings = config.imbalance
    assert (settings.share_attribute, settings.distribution_attribute) == ("gender", "region")
    assert settings.further_attributes == ["income"]
    assert (settings.protocol, config.adversarial.preset) == ("split_first", "corrected")
    assert config.datasets["own"].attribute("income").bands == [40, 60]
    assert "Left out the column 'id'" in capsys.readouterr().out


def test_labels_that_yaml_would_misread_survive(tmp_path):
    labels = ["no", "010", "null", "1:30", "a: #b", "{x}", "1e3", "é"]
    table = loans(400).assign(**{"on: #": labels * 50})
    assert init(tmp_path, table, "gender", "on: #", "--keep", "null") == 0
    data, _ = prepare_file(written(tmp_path).datasets["own"])
    assert data.to_frame()["on: #"].tolist() == labels * 50


def test_with_one_protected_column_only_the_adversarial_study_is_on(tmp_path):
    assert init(tmp_path, loans(), "gender") == 0
    assert written(tmp_path).studies == ["adversarial"]


def test_nothing_is_overwritten(tmp_path, capsys):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "config.yaml").write_text("mine")
    assert init(tmp_path, loans(), "gender") == 2
    assert (tmp_path / "study" / "config.yaml").read_text() == "mine"
    assert "overwrites nothing" in capsys.readouterr().err


def test_bad_input_leaves_nothing_behind(tmp_path):
    assert init(tmp_path, loans(), "id") == 2
    assert not (tmp_path / "study").exists()


def test_the_file_lies_inside_its_study_and_a_rare_target_gets_its_own_threshold(tmp_path):
    table = loans().assign(repaid=["yes"] * 40 + ["no"] * 460)
    assert init(tmp_path, table, "gender", "region") == 0
    settings = written(tmp_path).imbalance
    shares = table.region.value_counts(normalize=True).sort_index().tolist()
    assert settings.distributions[-1].shares == shares
    assert round((table.gender == "F").mean(), 2) in settings.shares
    assert settings.classifier.threshold == "base_rate"


def test_a_class_too_small_to_resample_is_named_and_left_out(tmp_path, capsys):
    table = loans()
    table.loc[:10, "gender"] = "X"
    assert init(tmp_path, table, "gender", "region") == 0
    assert "too small to be resampled: 'X' (11 rows)" in capsys.readouterr().out
    config = written(tmp_path)
    data, _ = prepare_file(config.datasets["own"])
    assert (len(data), data.schema.nominal["gender"]) == (489, ["F", "M"])


def test_a_file_with_many_groups_gets_as_many_seeds_as_fit(tmp_path, capsys):
    table = loans(3000).assign(town=[f"town {i % 20}" for i in range(3000)])
    assert init(tmp_path, table, "gender", "town", "region", "housing") == 0
    assert written(tmp_path).imbalance.seeds == 10_000_000 // (82 * 18 * 240)
    assert "can have only 28 seeds" in capsys.readouterr().out
