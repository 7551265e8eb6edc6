"""Call a study's `analyse` on its stored result, and write the tables and figures."""

from importlib import import_module
from pathlib import Path

from skewcast.pipeline.drawing import drawing
from skewcast.pipeline.job import job
from skewcast.pipeline.registry import STUDIES, stores_optional_part
from skewcast.reporting.tables import write_csv, write_tables
from skewcast.storage.files import write_text
from skewcast.storage.results import write_frame

with job(snakemake), drawing(snakemake.params.figures) as save:
    stored = Path(snakemake.input.stored)
    folder = stored.parent
    study = STUDIES[folder.name]
    made = getattr(import_module(study.analysis), snakemake.params.function)(stored)
    if study.optional_part and not stores_optional_part(folder.name, stored):
        for earlier in folder.glob(f"*/{study.optional_part}.*"):
            earlier.unlink()  # A leftover file would look like a result of the current settings.
    tables = snakemake.output.get("tables", [])
    write_tables(tables, made.tables, made.captions, made.for_people, scope=folder.name)
    for name, figure in made.figures.items():
        save(figure, folder / "figures" / f"{name}.png")
    writers = {".csv": write_csv, ".parquet": write_frame, ".tex": write_text}
    for name, content in made.files.items():
        writers[Path(name).suffix](folder / name, content)
