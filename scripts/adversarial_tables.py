"""Derive the adversarial study's metrics and tables, and judge the paper's claims."""

from pathlib import Path

from skewcast.adversarial import analysis
from skewcast.adversarial.claims import verdicts
from skewcast.adversarial.results import Results
from skewcast.pipeline.job import job
from skewcast.reporting.tables import write_csv, write_table
from skewcast.storage import write_frame

with job(snakemake):
    results, output = Results.load(snakemake.input[0]), snakemake.output
    pairs = analysis.pairs_of(results, results.finest)
    write_frame(output.trajectories, results.trajectories, {"settings": results.settings})
    write_frame(output.ratios, results.ratios(results.finest, pairs))
    folder = Path(output.tables[0]).parent
    write_table(folder / "table_1", analysis.table_1(results), analysis.CAPTIONS["table_1"])
    write_table(folder / "summary", analysis.summary(results), analysis.CAPTIONS["summary"])
    write_csv(output.replication, analysis.replication(results))
    write_csv(output.claims, verdicts(results))
