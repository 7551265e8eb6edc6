import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact
from support.commands import skewcast, write

from skewcast import SkewcastError, audit_predictions
from skewcast.data.periods import periods_of
from skewcast.data.user_table import UserTable


def in_order(labels):
    table = UserTable(pd.DataFrame({"when": labels}), ())
    return list(periods_of(table, "when").cat.categories), table


def from_counts(rows, columns=("year", "sex"), **options):
    table = pd.DataFrame(rows, columns=[*columns, "n", "hired"])
    return audit_predictions(table, "sex", count="n", selected="hired", period="year", **options)


def change_of(report, measure, *values, period=-1, key="changes"):
    changes = report.to_dict()["periods"][period][key]
    return next(c for c in changes if (c["measure"], c["values"]) == (measure, list(values)))


@pytest.mark.parametrize(
    "labels",
    [
        "1999|2000|2010",
        "2023-Q4|2024-Q1|2024-Q2",
        "Q4 2023|Q1 2024|2Q 2024",
        "Q4 FY23|Q1 FY24",
        "H2 2023|H1 2024",
        "2024-9|2024-10|2025-1",
        "11/2023|2/2024|10/2024",
        "Dec 2023|February 2024|Apr 2024",
        "Dec-23|Jan-24|Feb-24",
        "January|Feb|Sept|December",
        "week 2|week 10",
        "2023-12-31|2024-01-02",
        "31.12.2023|01.02.2024|15.03.2024",
        "12/31/2023|2/1/2024|10/5/2024",
        "01/01/2024|01/02/2024|01/11/2024",
        "30 Dec 2023|2 Jan 2024|10 Jan 2024",
    ],
)
def test_labels_come_in_their_natural_order(labels):
    labels = labels.split("|")
    for shuffled in (labels[::-1], sorted(labels)):
        found, table = in_order(shuffled)
        assert (found, table.warnings) == (labels, [])


@pytest.mark.parametrize("as_text", [True, False])
@pytest.mark.parametrize(
    ("days", "first", "count"), [(90, "2023-12", 3), (1500, "2023-Q4", 18), (4000, "2023", 12)]
)
def test_the_dates_of_single_decisions_are_grouped(days, first, count, as_text):
    dates = pd.date_range("2023-12-01 09:30", periods=days, tz=None if as_text else "Asia/Tokyo")
    found, table = in_order(dates.astype(str) if as_text else dates)
    assert (found[0], len(found)) == (first, count)
    assert "are grouped by" in table.notes[0]


def test_an_order_that_is_not_evident_is_named():
    found, table = in_order(["before", "after", "before"])
    assert found == ["before", "after"]
    assert "as they first appear: 'before', 'after'" in table.warnings[0]
    ordered = pd.Categorical(["after", "before"], ["before", "never", "after"], ordered=True)
    assert in_order(ordered)[0] == ["before", "after"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["01/02/2024", "02/01/2024"], "could have the day or the month first"),
        (["2024-01-01", "2024-02-30"], "'2024-02-30' is not one"),
        (range(200), "200 periods, and the limit is 120"),
        ([None, None], "blank in every row"),
    ],
)
def test_periods_that_cannot_be_ordered_are_refused(labels, message):
    with pytest.raises(SkewcastError, match=message):
        in_order(labels)


@settings(max_examples=3)
@given(st.integers(0, 1000), st.booleans())
def test_a_period_has_the_audit_of_its_own_rows(seed, weighted):
    rng = np.random.default_rng(seed)
    choices = {"sex": ["f", "m"], "job": ["a", "b"], "year": [2023, 2024, None], "y": [0, 1]}
    table = pd.DataFrame({key: rng.choice(v, 150) for key, v in {**choices, "d": [0, 1]}.items()})
    table["w"] = rng.lognormal(size=150)
    options = {
        "target": "y",
        "prediction": "d",
        "within": "job",
        "weight": "w" if weighted else None,
    }
    audit = audit_predictions(table, "sex", period="year", **options).to_dict()
    assert audit["rows_without_period"] == table.year.isna().sum()
    assert audit["attributes"] == audit_predictions(table, "sex", **options).to_dict()["attributes"]
    for period in audit["periods"]:
        rows = table[table.year == int(period["value"])]
        (alone,) = audit_predictions(rows, "sex", **options).to_dict()["attributes"]
        (entry,) = period["attributes"]
        for key, gap in alone["unfairness"].items():
            assert entry["unfairness"][key]["value"] == pytest.approx(gap["value"])
        for own, theirs in zip(entry["groups"], alone["groups"], strict=True):
            assert (own["n"], own["impact_ratio"]) == pytest.approx(
                (theirs["n"], theirs["impact_ratio"])
            )
    for change in audit["periods"][1]["changes"]:
        assert change["low"] <= change["change"] <= (change["high"] or np.inf)
        assert change["change"] == pytest.approx(change["value"] - change["before"])


def test_a_change_in_who_applied_is_told_from_one_in_the_rates():
    """Women are hired at 20% and men at 40%. Then more women apply, and then their rate halves."""
    report = from_counts(
        [
            *[(2022, "f", 1000, 200), (2022, "m", 3000, 1200)],
            *[(2023, "f", 3000, 600), (2023, "m", 1000, 400)],
            *[(2024, "f", 3000, 300), (2024, "m", 1000, 400)],
        ]
    )
    assert report.to_dict()["periods"][0]["changes"] == []
    for period, parts in ((1, [-0.1, 0, -0.1]), (2, [-0.075, -0.075, 0])):
        change = change_of(report, "favourable_rate", period=period)
        assert [change[key] for key in ("change", "from_rates", "from_mix")] == pytest.approx(parts)
        assert change["flagged"]
    assert not change_of(report, "ratio_to_reference", "f", period=1)["flagged"]
    text = " ".join(report.findings)
    assert "whose sex is f, against m, fell from 0.500 to 0.250" in text
    assert "from 35.0% to 25.0%, by more than chance explains. That comes mostly from who" in text
    assert "from 25.0% to 17.5%, by more than chance explains. That comes mostly from the r" in text
    assert "the share of people whose sex is f rose from 25.0% to 75.0%" in text


def test_a_ratio_that_falls_only_because_of_the_jobs_applied_for():
    men = [(year, "m", *job) for year in (1, 2) for job in [("a", 500, 100), ("b", 500, 300)]]
    women = [(1, "f", "a", 500, 100), (1, "f", "b", 500, 300)]
    women += [(2, "f", "a", 900, 180), (2, "f", "b", 100, 60)]
    report = from_counts(men + women, ("year", "sex", "job"), within="job")
    change = change_of(report, "ratio_to_reference", "f")
    assert [change["from_rates"], change["from_mix"]] == pytest.approx([0, -0.4])
    assert change["flagged"]


def test_a_slow_drift_is_found_from_first_to_last():
    rows = [(year, "f", 1000, 400 - 25 * year) for year in range(8)]
    report = from_counts(rows + [(year, "m", 1000, 400) for year in range(8)])
    assert not any(c["flagged"] for p in report.to_dict()["periods"] for c in p["changes"])
    assert change_of(report, "favourable_rate", "f", key="changes_since_first")["flagged"]
    assert any(line.startswith("From 0 to 7, the impact ratio") for line in report.findings)


def test_a_changes_p_value_is_near_fishers():
    report = from_counts([(1, "f", 400, 100), (2, "f", 150, 56), (1, "m", 9, 4), (2, "m", 9, 4)])
    fisher = fisher_exact([[100, 300], [56, 94]]).pvalue
    assert change_of(report, "favourable_rate", "f")["p_value"] == pytest.approx(fisher, rel=0.35)


@pytest.mark.parametrize("rates", [[0.3, 0.3, 0.3, 0.3], [0.9, 0.5, 0.05, 0.97]])
def test_a_process_that_does_not_change_rarely_gets_a_finding(rates):
    rng = np.random.default_rng(0)
    found = 0
    for _ in range(30):
        sizes = rng.multinomial([3000, 200, 1500, 40], [0.8, 0.15, 0.04, 0.01])
        hired = rng.binomial(sizes, rates)
        rows = [(i, "abcd"[j], sizes[i, j], hired[i, j]) for i, j in np.ndindex(sizes.shape)]
        found += any(line.startswith("From") for line in from_counts(rows).findings)
    assert found <= 0.07 * 30


def test_a_group_may_be_absent_and_totals_are_no_period(tmp_path):
    lines = (
        "quarter,sex,n,hired / Q1 2024,m,100,50 / Q4 2023,m,100,50 / Q4 2023,f,100,40 / "
        "Q2 2024,f,100,45 / Total,m,200,100 / Total,f,200,85"
    )
    file, page = write(tmp_path / "q.csv", lines), tmp_path / "q.html"
    options = f"--protected sex --count n --selected hired --period quarter --json --html {page}"
    audit = skewcast(f"audit {file} {options}").json
    assert audit["rows"] == 400
    groups = {period["value"]: period["attributes"][0]["groups"] for period in audit["periods"]}
    assert list(groups) == ["Q4 2023", "Q1 2024", "Q2 2024"]
    ratios = [each[0]["ratio_to_reference"]["value"] for each in groups.values()]
    assert ratios == [pytest.approx(0.8), None, None]
    assert [each[0]["n"] for each in groups.values()] == [100, 0, 100]
    assert "nan" not in page.read_text().lower()
