import json

import numpy as np
import pandas as pd
import pytest
from support.configs import loans

from skewcast.cli import main

COLUMNS = [
    "--protected",
    "gender",
    "debt",
    "--bands",
    "debt=10",
    "--target",
    "repaid",
    "--favourable",
    "yes",
    "--score",
    "score",
]


def scored(seed):
    table = loans(4000, seed).assign(remark=["two  spaces", "=1+1", "-3.5", "a\nb"] * 1000)
    return table.assign(score=(table.income - table.debt + 8 * (table.gender == "M")).round(2))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scored(0).to_csv("a.csv", index=False)


def test_the_rows_get_decisions_and_the_saved_thresholds_serve_another_file(tmp_path, capsys):
    more = ["--threshold", "45", "--min-ratio", "0.95", "--json", "--html", "a.html"]
    assert main(["mitigate", "a.csv", *COLUMNS, "--output", "out.csv", *more]) == 0
    report, written = json.loads(capsys.readouterr().out), pd.read_csv("out.csv")
    before, after = (
        report[key]["attributes"][0]["impact"]["all_groups"] for key in ("before", "after")
    )
    assert before["ratio"] < 0.7 < 0.85 < after["ratio"]
    assert report["after"]["rows"] == report["rows_held_out"] == 1200
    assert written.drop(columns="decision").equals(scored(0))
    assert (written.decision == "yes").mean() == pytest.approx(
        (written.score >= 45).mean(), abs=0.01
    )
    assert "unlawful" in (tmp_path / "a.html").read_text()

    new = scored(1).drop(columns="repaid").replace({"F": "f"})
    new.loc[0, "score"] = np.nan
    new.to_csv("new.csv", index=False)
    assert (
        main(["mitigate", "new.csv", "--apply", "out.thresholds.json", "--output", "b.parquet"])
        == 0
    )
    assert "without a score get no decision: 1" in capsys.readouterr().out
    rates = (pd.read_parquet("b.parquet").decision == "yes").groupby(new.gender).mean()
    assert rates.min() / rates.max() > 0.85
    assert main(["mitigate", "a.csv", "--apply", "out.thresholds.json", "--output", "c.csv"]) == 0
    assert pd.read_csv("c.csv").equals(written)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*COLUMNS, "--output", "a.csv"], "would overwrite"),
        ([*COLUMNS, "--output", "link.csv"], "would overwrite"),
        ([*COLUMNS, "--output", "b.csv", "--save", "a.csv"], "would overwrite"),
        ([*COLUMNS, "--output", "b.xlsx"], "must end in"),
        ([*COLUMNS, "--output", "b.csv", "--positive", "no"], "High scores go with 'yes'"),
        (["--score", "score", "--output", "b.csv"], "with --protected"),
        (["--apply", "other.json", "--output", "b.csv"], "holds no thresholds"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, capsys, arguments, message):
    (tmp_path / "link.csv").symlink_to("a.csv")
    (tmp_path / "other.json").write_text('{"format_version": 1}')
    content = (tmp_path / "a.csv").read_bytes()
    assert main(["mitigate", "a.csv", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert (len(list(tmp_path.iterdir())), (tmp_path / "a.csv").read_bytes()) == (3, content)
