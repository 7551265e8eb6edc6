"""The report's section on the reading that was fitted to the paper's published numbers.

It shows how closely each reading agrees with the paper, and then the whole imbalance study under
the fitted reading.
"""

from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block, Findings, Folded, Heading
from skewcast.studies.imbalance import report

CAPTIONS = {
    "readings": "How closely each reading reproduces the paper's correlations and its Table 4. The "
    "two changes to the plain reading were fitted to the published numbers.",
    "side_by_side": "The paper's main numbers, next to those of the plain reading and of the "
    "reading that was fitted to the published numbers.",
    "unexplained": "The published numbers that even the reading fitted to them misses by more than "
    "0.05 (0.5 for an intercept), or reproduces with the wrong sign.",
}


def findings(files: StudyFiles) -> list[str]:
    """Return the sentences that summarise the agreement. The first says that it was fitted."""
    plain, predictors, extremes, fitted = files.csv("tables/readings").mean_absolute_error
    return [
        "This reading of the paper was fitted to the published numbers. It is the best of about "
        "1,300 candidates, and no table was held back to test it.",
        f"It differs from the published correlations by {fitted:.3f} on average, and the plain "
        f"reading by {plain:.3f}. The difference is {predictors:.3f} if only the predictors are "
        f"reduced, and {extremes:.3f} if only the rates of exactly 0 or 1 are skipped.",
        f"{len(files.csv('tables/unexplained'))} published numbers are still unexplained.",
    ]


def blocks(files: StudyFiles) -> list[Block]:
    """Return the tables, figures and text that follow the findings."""
    study = [Findings(report.findings(files)), *report.blocks(files)]
    return [
        (
            "The plain reading is the imbalance study with its default settings. The fitted "
            "reading makes two changes that the paper does not state. First, the model sees only "
            "the predictors LIMIT_BAL and PAY_0. Second, a group's rate of exactly 0 or 1 is left "
            "out of the mean gap, as if it were undefined. The second change hides real gaps, so "
            "use it only for this comparison."
        ),
        files.figure(
            "agreement",
            "Each point is one published correlation. Points on the dashed line are reproduced "
            "exactly. The reading on the right was fitted to these numbers.",
        ),
        *(files.table(name, caption) for name, caption in CAPTIONS.items()),
        Heading("The whole study under the reading that was fitted to the paper"),
        Folded("Findings, claims, tables, figures and controls", study),
    ]
