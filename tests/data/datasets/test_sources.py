"""A published dataset is one entry of the config. The downloads here are files on this disk."""

import zipfile

import numpy as np
import pytest
from support.configs import ROOT, configured, loans, made_up_compas, plan_of

from skewcast import SkewcastError
from skewcast.data.datasets import sources
from skewcast.data.datasets.preparation import prepare_file
from skewcast.data.datasets.sources import fetch
from skewcast.pipeline.registry import STUDIES
from skewcast.storage.files import file_sha256

TABLE = loans().astype({"income": object})
TABLE.loc[:9, "income"] = None


@pytest.fixture
def entry(tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "survey.zip", "w") as packed:
        packed.writestr("2020/loans.csv", TABLE.to_csv(index=False))
    source = {"url": archive.as_uri(), "sha256": file_sha256(archive), "member": "2020/loans.csv"}
    source |= {"rows": "housing == 'rent'", "derive": {"rich": "income > income.median()"}}
    return {"source": source, "target": "rich", "positive": 1, "protected": ["gender"]}


def defined(entry, **source):
    entry = entry | {"source": entry["source"] | source}
    return configured(datasets={"survey": entry}).datasets["survey"]


def test_a_derived_target_is_that_of_pandas_and_a_blank_stays_blank(entry, tmp_path):
    definition = defined(entry, columns=["gender", "debt", "rich"])
    fetch({"survey": definition.source}, tmp_path / "download")
    data, origin = prepare_file(definition, tmp_path / "download")
    income = TABLE.income[TABLE.housing == "rent"].dropna()
    assert data.target.tolist() == (income > income.median()).astype(int).tolist()
    assert (data.schema.predictors, origin["file"]) == (["debt"], "loans.csv")
    assert f"Left out {(TABLE.housing != 'rent').sum()} rows that fail" in origin["notes"][0]


@pytest.mark.parametrize("wrong", [{"sha256": "0" * 64}, {"url": "file:///not/there.zip"}])
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(entry, tmp_path, wrong):
    message = r"Could not download file:.*save it as .*download\. .*as datasets\.survey\.file"
    with pytest.raises(SkewcastError, match=message):
        fetch({"survey": defined(entry, **wrong).source}, tmp_path / "download")
    assert not (tmp_path / "download").exists()


def test_a_file_with_another_hash_is_never_opened(entry, tmp_path, monkeypatch):
    monkeypatch.delattr(zipfile, "ZipFile")
    with pytest.raises(SkewcastError, match="does not match its hash"):
        prepare_file(defined(entry, sha256="0" * 64), tmp_path / "survey.zip")
    altered = configured(datasets={"credit": {"source": {"sha256": "0" * 64}}})
    with pytest.raises(SkewcastError, match="does not match its hash"):
        prepare_file(altered.datasets["credit"])


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"member": "loans.csv"}, "has no member loans.csv"),
        ({"derive": {"rich": "incom > 5"}}, "Could not work out 'incom > 5'"),
        ({"path": "a.csv"}, "give one of path, url and wheel"),
    ],
)
def test_a_wrong_entry_is_named(entry, tmp_path, wrong, message):
    with pytest.raises(SkewcastError, match=message):
        prepare_file(defined(entry, **wrong), tmp_path / "survey.zip")


def test_a_pickled_table_is_loaded_only_from_a_wheel_that_skewcast_names(
    entry, tmp_path, monkeypatch
):
    TABLE.to_pickle(pickled := tmp_path / "loans.pkl.compress", compression="xz")
    with zipfile.ZipFile(wheel := tmp_path / "tables.whl", "w") as packed:
        packed.write(pickled, pickled.name)
    definition = defined(entry, sha256=file_sha256(wheel), member=pickled.name)
    with pytest.raises(SkewcastError):
        prepare_file(definition, wheel)
    monkeypatch.setattr(sources, "bundled_sources", lambda: {"survey": definition.source})
    data, origin = prepare_file(definition, wheel)
    assert (len(data), origin["file"]) == (
        TABLE.income[TABLE.housing == "rent"].count(),
        "loans.csv",
    )


def test_a_copy_of_compas_is_screened_and_loses_its_names(tmp_path):
    table = made_up_compas()
    table.to_csv(tmp_path / "copy.csv", index=False)
    definition = configured(datasets={"compas": {"file": str(tmp_path / "copy.csv")}})
    data, origin = prepare_file(definition.datasets["compas"])
    assert (
        len(data) == ((table.days_b_screening_arrest.abs() <= 30) & (table.race != "Other")).sum()
    )
    assert "your own copy" in origin["notes"][0]
    assert "'name'" not in str(origin) + str(data.schema)
    # Everyone enters jail at 23:00, an hour before the date changes.
    frame = data.to_frame()
    assert (frame.jail_calendar_days == (np.round(24 * frame.jail_days) + 23) // 24).all()


def test_bundled_names_a_source_and_null_leaves_it_out():
    own = {"target": "y", "positive": 1, "protected": ["sex"]}
    changes = {"again": {"bundled": "compas", **own}, "credit": {"bundled": None, "file": "a.csv"}}
    datasets = configured(datasets=changes).datasets
    assert datasets["again"].source == datasets["compas"].source
    assert (datasets["again"].bundled, datasets["credit"].bundled) == ("compas", None)


def test_one_more_dataset_changes_only_the_studies_that_take_a_users_own(entry):
    changed = {
        study
        for study in STUDIES
        if plan_of(study, datasets={"survey": entry}).key != plan_of(study).key
    }
    assert changed == {"backtest", "representation"}
    labels = plan_of("representation", datasets={"survey": entry}).params["labels"]
    assert {each["dataset"] for each in labels} == {"survey"}


def test_every_bundled_dataset_has_its_credit_and_its_file_is_shipped():
    shipped = (ROOT / "pyproject.toml").read_text()
    for definition in configured().datasets.values():
        assert definition.source.credit
        assert f'"data/{definition.source.path}"' in shipped or not definition.source.path
