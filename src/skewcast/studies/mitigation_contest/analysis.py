"""Make the mitigation study's tables and figures."""

from pathlib import Path

from skewcast.pipeline.pages import Analysis
from skewcast.storage import migrations
from skewcast.storage.results import read_frame
from skewcast.studies.mitigation_contest import comparison, contest, opportunity
from skewcast.studies.mitigation_contest.figures import printed_settings, tradeoff
from skewcast.studies.mitigation_contest.methods_section import methods


def analyse(stored: Path) -> Analysis:
    counts, record = read_frame(stored)
    counts = migrations.mitigation_counts(counts)
    runs = comparison.runs(counts)
    sweep = comparison.sweep(runs)
    printed = comparison.paper_text(counts, record)
    tables = {
        "sweep": sweep,
        "comparison": comparison.comparison(sweep),
        "winners": contest.winners(runs, sweep),
        "differences": contest.differences(runs, sweep),
        "holding": comparison.holding(runs),
        "opportunity": opportunity.table(counts),
    }
    figures = {
        "tradeoff": tradeoff(sweep, needs_group=False),
        "tradeoff_with_group": tradeoff(sweep, needs_group=True),
    }
    files = {"runs.csv": runs, "paper_text.csv": printed, "methods.tex": methods(counts, record)}
    captions = comparison.CAPTIONS | {"opportunity": opportunity.CAPTION}
    return Analysis(tables, captions, figures, comparison.for_people, files)


def paper_text(stored: Path) -> Analysis:
    """Plot the optional run that uses the settings printed in the adversarial paper."""
    trajectory = comparison.paper_text(*read_frame(stored))
    return Analysis({}, {}, {"paper_text": printed_settings(trajectory)})
