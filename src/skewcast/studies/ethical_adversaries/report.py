"""Write the adversarial study's section of the report."""

import pandas as pd

from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block, Folded, Heading, Table, Verdicts
from skewcast.reporting.verdicts import span, usefulness
from skewcast.studies.ethical_adversaries.results import RUN, Results
from skewcast.studies.ethical_adversaries.tables import CAPTIONS, is_replication

_FIGURES = {
    "figure_2": "Figure 2. The values that the network (the Target) is trained to predict, by "
    "group.",
    "figure_4": "Figure 4. Accuracy, F1 and the rate of positive predictions, as the Feeder adds "
    "points.",
    "figure_5": "Figure 5. Equal opportunity, measured as the gap between true-positive rates. A "
    "gap of 0 is fair.",
    "figure_6": "Figure 6. The differential fairness ratio (DFR). The dashed line marks the "
    "four-fifths rule.",
    "figure_7": "Figure 7. Ratios of the positive rates of two groups. Ratios between the dashed "
    "lines meet the four-fifths rule.",
    "figure_8": "Figure 8. The demographic parity ratio, which compares two groups' positive "
    "rates.",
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
            "A line shows the mean over the repeats, and its band shows their range. A hollow "
            "marker shows the network trained without the Reader, the adversary that guesses the "
            "protected attributes."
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
            f"from {span(before.accuracy)} to {span(joint.accuracy[True])}. Without the Feeder, "
            f"the DFR is {span(joint.dfr[False])} and accuracy is {span(joint.accuracy[False])}."
        )
    lines += usefulness(results.trajectories.query("iteration >= 0"))
    diverged = results.counts.groupby(RUN).diverged.any()
    if diverged.any():
        lines.append(
            f"WARNING: {diverged.sum()} of {len(diverged)} runs diverged, in "
            f"{results.counts.diverged.sum()} iterations. Those iterations are left out of all "
            "figures and means."
        )
    leaked = results.settings["risk_score"]["leaked"]
    if leaked and results.settings["preset"] != "corrected":
        lines.append(
            f"This preset takes {', '.join(leaked)} as an input, which gives the outcome away. A "
            "model in real use could not reach this accuracy."
        )
    return lines


def _summaries(files: StudyFiles, results: Results) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the summary table in full, and its rows for the finest measured intersection."""
    summary = files.csv("tables/summary")
    for column in ("measured", "optimized"):
        summary[column] = summary[column].map(results.label)
    finest = summary[summary.measured == " × ".join(results.finest)]
    return summary, finest.drop(columns="measured")


def _key(results: Results) -> str:
    """Return the key to the paper's group codes, such as S0, or nothing for other data."""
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
