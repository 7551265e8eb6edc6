"""Train the classifier on one mutated dataset, and save its predictions."""

from skewcast.pipeline.job import job
from skewcast.studies.imbalance.per_dataset.files import dataset_files
from skewcast.studies.imbalance.per_dataset.models import fit

with job(snakemake):
    fit(dataset_files(snakemake), snakemake.params.settings["classifier"])
