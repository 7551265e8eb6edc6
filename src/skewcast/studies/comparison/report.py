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
    cases = files.csv("tables/cases")
    verdicts = files.csv("tables/findings")
    judged = cases[~cases.decides_nothing]
    verdicts = verdicts[verdicts.case.isin(judged.case)]
    holds = verdicts.verdict == "holds"
    everywhere = holds.groupby(verdicts.claim).all()
    which = f": {', '.join(everywhere.index[everywhere])}" if everywhere.any() else ""
    every = "every case with verdicts" if len(judged) < len(cases) else "every case"
    lines = []
    if len(judged):
        lines.append(
            f"Of the paper's {len(everywhere)} findings, {every} bears out {everywhere.sum()} in "
            f"full{which}."
        )
    held = holds.groupby(verdicts.case).sum()
    for case in judged.itertuples():
        fixed = f", and a fixed population {span(case.fixed_population)}"
        lines.append(
            f"The case {case.case} bears out {held[case.case]}. The balance of {case.intersection} "
            f"correlates with its measured unfairness at {span(case.observed)} on average. "
            f"Sampling noise alone gives {span(case.fair_null)}"
            f"{'' if case.population_was_seen else fixed}."
        )
        if pd.notna(case.low):
            verdict = "could be chance" if case.low <= 0 <= case.high else "is beyond chance"
            change = with_ends(case._asdict(), "+z.3f", "difference")
            lines[-1] += (
                f" The first figure differs from {cases.case[0]}'s by {change}, which {verdict}."
            )
    return lines + _warnings(cases)


def blocks(files: StudyFiles) -> list[Block]:
    cases = files.csv("tables/cases")

    def table(name: str) -> Table:
        return Table(side_by_side(files.csv(f"tables/{name}"), cases), captions(cases)[name])

    choices = cases[["case", "dataset", "classifier", "sampler", *UTILITY]]
    return [
        *_sweep(files),
        table("cases"),
        Folded("Classifiers and samplers", [Table(choices, "The classifiers' mean quality.")]),
        Heading("The paper's findings"),
        table("findings"),
        Heading("Does an intersection's balance detect unfairness?"),
        files.figure("correlations", "Further left, balance detects unfairness better."),
        table("correlations"),
        *([table("differences")] if len(cases) > 1 else []),
        (
            "The interval of a correlation needs two seeds, and that of a difference three. Each "
            "case has all of the paper's tables and figures, and a report of its own, in its "
            "folder under results/comparison/."
        ),
    ]


def _sweep(files: StudyFiles) -> list[Block]:
    if not (sweep := files.record["settings"]["comparison"].get("sweep")):
        return []
    caption = (
        "The upper rows show the mean gap between the intersection's groups, and the lower rows "
        "its correlation with their Gini balance. The bars are 95% intervals over the seeds."
    )
    summary = Table(sweep_summary(files.csv("tables/sweep")), sweep_caption(sweep["key"]))
    return [
        Heading(f"The sweep of {sweep['key']}"),
        files.figure("sweep", caption),
        Folded("The figure's numbers", [summary]),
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
