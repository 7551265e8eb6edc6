"""Read a dataset, encode its columns as numbers, and save it."""

from skewcast.data.datasets.dataset import save_dataset
from skewcast.data.datasets.definition import DatasetConfig
from skewcast.data.datasets.preparation import prepare_file
from skewcast.pipeline.job import job, tell

with job(snakemake):
    definition = DatasetConfig(**snakemake.params.definition, file=snakemake.params.file)
    data, origin = prepare_file(definition, snakemake.input.download)
    tell([f"{origin['file']}: {note}" for note in origin["notes"]])
    save_dataset(snakemake.output.dataset, data, origin)
