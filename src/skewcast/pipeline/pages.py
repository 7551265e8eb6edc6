"""A study's page: the tables and figures that it is made from, and its closing part."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd
import yaml

from skewcast.pipeline.registry import study_named
from skewcast.reporting.document import (
    Block,
    Code,
    Document,
    Findings,
    Folded,
    Heading,
    Image,
    Section,
    Table,
)
from skewcast.reporting.table_text import with_p_value_text
from skewcast.reporting.tables import read_csv
from skewcast.storage.results import Metadata, read_metadata
from skewcast.storage.sharing import origins_in, shareable_note

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Analysis(NamedTuple):
    """What a study's `analyse` makes of its stored result, each under its file's name."""

    tables: Mapping[str, pd.DataFrame]
    captions: Mapping[str, str]
    figures: Mapping[str, "Figure"]
    for_people: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table
    """From a table as its CSV file has it to the table in LaTeX."""
    files: Mapping[str, pd.DataFrame | str] = {}
    """Texts, and further tables for programs, whose names end in .csv or .parquet."""


class StudyFiles:
    """A finished study's stored result, tables and figures."""

    def __init__(self, study: str, home: Path) -> None:
        self.stored = home / study_named(study).stored
        self.folder = self.stored.parent
        self.record: Metadata = read_metadata(self.stored)

    def csv(self, name: str) -> pd.DataFrame:
        """Read a table by its path in the study's folder, without the suffix."""
        return read_csv(self.folder / f"{name}.csv")

    def table(self, name: str, caption: str) -> Table:
        return Table(with_p_value_text(self.csv(f"tables/{name}"), name), caption)

    def figure(self, name: str, caption: str) -> Image:
        return Image((self.folder / "figures" / f"{name}.png").read_bytes(), caption)


def describe(studies: Sequence[str], home: Path) -> Document:
    """A section for each study, from the `findings` and the `blocks` of its module `report`."""
    findings = []
    sections = []
    for study in studies:
        report = import_module(f"{study_named(study).package}.report")
        files = StudyFiles(study, home)
        own = report.findings(files)
        findings += own
        blocks = [Findings(own), *report.blocks(files), *_provenance(files.record)]
        sections.append(Section(study_named(study).title, blocks))
    return Document(findings, sections)


def _provenance(record: Metadata) -> Iterator[Block]:
    origins = {origin["sha256"]: origin for origin in origins_in(record)}.values()
    files = [
        {"File": origin["file"], "Rows used": origin["rows"], "SHA-256": origin["sha256"]}
        for origin in origins
    ]
    settings = yaml.safe_dump(
        record["settings"], sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    fitted = ", ".join(f"{name} {number}" for name, number in record["versions"].items())
    analysed = ", ".join(f"{name} {version(name)}" for name in ("scipy", "statsmodels"))
    yield Heading("Data, settings and versions")
    yield Table(pd.DataFrame(files), "Data.")
    yield Findings([f"{o['file']}: {shareable_note(n)}" for o in origins for n in o["notes"]])
    sources = [each.get("source") or {} for each in record["config"]["datasets"].values()]
    yield from dict.fromkeys(filter(None, (source.get("credit") for source in sources)))
    yield Folded("Settings", [Code(settings)])
    yield (f"Fitted with {fitted}. Analysed with {analysed}.")
