import re
import shutil
from itertools import product

import pandas as pd
import pytest
from scipy.stats import spearmanr, ttest_1samp
from support.figures import crowded_text
from support.runs import CASES, configure, copy_of, planned, run

from skewcast.reporting.figures.style import figure_style
from skewcast.studies.comparison.sweeps import sweep_figure
from skewcast.studies.imbalance.grid import seeds


@pytest.fixture
def folder(finished, tmp_path):
    return copy_of(finished, tmp_path / "study")


def with_cases(folder, *cases, **changes):
    return configure(folder, comparison={"cases": list(cases)}, **changes)


def test_a_case_without_changes_has_the_numbers_and_figures_of_imbalance(finished):
    plain, same = finished / "results/imbalance", finished / "results/comparison/same"
    files = {path.relative_to(plain) for path in plain.rglob("*.*")}
    assert files == {path.relative_to(same) for path in same.rglob("*.*")}
    differing = {f.name for f in files if (plain / f).read_bytes() != (same / f).read_bytes()}
    latex = {file.name for file in files if file.parent.name == "tables" and file.suffix == ".tex"}
    assert differing == {"counts.npz", "measures.parquet", "report.html", *latex}  # They name it.
    assert (
        "Seeds: 2. Case: same.}\\label{tab:comparison:same:"
        in (same / "tables/table_06.tex").read_text()
    )


def test_differences_are_to_the_first_case_and_the_methods_say_what_differs(finished):
    results = finished / "results/comparison"
    rho = pd.read_csv(results / "tables/correlations.csv", index_col=[0, 1, 2, 3]).rho.sort_index()
    table = pd.read_csv(results / "tables/differences.csv")
    assert set(table.case) == {"naive Bayes"}
    own = table[table.attributes == "sex_age_origin"].set_index(["measure", "criterion"])
    expected = rho["naive Bayes", "sex_age_origin"] - rho["same", "gender_region"]
    assert dict(own.difference) == pytest.approx(dict(expected))
    cases = pd.read_csv(results / "tables/cases.csv")
    assert cases.difference[1] == pytest.approx(cases.observed[1] - cases.observed[0])
    first, other = (results / "methods.tex").read_text().split("The case naive Bayes")
    assert all(text in first for text in ("500 rows of loans.csv", "2 seeds", "HEOM", "dropped"))
    assert ("GaussianNB" in other, "Hofmann" in other, "HEOM" in other) == (True, True, False)


def test_the_correlations_and_findings_are_each_cases_own(finished):
    results = finished / "results/comparison"
    table = pd.read_csv(results / "tables/correlations.csv")
    assert list(table) == ["case", "attributes", "measure", "criterion", "rho", "low", "high"]
    findings = pd.read_csv(results / "tables/findings.csv")
    latex = (results / "tables/correlations.tex").read_text()
    cells = table.query("measure == 'gini' and criterion == 'independence'")
    cells = cells.set_index(["case", "attributes"])
    shown = []
    for case, attributes in pd.read_csv(results / "tables/cases.csv").iloc[:, :2].to_numpy():
        rows = pd.read_parquet(results / case / "measures.parquet")
        rows = rows[rows.attribute == attributes]
        rho = spearmanr(rows.gini, rows.independence, nan_policy="omit").statistic
        assert cells.rho[case, attributes] == pytest.approx(rho)
        shown.append(re.escape(f"{rho:+.2f}".replace("-", "$-$")))
        own = pd.read_csv(results / case / "claims.csv")
        assert findings.verdict[findings.case == case].tolist() == own.verdict.tolist()
    assert attributes == "sex_age_origin"
    assert len(set(shown)) == 2
    assert re.search("Gini & Independence & " + "[^&]* & ".join(shown), latex)
    assert (table.low <= table.high).eq(table.low.notna()).all()
    assert table.groupby("case").low.count().gt(0).to_dict() == {"same": True, "naive Bayes": False}
    other = (results / "naive Bayes/tables/table_06.tex").read_text()
    assert "Case: naive Bayes.}" in other
    assert r"\label{tab:comparison:naive-Bayes:table_06}" in other


@pytest.mark.parametrize("with_records", [True, False])
def test_adding_a_case_reruns_no_other(folder, with_records):
    if not with_records:
        shutil.rmtree(folder / ".snakemake")
        shutil.rmtree(folder / "results/cache/counts")
    new = {"name": "new", "changes": {"classifier": {"threshold": 0.3}}}
    jobs = planned(with_cases(folder, new, *CASES), "comparison")
    assert (jobs["grid"], jobs["rq2"], jobs["collect_study"], jobs["comparison_analysis"]) == (
        4,
        1,
        2,
        1,
    )


@pytest.mark.slow
def test_a_sweep_follows_each_values_own_results_and_goes_when_it_is_turned_off(folder):
    sweep = {"key": "positive_share", "values": [0.3]}
    run(configure(folder, comparison={"cases": CASES[:1], "sweep": sweep}), "comparison")
    results = folder / "results/comparison"
    table = pd.read_csv(results / "tables/sweep.csv")
    assert list(table)[:7] == ["value", "attributes", "measure", "criterion", "rho", "low", "high"]
    cell = table.set_index(list(table)[:4]).loc[0.3, "gender_region", "gini", "independence"]
    rows = pd.read_parquet(results / "same 0.3/measures.parquet")
    rows = rows[rows.attribute == "gender_region"]
    assert cell.rho == pytest.approx(spearmanr(rows.gini, rows.independence).statistic)
    for gap, column in (("gap", "independence"), ("fair_null_gap", "fair_null_independence")):
        ends = ttest_1samp(rows.groupby("seed")[column].mean(), 0).confidence_interval()
        expected = [rows[column].mean(), max(ends.low, 0), min(ends.high, 1)]
        assert cell[[gap, f"{gap}_low", f"{gap}_high"]].tolist() == pytest.approx(expected)
    assert "The sweep of positive_share" in (results / "report.html").read_text()
    assert "resampled to 30" in (results / "methods.tex").read_text()

    for width, values in product([3.3, 7], [[0.5, 0.02], ["null", "sklearn.svm.LinearSVC"]]):
        with figure_style(width):
            figure = sweep_figure(pd.concat(table.assign(value=each) for each in values), "key")
            figure.draw_without_rendering()
            assert crowded_text(figure) == []
    assert [text.get_text() for text in figure.axes[-1].get_xticklabels()] == ["null", "LinearSVC"]

    sweep["values"].insert(0, 0.1)
    configure(folder, comparison={"cases": CASES[:1], "sweep": sweep})
    assert planned(folder, "comparison")["grid"] == 4  # Two seeds, and two for the control.
    configure(folder)
    assert "comparison_sweep" in planned(folder, "figures")
    run(folder, "comparison")
    assert list(results.glob("*/sweep.*")) == []


@pytest.mark.slow
def test_a_dropped_case_leaves_the_comparison_but_figures_keeps_to_what_is_stored(folder):
    shutil.rmtree(folder / ".snakemake")
    with_cases(folder, CASES[0])
    gone = "results/comparison/naive Bayes/tables/table_06.csv"
    (folder / gone).unlink()
    assert planned(folder, "figures")["rq2"] == 4
    assert "not among the config's comparison.cases" in run(folder, gone, check=False).stdout
    run(folder, "comparison")
    assert set(pd.read_csv(folder / "results/comparison/tables/findings.csv").case) == {"same"}


def test_a_case_with_three_attributes_runs_through_the_rules_for_one_dataset_too(folder):
    grid = {"shares": [0.5], "distributions": ["balance"], "jobs": "per_dataset"}
    with_cases(folder, {"name": "one", "changes": grid | CASES[1]["changes"]})
    run(folder, "results/comparison/one/measures.parquet")
    assert (folder / f"results/comparison/one/datasets/seed_{seeds(1)[0]}/balance_0").is_dir()
    one = pd.read_parquet(folder / "results/comparison/one/measures.parquet")
    assert len(
        one.merge(pd.read_parquet(folder / "results/comparison/naive Bayes/measures.parquet"))
    ) == len(one)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"classifier": {"name": "no.Such"}}, "in 'bad': imbalance.classifier: cannot build"),
        ({"dataset": "lost"}, "comparison/bad needs lost.csv"),
    ],
)
def test_a_wrong_case_stops_before_any_job(tmp_path, changes, message):
    lost = {"file": "lost.csv", "target": "y", "positive": 1, "protected": ["gender", "region"]}
    with_cases(tmp_path, CASES[0], {"name": "bad", "changes": changes}, datasets={"lost": lost})
    done = run(tmp_path, "comparison", check=False)
    assert done.returncode != 0
    assert message in done.stdout
    assert "Traceback" not in done.stdout
    assert not (tmp_path / "results").exists()
