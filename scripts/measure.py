"""Derive balance and unfairness from the stored counts."""

from skewcast.imbalance.counts import load_counts
from skewcast.imbalance.results import measure
from skewcast.pipeline.job import job
from skewcast.storage import write_frame

with job(snakemake):
    counts, record = load_counts(snakemake.input[0])
    write_frame(snakemake.output[0], measure(counts, record), record)
