"""Mutate, split, fit and score all datasets of one seed."""

from skewcast.pipeline.job import job
from skewcast.storage.results import write_arrays
from skewcast.studies.imbalance.experiment import run_seed
from skewcast.studies.imbalance.mutation.source import load_source

with job(snakemake):
    settings = snakemake.params.settings
    seed = int(snakemake.wildcards.seed)
    counts = run_seed(load_source(snakemake.input, settings, seed), settings, seed)
    write_arrays(snakemake.output.counts, counts.arrays(), {"fingerprint": snakemake.wildcards.key})
