"""The study's section of the report: three questions, each with a verdict."""

from collections.abc import Iterator

import pandas as pd

from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block, Folded, Heading, Table
from skewcast.reporting.names import capitalised, readable
from skewcast.reporting.verdicts import span
from skewcast.studies.representation.tables import HARMED, OTHERS, REAL_ROWS

CAPTIONS = {
    "harm": "Each group's harm at every share: its Brier score, less that at the equal share. Low "
    "and high are a 95% interval over the draws.",
    "groups": "Each group's harm at the small share, with a 95% interval over the draws, and the "
    "mean of its forecasts.",
    "changes": "Each measure at the small share, less that at the equal share, with a 95% "
    "interval. The criteria are gaps between a group and the others. Higher and lower count the "
    "groups whose change is beyond chance.",
    "indexes": "How well one training file at the small share tells the harm. Low and high hold "
    "90% of the files' rank correlations. Skill is R², for which each rival is fitted to the other "
    "datasets. The last column ranks all groups at all shares.",
    "intervals": "How often the forecast's 90% intervals hold the true harm and the true cost to "
    "the others, and how often it calls a group harmed.",
    "remedies": "What each remedy takes off the group's Brier score at the small share, with a 95% "
    "interval, and adds to the others' and to the gap in selection rates. Made worse counts the "
    "groups that lose beyond chance. Advised is what the forecast said of the same training file.",
}


def for_people(table: pd.DataFrame) -> pd.DataFrame:
    """The table of all shares is too wide for a page, so its CSV file alone has every measure."""
    return table.loc[:, :"cost_to_others"] if "training_rows" in table else table


def findings(files: StudyFiles) -> list[str]:
    return [*_costs(files), *_forecasts(files), *_remedies(files)]


def blocks(files: StudyFiles) -> list[Block]:
    def table(name: str) -> Table:
        return files.table(name, CAPTIONS[name])

    return [
        "Only the group's share of the training rows varies. Every model is tested on real rows "
        "that it did not train on, and the same rows for every share.",
        Heading("How much does a small share cost a group?"),
        files.figure("harm", "The harm, as a share of the group's error at the equal share."),
        table("changes"),
        Folded("Every group", [table("groups")]),
        Heading("What forecasts it from the training file?"),
        files.figure("indexes", "On the dashed line, a group's harm was forecast exactly."),
        table("indexes"),
        table("intervals"),
        Heading("What wins it back?"),
        files.figure("remedies", "Each remedy, against doing nothing. Real rows: an equal share."),
        table("remedies"),
    ]


def _costs(files: StudyFiles) -> Iterator[str]:
    changes = files.csv("tables/changes")
    for classifier, rows in files.csv("tables/groups").groupby("classifier", sort=False):
        mean = _part(changes, classifier, HARMED).set_index("measure")
        text = (
            f"With {classifier}, a share of {100 * files.record['settings']['small_share']:g}% "
            f"changes a group's error by {span(100 * rows.relative_harm, 0)}%. It rises by over 5% "
            f"for {mean.out_of.max() if len(mean) else 0} of {len(rows)} groups."
        )
        if len(mean):
            text += (
                f" For those, AUC changes by {span(mean.change.auc, 3)} and the calibration gap by "
                f"{span(mean.change.calibration, 3)}. For {mean.lower.independence} of them, "
                "the gap in selection rates is wider at the equal share."
            )
        yield text


def _forecasts(files: StudyFiles) -> Iterator[str]:
    intervals = files.csv("tables/intervals")
    for classifier, rows in files.csv("tables/indexes").groupby("classifier", sort=False):
        held = span(100 * intervals.coverage[intervals.classifier == classifier], 0)
        text = (
            f"With {classifier}, the forecast's 90% intervals hold {held}% of the time, by share."
        )
        own, rivals = rows.iloc[-1], rows.iloc[:-1].dropna(subset="rank_correlation")
        if len(rivals):
            best = rivals.loc[rivals.rank_correlation.idxmax()]
            text += (
                f" From one file, its skill is {span(own.skill)}, and its rank correlation with the "
                f"harm {span(own.rank_correlation)}. The rival that ranks best, the "
                f"{readable(best['index']).lower()}, has {span(best.skill)} and "
                f"{span(best.rank_correlation)}. The balance measures cannot rank groups of one size."
            )
        yield text


def _remedies(files: StudyFiles) -> Iterator[str]:
    remedies = files.csv("tables/remedies")
    for classifier in remedies.classifier.unique():
        harmed, others = (
            _part(remedies, classifier, kind).set_index("remedy") for kind in (HARMED, OTHERS)
        )
        parts = []
        if len(harmed):
            won = (harmed.won_back / harmed.won_back[REAL_ROWS]).drop(REAL_ROWS)
            shares = ", ".join(f"{name} {share:.0%}" for name, share in won.items())
            parts.append(
                f"of a harm over 5%, the remedies win back: {shares}. They change the gap in "
                f"selection rates by {span(100 * harmed.selection_gap, 0)} points."
            )
        if len(others):
            worse = others.made_worse.drop(REAL_ROWS)
            counts = ", ".join(f"{name} {count}" for name, count in worse.items())
            parts.append(
                f"of the {others.out_of.max()} groups with less harm, they hurt: {counts}."
            )
        yield f"With {classifier}, " + " ".join([parts[0], *map(capitalised, parts[1:])])


def _part(table: pd.DataFrame, classifier: object, kind: str) -> pd.DataFrame:
    return table[(table.classifier == classifier) & (table.groups == kind)]
