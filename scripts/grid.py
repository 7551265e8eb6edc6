"""Mutate, split, fit and score all datasets of one seed."""

from skewcast.imbalance.counts import save_counts
from skewcast.imbalance.experiment import run_seed
from skewcast.pipeline.grid_jobs import load_source
from skewcast.pipeline.job import job

with job(snakemake):
    settings, seed = snakemake.params.settings, int(snakemake.wildcards.seed)
    source, design = load_source(snakemake)
    counts = run_seed(source, design, seed, settings["distributions"], settings["shares"])
    save_counts(snakemake.output[0], counts, {"fingerprint": snakemake.wildcards.key})
