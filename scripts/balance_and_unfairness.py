"""Derive balance and unfairness from the stored counts."""

from skewcast.imbalance.analysis.results import balance_and_unfairness
from skewcast.imbalance.counts import counts_in
from skewcast.pipeline.job import job
from skewcast.storage import read_arrays, write_frame

with job(snakemake):
    stored, record = read_arrays(snakemake.input.counts)
    measures = balance_and_unfairness(counts_in(stored), record, stored)
    write_frame(snakemake.output.measures, measures, record)
