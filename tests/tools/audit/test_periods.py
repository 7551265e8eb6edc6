from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, fisher_exact
from support.commands import skewcast, write

from skewcast import SkewcastError, audit_predictions, read_table
from skewcast.data.periods import Dating, periods_of
from skewcast.data.user_table import UserTable
from skewcast.measures.deviations import all_alike


def in_order(labels, **stated):
    table = UserTable(pd.DataFrame({"when": labels}))
    return list(periods_of(table, Dating("when", **stated)).cat.categories), table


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
        "Q4 2023|Q1 2024|Q2 2024",
        "4Q23|1Q24|2Q24",
        "23Q4|24Q1",
        "Q4-99|Q1-00",
        "Q1|Q2|Q3|Q4",
        "2022/23|2023/24",
        "1 before|2 during|3 after",
        "Q4 FY23|Q1 FY24",
        "H2 2023|H1 2024",
        "2024-9|2024-10|2025-1",
        "11/2023|2/2024|10/2024",
        "Dec 2023|February 2024|Apr 2024",
        "Dec-23|Jan-24|Feb-24",
        "July|Aug|Sept|October",
        "Nov|Dec|Jan",
        "Jan-23|Jul-23|Jan-24|Jul-24",
        "122023|012024",
        "12.2023|01.2024",
        "202312|202401",
        "9|10|11",
        "Sun, 31 Dec 2023|Mon, 1 Jan 2024",
        "December 31st, 2023|January 2nd, 2024",
        "12/31/2023 3:04 PM|1/2/2024 9:00 AM",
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


def test_an_order_that_is_not_evident_can_be_stated():
    assert in_order(["after", "before"], order=["Before", "after"])[0] == ["before", "after"]
    with pytest.raises(SkewcastError, match="does not for 'after'"):
        in_order(["after", "before"], order=["before"])
    dates = ["01/02/2024", "02/01/2024"]
    assert in_order(dates, date_format="%d/%m/%Y")[0] == dates[::-1]
    assert in_order(dates, date_format="%m/%d/%Y")[0] == dates
    with pytest.raises(SkewcastError, match="'01/02/2024', which does not fit"):
        in_order(dates, date_format="%Y-%m-%d")
    ordered = pd.Categorical(["after", "before"], ["before", "never", "after"], ordered=True)
    assert in_order(ordered)[0] == ["before", "after"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["01/02/2024", "02/01/2024"], "not certain.*period_order=.*date_format="),
        *(
            (labels.split("|"), "not certain")
            for labels in (
                *("Q4|Q1", "week 52|week 1", "T-2|T-1", "2 years ago|3 years ago", "99|00"),
                *("2023.9|2023.10", "Jan 25|Feb 10", "January|Feb|Sept|December", "1223|0124"),
                *("28 janv. 24|5 févr. 24", "Spring 2024|Autumn 2023", "Q4 2023|1Q 2024"),
                "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec",
            )
        ),
        (["2024-01-01", "2024-02-30"], "'2024-02-30' is not one"),
        (range(200), "200 periods, and the limit is 120"),
        ([None, None], "blank in every row"),
    ],
)
def test_periods_that_cannot_be_ordered_are_refused(labels, message):
    with pytest.raises(SkewcastError, match=message):
        in_order(labels)


@pytest.mark.parametrize(("seed", "weighted"), [(0, False), (1, True)])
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
    text, significant = " ".join(report.findings), "a statistically significant change."
    assert "whose sex is f, against m, fell from 0.500 to 0.250" in text
    assert f"from 35.0% to 25.0%, {significant} That comes mostly from who applied" in text
    assert f"from 25.0% to 17.5%, {significant} That comes mostly from the rates" in text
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
        # One row for each person is quicker to read than counts, which are searched for totals.
        cells = np.repeat(np.arange(2 * sizes.size), np.ravel([sizes - hired, hired]))
        decision, year, group = np.unravel_index(cells, (2, *sizes.shape))
        table = {"year": year, "sex": np.array(list("abcd"))[group], "hired": decision}
        report = audit_predictions(table, "sex", prediction="hired", favourable=1, period="year")
        assert len(report.to_dict()["periods"]) == 4
        found += any(line.startswith(("From", "Over all periods")) for line in report.findings)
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


def rising(first, second):
    """The women's ratio goes from 0.4 to 1. The later period's rows come first."""
    rows = [(second, "f", 200, 100), (second, "m", 200, 100)]
    return [*rows, (first, "f", 200, 40), (first, "m", 200, 100)]


@pytest.mark.parametrize(
    "labels",
    [
        *("28-Jan-24|05-Feb-24", "12/23|01/24", "Jan 30|Feb 1", "Dec-99|Jan-00", "W51-23|W02-24"),
        *("-2|-1", "2023.25|2023.5", "45292|45323"),
    ],
)
def test_a_rise_is_not_taken_for_a_fall(labels):
    findings = " ".join(from_counts(rising(*labels.split("|"))).findings)
    assert "rose from 0.400 to 1.000" in findings


def test_two_digit_years_that_may_be_days_rise_or_are_refused():
    """That depends on whether 2031 is still in the future."""
    rows = rising("24-01-31", "24-02-15")
    if date.today().year < 2030:
        assert "rose from 0.400" in " ".join(from_counts(rows).findings)
    assert "rose from 0.400" in " ".join(from_counts(rows, date_format="%y-%m-%d").findings)
    with pytest.raises(SkewcastError, match="date_format="):
        from_counts(rising("21-01-24", "22-02-15"))


def test_the_order_of_the_rows_never_decides(tmp_path):
    table = pd.DataFrame(rising("before", "after"), columns=["when", "sex", "n", "k"])
    table.to_csv(tmp_path / "in.csv", index=False)
    audit = f"audit {tmp_path}/in.csv --protected sex --count n --selected k --period when"
    assert "--period-order" in skewcast(audit).error
    assert "rose from 0.400 to 1.000" in skewcast(f"{audit} --period-order before after").text


def test_one_day_in_two_formats_is_not_two_periods(tmp_path):
    assert in_order(["2024-01-15", "2024/1/15", "2024-02-15"])[0] == ["2024-01-15", "2024-02-15"]
    pd.DataFrame({"when": [date(2024, 1, 15), "15/01/2024"], "y": 1}).to_excel(
        tmp_path / "mixed.xlsx", index=False
    )
    for labels in (["2024-01-15", "15/01/2024"], read_table(tmp_path / "mixed.xlsx").when):
        with pytest.raises(SkewcastError, match="not one in the format of the others"):
            in_order(labels)


@pytest.mark.parametrize(
    "form",
    [
        "serial",
        "%d%b%Y",
        "%B %-d, %Y",
        "%d/%m/%y",
        "%m/%d/%y",
        "%y-%m-%d",
        "%Y%m%d",
        "%d.%m.%Y %H:%M",
    ],
)
def test_days_in_any_one_format_are_grouped_by_month_and_null_is_missing(form):
    days = pd.date_range("2023-11-01", "2024-02-28")
    texts = (days - pd.Timestamp("1899-12-30")).days if form == "serial" else days.strftime(form)
    table = UserTable({"when": [*(str(each).upper() for each in texts), "NULL"]})
    periods = periods_of(table, Dating("when"))
    assert periods[:-1].tolist() == days.strftime("%Y-%m").tolist()
    assert list(periods.cat.categories) == ["2023-11", "2023-12", "2024-01", "2024-02"]
    assert pd.isna(periods.iloc[-1])


@pytest.mark.parametrize(
    ("rates", "course"),
    [
        ((0.4, 0.43, 0.3, 0.27), "fell from 40.0% in 2024-Q1 to 27.0% in 2024-Q4"),
        ((0.27, 0.43, 0.4, 0.3), "varied between 27.0% in 2024-Q1 and 43.0% in 2024-Q2"),
    ],
)
def test_one_test_over_all_periods_finds_what_no_two_of_them_show(rates, course):
    rows = [(f"2024-Q{i + 1}", "f", 330, round(330 * rate)) for i, rate in enumerate(rates)]
    rows += [(f"2024-Q{i + 1}", group, 900, 360) for i in range(4) for group in "abcdm"]
    report = from_counts(rows)
    (trend,) = (each for each in report.to_dict()["trends"] if each["flagged"])
    table = [[k, n - k] for *_, n, k in rows[:4]]
    assert trend["p_value"] == pytest.approx(chi2_contingency(table).pvalue, rel=0.1)
    assert any(f"people whose sex is f {course}" in line for line in report.findings)


@pytest.mark.parametrize(("rate", "sizes"), [(0.3, [330] * 4), (0.03, [2000, 9, 300, 40, 1, 150])])
def test_that_test_holds_its_level_far_into_the_tail(rate, sizes):
    sizes = np.array(sizes, dtype=float)
    hits = np.random.default_rng(0).binomial(sizes.astype(int), rate, (10_000, len(sizes)))
    p_values = np.array([all_alike(each / sizes, sizes) for each in hits])
    assert 0.03 < (p_values <= 0.05).mean() < 0.057
    assert (p_values <= 0.001).mean() < 0.002


def test_with_many_attributes_an_intersection_gets_only_the_test_over_all_periods():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(2, size=(6000, 4)), columns=list("abcd"))
    table["year"] = rng.integers(3, size=6000)
    table["hired"] = rng.random(6000) < 0.5 + 0.15 * table.year * (2 * (table.a ^ table.b) - 1)
    audit = audit_predictions(table, list("abcd"), prediction="hired", period="year").to_dict()
    assert [each["columns"] for each in audit["periods"][0]["attributes"]] == [*map(list, "abcd")]
    said = [line for line in audit["findings"] if line.startswith("Over all periods")]
    assert len(said) == 4
    assert all(" and b is " in line and " and c " not in line for line in said)
