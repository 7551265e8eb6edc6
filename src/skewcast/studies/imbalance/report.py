"""The imbalance study's section of the report, from its stored tables and figures."""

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


def blocks(files: StudyFiles) -> list[Block]:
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
            "Means by distribution: the classifiers' quality, and the balance and gap of "
            f"{intersection}.",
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
            f"Figure 1. Unfairness of {intersection} against its balance, by LOESS. "
            "A curve stops where no dataset is near.",
        ),
        table("table_06"),
        Folded("P-values", [table("p_values_06")]),
        Heading("RQ3. Does combining attributes with the target help?"),
        files.figure(
            "figure_2", "Figure 2. Balance with and without the target. A dot is a dataset."
        ),
        files.figure("figure_3", "Figure 3. Further left, balance detects unfairness better."),
        Folded("Tables 7 to 14", [table(f"table_{number:02}") for number in range(7, 15)]),
        Folded("Every attribute in one table", [table("all_attributes")]),
        Folded("P-values", [table(f"p_values_{number:02}") for number in (7, 8, 10, 11, 13)]),
        Heading("Noise or unfairness?"),
        (_controls_explained(results)),
        files.figure(
            "controls", "The two controls, with 95% intervals from a jackknife over the seeds."
        ),
        Table(
            _headline(controls, roles.intersection)[["criterion", *OUTCOMES]],
            f"Correlation of the Gini balance of {intersection} with unfairness.",
        ),
        Folded(
            "All attributes and measures", [Table(labelled(controls.iloc[:, :6]), "Correlations.")]
        ),
        Heading("Can balance forecast the gap?"),
        (
            "Skill is the share of a constant forecast's squared error that the forecast removes, "
            "on distributions or seeds that it has not seen. 0 is none. Coverage is how often its "
            "90% interval holds. The last column forecasts the gap on the fixed population."
        ),
        Table(
            _headline(skill, roles.intersection),
            f"Forecasts from the Gini balance of {intersection}.",
        ),
        Folded("All attributes and measures", [Table(labelled(skill), "Skill and coverage.")]),
    ]
    if len(replication := files.csv("replication")):
        comparison = Table(replication, "The difference is ours minus the published number.")
        page.append(Folded("Every published number beside ours", [comparison]))
    return page


def _headline(table: pd.DataFrame, attribute: str) -> pd.DataFrame:
    rows = table[(table.measure == "gini") & (table.attribute == attribute)]
    return rows.drop(columns=["measure", "attribute"])


def findings(files: StudyFiles) -> list[str]:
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
        f"The balance of {results.labels[intersection]} correlates with its measured unfairness at "
        f"{span(cells.observed)}; "
        f"{(cells.observed < 0).sum()} of {cells.observed.count()} correlations are negative.",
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
            f"{near['correlation']:.2f}, with {near['signs_equal']} signs equal and a mean "
            f"absolute difference of {near['mean_absolute_error']:.3f}."
        )
    return lines


def _controls_explained(results: Results) -> str:
    settings = results.record["settings"]
    text = (
        "A small group's rate is noisy, and a mean of absolute gaps turns noise into unfairness. "
        "The fair classifier keeps each test set's group sizes and draws outcomes independently "
        "of the group, so its correlation is noise alone."
    )
    if results.population_was_seen:
        return f"{text} {SEEN_POPULATION}"
    text += (
        " The fixed population takes the changing group sizes away instead: each model is scored "
        f"on the {settings['test_fraction']:.0%} of the real rows that its seed held out, "
        "unmutated. No training row is one of them, a copy of one, or made from one. A negative "
        "correlation there means that imbalance in training made the model less fair."
    )
    if not splits_first(settings):
        seeds = min(settings["seeds"], settings["control_seeds"])
        text += f" For this, {seeds} of the seeds were run a second time, with the split first."
    return text
