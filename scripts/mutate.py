"""Make one mutated dataset."""

from skewcast.imbalance.per_dataset.files import mutate
from skewcast.pipeline.dataset_jobs import dataset_files
from skewcast.pipeline.job import job

with job(snakemake):
    mutate(dataset_files(snakemake, "mutate"))
