"""Tables of counts as they are published: totals, suppressed cells and marks for thousands."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import skewcast, write

from skewcast import audit_predictions, measure_balance

HEADER = "sex,race,n,k"
WOMEN, MEN = "F,A,120,70 / F,B,80,35", "M,A,100,60 / M,B,50,30"


@pytest.fixture
def audit(tmp_path):
    def run(lines, flags="--protected sex race"):
        path = write(tmp_path / "counts.csv", lines)
        return skewcast(f"audit {path} --count n --selected k --json {flags}")

    return run


def sizes(result):
    return {" ".join(g["values"]): g["n"] for e in result["attributes"] for g in e["groups"]}


@pytest.mark.parametrize("protected", ["sex race", "sex", "race", "sex --within race"])
@pytest.mark.parametrize(
    "lines",
    [
        f"{WOMEN} / F,Total,200,105 / {MEN} / M,Total,150,90",
        f"{WOMEN} / F Total,,200,105 / {MEN} / M Total,,150,90 / Grand Total,,350,195",
        f"Total,Total,350,195 / F,Subtotal,200,105 / {WOMEN} / M,Subtotal,150,90 / {MEN}",
        f"All,All,350,195 / All,A,220,130 / All,B,130,65 / F,All races,200,105 / {WOMEN} / {MEN}",
    ],
)
def test_totals_are_left_out_with_a_note(audit, lines, protected):
    plain, result = (
        audit(f"{HEADER} / {each}", f"--protected {protected}").json
        for each in (f"{WOMEN} / {MEN}", lines)
    )
    assert (result["rows"], result["attributes"]) == (350, plain["attributes"])
    assert any("totals of other rows" in note for note in result["notes"])
    assert result["warnings"] == []


def test_totals_of_totals_in_columns_that_the_audit_does_not_use(audit):
    lines = (
        "sex,job,site,n,k / F,a,x,10,5 / F,a,y,20,5 / F,a,Total,30,10 / F,b,x,5,1 / "
        "F,b,Total,5,1 / F,Total,Total,35,11 / M,a,x,40,20 / M,a,Total,40,20 / M,Total,Total,40,20"
    )
    assert sizes(audit(lines, "--protected sex").json) == {"F": 35, "M": 40}


@pytest.mark.parametrize("totals", ["F,Total,204,105", "F,Total,900,105 / M,Total,150,90"])
def test_a_total_that_does_not_add_up_is_refused_by_its_line(audit, totals):
    done = audit(f"{HEADER} / {WOMEN} / {totals} / {MEN}")
    assert done.code == 2
    assert "Row 4 has 'Total' in 'race'" in done.error


def test_a_total_far_over_its_rows_sum_is_refused_unless_it_is_kept(audit):
    lines = f"{HEADER} / {WOMEN} / F,Total,900,10 / {MEN}"
    assert "--keep Total" in audit(lines).error
    assert sizes(audit(lines, "--protected sex race --keep Total").json)["Total"] == 900


def test_a_class_that_is_only_named_like_a_total_stays_with_a_warning(audit):
    result = audit(f"{HEADER} / {WOMEN} / F,Total,30,10 / {MEN}").json
    assert sizes(result)["Total"] == 30
    assert "so it stays in" in result["warnings"][0]


def test_a_table_that_lists_each_attribute_apart_is_audited_one_at_a_time(audit):
    lines = f"{HEADER} / All,A,220,130 / All,B,130,65 / F,All,200,105 / M,All,150,90"
    assert "one protected column at a time" in audit(lines).error
    assert sizes(audit(lines, "--protected race").json) == {"A": 220, "B": 130}


@pytest.mark.parametrize("cells", ["*,*", "N/A,N/A", "80,*"])
def test_a_suppressed_group_is_listed_and_the_rest_is_audited(audit, cells):
    lines = f"{HEADER} / F,A,120,70 / F,B,{cells} / F,Total,200,105 / {MEN}"
    result = audit(lines, "--protected sex race --missing '*' N/A").json
    assert result["not_reported"] == [["F", "B"]]
    assert sizes(result).items() >= {"F": 120, "M": 150, "F B": 0}.items()
    assert "Counts are not reported for 'F × B'" in result["findings"][1]
    assert not any("empty" in line for line in result["findings"])


@pytest.mark.parametrize("cell", ["", "-"])
def test_a_cell_that_may_mean_zero_has_to_be_declared(audit, cell):
    lines = f"{HEADER} / F,A,120,70 / F,B,80,{cell} / {MEN}"
    assert "in row 3. If that means 0, write 0" in audit(lines).error
    declared = audit(lines, f"--protected sex race --missing='{cell}'")
    assert declared.json["not_reported"] == [["F", "B"]]


def test_people_of_no_group_need_no_number_selected_and_count_towards_the_two_percent(audit):
    result = audit("sex,n,k / F,382,190 / M,400,200 / X,18,2 / ,200,", "--protected sex").json
    (entry,) = result["attributes"]
    assert (result["rows"], entry["rows_unknown"], result["not_reported"]) == (1000, 200, [])
    assert entry["impact"]["left_out"] == [["X"]]


@pytest.mark.parametrize(
    ("lines", "people"),
    [
        ('sex,n,k / F,"28,606","3,000" / M,"15,000","6,000"', 43_606),
        ("sex;n;k / F;12.400;3.000 / M;15.000;6.000", 27_400),
        ("sex;n;k / F;12.000;950 / M;15.000;6.000", 27_000),
        ("sex,n,k / F,12.000,0.000 / M,15.000,6.000", 27),
    ],
)
def test_a_count_has_no_decimals(audit, lines, people):
    assert audit(lines, "--protected sex").json["rows"] == people


def test_a_count_that_may_be_either_is_refused_until_the_mark_is_named(audit):
    lines = "sex;n;k / F;12.000;3.000 / M;15.000;6.000"
    assert "'12.000' may have a decimal mark or" in audit(lines, "--protected sex").error
    assert audit(lines, "--protected sex --decimal ,").json["rows"] == 27_000


def test_a_fractional_count_is_pointed_to_weights(audit):
    error = audit("sex,n,k / F,12.5,3 / M,15,6", "--protected sex").error
    assert all(text in error for text in ("12.5 in row 2", "whole number", "--weight"))


def test_everyone_selected_gives_ratios_of_one_and_a_note(audit):
    done = audit("sex,n,k / F,40,40 / M,60,60", "--protected sex --fail-below 0.8")
    assert [group["impact_ratio"] for group in done.json["attributes"][0]["groups"]] == [1, 1]
    assert "Everyone gets the favourable decision" in done.json["findings"][0]
    assert done.code == 0
    assert audit("sex,n,k / F,40,0 / M,60,0", "--protected sex --fail-below 0.8").code == 1


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(1, 30)), min_size=6, max_size=6),
    st.sets(st.sampled_from([("sex",), ("race",), ()])),
    st.sampled_from([["sex"], ["sex", "race"]]),
    st.randoms(use_true_random=False),
)
def test_counts_equal_their_expanded_rows_with_subtotals_or_without(cells, by, protected, random):
    groups = [(sex, race) for sex in "FM" for race in "ABC"]
    table = pd.DataFrame(
        [(*group, k + others, k) for group, (k, others) in zip(groups, cells, strict=True)],
        columns=["sex", "race", "n", "k"],
    )
    rows = table.loc[table.index.repeat(table.n)]
    rows = rows.assign(hired=(rows.groupby(level=0).cumcount() < rows.k).astype(int))
    for kept in sorted(by):
        summed = table[:6].assign(**dict.fromkeys({"sex", "race"} - set(kept), "Total"))
        table = pd.concat([table, summed.groupby(["sex", "race"], as_index=False).sum()])
    table = table.sample(frac=1, random_state=random.randrange(1000), ignore_index=True)
    counted = audit_predictions(table, protected, count="n", selected="k").to_dict()
    expanded = audit_predictions(
        rows, protected, prediction="hired", count=1, favourable=1
    ).to_dict()
    for field in ("rows", "attributes", "harms", "positive_rate"):
        assert counted[field] == expanded[field]
    assert measure_balance(table, protected, count="n").to_dict()["rows"] == len(rows)


EVEN = "F,A,50,22 / M,A,50,22 / F,B,50,28 / M,B,50,28"


@pytest.mark.parametrize("protected", ["sex race", "race", "sex"])
@pytest.mark.parametrize(
    "totals",
    [
        ",A,100,44 / ,B,100,56",
        ",A,100,44 / ,B,100,56 / ,,200,100",
        ",Company-wide,200,100",
        ",A,100,44 / ,B,100,56 / ,Company-wide,200,100",
        ",A,100,44 / ,B,100,56 / Total,,200,100",
        ",A,100,44 / ,B,100,56 / F,,100,50 / M,,100,50 / ,,200,100",
    ],
)
def test_a_subtotal_with_a_blank_label_is_known_by_its_sums(audit, totals, protected):
    result = audit(f"{HEADER} / {EVEN} / {totals}", f"--protected {protected}").json
    assert (result["rows"], result["flagged"]) == (200, False)


@pytest.mark.parametrize(
    ("totals", "names"),
    [
        ("F,Company-wide,100,50 / M,Company-wide,100,50", ["race"]),
        ("Company-wide,Company-wide,200,100", ["sex", "race"]),
    ],
)
def test_any_other_label_that_sums_the_rest_is_refused_with_advice_that_works(audit, totals, names):
    lines, flags = f"{HEADER} / {EVEN} / {totals}", "--protected sex race"
    for name in names:
        advice = f"--relabel {name} Company-wide=Total"
        assert f"give {advice}," in audit(lines, flags).error
        flags += f" {advice}"
    assert audit(lines, flags).json["rows"] == 200


def test_a_total_under_any_name_is_found_in_a_column_that_the_audit_does_not_use(audit):
    lines = "sex,site,n,k / F,x,10,5 / M,x,20,5 / F,y,5,1 / M,y,7,3 / F,Firm,15,6 / M,Firm,27,8"
    assert "--relabel site Firm=Total" in audit(lines, "--protected sex").text


def test_people_who_are_by_chance_as_many_as_the_rest_can_be_kept(audit):
    lines = "race,n,k / W,200,100 / B,100,50 / H,100,50"
    assert "--keep W" in audit(lines, "--protected race").text
    assert audit(lines, "--protected race --keep W").json["rows"] == 400
    assert audit(lines.replace("200,100", "200,99"), "--protected race").json["rows"] == 400
    assert audit(lines.replace("W", ""), "--protected race --keep ''").json["rows"] == 400


def test_people_of_unknown_class_are_no_subtotal(audit):
    assert audit(f"{HEADER} / {EVEN} / ,A,100,40 / ,B,7,3").json["rows"] == 307


def test_an_empty_column_does_not_make_people_look_like_counts(tmp_path):
    people = " / ".join(f"{'FM'[i % 2]},{i // 2 % 2},{30_000 + 137 * i},," for i in range(4, 8))
    people += " / " + " / ".join(f"{'FM'[i % 2]},{i % 3 % 2},{41_000 + i},," for i in range(2))
    for lines in (people, people.rsplit(" / ", 2)[0]):
        path = write(tmp_path / "people.csv", f"sex,hired,income,remark, / {lines}")
        assert skewcast(f"audit {path} --protected sex --prediction hired").code == 0
