import json
import zipfile

import pandas as pd
import pytest
from support.runs import STUDIES, configure, planned, run

from skewcast.cli import main
from skewcast.data.bundled import file_sha256


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = configure(tmp_path_factory.mktemp("all_studies"), studies=STUDIES)
    run(folder)
    assert main(["pack", str(folder / "study.zip"), str(folder)]) == 0
    return folder


def results_in(folder):
    files = (path for path in (folder / "results").rglob("*.*") if "cache" not in path.parts)
    return {str(path.relative_to(folder)): file_sha256(path) for path in files}


def test_the_archive_alone_gives_back_every_table_and_figure(folder, tmp_path):
    assert main(["unpack", str(folder / "study.zip"), str(tmp_path)]) == 0
    run(tmp_path, "figures")
    assert len(results_in(folder)) > 90
    assert results_in(tmp_path) == results_in(folder)
    assert not (tmp_path / "results" / "cache").exists()


def test_its_config_and_hashes_are_those_of_the_run(folder, tmp_path):
    with zipfile.ZipFile(folder / "study.zip") as archive:
        manifest = json.loads(archive.read("manifest.json"))
        archive.extract("config.yaml", tmp_path)
    assert manifest["data"]["loans.csv"] == file_sha256(folder / "loans.csv")
    assert planned(folder, "--configfile", str(tmp_path / "config.yaml")) == {}


def test_an_altered_archive_and_a_used_folder_are_refused(folder, tmp_path, capsys):
    with (
        zipfile.ZipFile(folder / "study.zip") as good,
        zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad,
    ):
        for name in good.namelist():
            bad.writestr(name, good.read(name) + b" " * name.endswith(".parquet"))
    assert main(["unpack", str(tmp_path / "bad.zip"), str(tmp_path / "new")]) == 2
    assert "does not match its hash" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()
    assert main(["unpack", str(folder / "study.zip"), str(folder)]) == 2


def test_robustness_covers_every_variant_and_feeds_the_forecast(folder, capsys):
    variants = pd.read_csv(folder / "results/robustness/tables/variants.csv")
    assert (len(variants), variants.default.sum()) == (5, 1)
    assert variants.observed.nunique() >= 3
    page = folder / "balance.html"
    balance = ["balance", str(folder / "loans.csv"), "--protected", "gender", "region"]
    assert main([*balance, "--study", str(folder), "--json", "--html", str(page)]) == 0
    both = json.loads(capsys.readouterr().out)["forecast"]["attributes"][-1]
    transfer = pd.read_csv(folder / "results/robustness/tables/transfer.csv")
    assert set(transfer.dataset) == {"german"}
    assert (both["study_attribute"], both["outside"]) == ("gender_region", [])
    assert both["criteria"]["independence"]["skill_other_data"] is not None
    assert "Forecast for gender × region" in page.read_text()
