"""Count one dataset's rows by group, target and prediction."""

from skewcast.pipeline.dataset_jobs import dataset_files
from skewcast.pipeline.job import job

with job(snakemake):
    dataset_files(snakemake).score()
