"""Read a dataset and code its columns."""

from skewcast.data.dataset import save_dataset
from skewcast.data.definition import DatasetConfig
from skewcast.data.preparation import prepare_fetched, prepare_file
from skewcast.pipeline.job import job, tell

with job(snakemake):
    definition = DatasetConfig(**snakemake.params.definition, file=snakemake.params.file)
    if fetched := snakemake.input.fetched:
        data, origin = prepare_fetched(fetched, definition)
    else:
        data, origin = prepare_file(definition)
    tell([f"{origin['file']}: {note}" for note in origin["notes"]])
    save_dataset(snakemake.output.dataset, data, origin)
