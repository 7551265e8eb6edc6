"""Write the mitigation study's section of the report."""

import pandas as pd

from skewcast.measures.parity import UTILITY
from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block, Folded, Heading, Table
from skewcast.reporting.verdicts import ALL_CASES, span, usefulness
from skewcast.storage.migrations import mitigation_counts
from skewcast.storage.results import read_frame
from skewcast.studies.mitigation_contest import opportunity
from skewcast.studies.mitigation_contest.comparison import CAPTIONS, labelled

_DRAWS = ["shared_draws", "repeats", "failed", "cpu_seconds"]
_SHOWN = ["method", "setting", "true_dfr", "dfr", *UTILITY, *_DRAWS]
_MEANS = ["own_true_dfr", "peer_true_dfr", "own_accuracy", "peer_accuracy"]


def findings(files: StudyFiles) -> list[str]:
    winners, sweep, differences, comparison = _tables(files)
    overall = differences[differences.case == ALL_CASES]
    lines = [
        *(
            f"{row.method} ({row.setting}) differ from {row.peer} by {row.true_dfr:+.3f} ± "
            f"{row.true_dfr_se:.3f} in true DFR and by {row.accuracy:+.4f} ± {row.accuracy_se:.4f} "
            "in accuracy, over all cases."
            for row in overall.itertuples()
        ),
        *(
            f"{row.method} ({row.setting}) did significantly worse than {row.peer} on {row.case}."
            for row in differences[differences.verdict == "worse"].itertuples()
        ),
        f"In {winners.aim_met.sum()} of {len(winners)} cases, the ethical adversary reaches a DFR "
        "of 0.8 on the test rows and is at least as accurate as ExponentiatedGradient.",
        *(
            f"{method} failed to give a model that covers every group in {failed} draws, which are "
            "left out."
            for method, failed in sweep.groupby("method").failed.sum().items()
            if failed
        ),
        *(
            f"For equal opportunity, group thresholds ({row.setting}) differ from "
            f"ThresholdOptimizer by {row.true_ratio_lead:+.3f} ± {row.true_ratio_se:.3f} in the "
            f"true ratio and by {row.accuracy_lead:+.4f} ± {row.accuracy_se:.4f} in accuracy, over "
            "all cases."
            for row in files.csv("tables/opportunity").itertuples()
            if row.case == ALL_CASES
        ),
        *usefulness(comparison),
    ]
    counts, _ = read_frame(files.stored)
    thresholds = mitigation_counts(counts).groupby("case", sort=False).threshold.first().dropna()
    lines += [
        f"In {case}, one outcome is rare. Every method therefore aims at a threshold of "
        f"{threshold:.3g}, the share of positives, and accuracy gives both outcomes equal weight."
        for case, threshold in thresholds[thresholds != 0.5].items()
    ]
    # Only an earlier release stored whole numbers instead of expected counts.
    if counts.test.iloc[0].dtype.kind == "i":
        lines.append(
            "This stored result scores Fairlearn's randomised methods on one sample of their "
            "decisions, and that noise counts against them. Run the study again for a fair "
            "comparison."
        )
    return lines


def blocks(files: StudyFiles) -> list[Block]:
    winners, sweep, differences, comparison = _tables(files)
    page: list[Block] = [
        (
            "Each dataset serves as the population, and training rows are drawn from it with "
            "replacement. Fairness is measured by the differential fairness ratio (DFR), for which "
            "1 is fair. The true DFR is measured on the whole population. The test rows are the "
            "rows that were not drawn, and their DFR is noisy where groups are small. The best "
            "method is the most accurate one with a true DFR of 0.8 or more, or else the fairest. "
            "Settings and stopping iterations are chosen on validation rows. A method that decides "
            "at random is scored by its probabilities of selection."
        ),
        files.figure(
            "tradeoff",
            "The methods that decide without the group, as means over the draws that they share. "
            "A line joins the settings on each method's Pareto front, and a ring marks the setting "
            "that was chosen on validation rows. The numbers are the adversary's weight λ.",
        ),
        files.figure("tradeoff_with_group", "The same for the methods that use the group."),
        Table(winners, CAPTIONS["winners"]),
        Table(differences.drop(columns=["peer", *_MEANS]), CAPTIONS["differences"]),
        Table(
            differences[["case", "method", "setting", *_MEANS]],
            "The means behind those differences, on the same draws.",
        ),
        files.table("holding", CAPTIONS["holding"]),
        Heading("Case by case"),
        (CAPTIONS["comparison"]),
        *(
            Table(methods[_SHOWN], f"{case}, {'with' if known else 'without'} the group.")
            for (case, known), methods in comparison.groupby(["case", "needs_group"], sort=False)
        ),
        Folded("Every setting", [Table(sweep, CAPTIONS["sweep"])]),
    ]
    if len(equalised := files.csv("tables/opportunity")):
        page += [Heading("Equal opportunity"), Table(equalised, opportunity.CAPTION)]
    if files.record["settings"]["paper_text"]:
        page += [
            Heading("The settings as the paper prints them"),
            (_printed_settings(files.csv("paper_text"))),
            files.figure(
                "paper_text",
                "One run with the settings that the paper prints (the preset paper_text).",
            ),
        ]
    return page


def _tables(files: StudyFiles) -> list[pd.DataFrame]:
    names = ("winners", "sweep", "differences", "comparison")
    return [labelled(files.csv(f"tables/{name}")) for name in names]


def _printed_settings(trajectory: pd.DataFrame) -> str:
    rows = trajectory[trajectory.iteration >= 0]
    constant = ((rows.positive_rate < 0.05) | (rows.positive_rate > 0.95)).sum()
    return (
        f"Of {len(rows)} iterations, {rows.diverged.sum()} diverged, and {constant} more gave over "
        f"95% of people the same prediction. Without the diverged ones, mean accuracy is "
        f"{span(rows.accuracy.mean())} and mean DFR {span(rows.dfr.mean())}."
    )
