"""Download COMPAS, or read the user's copy, and keep only the columns needed."""

from skewcast.data.compas import fetch
from skewcast.pipeline.job import job
from skewcast.storage import write_frame

with job(snakemake):
    write_frame(snakemake.output.table, *fetch(snakemake.params.file))
