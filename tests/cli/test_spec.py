"""A file is described once: by flags, by a saved description, or by keywords."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import skewcast, write
from support.configs import loans, plan_of

import skewcast as library
from skewcast import SkewcastError, read_table
from skewcast._utils.yaml_files import read_yaml
from skewcast.cli.arguments import parser
from skewcast.data.reader.spec import KEYS, Spec

pytestmark = pytest.mark.usefixtures("in_empty_folder")

CLEAN = loans(600)
TABLE = CLEAN.assign(
    gender=CLEAN.gender.mask(CLEAN.index % 9 == 0, CLEAN.gender.map({"F": "Female", "M": "M"})),
    repaid=CLEAN.repaid.where(CLEAN.repaid == "yes"),
    debt=CLEAN.debt.mask(CLEAN.index % 50 == 0, -99),
    age=20 + CLEAN.index % 47,
    risk=(CLEAN.income / 100).round(3),
)
FLAGS = (
    "--protected gender age --bands age=40 --target repaid --favourable yes --blank repaid=no "
    "--relabel gender Female=F --missing -99"
)
KEYWORDS = {
    "protected": ["gender", "age"],
    "bands": {"age": [40]},
    "target": "repaid",
    "favourable": "yes",
    "blank": {"repaid": "no"},
    "relabel": {"gender": {"Female": "F"}},
    "missing": [-99],
}
TOOLS = {
    "audit": (library.audit_predictions, {"score": "risk"}, {"threshold": 0.5}),
    "forecast": (library.forecast_fairness, {"ignore": "risk"}, {}),
    "alternatives": (library.find_alternatives, {"ignore": "risk"}, {}),
    "mitigate": (library.mitigate_decisions, {"score": "risk"}, {"output": "out.csv"}),
}


@pytest.fixture(autouse=True)
def _file(in_empty_folder):
    TABLE.to_csv("loans.csv", index=False)


def flags_of(keywords):
    return " ".join(f"--{key} {value}" for key, value in keywords.items())


def next_command(done):
    assert done.code == 2
    return done.error.splitlines()[-1].strip().removeprefix("skewcast ")


@pytest.mark.parametrize("tool", TOOLS)
def test_flags_a_saved_description_and_python_give_the_same_json(tool):
    function, about, aim = TOOLS[tool]
    table = TABLE.drop(columns=["region", "housing"])  # Fewer predictors make a search quicker.
    table.to_csv("loans.csv", index=False)
    start = f"{tool} loans.csv --json {flags_of(aim)}"
    expected = skewcast(f"{start} {FLAGS} {flags_of(about)} --save-spec loans.yaml").json
    assert skewcast(f"{start} --spec loans.yaml").json == expected
    assert function("loans.csv", **KEYWORDS, **about, **aim).to_dict() == expected
    assert function("loans.csv", spec="loans.yaml", **aim).to_dict() == expected
    if tool != "mitigate":
        as_read = read_table("loans.csv", spec="loans.yaml")
        assert (
            function(as_read, spec=KEYWORDS | about, **aim).to_dict()["attributes"]
            == expected["attributes"]
        )
        assert (
            function(table, spec="loans.yaml", **aim).to_dict()["attributes"]
            == expected["attributes"]
        )
    assert table.repaid.hasnans


def test_the_saved_file_is_short_and_its_keys_are_the_flags():
    skewcast(f"audit loans.csv {FLAGS} --score risk --person-id none --save-spec loans.yaml")
    assert Path("loans.yaml").read_text().splitlines() == [
        "protected: [gender, age]",
        "bands: {age: [40]}",
        "person-id: none",
        "target: repaid",
        "favourable: 'yes'",
        "score: risk",
        "missing: ['-99']",
        "blank: {repaid: 'no'}",
        "relabel: {gender: {Female: F}}",
    ]


def test_each_key_is_a_flag_of_the_commands_that_use_it():
    for tool in ("balance", "audit", "forecast", "alternatives", "mitigate", "init", "predict"):
        words = {"init": "--data f", "mitigate": "--output o", "predict": "f --output o"}
        options = vars(parser().parse_args([tool, "x", *words.get(tool, "").split()]))
        assert KEYS.keys() & options == {k for k, about in KEYS.items() if tool in about["tools"]}


def test_every_command_reads_it_and_ignores_what_it_has_no_use_for():
    lines = (
        "protected: [gender, age]  # as in the policy / bands: {age: 40} / target: repaid / "
        "favourable: yes / blank: {repaid: no} / relabel: {gender: {Female: F}} / score: risk / "
        "ignore: [risk, a column of another file] / within: region"
    )
    write(Path("loans.yaml"), lines)
    TABLE.drop(columns="repaid").to_csv("new.csv", index=False)
    for command in (
        "balance loans.csv",
        "mitigate loans.csv --output out.csv",
        "predict out.thresholds.json new.csv --output decided.csv",
        "init study --data loans.csv",
    ):
        done = skewcast(f"{command} --spec loans.yaml")
        assert done.code == 0, done.error
    assert pd.read_csv("decided.csv").decision.equals(pd.read_csv("out.csv").decision)
    entry = read_yaml("study/config.yaml")["datasets"]["own"]
    assert (entry["favourable"], entry["ignore"]) == ("yes", ["risk"])

    flags = "--spec loans.yaml --protected gender --prediction decision --json"
    audit = skewcast(f"audit out.csv {flags}").json
    assert [entry["columns"] for entry in audit["attributes"]] == [["gender"]]
    assert (audit["prediction"]["column"], audit["within"]) == ("decision", "region")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("protected: gender / targte: repaid", "unknown key 'targte'. Did you mean 'target'?"),
        ("protected: gender / target: [a, b]", "target takes one name or label"),
        ("protected: age / bands: {age: [old]}", "must be a number, not 'old'"),
        ("protected: gender / favourable: Group #1", "Put the text in quotes"),
        ("- gender", "must map keys to values"),
    ],
)
def test_a_mistake_in_a_description_is_named(lines, message):
    write(Path("loans.yaml"), lines)
    assert message in skewcast("balance loans.csv --spec loans.yaml").text


def test_a_column_that_a_description_misspells_gets_a_warning():
    spec = {"protected": "gender", "target": "repaid", "ignore": ["incme"]}
    (warning,) = library.forecast_fairness(CLEAN, spec=spec).to_dict()["warnings"]
    assert "'incme' under ignore, and this table lacks it. Did you mean 'income'?" in warning


def test_saving_a_description_destroys_no_other_file():
    write(Path("config.yaml"), "studies: [imbalance]")
    for path in ("config.yaml", "loans.csv"):
        before = Path(path).read_bytes()
        assert skewcast(f"balance loans.csv --protected gender --save-spec {path}").code == 2
        assert Path(path).read_bytes() == before


def test_a_keyword_that_a_function_cannot_use_is_an_error():
    with pytest.raises(TypeError, match="Did you mean 'target'"):
        library.measure_balance(TABLE, "gender", targte="repaid")
    with pytest.raises(TypeError, match="forecast does not use it"):
        library.forecast_fairness(CLEAN, "gender", target="repaid", weight="debt")


def test_missing_labels_are_given_only_once():
    table = read_table("loans.csv", missing="Female")
    (entry,) = library.measure_balance(table, "gender").to_dict()["attributes"]
    assert entry["rows_unknown"] == (TABLE.gender == "Female").sum()


def test_the_thresholds_of_the_function_decide_on_new_rows():
    report = library.mitigate_decisions("loans.csv", **KEYWORDS, score="risk", output="out.csv")
    decisions = report.model.predict(TABLE.drop(columns="repaid"))
    assert list(decisions) == list(pd.read_csv("out.csv").decision)
    with pytest.raises(SkewcastError, match="would overwrite the data"):
        library.mitigate_decisions("loans.csv", **KEYWORDS, score="risk", output="loans.csv")


LABELS = st.sampled_from(["no", "01", "null", "1:30", "a: #b", "{x}", "é", "-", "~", "a, b", "1.0"])


@given(st.lists(LABELS, min_size=1, unique=True), LABELS, st.dictionaries(LABELS, LABELS))
def test_any_label_survives_saving(tmp_path_factory, names, label, pairs):
    spec = Spec.of(None, protected=names, favourable=label, missing=["", label], blank=pairs)
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text(spec.to_yaml(), encoding="utf-8")
    assert Spec.of(path) == spec


def test_all_open_questions_come_at_once_with_a_command_that_runs():
    table = TABLE.assign(
        region=TABLE.region.replace("west", "NA"),
        income=TABLE.income.astype(object).mask(TABLE.index == 7, "refused"),
    )
    table.to_csv("loans.csv", index=False)
    done = skewcast("alternatives loans.csv --protected region --target repaid")
    assert "5 things about this table need your attention" in done.error
    for choice in ("--missing NA", "--missing ''", "--favourable no", "--allow age gender"):
        assert choice in done.error
    command = next_command(done)
    assert "--favourable LABEL" in command
    assert "is not one of the outcomes" in skewcast(command).error
    assert skewcast(command.replace("LABEL", "yes")).code == 0


def test_the_next_command_keeps_what_a_saved_description_says():
    write(Path("loans.yaml"), "protected: gender / target: repaid / ignore: [risk]")
    command = next_command(skewcast("forecast loans.csv --spec loans.yaml --json"))
    assert shlex.split(command)[-5:] == ["--ignore", "risk", "age", "--blank", "repaid=no"]
    assert skewcast(command).json["model"]["predictors"] == ["income", "debt", "region", "housing"]


def test_in_python_the_questions_name_keywords():
    with pytest.raises(SkewcastError) as raised:
        library.forecast_fairness(TABLE, "gender", target="repaid")
    assert "--" not in str(raised.value)
    assert str(raised.value).endswith("ignore=['age'], blank={'repaid': 'no'}")


def test_the_favourable_label_is_enough():
    table = CLEAN.replace({"repaid": {"yes": "good", "no": "bad"}})
    forecast = library.forecast_fairness(table, "gender", target="repaid", favourable="good")
    assert forecast.to_dict()["positive"] == "good"


@pytest.mark.parametrize("tool", [library.audit_predictions, library.mitigate_decisions])
def test_with_a_score_the_data_tell_which_label_is_positive(tool):
    """A high risk must not be taken for the favourable outcome."""
    table = CLEAN.replace({"repaid": {"yes": "good", "no": "bad"}}).assign(risk=-CLEAN.income)
    options = {"target": "repaid", "favourable": "good", "score": "risk", "threshold": -50}
    found, stated = (
        tool(table, "gender", **options, **x).to_dict() for x in ({}, {"positive": "bad"})
    )
    assert found.get("after", found)["attributes"] == stated.get("after", stated)["attributes"]
    noise = np.random.default_rng(1).normal(-50, 9, len(table))
    with pytest.raises(SkewcastError, match="does a high score stand for"):
        tool(table.assign(risk=noise), "gender", **options)


def test_a_datasets_entry_states_the_favourable_outcome():
    decisions = plan_of("alternatives").params["settings"]["decisions"]
    assert {name: each["favourable"] for name, each in decisions.items()} == {
        "compas": "negative",
        "adult": "positive",
        "german": "positive",
        "credit": "negative",
    }
    with pytest.raises(SkewcastError, match=r"Set datasets\.adult\.favourable"):
        plan_of("alternatives", datasets={"adult": {"positive": "<=50K"}})
