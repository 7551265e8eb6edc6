"""The tables that compare the variants."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from skewcast.storage.files import StrPath
from skewcast.storage.results import Metadata, read_arrays
from skewcast.studies.imbalance.analysis import rq1, rq2, rq3
from skewcast.studies.imbalance.analysis.claims import verdicts
from skewcast.studies.imbalance.analysis.controls import summary_of
from skewcast.studies.imbalance.analysis.paper import agreement, compare, tolerances
from skewcast.studies.imbalance.analysis.results import Results, balance_and_unfairness
from skewcast.studies.imbalance.counts import counts_in


@dataclass(frozen=True)
class Variants:
    """The stored counts and settings of all variants.

    Iterating yields each variant's settings. Variants that differ only in their scoring share the
    counts of one grid.
    """

    arrays: dict[str, np.ndarray]
    record: Metadata

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls(*read_arrays(path))

    def __iter__(self) -> Iterator[Metadata]:
        yield from self.record["variants"]

    def results(self, variant: Metadata) -> Results:
        """Compute a variant's balance and unfairness from the counts of its grid."""
        counts = counts_in(self.arrays, f"{variant['grid']}/")
        record: Metadata = {
            **{key: self.record[key] for key in ("config", "versions")},
            **self.record["grids"][variant["grid"]],
            "settings": variant["settings"],
        }
        return Results(balance_and_unfairness(counts, record), record)

    def on_other_data(self, sha256: str) -> dict[str, Results]:
        """Return the results of the first variant on each other data file, by dataset name.

        `sha256` is the hash of the data file to leave out.
        """
        first: dict[str, Metadata] = {}
        for variant in self:
            first.setdefault(self.record["grids"][variant["grid"]]["origin"]["sha256"], variant)
        first.pop(sha256, None)
        return {each["settings"]["dataset"]: self.results(each) for each in first.values()}


def evaluate(variants: Variants) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Analyse every variant.

    Returns three tables: a summary of each variant, its verdicts on the paper's claims, and its
    numbers next to the published ones.
    """
    summaries = []
    judged = []
    compared = []
    for variant in variants:
        results = variants.results(variant)
        tables = rq1.tables(results) | rq3.tables(results)
        numbers = compare(tables, results.record)
        labels = {"variant": variant["name"], "crossed": bool(variant["choices"])}
        near = {k: v for k, v in agreement(numbers).items() if k != "cells" and len(numbers)}
        summary = {**labels, "default": variant["default"], **summary_of(results), **near}
        summaries.append({**summary, **{k: str(v) for k, v in variant["choices"].items()}})
        own = verdicts(tables, rq2.trends(results), results.measures, results.roles.further)
        judged.append(own.assign(**labels))
        compared.append(numbers.assign(**labels))
    summary_table = pd.DataFrame(summaries)
    for name in ("correlation", "signs_equal", "mean_absolute_error"):
        summary_table[name] = summary_table.get(name, np.nan)
    return (
        summary_table,
        pd.concat(judged, ignore_index=True),
        pd.concat(compared, ignore_index=True),
    )


def claim_shares(judged: pd.DataFrame) -> pd.DataFrame:
    """Return the share of variants in which each claim holds.

    The share is given for all variants, for the crossed ones and for the others. Undefined verdicts
    are left out.
    """
    rows = judged[judged.verdict != "undefined"]
    holds = rows.verdict == "holds"
    table = pd.DataFrame(
        {
            "variants": holds.groupby(rows.claim).size(),
            "holds": holds.groupby(rows.claim).mean(),
            "holds_at_least_partly": (rows.verdict != "does not hold").groupby(rows.claim).mean(),
            "holds_in_crossed_choices": holds[rows.crossed].groupby(rows.claim).mean(),
            "holds_in_other_variants": holds[~rows.crossed].groupby(rows.claim).mean(),
        }
    )
    return judged[["claim", "statement"]].drop_duplicates().join(table, on="claim")


def unexplained(compared: pd.DataFrame) -> pd.DataFrame:
    """Return the published numbers that no variant reproduces, each with the closest variant."""
    numbers = compared.dropna(subset="ours").assign(distance=lambda rows: rows.difference.abs())
    nearest = numbers.sort_values("distance", kind="stable").drop_duplicates(
        ["table", "row", "column"]
    )
    far = nearest[nearest.distance > tolerances(nearest)]
    columns = ["table", "row", "column", "published", "ours", "variant"]
    return (
        far.sort_index()
        .sort_values("table", kind="stable")[columns]
        .rename(columns={"ours": "nearest"})
    )
