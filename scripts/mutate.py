"""Make one mutated dataset."""

from skewcast.pipeline.dataset_jobs import dataset_files
from skewcast.pipeline.job import job

with job(snakemake):
    dataset_files(snakemake).mutate()
