"""Assemble a study's report page from its tables, its figures and its stored record."""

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
    """The tables and figures that a study's `analyse` returns, keyed by their file names."""

    tables: Mapping[str, pd.DataFrame]
    captions: Mapping[str, str]
    figures: Mapping[str, "Figure"]
    for_people: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table
    """A function that turns a table of a CSV file into the version that is written as LaTeX."""
    files: Mapping[str, pd.DataFrame | str] = {}
    """Further outputs by file name: text for .tex, and tables for .csv or .parquet."""


class StudyFiles:
    """Read access to a finished study's stored result, tables and figures."""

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
    """Return a document with a section for each study.

    A section is built from the functions `findings` and `blocks` in the study's module `report`.
    """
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
    """Yield the end of a study's section, which lists its data, settings and versions."""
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
    yield Table(pd.DataFrame(files), "The data files that the study used.")
    yield Findings([f"{o['file']}: {shareable_note(n)}" for o in origins for n in o["notes"]])
    sources = [each.get("source") or {} for each in record["config"]["datasets"].values()]
    yield from dict.fromkeys(filter(None, (source.get("credit") for source in sources)))
    yield Folded("Settings", [Code(settings)])
    yield f"The models were fitted with {fitted}. The results were analysed with {analysed}."
