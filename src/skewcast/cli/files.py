"""What the commands share: passing options on, reading the user's file, and showing a report."""

import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Mapping
from contextlib import suppress
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

import pandas as pd

from skewcast._utils.errors import SkewcastError, printable
from skewcast.data.reader.rewriting import SUFFIXES
from skewcast.data.reader.table import read_table
from skewcast.reporting.report import Report
from skewcast.storage.files import check_writable, write_together

_NAMING_COLUMNS = (
    *("target", "prediction", "score", "compare"),
    *("count", "selected", "weight", "within", "period"),
)


def keywords_for(function: Callable[..., object], options: Namespace) -> dict[str, Any]:
    """The options that were given and that the function takes. Its own defaults serve the rest."""
    return {
        name: getattr(options, name)
        for name, parameter in signature(function).parameters.items()
        if parameter.default is not Parameter.empty and getattr(options, name, None) is not None
    }


def reading_options(options: Namespace) -> dict[str, Any]:
    named = [getattr(options, name, None) for name in _NAMING_COLUMNS]
    columns = [*getattr(options, "protected", []), *filter(None, named)]
    return {"columns": columns, **keywords_for(read_table, options)}


def read(options: Namespace, all_columns: bool) -> pd.DataFrame:
    check_outputs(options)
    verbatim = bool(getattr(options, "model", None))  # The user's pandas keeps white space too.
    return read_table(
        options.file, only=not all_columns, verbatim=verbatim, **reading_options(options)
    )


def show(
    report: Report, options: Namespace, heading: str = "", files: Mapping[Path, bytes] = {}
) -> None:
    """Write the pages together with any other `files`, and print the report."""
    pages = {}
    if options.html:
        heading = heading or f"{options.command.capitalize()} of"
        pages[options.html] = report.to_html(f"{heading} {options.file.name}")
    with warnings.catch_warnings(record=True) as lacking:
        warnings.simplefilter("always", UserWarning)
        if summary := getattr(options, "summary", None):
            pages[summary] = report.to_summary(options.about)
    encoded = {path: page.encode(errors="backslashreplace") for path, page in pages.items()}
    write_together({**files, **encoded})
    print(report.to_json() if options.json else report)
    for each in lacking:
        print(f"skewcast: WARNING: {printable(str(each.message))}", file=sys.stderr)


def check_outputs(options: Namespace) -> None:
    about, output = (getattr(options, name, None) for name in ("about", "output"))
    if output and output.suffix.lower() not in SUFFIXES:
        raise SkewcastError(
            f"--output must end in .csv, .tsv, .parquet or .jsonl, and {output} does not."
        )
    if about and not options.summary:
        raise SkewcastError("--about is for --summary, so name a file for that.")
    taken = {"the data in": options.file, "--about's file": about}
    taken["--apply's file" if options.command == "mitigate" else "the model"] = getattr(
        options, "apply", None
    )
    taken["--model's file"] = getattr(options, "model", None)
    for flag in ("output", "save", "html", "summary"):
        if not (path := getattr(options, flag, None)):
            continue
        check_writable(path)
        for what, other in taken.items():
            if other and _same_file(other, path):
                raise SkewcastError(f"--{flag} would overwrite {what} {other}.")
        taken[f"--{flag}'s file"] = path
        if flag in ("html", "summary") and path.suffix.lower() not in (".html", ".htm", ""):
            raise SkewcastError(
                f"--{flag} writes a web page, so name it {path.with_suffix('.html')}, not {path}. "
                "For a PDF, print that page from a browser."
            )


def _same_file(first: Path, second: Path) -> bool:
    """Whether both name one file, or the second lies in the first, a folder of Parquet parts."""
    if str(first) == "-":
        with suppress(OSError):  # The second may be new, and standard input no file.
            return os.path.samestat(os.fstat(sys.stdin.fileno()), second.stat())
    linked = first.exists() and second.exists() and first.samefile(second)
    return linked or Path(os.path.realpath(second)).is_relative_to(os.path.realpath(first))
