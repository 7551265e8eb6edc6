"""Mutate, split, fit and score all datasets of one seed."""

from skewcast.imbalance.counts import save_counts
from skewcast.imbalance.design import GridSettings
from skewcast.imbalance.experiment import run_seed
from skewcast.pipeline.grid_jobs import load_source
from skewcast.pipeline.job import job

with job(snakemake):
    settings = GridSettings(**snakemake.params)
    counts = run_seed(load_source(snakemake, settings), settings, int(snakemake.wildcards.seed))
    save_counts(snakemake.output.counts, counts, {"fingerprint": snakemake.wildcards.key})
