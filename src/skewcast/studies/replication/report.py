"""The replication's section of the report: the agreement, and then the study under that reading."""

from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block, Findings, Folded, Heading
from skewcast.studies.imbalance import report

CAPTIONS = {
    "readings": "How near each reading comes to the paper's correlations, and to its Table 4.",
    "side_by_side": "The paper, the plain reading, and the one that was fitted to the paper.",
    "unexplained": "Where the fitted reading misses by over 0.05 (intercepts: 0.5), or in sign.",
}


def findings(files: StudyFiles) -> list[str]:
    plain, predictors, extremes, fitted = files.csv("tables/readings").mean_absolute_error
    return [
        "This reading was fitted to the published numbers: it is the best of about 1,300 "
        "candidates, and no table was kept blind.",
        f"It misses the published correlations by {fitted:.3f} on average, and the plain reading "
        f"by {plain:.3f}. Fewer predictors alone give {predictors:.3f}, and skipping rates of "
        f"exactly 0 or 1 alone gives {extremes:.3f}.",
        f"{len(files.csv('tables/unexplained'))} published numbers are still unexplained.",
    ]


def blocks(files: StudyFiles) -> list[Block]:
    study = [Findings(report.findings(files)), *report.blocks(files)]
    return [
        (
            "The paper states neither choice. Here the model sees only LIMIT_BAL and PAY_0, "
            "and a group's rate of exactly 0 or 1 leaves the mean gap as if it were undefined. The "
            "second hides real gaps, so it is for this comparison only."
        ),
        files.figure(
            "agreement",
            "Each mark is one published correlation. On the dashed line, it is reproduced exactly.",
        ),
        *(files.table(name, caption) for name, caption in CAPTIONS.items()),
        Heading("The whole study under the fitted reading"),
        Folded("Its findings, claims, tables, figures and controls", study),
    ]
