"""The mitigation study's section of the report."""

from pathlib import Path

import pandas as pd

from skewcast.mitigation.comparison import CAPTIONS, labelled
from skewcast.reporting.html import (
    Block,
    Findings,
    Folded,
    Heading,
    Image,
    Paragraph,
    Table,
    provenance,
)
from skewcast.reporting.tables import read_csv
from skewcast.reporting.verdicts import span
from skewcast.storage import read_frame


def blocks(folder: Path) -> list[Block]:
    record = read_frame(folder / "counts.parquet")[1]
    tables = {name: labelled(read_csv(folder / "tables" / f"{name}.csv")) for name in CAPTIONS}
    winners, sweep = tables["winners"], tables["sweep"]
    findings = [
        f"The ethical adversary reaches a DFR of 0.8 at no less than Fairlearn's accuracy in "
        f"{winners.aim_met.sum()} of {len(winners)} cases.",
        *(f"{row.case}: {row.winner} wins." for row in winners.itertuples()),
        *(
            f"{row.case}: {row.method} ({row.setting}) gave no model in {row.failed} "
            "repeats, which are left out."
            for row in sweep[sweep.failed > 0].itertuples()
        ),
    ]
    page: list[Block] = [
        Findings(findings),
        Paragraph(
            "The winner is the most accurate method with a test DFR of 0.8 or more, or else the "
            "fairest. Settings and stopping iterations are chosen on validation rows. With small "
            "groups, even a model that ignores them stays below 0.8 by chance, so read each DFR "
            "against that value. ThresholdOptimizer alone needs the groups in order to predict."
        ),
        Image(
            (folder / "figures" / "tradeoff.png").read_bytes(),
            "Means over the repeats. A filled marker is the setting chosen on validation rows, and "
            "its bars are one standard deviation.",
        ),
        Table(winners, CAPTIONS["winners"]),
        Heading("Case by case"),
        Paragraph(CAPTIONS["comparison"]),
        *(
            Table(methods.drop(columns="case"), str(case))
            for case, methods in tables["comparison"].groupby("case", sort=False)
        ),
        Folded("Every setting", [Table(sweep, CAPTIONS["sweep"])]),
    ]
    if record["settings"]["paper_text"]:
        page += [
            Heading("The settings as the paper prints them"),
            Paragraph(_printed_settings(read_csv(folder / "paper_text.csv"))),
            Image((folder / "figures" / "paper_text.png").read_bytes(), "One run of paper_text."),
        ]
    origins = {source["origin"]["sha256"]: source["origin"] for source in record["sources"]}
    page += provenance(record["settings"], list(origins.values()), record["versions"])
    return page


def _printed_settings(trajectory: pd.DataFrame) -> str:
    rows = trajectory[trajectory.iteration >= 0]
    constant = ((rows.positive_rate < 0.05) | (rows.positive_rate > 0.95)).sum()
    return (
        f"Of {len(rows)} iterations, {rows.diverged.sum()} diverged, and {constant} more gave over "
        f"95% of people the same prediction. Without the diverged ones, mean accuracy is "
        f"{span(rows.accuracy.mean())} and mean DFR {span(rows.dfr.mean())}."
    )
