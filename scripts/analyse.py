"""Write the tables and figures that a study's `analyse` makes of its stored result."""

from pathlib import Path
from pkgutil import resolve_name

from skewcast.pipeline.drawing import drawing
from skewcast.pipeline.job import job
from skewcast.reporting.tables import write_csv, write_tables
from skewcast.storage.results import write_frame

with job(snakemake), drawing(snakemake.params.figures) as writer:
    stored = Path(snakemake.input.stored)
    folder = stored.parent
    made = resolve_name(snakemake.params.analyse)(stored)
    write_tables(
        snakemake.output.tables, made.tables, made.captions, made.for_people, scope=folder.name
    )
    for name, figure in made.figures.items():
        writer.save(figure, folder / "figures" / f"{name}.png")
    for name, table in made.files.items():
        (write_csv if name.endswith(".csv") else write_frame)(folder / name, table)
