"""Analyse every variant, and try the forecast on the other datasets."""

from pathlib import Path

from skewcast.imbalance import robustness
from skewcast.imbalance.forecast import transfer_table
from skewcast.pipeline.job import job
from skewcast.reporting.tables import write_csv, write_table

with job(snakemake):
    variants = robustness.Variants.load(snakemake.input[0])
    summaries, verdicts, numbers = robustness.evaluate(variants)
    default = variants.results(next(variant for variant in variants if variant["default"]))
    others = variants.on_other_data(default.record["origin"]["sha256"])
    write_csv(snakemake.output.verdicts, verdicts)
    for name, table in (
        ("variants", summaries),
        ("claims", robustness.claim_shares(verdicts)),
        ("unexplained", robustness.unexplained(numbers)),
        ("transfer", transfer_table(default, others)),
    ):
        stem = Path(snakemake.output.tables[0]).with_name(name)
        write_table(stem, table, robustness.CAPTIONS[name])
