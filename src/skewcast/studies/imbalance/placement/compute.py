"""The gap that a study's curves expect at a file's balance, and the skill of that forecast."""

from collections.abc import Sequence
from math import isinf, isnan, prod
from pathlib import Path
from typing import TypedDict

import numpy as np

from skewcast.data.reader.labels import folded
from skewcast.errors import SkewcastError
from skewcast.measures.balance import MEASURES
from skewcast.measures.criteria import CRITERIA
from skewcast.studies.imbalance.analysis.balance_curves import (
    Curve,
    held_out_skill,
    pairs,
    transfer_skill,
)
from skewcast.studies.imbalance.analysis.results import Results, column_of
from skewcast.studies.imbalance.robustness.variants import Variants
from skewcast.tools.balance.results import BalanceEntry, GroupSize


class CurveForecast(TypedDict):
    expected: float
    low: float
    high: float
    tolerance_passed: str | None
    tolerance_passed_below: float
    skill: float
    coverage: float
    skill_fixed_population: float
    skill_other_data: float
    coverage_other_data: float
    curve: dict[str, list[float]]


class PlacedEntry(TypedDict):
    columns: list[str]
    study_attribute: str
    balance: float
    is_in_range: bool
    """Whether the study has datasets of this balance."""
    groups: int
    rows: int
    study_balance: list[float]
    """The lowest and the highest."""
    study_groups: int
    criteria: dict[str, CurveForecast]


class Placement(TypedDict):
    measure: str
    tolerance: float
    attributes: list[PlacedEntry]
    study_file: str
    study_sha256: str
    study_rows: int
    test_fraction: float
    other_datasets: int
    """The number of datasets on which the curves were tried."""


def place(
    entries: Sequence[BalanceEntry[GroupSize]],
    folder: Path,
    measure: str = "gini",
    tolerance: float = 0.1,
) -> Placement:
    if not 0 < tolerance < 1:
        raise SkewcastError(f"The tolerance is a gap between 0 and 1, not {tolerance}.")
    study, others = _load(folder)
    origin = study.record["origin"]
    return Placement(
        measure=measure,
        tolerance=tolerance,
        attributes=[_entry(entry, study, others, measure, tolerance) for entry in entries],
        study_file=origin["file"],
        study_sha256=origin["sha256"],
        study_rows=origin["rows"],
        test_fraction=study.record["settings"]["test_fraction"],
        other_datasets=len(others),
    )


def _load(folder: Path) -> tuple[Results, list[Results]]:
    for study_folder in (folder / "results" / "imbalance", folder / "imbalance", folder):
        if (study_folder / "measures.parquet").is_file():
            study = Results.load(study_folder / "measures.parquet")
            variants = study_folder.resolve().parent / "robustness" / "counts.npz"
            if not variants.is_file():
                return study, []
            others = Variants.load(variants).on_other_data(study.record["origin"]["sha256"])
            return study, list(others.values())
    raise SkewcastError(
        f"{folder} holds no finished study: there is no results/imbalance/measures.parquet. Run "
        "`skewcast run imbalance` there first."
    )


def _entry(
    entry: BalanceEntry[GroupSize],
    study: Results,
    others: list[Results],
    measure: str,
    tolerance: float,
) -> PlacedEntry:
    sizes = [group["n"] for group in entry["groups"]]
    single = len(entry["columns"]) == 1
    convention = study.record["settings"]["scoring"]["empty_groups"]
    balance = float(
        MEASURES[measure](
            [group["share"] or 0 for group in entry["groups"]],
            count_empty=convention == "count" or (convention != "ignore" and single),
        )
    )
    attribute, studied_groups = _nearest_attribute(entry, study)
    rows = study.by_attribute[attribute]
    # Other datasets' studies are matched by role. They may have no further attribute.
    roles = {study.roles.share: "share", study.roles.intersection: "intersection"}
    role = roles.get(attribute, "distribution")

    lowest, highest = float(rows[measure].min()), float(rows[measure].max())
    in_range = lowest - 0.01 <= balance <= highest + 0.01

    criteria: dict[str, CurveForecast] = {}
    for criterion in CRITERIA:
        curve = Curve.learn(*pairs(rows, measure, criterion))
        expected, low, high = map(float, curve.at(balance if in_range else np.nan))
        skill, coverage = held_out_skill(rows, measure, criterion, "distribution")
        fixed = held_out_skill(
            rows, measure, column_of(criterion, "fixed_population"), "distribution"
        )
        transfers = [transfer_skill(rows, other, role, measure, criterion) for other in others]
        elsewhere = np.mean(transfers, axis=0).tolist() if transfers else [np.nan] * 2
        limit = curve.limit(tolerance)
        criteria[criterion] = {
            "expected": expected,
            "low": low,
            "high": high,
            "tolerance_passed": _when(limit),
            "tolerance_passed_below": np.nan if isinf(limit) else limit,
            "skill": skill,
            "coverage": coverage,
            "skill_fixed_population": fixed[0],
            "skill_other_data": elsewhere[0],
            "coverage_other_data": elsewhere[1],
            "curve": {name: values.tolist() for name, values in curve._asdict().items()},
        }
    return {
        "columns": entry["columns"],
        "study_attribute": attribute,
        "balance": balance,
        "is_in_range": in_range,
        "groups": len(sizes),
        "rows": sum(sizes),
        "study_balance": [lowest, highest],
        "study_groups": studied_groups,
        "criteria": criteria,
    }


def _nearest_attribute(entry: BalanceEntry[GroupSize], study: Results) -> tuple[str, int]:
    """The study's attribute that is most like the entry's, and its number of groups."""
    labels = study.record["schema"]["nominal"]
    groups = {name: len(labels[name]) for name in study.roles.singles}
    if len(entry["columns"]) > 1:
        return study.roles.intersection, prod(groups.values())

    def distance(name: str) -> tuple[bool, int]:
        return folded(name) != folded(entry["columns"][0]), abs(groups[name] - len(entry["groups"]))

    nearest = min(groups, key=distance)
    return nearest, groups[nearest]


def _when(limit: float) -> str | None:
    if isinf(limit):
        return "always" if limit > 0 else "never"
    return None if isnan(limit) else "below"
