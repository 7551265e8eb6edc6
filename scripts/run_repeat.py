"""Run one repeat of a study's experiment, on one case."""

from importlib import import_module

from skewcast.data.datasets.dataset import load_dataset
from skewcast.pipeline.job import job
from skewcast.storage.results import write_frame

with job(snakemake):
    data, origin = load_dataset(snakemake.input.dataset)
    task = snakemake.params.task
    rows = import_module(task["experiment"]).run(
        data, task["settings"], int(snakemake.wildcards.repeat)
    )
    source = {"schema": vars(data.schema), "origin": origin, **rows.attrs}
    write_frame(snakemake.output.rows, rows, source)
