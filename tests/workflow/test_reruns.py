import os
import re
import shutil
import sys

import numpy as np
import pytest
from support.runs import (
    CASES,
    MEASURES,
    TRAJECTORIES,
    assert_same,
    configure,
    copy_checkout,
    copy_of,
    jobs_in,
    planned,
    run,
)

from skewcast.pipeline.pages import describe
from skewcast.pipeline.registry import STUDIES
from skewcast.reporting.page import as_page
from skewcast.storage.results import read_arrays, write_arrays
from skewcast.studies.imbalance.grid import seeds

BOTH = ("imbalance", "adversarial")
FITTING = {"prepare", "neighbors", "grid", "run_repeat"}
DRAWING = {"rq2", "rq3", "control_correlations", "judge_claims", "study_report", "imbalance"}
ANALYSIS = {"derive_measures", "rq1", *DRAWING}
ADVERSARIAL = {"adversarial_analysis", "study_report", "adversarial"}
REFIT = {"grid", "collect_study", *ANALYSIS}
RETRAIN = {"run_repeat", "collect_study", *ADVERSARIAL}
REDRAW = DRAWING | ADVERSARIAL
COMPUTATION = {
    "imbalance": ("studies/imbalance/fitting/logistic.py", "grid"),
    "replication": ("studies/imbalance/mutation/smote.py", "grid"),
    "robustness": ("studies/imbalance/mutation/pools.py", "grid"),
    "comparison": ("studies/imbalance/counts.py", "grid"),
    "adversarial": ("adversarial/feeder.py", "run_repeat"),
    "mitigation": ("mitigation/thresholds/by_group.py", "run_repeat"),
    "alternatives": ("mitigation/alternatives/linear.py", "run_repeat"),
    "backtest": ("models/crossfit.py", "run_repeat"),
    "representation": ("tools/forecast/harm.py", "run_repeat"),
}
WORDING = re.compile(
    r"^reporting/.*\.py|/(report|describe|sentences|tables|figures|analysis|claims|comparison)\.py"
)


@pytest.fixture
def folder(finished, tmp_path):
    return copy_of(finished, tmp_path / "study")


@pytest.fixture
def checkout(tmp_path):
    return copy_checkout(tmp_path / "checkout")


def snakemake_in(checkout):
    return [sys.executable, "-m", "snakemake", "--snakefile", str(checkout / "Snakefile")]


def edit(checkout, file):
    with (checkout / "src" / "skewcast" / file).open("a") as source:
        source.write("\nEDITED = True\n")


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({"imbalance": {"classifier": {"threshold": 0.4}}}, REFIT),
        ({"imbalance": {"sampler": {"neighbors": 3}}}, {"neighbors", *REFIT}),
        ({"imbalance": {"scoring": {"undefined_rates": "zero"}}}, {"collect_study", *ANALYSIS}),
        ({"adversarial": {"iterations": 4}}, RETRAIN),
        ({"adversarial": {"measure": [["region"]]}}, {"collect_study", *ADVERSARIAL}),
        ({"mitigation": {"repeats": 9}}, set()),
        ({"figures": {"width": 3.3}}, REDRAW),
    ],
)
def test_a_changed_setting_reruns_its_stages_and_no_others(folder, changes, rules):
    assert set(planned(configure(folder, **changes), *BOTH)) == rules


def test_changed_data_reruns_everything_and_a_touched_file_nothing(folder):
    data = folder / "loans.csv"
    data.touch()
    assert planned(folder) == {}
    data.write_text(data.read_text().replace("yes", "no", 1))
    os.utime(data, (0, 0))
    assert set(planned(folder, *BOTH)) == {"prepare", "neighbors", *REFIT, *RETRAIN}


@pytest.mark.parametrize("study", COMPUTATION)
def test_an_edit_to_a_studys_computation_reruns_it(folder, checkout, study):
    file, rule = COMPUTATION[study]
    edit(checkout, file)
    jobs = planned(folder, study, launcher=snakemake_in(checkout))
    assert {rule, "collect_study", "study_report"} <= set(jobs)
    assert "prepare" not in jobs


def test_an_edit_to_wording_refits_no_study_and_rewrites_every_page(folder, checkout):
    library = checkout / "src" / "skewcast"
    for path in library.rglob("*.py"):
        path.write_text(
            path.read_text().replace('raise SkewcastError("', 'raise SkewcastError("Oh. ')
        )
        if WORDING.search(str(path.relative_to(library))):
            edit(checkout, path)
    jobs = planned(folder, *STUDIES, launcher=snakemake_in(checkout))
    assert jobs["study_report"] == len(STUDIES) + len(CASES)
    assert not FITTING & set(jobs)


@pytest.mark.parametrize(
    ("file", "rules"),
    [
        ("studies/imbalance/analysis/results.py", ANALYSIS),
        ("studies/imbalance/analysis/rq1.py", {"rq1", "judge_claims", "study_report", "imbalance"}),
        ("studies/imbalance/analysis/figures.py", DRAWING),
        ("measures/parity.py", ANALYSIS | ADVERSARIAL),
        ("reporting/templates/page.html", {"study_report", *BOTH}),
    ],
)
def test_an_edit_to_the_analysis_reruns_its_stages_and_no_others(folder, checkout, file, rules):
    edit(checkout, file)
    assert set(planned(folder, *BOTH, launcher=snakemake_in(checkout))) == rules


def test_reinstalling_the_same_version_or_editing_its_prose_reruns_nothing(folder, checkout):
    with (checkout / "src/skewcast/studies/imbalance/fitting/logistic.py").open("a") as source:
        source.write('\n# A comment.\n"""A docstring."""\n')
    assert planned(folder, "all", *STUDIES, launcher=snakemake_in(checkout)) == {}


def test_more_seeds_are_added_to_those_of_another_numpy_and_that_is_reported(folder, monkeypatch):
    today = np.__version__
    with monkeypatch.context() as patch:
        patch.setattr(np, "__version__", "1.0.0")
        for part in folder.glob(f"results/cache/counts/*/seed_{seeds(1)[0]}.npz"):
            write_arrays(part, *read_arrays(part))
    output = run(configure(folder, imbalance={"seeds": 3}), STUDIES["imbalance"].stored).stdout
    assert jobs_in(output) == {"grid": 1, "collect_study": 1}
    assert f"numpy 1.0.0 and {today}" in output
    monkeypatch.chdir(folder)
    assert f"numpy 1.0.0 and {today}" in as_page("", describe(["imbalance"], folder).sections)


@pytest.mark.slow
def test_results_never_mix_even_without_snakemakes_records(folder, finished, tmp_path):
    """The fresh folder also shows that one core gives the results of two."""
    other = {"seeds": 1, "classifier": {"threshold": 0.3}}
    shutil.rmtree(folder / ".snakemake")
    run(configure(folder, imbalance=other), MEASURES)
    run(configure(tmp_path / "fresh", imbalance=other), MEASURES, TRAJECTORIES, cores=1)
    assert_same(MEASURES, folder, tmp_path / "fresh")
    assert_same(TRAJECTORIES, finished, tmp_path / "fresh")

    shutil.rmtree(folder / ".snakemake")
    assert set(planned(configure(folder), "imbalance")) == {"collect_study", *ANALYSIS}
    run(folder, MEASURES)
    assert_same(MEASURES, folder, finished)


def test_one_datasets_files_follow_the_config_without_records(folder):
    table = "results/imbalance/datasets/seed_7/balance_0/p_0.5/counts.csv"
    run(folder, table)
    shutil.rmtree(folder / ".snakemake")
    assert planned(folder, table, "all") == {}
    configure(folder, imbalance={"classifier": {"threshold": 0.3}})
    assert set(planned(folder, table)) == {"fit", "score"}


def test_figures_refits_nothing_whatever_has_changed(folder):
    shutil.rmtree(folder / "results/imbalance/figures")
    configure(folder, imbalance={"seeds": 5, "classifier": {"name": "not_there.Classifier"}})
    jobs = set(planned(folder, "figures"))
    assert jobs >= ANALYSIS - {"imbalance"} | {"figures", "report"}
    assert not jobs & {*FITTING, "collect_study"}


def test_a_damaged_stored_file_is_named_and_gives_no_result(folder, finished):
    (folder / MEASURES).unlink()
    parts = {path: path.read_bytes() for path in folder.glob("results/cache/counts/*/seed_*.npz")}
    for path, content in parts.items():
        path.write_bytes(content[:-200])
    done = run(folder, MEASURES, check=False)
    assert done.returncode != 0
    assert re.search(r"results/cache/counts/\w+/seed_\d+.npz is damaged", done.stdout)
    assert not (folder / MEASURES).exists()
    for path in parts:
        path.unlink()
    run(folder, MEASURES)
    assert_same(MEASURES, folder, finished)


def test_snakemakes_own_report_has_captions(folder):
    run(folder, *BOTH, "--report", "overview.html")
    page = (folder / "overview.html").read_text()
    assert all(text in page for text in ("smoothed by LOESS", "table_06.csv", "figure_6.png"))
