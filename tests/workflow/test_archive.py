import json
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from support import walk_targets
from support.runs import configure, copy_of, planned, run

from skewcast.cli import main
from skewcast.pipeline.registry import STUDIES, stored_cases, study_named
from skewcast.storage.files import file_sha256


@pytest.fixture
def folder(finished, tmp_path_factory):
    return copy_of(finished, tmp_path_factory.mktemp("copy") / "study")


def results_in(folder):
    files = (path for path in (folder / "results").rglob("*.*") if "cache" not in path.parts)
    return {str(path.relative_to(folder)): file_sha256(path) for path in files}


@pytest.mark.slow
def test_the_archive_alone_gives_back_the_results_to_the_byte(folder, tmp_path):
    """The released archives show that every study is redrawn. Here two are."""
    assert main(["unpack", str(folder / "study.zip"), str(tmp_path)]) == 0
    made = results_in(folder)
    stored = [study_named(key).stored for key in [*STUDIES, *stored_cases(folder)]]
    assert len(stored) == len(STUDIES) + 2
    assert results_in(tmp_path) == {path: made[path] for path in stored}
    kept = ("adversarial", "comparison")
    for study in STUDIES.keys() - kept:
        shutil.rmtree(tmp_path / "results" / study)
    run(tmp_path, "figures")
    redrawn = results_in(tmp_path)
    assert redrawn.pop("results/report.html")
    assert redrawn == {path: made[path] for path in made if path.split("/")[1] in kept}
    assert not (tmp_path / "results" / "cache").exists()


def test_its_config_and_hashes_are_those_of_the_run(folder, tmp_path):
    with zipfile.ZipFile(folder / "study.zip") as archive:
        manifest = json.loads(archive.read("manifest.json"))
        archive.extract("config.yaml", tmp_path)
    assert manifest["data"]["loans.csv"] == file_sha256(folder / "loans.csv")
    assert planned(folder, "--configfile", str(tmp_path / "config.yaml")) == {}


@pytest.mark.parametrize("with_records", [True, False])
def test_no_target_keeps_a_result_of_other_settings(folder, with_records):
    if not with_records:
        shutil.rmtree(folder / ".snakemake")
        assert planned(folder, "all", *STUDIES) == {}
    seeded = ("adversarial", "mitigation", "alternatives", "backtest", "representation")
    changes = {study: {"seed": 1} for study in seeded}
    changes |= {study: {"test_fraction": 0.25} for study in ("imbalance", "replication")}
    configure(folder, studies=list(STUDIES), **changes)
    files = ["results/imbalance/tables/table_06.csv", "results/mitigation/report.html"]
    walk = [sys.executable, walk_targets.__file__, "walk.json", *files]
    subprocess.run(walk, cwd=folder, check=True)
    targets = json.loads((folder / "walk.json").read_text())

    redrawn = targets.pop("figures")["remakes"]
    assert "results/imbalance/tables/table_06.csv" in redrawn
    assert not {study.stored for study in STUDIES.values()} & set(redrawn)
    assert not [file for file in redrawn if file.startswith("results/cache/")]
    assert {*STUDIES, "rq2_spearman", *files} <= targets.keys()
    for target, jobs in targets.items():
        results = {file for file in jobs["makes"] if not file.startswith("results/cache/")}
        assert results, target
        assert results <= set(jobs["remakes"]), target


def test_an_archive_without_its_data_serves_equal_settings_and_names_others(folder, tmp_path):
    assert main(["unpack", str(folder / "study.zip"), str(tmp_path)]) == 0
    assert set(planned(tmp_path, "rq2_spearman")) == {"derive_measures", "rq2", "rq2_spearman"}
    change = ["--config", "imbalance={seeds: 3}"]
    refused = run(tmp_path, "rq2_spearman", *change, check=False)
    assert refused.returncode != 0
    assert not (tmp_path / "results/imbalance/tables/table_06.csv").exists()
    assert (tmp_path / STUDIES["imbalance"].stored).exists()
    for output in (refused.stdout, run(tmp_path, "figures", "--dry-run", *change).stdout):
        assert "imbalance.seeds was 2 and is now 3" in output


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


def test_robustness_covers_every_variant_and_tries_the_curves_on_other_data(finished):
    variants = pd.read_csv(finished / "results/robustness/tables/variants.csv")
    assert (len(variants), variants.default.sum()) == (5, 1)
    assert variants.observed.nunique() >= 3
    transfer = pd.read_csv(finished / "results/robustness/tables/transfer.csv")
    assert set(transfer.dataset) == {"german"}
    assert transfer.skill.count() > 0
