"""Correlate balance with unfairness under the two controls, with intervals."""

from skewcast.imbalance.controls import controls
from skewcast.imbalance.results import Results
from skewcast.pipeline.job import job
from skewcast.reporting.tables import write_csv

with job(snakemake):
    results = Results.load(snakemake.input[0])
    write_csv(snakemake.output[0], controls(results, results.record["settings"]["bootstrap"]))
