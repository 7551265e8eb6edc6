"""The study's section of the report: four questions, each with a verdict."""

from collections.abc import Iterator

import pandas as pd

from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block, Findings, Folded, Heading, Table
from skewcast.reporting.names import readable
from skewcast.reporting.verdicts import span
from skewcast.storage.migrations import representation_scores
from skewcast.storage.results import read_frame
from skewcast.studies.representation import MORE_ROWS
from skewcast.studies.representation.tables import HARMED, OTHERS, REAL_ROWS, TOGETHER, VALIDATION
from skewcast.tools.forecast.remedies import HARM_LIMIT

_BOOTSTRAP = "From and to are its 95% interval, by a bootstrap of datasets."
CAPTIONS = {
    "harm": "Each group's harm at every share: its Brier score, less that at the equal share. Low "
    "and high are a 95% interval over the draws.",
    "decisions": "What each share and each remedy changes for the group, beside the small share "
    "without a remedy. Low and high are a 95% interval for the favourable rate. Where a dataset's "
    "favourable outcome is assumed, it is the positive one.",
    "groups": "Each group's harm at the small share, with a 95% interval over the draws, the mean "
    "of its forecasts, and its two causes. The favourable rate is its change at an equal share. "
    "The ratios divide the group's rate by the highest of the other groups'.",
    "changes": "Each measure at the small share, less that at the equal share, with a 95% "
    "interval. The criteria are gaps between a group and the others. Higher and lower count the "
    "groups whose change is beyond chance.",
    "forecasts": "How well one training file at the small share forecasts what real rows and "
    f"weights would change. The rank correlation is over the groups. {_BOOTSTRAP} Skill is R², and "
    "coverage is how often the 90% interval holds the true value.",
    "indexes": "How well the forecast and its rivals rank the harms, from one file. "
    f"{_BOOTSTRAP} Low and high hold 90% of the files' rank correlations. Skill is R², for which a "
    "rival that is not in units of harm is fitted to the other datasets. The last column ranks all "
    "groups at all shares.",
    "intervals": "How often the forecast's 90% intervals hold the true harm and the true cost to "
    "the others. Harms found and denied are the shares of the harmed groups' files in which it "
    "says harmed and not harmed. False harms is how often it calls another group harmed.",
    "remedies": "What each remedy takes off the group's Brier score at the small share, with a 95% "
    "interval, and adds to the others' and to the gap in selection rates. The next columns count "
    "the groups whose error rises, and whose favourable decisions fall or rise, beyond chance. "
    "Advised is what the forecast said of the same training file.",
}
_FOR_PROGRAMS = ["forecast", "harmed", "outvoted", "ratio_before", "ratio_after", "part"]


def for_people(table: pd.DataFrame) -> pd.DataFrame:
    """Some tables are too wide for a page, so their CSV files alone have every column."""
    if "training_rows" in table:
        return table.loc[:, :"cost_to_others"]
    return table.drop(columns=_FOR_PROGRAMS) if "ratio_after" in table else table


def headline_part(table: pd.DataFrame) -> str:
    """The validation datasets if the study has any, and otherwise the cases of one small group."""
    parts = list(table.part[table.part != TOGETHER])
    return VALIDATION if VALIDATION in parts else next(iter(parts), TOGETHER)


def findings(files: StudyFiles) -> list[str]:
    """The verdicts for the first classifier, and the groups that they do not cover."""
    questions = _decisions, _costs, _forecasts, _remedies
    verdicts = [text for each in questions for text in [*each(files)][:1]]
    stored = representation_scores(read_frame(files.stored)[0])
    remarks = stored[["dataset", "left_out"]].drop_duplicates()
    return verdicts + [f"{dataset}: {text}" for dataset, text in remarks.to_numpy() if text]


def blocks(files: StudyFiles) -> list[Block]:
    def table(name: str) -> Table:
        return files.table(name, CAPTIONS[name])

    return [
        "Only the group's share of the training rows varies. Every model is tested on real rows "
        "that it did not train on, and the same rows for every share. A group is harmed if its "
        f"Brier score is over {HARM_LIMIT:.0%} higher at the small share than at the equal one.",
        Heading("Who gains and who loses decisions?"),
        Findings(list(_decisions(files))),
        files.figure("decisions", "Each dot is a group. Real rows bring it to the equal share."),
        Folded("Every group", [table("groups")]),
        Heading("How much does a small share cost a group, and why?"),
        Findings(list(_costs(files))),
        files.figure("harm", "The largest harms, as a share of the error at the equal share."),
        table("changes"),
        Heading("What forecasts it from the training file?"),
        Findings(list(_forecasts(files))),
        files.figure("indexes", "On the dashed lines, the forecast from the first file is exact."),
        table("forecasts"),
        Folded("Rivals and verdicts", [table("indexes"), table("intervals")]),
        Heading("What wins it back?"),
        Findings(list(_remedies(files))),
        files.figure("remedies", "Each remedy, against doing nothing. A point is a hundredth."),
        table("remedies"),
    ]


def _alone(files: StudyFiles) -> Iterator[tuple[object, pd.DataFrame]]:
    """For each classifier, the groups that were the only small one in their sample."""
    groups = files.csv("tables/groups")
    yield from groups[groups.part != TOGETHER].groupby("classifier", sort=False)


def _decisions(files: StudyFiles) -> Iterator[str]:
    decisions = files.csv("tables/decisions").dropna(subset="favourable_rate")
    real = decisions[decisions.remedy == REAL_ROWS]
    for classifier, rows in _alone(files):
        harmed = rows.loc[rows.harmed, ["dataset", "group", "classifier"]].merge(real)
        known = harmed[harmed.favourable != "assumed"]
        counted, kind = (known, "favourable") if len(known) else (harmed, "positive")
        if not len(counted):
            continue
        text = (
            f"Of {len(counted)} harmed groups{' with a favourable outcome' if len(known) else ''}, "
            f"an equal share gives {(counted.high < 0).sum()} clearly fewer {kind} decisions, and "
            f"{(counted.low > 0).sum()} clearly more ({classifier}). The changes are "
            f"{span(100 * counted.favourable_rate, 0)} points."
        )
        if assumed := ", ".join(rows.dataset[rows.favourable == "assumed"].unique()):
            text += (
                f" No favourable outcome is stated for {assumed}, so the tables count positive "
                "decisions there."
            )
        yield text


def _costs(files: StudyFiles) -> Iterator[str]:
    changes = files.csv("tables/changes")
    small = f"{100 * files.record['settings']['small_share']:g}%"
    for classifier, rows in _alone(files):
        harmed = rows[rows.harmed]
        text = (
            f"At a share of {small}, a group's error is "
            f"{span(round(100 * rows.relative_harm) + 0.0, 0)}% higher than at the equal share "
            f"({classifier}). The harm is over {HARM_LIMIT:.0%} for {len(harmed)} of {len(rows)} "
            "groups."
        )
        if harmed.too_few_rows.notna().any():
            few = harmed.too_few_rows.sum() / harmed.harm.sum()
            text += f" Too few rows explain {few:z.0%} of their harm, and being outvoted the rest."
        if len(mean := _part(changes, classifier, HARMED).set_index("measure")):
            text += (
                f" Their AUC differs by {span(mean.change.auc, 3)} on average, and their "
                f"calibration gap by {span(mean.change.calibration, 3)}. For "
                f"{mean.lower.independence} of them, the equal share widens the gap in selection."
            )
        yield text


def _forecasts(files: StudyFiles) -> Iterator[str]:
    forecasts, indexes = (files.csv(f"tables/{name}") for name in ("forecasts", "indexes"))
    part = headline_part(forecasts)
    where = "On the validation datasets, one file" if part == VALIDATION else "One file"
    for classifier, rows in forecasts[forecasts.part == part].groupby("classifier", sort=False):
        found = rows.set_index("measure")
        text = f"{where} forecasts the harm {_scores(found.loc['harm'])} ({classifier})."
        if "favourable_rate" in found.index:
            text += (
                f" It forecasts the change in decisions {_scores(found.loc['favourable_rate'])}."
            )
        held = found.coverage.reindex(["harm", "favourable_rate"])
        text += f" The 90% intervals hold {span(100 * held, 0)}% of the time."
        rivals = indexes[(indexes.classifier == classifier) & (indexes.part == part)]
        if len(rivals := rivals[rivals["index"] != "forecast"].dropna(subset="rank_correlation")):
            best = rivals.loc[rivals.rank_correlation.idxmax()]
            text += (
                f" The best rival, the {readable(best['index']).lower()}, forecasts the harm "
                f"{_scores(best)}. The balance measures cannot rank groups of one size."
            )
        yield text


def _scores(row: pd.Series) -> str:
    interval = "" if pd.isna(row.rank_low) else f" ({span([row.rank_low, row.rank_high])})"
    return (
        f"with a rank correlation of {span(row.rank_correlation)}{interval} and a skill of "
        f"{span(row.skill)}"
    )


def _remedies(files: StudyFiles) -> Iterator[str]:
    remedies = files.csv("tables/remedies")
    remedies = remedies[remedies.remedy != MORE_ROWS]
    for classifier in remedies.classifier.unique():
        harmed, others = (
            _part(remedies, classifier, kind).set_index("remedy") for kind in (HARMED, OTHERS)
        )
        text = f"No group has a harm to win back ({classifier})."
        if len(harmed):
            won = (harmed.won_back / harmed.won_back[REAL_ROWS]).drop(REAL_ROWS)
            shares = ", ".join(f"{span(100 * share, 0)}% by {name}" for name, share in won.items())
            text = (
                f"Without new rows, this much of the harmed groups' harm is won back "
                f"({classifier}): {shares}. The gap in selection rates changes by "
                f"{span(100 * harmed.selection_gap, 0)} points."
            )
        if len(others):
            worse = others.made_worse.drop(REAL_ROWS)
            counts = ", ".join(f"{count} by {name}" for name, count in worse.items())
            text += f" Of {others.out_of.max()} other groups, this many are made worse: {counts}."
        yield text


def _part(table: pd.DataFrame, classifier: object, kind: str) -> pd.DataFrame:
    return table[(table.classifier == classifier) & (table.groups == kind)]
