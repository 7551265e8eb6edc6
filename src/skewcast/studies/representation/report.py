"""Write the representation study's section of the report, which answers four questions."""

from collections.abc import Iterator

import pandas as pd

from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block, Findings, Folded, Heading, Table
from skewcast.reporting.names import readable
from skewcast.reporting.numbers import exact_percent
from skewcast.reporting.verdicts import span
from skewcast.storage.migrations import representation_scores
from skewcast.storage.results import read_frame
from skewcast.studies.representation import MORE_ROWS
from skewcast.studies.representation.tables import HARMED, OTHERS, REAL_ROWS, TOGETHER, VALIDATION
from skewcast.tools.forecast.remedies import HARM_LIMIT

_BOOTSTRAP = "From and To give its 95% confidence interval, from a bootstrap of datasets."
CAPTIONS = {
    "harm": "Each group's harm at every share, which is its Brier score minus its score at the "
    "equal share. Low and High give a 95% confidence interval over the draws.",
    "decisions": "The change for the group under each share and each remedy, compared with the "
    "small share without a remedy. Low and High give a 95% confidence interval for the change in "
    "the favourable rate. If a dataset states no favourable outcome, the positive one is assumed.",
    "groups": "Each group's harm at the small share, with a 95% confidence interval over the "
    "draws, its mean forecast, and the part due to each cause. The favourable rate is given as its "
    "change at an equal share. The ratios divide the group's rate by the highest rate of the other "
    "groups.",
    "changes": "Each measure at the small share minus its value at the equal share, with a 95% "
    "confidence interval. The criteria are gaps between a group and the other people. Higher and "
    "Lower count the groups whose change is statistically significant.",
    "forecasts": "How well one training file at the small share forecasts the changes that real "
    f"rows or weights would make. The rank correlation is taken over the groups. {_BOOTSTRAP} "
    "Skill is R², and coverage is how often the 90% interval contains the true value.",
    "indexes": "How well the forecast and simpler indexes rank the groups' harms, from one "
    f"training file, by rank correlation. {_BOOTSTRAP} Low and High enclose 90% of "
    "the single files' correlations. Skill is R². An index that is not in units of harm is first "
    "converted by a regression on the other datasets. The last column ranks all groups at all "
    "shares.",
    "intervals": "How often the forecast's 90% intervals contain the true harm and the true cost "
    "to the others. Among the files of harmed groups, Harms found is the share with the verdict "
    "harmed, and Harms denied the share with the verdict not harmed. False harms is how often any "
    "other group is called harmed.",
    "remedies": "How much each remedy lowers the group's Brier score at the small share, with a "
    "95% confidence interval, and how much it raises the others' Brier score and the gap in "
    "selection rates. The next columns count the groups with a statistically significant rise in "
    "error, loss of favourable decisions, or gain of them. Rows marked advised cover the training "
    "files for which the forecast gave that advice.",
}
_FOR_PROGRAMS = ["forecast", "harmed", "outvoted", "ratio_before", "ratio_after", "part"]


def for_people(table: pd.DataFrame) -> pd.DataFrame:
    """Drop columns from the tables that are too wide for a page. The CSV files keep them all."""
    if "training_rows" in table:
        return table.loc[:, :"cost_to_others"]
    return table.drop(columns=_FOR_PROGRAMS) if "ratio_after" in table else table


def headline_part(table: pd.DataFrame) -> str:
    """Return the part of the study that the findings quote.

    It is the validation datasets if there are any, and otherwise the cases with one small group.
    """
    parts = list(table.part[table.part != TOGETHER])
    return VALIDATION if VALIDATION in parts else next(iter(parts), TOGETHER)


def findings(files: StudyFiles) -> list[str]:
    """Return the four answers for the first classifier, and name any groups that were left out."""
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
        "that it was not trained on, and the test rows are the same for every share. A group "
        f"counts as harmed if its Brier score is over {HARM_LIMIT:.0%} higher at the small share "
        "than at the equal share.",
        Heading("Who gains and who loses decisions?"),
        Findings(list(_decisions(files))),
        files.figure(
            "decisions",
            "Each dot shows what happens to one group when real rows bring it to the equal share.",
        ),
        Folded("Every group", [table("groups")]),
        Heading("How much does a small share cost a group, and why?"),
        Findings(list(_costs(files))),
        files.figure("harm", "The largest harms, as a share of the error at the equal share."),
        table("changes"),
        Heading("Can the training file forecast the harm?"),
        Findings(list(_forecasts(files))),
        files.figure(
            "indexes",
            "How well each index ranks the harms, and the forecasts from each group's first "
            "training file. A forecast on the dashed line is exact.",
        ),
        table("forecasts"),
        Folded("Rivals and verdicts", [table("indexes"), table("intervals")]),
        Heading("Which remedy undoes the harm?"),
        Findings(list(_remedies(files))),
        files.figure(
            "remedies", "The effect of each remedy, compared with doing nothing. One point is 0.01."
        ),
        table("remedies"),
    ]


def _alone(files: StudyFiles) -> Iterator[tuple[object, pd.DataFrame]]:
    """Yield each classifier with its groups, except those that were small together with others."""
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
            f"{(counted.high < 0).sum()} get significantly fewer {kind} decisions at an equal "
            f"share, and {(counted.low > 0).sum()} get significantly more ({classifier}). Their "
            f"rates change by {span(100 * counted.favourable_rate, 0)} points."
        )
        if assumed := ", ".join(rows.dataset[rows.favourable == "assumed"].unique()):
            text += (
                f" No favourable outcome is stated for {assumed}, so the tables count positive "
                "decisions there."
            )
        yield text


def _costs(files: StudyFiles) -> Iterator[str]:
    changes = files.csv("tables/changes")
    small = exact_percent(files.record["settings"]["small_share"])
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
                f" At the small share, their AUC changes by {span(mean.change.auc, 3)} on average, "
                f"and their calibration gap by {span(mean.change.calibration, 3)}. For "
                f"{mean.lower.independence} of them, the equal share significantly widens the gap "
                "in selection rates."
            )
        yield text


def _forecasts(files: StudyFiles) -> Iterator[str]:
    forecasts, indexes = (files.csv(f"tables/{name}") for name in ("forecasts", "indexes"))
    part = headline_part(forecasts)
    where = "On the validation datasets, one file" if part == VALIDATION else "One training file"
    for classifier, rows in forecasts[forecasts.part == part].groupby("classifier", sort=False):
        found = rows.set_index("measure")
        text = f"{where} forecasts the harm {_scores(found.loc['harm'])} ({classifier})."
        if "favourable_rate" in found.index:
            text += (
                f" It forecasts the change in decisions {_scores(found.loc['favourable_rate'])}."
            )
        held = found.coverage.reindex(["harm", "favourable_rate"])
        text += f" The 90% intervals contain the true value {span(100 * held, 0)}% of the time."
        rivals = indexes[(indexes.classifier == classifier) & (indexes.part == part)]
        if len(rivals := rivals[rivals["index"] != "forecast"].dropna(subset="rank_correlation")):
            best = rivals.loc[rivals.rank_correlation.idxmax()]
            text += (
                f" The best rival, the {readable(best['index']).lower()}, forecasts the harm "
                f"{_scores(best)}. The balance measures cannot rank groups of equal size."
            )
        yield text


def _scores(row: pd.Series) -> str:
    """Return a phrase that gives a forecast's rank correlation and skill."""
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
        text = f"No group is harmed, so there is no harm to undo ({classifier})."
        if len(harmed):
            won = (harmed.won_back / harmed.won_back[REAL_ROWS]).drop(REAL_ROWS)
            shares = ", ".join(f"{span(100 * share, 0)}% for {name}" for name, share in won.items())
            text = (
                f"The share of the harm that a remedy undoes without new rows is {shares} "
                f"({classifier}). The gap in selection rates changes by "
                f"{span(100 * harmed.selection_gap, 0)} points."
            )
        if len(others):
            worse = others.made_worse.drop(REAL_ROWS)
            counts = ", ".join(f"{count} with {name}" for name, count in worse.items())
            text += (
                f" Among the {others.out_of.max()} other groups, the number whose error rises "
                f"significantly is {counts}."
            )
        yield text


def _part(table: pd.DataFrame, classifier: object, kind: str) -> pd.DataFrame:
    return table[(table.classifier == classifier) & (table.groups == kind)]
