"""Resample the real rows into one mutated dataset, which has the given shares of each category."""

from skewcast.pipeline.job import job
from skewcast.studies.imbalance.per_dataset.files import dataset_files, mutate

with job(snakemake):
    mutate(dataset_files(snakemake))
