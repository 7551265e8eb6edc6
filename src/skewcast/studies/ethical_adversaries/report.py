"""The adversarial study's section of the report."""

import pandas as pd

from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block, Folded, Heading, Table, Verdicts
from skewcast.reporting.verdicts import span, usefulness
from skewcast.studies.ethical_adversaries.results import RUN, Results
from skewcast.studies.ethical_adversaries.tables import CAPTIONS, is_replication

_FIGURES = {
    "figure_2": "Figure 2. What the Target is trained on, by group.",
    "figure_4": "Figure 4. Utility.",
    "figure_5": "Figure 5. Equal opportunity: the gap between true-positive rates. 0 is fair.",
    "figure_6": "Figure 6. Differential fairness ratio. The dashed line is four fifths.",
    "figure_7": "Figure 7. Ratios of two subgroups. The dashed lines are four fifths, either way.",
    "figure_8": "Figure 8. Demographic parity ratio.",
    "feeder": "The same training with and without the Feeder's examples.",
}


def blocks(files: StudyFiles) -> list[Block]:
    results = Results.load(files.stored)
    summary, finest = _summaries(files, results)
    table_1 = files.csv("replication" if is_replication(results) else "tables/table_1")

    def figures(*names: str) -> list[Block]:
        return [files.figure(name, _FIGURES[name]) for name in names]

    return [
        Heading("The claims of Regunath and Vandenbussche 2021"),
        Verdicts(files.csv("claims")),
        Heading("Before optimisation"),
        *figures("figure_2"),
        Table(table_1, f"Table 1. {CAPTIONS['table_1']} {_key(results)}"),
        Heading("During the attack"),
        (
            "A line is the mean over the repeats, and its band their range. A hollow marker is the "
            "network without a Reader."
        ),
        *figures("figure_4", "figure_5", "figure_6", "figure_7", "figure_8"),
        Heading("What the Feeder adds"),
        *figures("feeder"),
        Table(finest, f"Measured by {' × '.join(results.finest)}. {CAPTIONS['summary']}"),
        Folded("By every measured set", [Table(summary, CAPTIONS["summary"])]),
    ]


def findings(files: StudyFiles) -> list[str]:
    results = Results.load(files.stored)
    _, finest = _summaries(files, results)
    lines = [
        f"Preset {results.settings['preset']}, on {results.source['origin']['rows']:,} rows of "
        f"{results.source['origin']['file']}."
    ]
    for experiment, rows in finest.groupby("experiment"):
        before = rows[rows.optimized == "none"].iloc[0]
        joint = rows[rows.optimized == results.label(results.joint)].set_index("feeder")
        lines.append(
            f"Experiment {experiment}: optimising on {results.label(results.joint)} takes the "
            f"intersection's DFR from {span(before.dfr)} to {span(joint.dfr[True])}, and accuracy "
            f"from {span(before.accuracy)} to {span(joint.accuracy[True])}. Without the Feeder "
            f"they are {span(joint.dfr[False])} and {span(joint.accuracy[False])}."
        )
    lines += usefulness(results.trajectories.query("iteration >= 0"))
    diverged = results.counts.groupby(RUN).diverged.any()
    if diverged.any():
        lines.append(
            f"WARNING: {diverged.sum()} of {len(diverged)} runs diverged, in "
            f"{results.counts.diverged.sum()} iterations. Those are in no figure and no mean."
        )
    leaked = results.settings["risk_score"]["leaked"]
    if leaked and results.settings["preset"] != "corrected":
        lines.append(
            f"This preset takes {', '.join(leaked)} as an input, which gives the outcome away. Its "
            "accuracy is not one that could be had in use."
        )
    return lines


def _summaries(files: StudyFiles, results: Results) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The summary by every measured set, and by the finest alone."""
    summary = files.csv("tables/summary")
    for column in ("measured", "optimized"):
        summary[column] = summary[column].map(results.label)
    finest = summary[summary.measured == " × ".join(results.finest)]
    return summary, finest.drop(columns="measured")


def _key(results: Results) -> str:
    if not is_replication(results):
        return ""
    codes = (
        f"{code}: {label}"
        for name in results.finest
        for code, label in zip(
            results.group_names([name]), results.schema.nominal[name], strict=True
        )
    )
    return f"({'; '.join(codes)})"
