"""Compare the methods' gains, and draw them."""

from skewcast.pipeline.drawing import drawing
from skewcast.pipeline.job import job
from skewcast.reporting.tables import write_tables
from skewcast.storage import read_frame
from skewcast.studies.alternatives import figures, tables

with job(snakemake), drawing(snakemake.params.figures) as writer:
    draws, _ = read_frame(snakemake.input.draws)
    made = {"gains": tables.gains(draws), "differences": tables.differences(draws)}
    write_tables(
        snakemake.output.tables, made, tables.CAPTIONS, tables.labelled, scope="alternatives"
    )
    writer.save(figures.gains(made["gains"]), snakemake.output.gains)
