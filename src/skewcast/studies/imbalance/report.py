"""The imbalance study's section of the report, built from its stored tables and figures."""

import pandas as pd

from skewcast.measures.parity import UTILITY
from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block, Folded, Heading, Table, Verdicts
from skewcast.reporting.verdicts import span, usefulness
from skewcast.studies.imbalance.analysis import paper
from skewcast.studies.imbalance.analysis.paper import agreement
from skewcast.studies.imbalance.analysis.results import OUTCOMES, Results
from skewcast.studies.imbalance.settings import splits_first

SEEN_POPULATION = (
    "The fixed population of this stored result overlaps the training rows, so its figures say "
    "nothing about harm. Run the study again to get them on unseen rows."
)
"""The warning for an old stored result whose fixed population was not held out."""


def blocks(files: StudyFiles) -> list[Block]:
    """Return the tables, figures and text that follow the findings."""
    results = Results.load(files.folder / "measures.parquet")
    roles = results.roles
    intersection = results.labels[roles.intersection]
    controls = files.csv("controls")
    skill = files.csv("forecast_skill")

    def table(name: str) -> Table:
        number = f"Table {int(name[-2:])}. " if name.startswith("table") else ""
        return files.table(name, number + results.captions[name])

    def labelled(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(attribute=frame.attribute.map(results.labels))

    page: list[Block] = [
        Table(
            results.by_attribute[roles.intersection]
            .groupby("distribution", sort=False)[[*UTILITY, "gini", "independence"]]
            .mean()
            .reset_index(),
            "Means for each distribution: the classifiers' performance, and the Gini balance and "
            f"independence gap of {intersection}.",
        ),
        Folded("Tables 1 to 3: the design", [table(f"table_{number:02}") for number in (1, 2, 3)]),
        Heading("The claims of Mecati et al. 2023"),
        Verdicts(files.csv("claims")),
        Heading("RQ1. How does an intersection relate to its attributes?"),
        table("table_04"),
        table("table_05"),
        Folded("Analysis of variance", [table("anova_04"), table("anova_05")]),
        Heading("RQ2. Does an intersection's balance detect unfairness?"),
        files.figure(
            "figure_1",
            f"Figure 1. Unfairness of {intersection} against its balance, smoothed by LOESS. "
            "A curve is not drawn where there are no datasets nearby.",
        ),
        table("table_06"),
        Folded("P-values", [table("p_values_06")]),
        Heading("RQ3. Does combining attributes with the target help?"),
        files.figure(
            "figure_2", "Figure 2. Balance with and without the target. Each dot is one dataset."
        ),
        files.figure(
            "figure_3",
            "Figure 3. The correlation of balance with unfairness, without and with the target. "
            "The further left a point lies, the better balance detects unfairness.",
        ),
        Folded("Tables 7 to 14", [table(f"table_{number:02}") for number in range(7, 15)]),
        Folded("Every attribute in one table", [table("all_attributes")]),
        Folded("P-values", [table(f"p_values_{number:02}") for number in (7, 8, 10, 11, 13)]),
        Heading("Noise or unfairness?"),
        _controls_explained(results),
        files.figure(
            "controls",
            "The observed correlations and those of the two controls, with 95% confidence "
            "intervals from a jackknife over the seeds.",
        ),
        Table(
            _gini_rows(controls, roles.intersection)[["criterion", *OUTCOMES]],
            f"Correlation of the Gini balance of {intersection} with unfairness.",
        ),
        Folded(
            "All attributes and measures", [Table(labelled(controls.iloc[:, :6]), "Correlations.")]
        ),
        Heading("Can balance forecast the gap?"),
        (
            "A curve that forecasts the gap from balance is tested on distributions or seeds that "
            "it has not seen. Its skill is the share of a constant forecast's squared error that "
            "it removes, so 0 means no skill. Its coverage is how often its 90% interval contains "
            "the gap. The last column is the skill in forecasting the gap on the fixed population."
        ),
        Table(
            _gini_rows(skill, roles.intersection),
            f"Forecasts from the Gini balance of {intersection}.",
        ),
        Folded("All attributes and measures", [Table(labelled(skill), "Skill and coverage.")]),
    ]
    if len(replication := files.csv("replication")):
        comparison = Table(replication, "The difference is this study's number minus the paper's.")
        page.append(Folded("Every published number beside ours", [comparison]))
    return page


def _gini_rows(table: pd.DataFrame, attribute: str) -> pd.DataFrame:
    """Return the rows of a table that are about the Gini balance of one attribute."""
    rows = table[(table.measure == "gini") & (table.attribute == attribute)]
    return rows.drop(columns=["measure", "attribute"])


def findings(files: StudyFiles) -> list[str]:
    """Return the sentences that summarise the imbalance study."""
    results = Results.load(files.folder / "measures.parquet")
    controls = files.csv("controls")
    intersection = results.roles.intersection
    datasets = results.by_attribute[intersection]
    cells = controls[controls.attribute == intersection]
    cells = cells[cells.measure.isin(paper.MEASURES) & cells.criterion.isin(paper.CRITERIA)]
    failed = int((~datasets.converged).sum())
    lines = [
        f"{len(datasets):,} datasets were made from {results.record['origin']['file']}. "
        + (f"WARNING: {failed:,} fits did not converge." if failed else "Every fit converged."),
        f"The correlations between the balance of {results.labels[intersection]} and its measured "
        f"unfairness are {span(cells.observed)}, and {(cells.observed < 0).sum()} of the "
        f"{cells.observed.count()} are negative.",
        f"A classifier that is fair by construction gives {span(cells.fair_null)}, from sampling "
        "noise alone.",
        SEEN_POPULATION
        if results.population_was_seen
        else "On a fixed population that no model has seen, where only the training rows vary, "
        f"the real classifier gives {span(cells.fixed_population)}.",
        *usefulness(datasets, "For a rare target, try imbalance.classifier.threshold: base_rate."),
        *(note for note in results.record["origin"]["notes"] if "mostly synthetic" in note),
    ]
    if len(replication := files.csv("replication")):
        near = agreement(replication)
        lines.append(
            f"The {near['cells']} correlations agree with the paper's at r = "
            f"{near['correlation']:.2f}. The sign is the same for {near['signs_equal']} of them, "
            f"and the mean absolute difference is {near['mean_absolute_error']:.3f}."
        )
    return lines


def _controls_explained(results: Results) -> str:
    """Return the paragraph that explains the fair classifier and the fixed population."""
    settings = results.record["settings"]
    text = (
        "A small group's rates are noisy, and because gaps are absolute differences, noise alone "
        "looks like unfairness. Two controls tell noise and unfairness apart. The fair classifier "
        "keeps the group sizes of each test set, but draws labels and predictions independently "
        "of the group. Any correlation that it shows is therefore sampling noise."
    )
    if results.population_was_seen:
        return f"{text} {SEEN_POPULATION}"
    text += (
        " The fixed population removes the changes in the test groups' sizes instead. Each model "
        f"is scored on the {settings['test_fraction']:.0%} of the real rows that its seed held "
        "out, without mutating them. No training row is one of those rows, a copy of one, or made "
        "from one. A negative correlation there means that imbalance in the training rows made "
        "the model less fair."
    )
    if not splits_first(settings):
        seeds = min(settings["seeds"], settings["control_seeds"])
        text += (
            f" For this control, {seeds} of the seeds were run a second time, with the rows split "
            "before they were mutated."
        )
    return text
