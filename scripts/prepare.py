"""Read a dataset and code its columns."""

from skewcast.config.datasets import DatasetConfig
from skewcast.data.dataset import save_dataset
from skewcast.data.preparation import prepare_file
from skewcast.pipeline.job import job, tell

with job(snakemake):
    definition = DatasetConfig(**snakemake.params.settings, file=snakemake.input.get("file"))
    data, origin = prepare_file(definition)
    tell(origin["notes"])
    save_dataset(snakemake.output[0], data, origin)
