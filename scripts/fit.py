"""Train the classifier on one dataset, and predict."""

from skewcast.pipeline.dataset_jobs import dataset_files
from skewcast.pipeline.job import job

with job(snakemake):
    dataset_files(snakemake).fit()
