"""Derive balance and unfairness from the stored counts."""

from skewcast.pipeline.job import job
from skewcast.storage.results import read_arrays, write_frame
from skewcast.studies.imbalance.analysis.results import balance_and_unfairness
from skewcast.studies.imbalance.counts import counts_in

with job(snakemake):
    stored, record = read_arrays(snakemake.input.stored)
    measures = balance_and_unfairness(counts_in(stored), record, stored)
    write_frame(snakemake.output.measures, measures, record)
