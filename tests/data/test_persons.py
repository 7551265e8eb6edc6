"""Several rows can be one person: finding that out, counting evidence, and splitting."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from support.commands import skewcast
from support.configs import configured, design_of, loans
from support.persons import applications

from skewcast import (
    AlternativeSearch,
    EthicalAdversaryClassifier,
    GroupThresholdClassifier,
    SkewcastError,
    audit_predictions,
    find_alternatives,
    forecast_fairness,
    measure_balance,
    mitigate_decisions,
)
from skewcast._utils import splits
from skewcast.adversarial.examples import split_rows
from skewcast.data.datasets.dataset import load_dataset, save_dataset
from skewcast.data.datasets.preparation import prepare_file
from skewcast.data.identifiers import find_copies
from skewcast.studies.backtest.experiment import skewed_sample
from skewcast.studies.imbalance.mutation.source import build_source
from skewcast.studies.mitigation_contest import methods
from skewcast.studies.representation import sampling

TABLE = applications()
FIVE_EACH = applications(400, 5, fewest_rows=5)
NOISE = FIVE_EACH[["applicant_id", "sex", "a", "b", "c", "y"]]
FOREST = RandomForestClassifier(7, random_state=0)
RNG = np.random.default_rng(0)


def identifier_of(table, protected="sex", **options):
    return measure_balance(table, protected, **options).to_dict().get("person_id")


def audit(table, prediction, **options):
    return audit_predictions(table, "sex", prediction=prediction, favourable=1, **options).to_dict()


def width(estimate):
    return estimate["high"] - estimate["low"]


@pytest.mark.parametrize("name", ["applicant_id", "ID", "CustomerNo", "email", "patient", "uid"])
def test_an_identifier_is_found_by_its_name_and_its_values(name):
    assert identifier_of(TABLE.rename(columns={"applicant_id": name})) == name


def test_other_columns_are_not_taken_for_one():
    others = TABLE.drop(columns="applicant_id")
    mixed = RNG.integers(200, size=len(TABLE))
    assert identifier_of(others.assign(job_id=mixed, branch_id=mixed, user_id=mixed)) is None
    assert identifier_of(TABLE.rename(columns={"applicant_id": "job_id"})) is None
    assert identifier_of(others.assign(id=TABLE.index, status_id=TABLE.sex == "F")) is None
    assert identifier_of(others.assign(tribe_id=TABLE.sex + (mixed % 12).astype(str))) is None
    assert identifier_of(TABLE.rename(columns={"applicant_id": "race_id"})) is None
    assert identifier_of(TABLE, person_id=False) is None
    assert identifier_of(TABLE.rename(columns={"applicant_id": "who"}), person_id="who") == "who"


def test_a_doubtful_identifier_is_asked_about():
    in_pairs = TABLE.sex + TABLE.applicant_id.str[:-1]
    with pytest.raises(SkewcastError, match="Each of 'applicant_id', 'client_id' may identify"):
        identifier_of(TABLE.assign(client_id=in_pairs))
    with pytest.raises(SkewcastError, match=r"'age' varies within it.*person_id='none'"):
        identifier_of(TABLE.assign(age=RNG.choice(["young", "old"], len(TABLE))), ["sex", "age"])
    assert identifier_of(TABLE.assign(email=TABLE.applicant_id + "@")) == "applicant_id"


@pytest.mark.parametrize("placeholder", [None, "NA", "unknown"])
def test_each_row_without_an_identifier_is_a_person(placeholder):
    table = TABLE.assign(applicant_id=TABLE.applicant_id.mask(TABLE.index < 50, placeholder))
    people = measure_balance(table, "sex").to_dict()["people"]
    assert people == 50 + TABLE.applicant_id[50:].nunique()


def test_reports_and_the_summary_count_both(tmp_path):
    large = applications(4000)  # Large enough that the reader skips unused columns.
    large.to_csv(tmp_path / "people.csv", index=False)
    flags = f"--protected sex --prediction identical --favourable 1 --summary {tmp_path}/s.html"
    size = f"{len(large):,} applications from 4,000 people"
    assert f"The table has {size}" in skewcast(f"audit {tmp_path}/people.csv {flags}").text
    summary = (tmp_path / "s.html").read_text()
    assert size in summary
    assert "applicant_id" not in summary


@pytest.mark.parametrize("prediction", ["identical", "independent"])
def test_rates_are_per_row_and_their_intervals_are_those_of_statsmodels(prediction):
    table = applications(3000, 12)
    for group in audit(table, prediction)["attributes"][0]["groups"]:
        rows = table[table.sex == group["values"][0]]
        clusters = {"groups": pd.factorize(rows.applicant_id)[0]}
        fit = smf.ols(f"{prediction} ~ 1", rows).fit(cov_type="cluster", cov_kwds=clusters)
        rate = group["rates"]["selection_rate"]
        assert (group["n"], rate["value"]) == (len(rows), pytest.approx(rows[prediction].mean()))
        assert width(rate) == pytest.approx(2 * 1.96 * fit.bse.iloc[0], rel=0.06)


def test_copies_of_every_row_add_no_evidence():
    rng = np.random.default_rng(1)
    once = applications(1500, 1).assign(
        score=lambda rows: (0.3 * rows.y + 0.7 * rng.random(len(rows))).round(3),
        other=lambda rows: (0.3 * rows.y + 0.7 * rng.random(len(rows))).round(3),
        job=rng.choice(list("xy"), 1500),
        year=rng.choice([2023, 2024], 1500),
        w=rng.uniform(1, 3, 1500),
    )
    options = {"target": "y", "threshold": 0.5, "compare": "other", "weight": "w"}
    single, repeated = (
        audit(table, "score", within="job", period="year", **options)
        for table in (once, pd.concat([once] * 4))
    )

    def intervals(result):
        (entry,), (changed,) = result["attributes"], result["comparison"]["attributes"]
        group = entry["groups"][0]
        return [
            *group["rates"].values(),
            *(group["score"][key] for key in ("auc", "mean", "observed", "calibration_gap")),
            result["strata"][0]["attributes"][0]["groups"][0]["rates"]["selection_rate"],
            *result["periods"][1]["changes"],
            entry["within"],
            changed["groups"][0]["rates"]["selection_rate"],
            changed["groups"][0]["auc"],
        ]

    for one, other in zip(intervals(single), intervals(repeated), strict=True):
        assert width(other) == pytest.approx(width(one), rel=0.12), one


def test_fair_files_with_five_rows_for_each_person_are_seldom_flagged():
    tables = [applications(150, 5, seed, fewest_rows=5) for seed in range(40)]
    assert sum(audit(table, "identical")["flagged"] for table in tables) <= 5
    assert sum(audit(table, "identical", person_id=False)["flagged"] for table in tables[:20]) > 4


@pytest.mark.parametrize("has_identifier", [True, False])
def test_a_forest_learns_nothing_from_repeated_noise(has_identifier):
    table = NOISE if has_identifier else NOISE.drop(columns="applicant_id")
    options = {"target": "y", "favourable": 1, "classifier": FOREST}
    model = forecast_fairness(table, "sex", **options).to_dict()["model"]
    assert (model["predictors"], model["learns"]) == (["a", "b", "c"], False)
    assert model["auc"] == pytest.approx(0.5, abs=0.08)
    baseline = find_alternatives(table, "sex", **options, share=0.5).to_dict()["baseline"]
    assert baseline["auc"]["low"] < 0.5 < baseline["auc"]["high"]
    assert width(baseline["auc"]) > 0.15


def test_a_forest_does_memorise_repeated_noise_if_each_row_counts_as_a_person():
    table = NOISE.drop(columns="applicant_id")
    leaking = forecast_fairness(table, "sex", target="y", classifier=FOREST, person_id=False)
    assert leaking.to_dict()["model"]["auc"] > 0.95


def test_a_numeric_identifier_is_no_predictor_even_of_a_model_that_was_trained_on_it():
    table = NOISE.assign(
        applicant_id=NOISE.applicant_id.str[1:].astype(int) * 7, a=NOISE.a + NOISE.y
    )
    fitted = LogisticRegression().fit(table[["applicant_id", "a"]], table.y)
    for classifier in ("logistic", fitted):
        model = forecast_fairness(table, "sex", target="y", classifier=classifier).to_dict()[
            "model"
        ]
        assert "applicant_id" not in model["predictors"]


def test_a_forecast_and_thresholds_are_as_unsure_as_the_people_make_them():
    once = applications(800, 1).drop(columns=["identical", "independent"])
    once["a"] += 1.5 * once.y
    tables = once, pd.concat([once] * 5, ignore_index=True)
    single, repeated = (
        forecast_fairness(table, "sex", target="y").to_dict()["attributes"][0]["forecast"]
        for table in tables
    )
    gap, other = single["independence"], repeated["independence"]
    assert other["noise_floor"] == pytest.approx(gap["noise_floor"], rel=0.12)
    assert other["test_size"]["rows"] == pytest.approx(5 * gap["test_size"]["rows"], rel=0.12)
    single, repeated = (
        mitigate_decisions(table, "sex", target="y", favourable=1, score="a").to_dict()
        for table in tables
    )
    assert repeated["chance"] == pytest.approx(single["chance"], abs=0.08)
    assert all(group["n"] % 5 == 0 for group in repeated["after"]["attributes"][0]["groups"])


def test_the_estimators_take_groups():
    X = NOISE[["a", "b", "c"]] + RNG.normal(0, 0.001, (len(NOISE), 3))
    given = {"sensitive_features": NOISE.sex, "groups": NOISE.applicant_id}
    search = AlternativeSearch(FOREST, 0.5, random_state=0).fit(X, NOISE.y, **given)
    assert (NOISE.applicant_id[search.confirming_rows_].value_counts() == 5).all()
    thresholds = GroupThresholdClassifier(FOREST).fit(X, NOISE.y, **given)
    assert thresholds.frontier_.accuracy.max() < 0.62
    adversary = EthicalAdversaryClassifier(iterations=1, epochs=1, random_state=0)
    with_groups = clone(adversary).fit(X, NOISE.y, **given).history_
    assert not with_groups.equals(adversary.fit(X, NOISE.y, sensitive_features=NOISE.sex).history_)
    tuning = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=GroupKFold(2))
    assert GroupThresholdClassifier(tuning).fit(X, NOISE.y, **given).estimator_.best_params_
    fitted = GroupThresholdClassifier(tuning.fit(X, NOISE.y, groups=NOISE.applicant_id))
    assert len(fitted.fit(X, NOISE.y, **given).thresholds_) == NOISE.sex.nunique()


def test_strangers_who_agree_by_chance_are_no_copies():
    codes = pd.DataFrame(RNG.integers(30, size=(5000, 2)))
    assert codes.duplicated().any()
    assert find_copies(codes) is None
    assert find_copies(loans(20_000)[["income", "debt", "housing"]]) is None
    copies = find_copies(NOISE[["a", "b"]].assign(job=NOISE.index % 3))
    assert (copies == pd.factorize(NOISE.applicant_id)[0]).all()


def test_no_study_of_a_users_dataset_parts_a_persons_rows(tmp_path):
    table = applications(900).assign(education=lambda rows: np.where(rows.c > 0, "u", "v"))
    table.to_csv(tmp_path / "people.csv", index=False)
    entry = {"file": str(tmp_path / "people.csv"), "target": "y", "positive": 1}
    config = configured(datasets={"own": entry | {"protected": ["sex", "education"]}})
    save_dataset(tmp_path / "own.npz", *prepare_file(config.datasets["own"]))
    data, _ = load_dataset(tmp_path / "own.npz")
    assert (data.persons == pd.factorize(table.applicant_id)[0]).all()
    shares = config.representation.model_dump()
    draw = sampling.draw_rows(
        sampling.Case(["first"], data.column("sex")), shares, RNG, data.persons
    )
    divisions = [
        split_rows(len(data), 0, 0, data.persons),
        methods.draw_rows(len(data), config.mitigation.model_dump(), 0, data.persons),
        skewed_sample(data, config.backtest.model_dump(), RNG),
        [np.concatenate(draw.pools), np.concatenate(draw.tests)],
    ]
    source = build_source(data, design_of(protocol="split_first"), 0)
    sides = [[set(data.persons[rows]) for rows in parts] for parts in divisions]
    for parts in [*sides, [set(each.data.persons) for each in source.partitions]]:
        assert all(len(part) > 20 for part in parts)
        assert all(first.isdisjoint(second) for first, second in combinations(parts, 2))


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(0, 2)), min_size=1, max_size=60))
def test_every_split_keeps_a_persons_rows_together(rows):
    persons, strata = map(np.array, zip(*rows, strict=True))
    rng = np.random.default_rng(0)
    for sides in (
        splits.folds(strata, 3, persons, rng),
        splits.held_out(strata, 0.3, persons, rng),
    ):
        assert pd.Series(sides).groupby(persons).nunique().max() == 1
    order = splits.shuffled(np.arange(len(rows)), persons, rng)
    first, second = splits.apart(np.array_split(order, 2), persons)
    assert set(persons[first]).isdisjoint(persons[second])
    assert len(first) + len(second) > len(rows) - np.bincount(persons).max()
