"""The comparison's section of the report."""

import pandas as pd

from skewcast._utils.errors import listing
from skewcast.measures.parity import UTILITY
from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block, Folded, Heading, Table
from skewcast.reporting.numbers import with_ends
from skewcast.reporting.verdicts import IDLE, span
from skewcast.studies.comparison.tables import captions, side_by_side, sweep_caption, sweep_summary
from skewcast.studies.imbalance.report import SEEN_POPULATION


def findings(files: StudyFiles) -> list[str]:
    """Return the sentences that summarise the comparison."""
    cases = files.csv("tables/cases")
    verdicts = files.csv("tables/findings")
    judged = cases[~cases.decides_nothing]
    verdicts = verdicts[verdicts.case.isin(judged.case)]
    holds = verdicts.verdict == "holds"
    everywhere = holds.groupby(verdicts.claim).all()
    which = f" ({', '.join(everywhere.index[everywhere])})" if everywhere.any() else ""
    every = "every case with verdicts" if len(judged) < len(cases) else "every case"
    lines = []
    if len(judged):
        lines.append(
            f"Of the paper's {len(everywhere)} findings, {everywhere.sum()} held in full in "
            f"{every}{which}."
        )
    held = holds.groupby(verdicts.case).sum()
    for case in judged.itertuples():
        fixed = f", and the fixed population {span(case.fixed_population)}"
        lines.append(
            f"The case {case.case} confirms {held[case.case]} of the findings. The mean "
            f"correlation between the balance of {case.intersection} and its measured unfairness "
            f"is {span(case.observed)}. Sampling noise alone gives {span(case.fair_null)}"
            f"{'' if case.population_was_seen else fixed}."
        )
        if pd.notna(case.low):
            verdict = "is not" if case.low <= 0 <= case.high else "is"
            change = with_ends(case._asdict(), "+z.3f", "difference")
            lines[-1] += (
                f" The measured correlation differs from {cases.case[0]}'s by {change}, which "
                f"{verdict} statistically significant."
            )
    return lines + _warnings(cases)


def blocks(files: StudyFiles) -> list[Block]:
    """Return the tables, figures and text that follow the findings."""
    cases = files.csv("tables/cases")

    def table(name: str) -> Table:
        return Table(side_by_side(files.csv(f"tables/{name}"), cases), captions(cases)[name])

    choices = cases[["case", "dataset", "classifier", "sampler", *UTILITY]]
    return [
        *_sweep(files),
        table("cases"),
        Folded(
            "Classifiers and samplers",
            [Table(choices, "Each case's settings, and its classifiers' mean performance.")],
        ),
        Heading("The paper's findings"),
        table("findings"),
        Heading("Does an intersection's balance detect unfairness?"),
        files.figure(
            "correlations",
            "The correlation of balance with unfairness in each case. The further left a point "
            "lies, the better balance detects unfairness.",
        ),
        table("correlations"),
        *([table("differences")] if len(cases) > 1 else []),
        (
            "A confidence interval needs at least two seeds for a correlation, and three for a "
            "difference. Each case has its own folder under results/comparison/, with all of the "
            "paper's tables and figures and a report."
        ),
    ]


def _sweep(files: StudyFiles) -> list[Block]:
    """Return the part of the report about the sweep, or nothing if there is no sweep."""
    if not (sweep := files.record["settings"]["comparison"].get("sweep")):
        return []
    caption = (
        "For each case, the upper row shows the mean gap between the intersection's groups. The "
        "lower row shows that gap's correlation with the intersection's Gini balance. The bars are "
        "95% confidence intervals over the seeds."
    )
    summary = Table(sweep_summary(files.csv("tables/sweep")), sweep_caption(sweep["key"]))
    return [
        Heading(f"The sweep of {sweep['key']}"),
        files.figure("sweep", caption),
        Folded("The numbers in the figure", [summary]),
        Heading("The cases"),
    ]


def _warnings(cases: pd.DataFrame) -> list[str]:
    lines = [
        f"WARNING: In {case.case!r}, {case.unconverged:,} of {case.datasets:,} fits did not "
        "converge."
        for case in cases.itertuples()
        if case.unconverged
    ]
    if len(idle := cases.case[cases.decides_nothing]):
        lines.append(f"WARNING: There are no verdicts for {listing(idle)}. {IDLE}")
    if cases.population_was_seen.any():
        lines.append(f"WARNING: {SEEN_POPULATION}")
    return lines
