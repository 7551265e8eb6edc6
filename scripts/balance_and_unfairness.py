"""Derive balance and unfairness from the stored counts."""

from skewcast.imbalance.analysis.results import balance_and_unfairness
from skewcast.imbalance.counts import load_counts
from skewcast.pipeline.job import job
from skewcast.storage import write_frame

with job(snakemake):
    counts, record = load_counts(snakemake.input.counts)
    write_frame(snakemake.output.measures, balance_and_unfairness(counts, record), record)
