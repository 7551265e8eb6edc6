"""The steps of docs/code.md, taken in a copy of the project."""

import re
import sys

import pandas as pd
import pytest
from support.configs import ROOT
from support.runs import copy_checkout, copy_of, jobs_in, planned, run

from skewcast.pipeline.registry import STUDIES
from skewcast.storage.files import file_sha256

pytestmark = pytest.mark.slow

GUIDE = (ROOT / "docs" / "code.md").read_text()
FILES = re.findall(r"```\w+\n# (\S+\.\w+)\n(.*?)```", GUIDE, flags=re.DOTALL)


def test_a_new_dataset_and_a_new_study_run_and_refit_nothing(finished, tmp_path):
    checkout, folder = copy_checkout(tmp_path / "checkout"), copy_of(finished, tmp_path / "study")
    assert len({name for name, _ in FILES}) == 6
    published = tmp_path / "survey.csv"
    pd.read_csv(folder / "loans.csv").to_csv(published, index=False)
    for name, text in FILES:
        text = re.sub(r"https://\S+", published.as_uri(), text)
        text = re.sub(r"sha256: \S+", f"sha256: {file_sha256(published)}", text)
        (checkout / name).parent.mkdir(exist_ok=True)
        with (checkout / name).open("a") as file:
            file.write(text.removeprefix("datasets:\n"))
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(checkout / "Snakefile")]
    assert planned(folder, *STUDIES, launcher=snakemake) == {}
    jobs = jobs_in(run(folder, "accuracy", launcher=snakemake).stdout)
    assert (jobs["fetch"], jobs["prepare"], jobs["run_repeat"]) == (1, 1, 3)
    scores = pd.read_csv(folder / "results/accuracy/tables/scores.csv")
    assert 0.5 < scores.accuracy.item() < 1
    assert "Its collectors" in (folder / "results/accuracy/report.html").read_text()
