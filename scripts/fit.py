"""Train the classifier on one dataset, and predict."""

from skewcast.imbalance.per_dataset.models import fit
from skewcast.pipeline.dataset_jobs import dataset_files
from skewcast.pipeline.job import job

with job(snakemake):
    fit(dataset_files(snakemake, "fit"), snakemake.params.classifier)
