"""The study's section of the report: three questions, each with a verdict."""

from collections.abc import Iterator

import pandas as pd

from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block, Findings, Folded, Heading, Table
from skewcast.reporting.names import readable
from skewcast.reporting.verdicts import span
from skewcast.storage.results import read_frame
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
    """The three verdicts for the first classifier, and the groups that they do not cover."""
    verdicts = [text for each in (_costs, _forecasts, _remedies) for text in [*each(files)][:1]]
    stored, _ = read_frame(files.stored)
    # Results of earlier releases do not have the column.
    remarks = stored.reindex(columns=["dataset", "left_out"]).dropna().drop_duplicates()
    return verdicts + [f"{dataset}: {text}" for dataset, text in remarks.to_numpy() if text]


def blocks(files: StudyFiles) -> list[Block]:
    def table(name: str) -> Table:
        return files.table(name, CAPTIONS[name])

    return [
        "Only the group's share of the training rows varies. Every model is tested on real rows "
        "that it did not train on, and the same rows for every share.",
        Heading("How much does a small share cost a group?"),
        Findings(list(_costs(files))),
        files.figure("harm", "The harm, as a share of the group's error at the equal share."),
        table("changes"),
        Folded("Every group", [table("groups")]),
        Heading("What forecasts it from the training file?"),
        Findings(list(_forecasts(files))),
        files.figure("indexes", "On the dashed line, a group's harm was forecast exactly."),
        table("indexes"),
        table("intervals"),
        Heading("What wins it back?"),
        Findings(list(_remedies(files))),
        files.figure("remedies", "Each remedy, against doing nothing. Real rows: an equal share."),
        table("remedies"),
    ]


def _costs(files: StudyFiles) -> Iterator[str]:
    changes = files.csv("tables/changes")
    small = f"{100 * files.record['settings']['small_share']:g}%"
    for classifier, rows in files.csv("tables/groups").groupby("classifier", sort=False):
        mean = _part(changes, classifier, HARMED).set_index("measure")
        text = (
            f"At a share of {small}, a group's error is "
            f"{span(round(100 * rows.relative_harm) + 0.0, 0)}% higher than at the equal share "
            f"({classifier}). The harm is over 5% for {mean.out_of.max() if len(mean) else 0} of "
            f"{len(rows)} groups."
        )
        if len(mean):
            text += (
                f" Their AUC differs by {span(mean.change.auc, 3)} on average, and their "
                f"calibration gap by {span(mean.change.calibration, 3)}. For "
                f"{mean.lower.independence} of them, the equal share widens the gap in selection."
            )
        yield text


def _forecasts(files: StudyFiles) -> Iterator[str]:
    intervals = files.csv("tables/intervals")
    for classifier, rows in files.csv("tables/indexes").groupby("classifier", sort=False):
        held = span(100 * intervals.coverage[intervals.classifier == classifier], 0)
        text = f"The forecast's 90% intervals hold {held}% of the time, by share ({classifier})."
        own, rivals = rows.iloc[-1], rows.iloc[:-1].dropna(subset="rank_correlation")
        if len(rivals):
            best = rivals.loc[rivals.rank_correlation.idxmax()]
            text += (
                f" From one file, its rank correlation with the harm is {_scores(own)}. That of "
                f"the best rival, the {readable(best['index']).lower()}, is {_scores(best)}. The "
                "balance measures cannot rank groups of one size."
            )
        yield text


def _scores(index: pd.Series) -> str:
    return f"{span(index.rank_correlation)}, and its skill {span(index.skill)}"


def _remedies(files: StudyFiles) -> Iterator[str]:
    remedies = files.csv("tables/remedies")
    for classifier in remedies.classifier.unique():
        harmed, others = (
            _part(remedies, classifier, kind).set_index("remedy") for kind in (HARMED, OTHERS)
        )
        text = f"No group has a harm of over 5% to win back ({classifier})."
        if len(harmed):
            won = (harmed.won_back / harmed.won_back[REAL_ROWS]).drop(REAL_ROWS)
            shares = ", ".join(f"{share:.0%} by {name}" for name, share in won.items())
            text = (
                f"Without new rows, this much of a harm over 5% is won back ({classifier}): "
                f"{shares}. The gap in selection rates changes by "
                f"{span(100 * harmed.selection_gap, 0)} points."
            )
        if len(others):
            worse = others.made_worse.drop(REAL_ROWS)
            counts = ", ".join(f"{count} by {name}" for name, count in worse.items())
            text += f" Of {others.out_of.max()} other groups, this many are made worse: {counts}."
        yield text


def _part(table: pd.DataFrame, classifier: object, kind: str) -> pd.DataFrame:
    return table[(table.classifier == classifier) & (table.groups == kind)]
