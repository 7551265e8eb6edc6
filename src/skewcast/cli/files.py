"""What the commands share: passing options on, checking output paths, and showing a report."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skewcast._utils.errors import SkewcastError, printable
from skewcast.data.reader.spec import KEYS, Spec
from skewcast.reporting.report import Report
from skewcast.storage.files import check_writable, is_same_file, write_together

_HANDLED_HERE = {
    *("command", "file", "spec", "save_spec", "json", "html", "summary", "about", "fail_on_flag"),
    *("model", "output", "save", "apply", "full"),
}
"""The options that the command line handles itself. All others go to the tool's function."""


def described(options: Namespace) -> Spec:
    """Check the output paths, and return what the flags and any `--spec` say about the file."""
    check_outputs(options)
    return Spec.of(options.spec, **{key: getattr(options, key, None) for key in KEYS})


def keywords(options: Namespace) -> dict[str, Any]:
    """Return the other options that were given, as keywords for the tool's function."""
    given = {name: value for name, value in vars(options).items() if value is not None}
    return {name: given[name] for name in given.keys() - KEYS - _HANDLED_HERE}


def spec_to_save(options: Namespace) -> dict[Path, bytes]:
    """Return the path and the content of the file for `--save-spec`, if that was given."""
    return {options.save_spec: described(options).to_yaml().encode()} if options.save_spec else {}


def show(
    report: Report, options: Namespace, heading: str = "", files: Mapping[Path, bytes] = {}
) -> None:
    """Write the report's pages together with any other `files`, and then print the report."""
    pages = {}
    if options.html:
        heading = heading or f"{options.command.capitalize()} of"
        pages[options.html] = report.to_html(f"{heading} {options.file.name}")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        if summary := getattr(options, "summary", None):
            pages[summary] = report.to_summary(options.about)
    encoded = {path: page.encode(errors="backslashreplace") for path, page in pages.items()}
    write_together({**files, **encoded, **spec_to_save(options)})
    print(report.to_json() if options.json else report.to_text(getattr(options, "full", False)))
    for each in caught:
        print(f"skewcast: WARNING: {printable(str(each.message))}", file=sys.stderr)


def check_outputs(options: Namespace) -> None:
    """Raise an error if an output cannot be written, or would overwrite another file in use."""
    about = getattr(options, "about", None)
    if about and not options.summary:
        raise SkewcastError("--about only fills in the summary, so give --summary too.")
    taken = {"the data in": options.file, "--about's file": about}
    taken["--apply's file" if options.command == "mitigate" else "the model"] = getattr(
        options, "apply", None
    )
    taken["--model's file"] = getattr(options, "model", None)
    for flag in ("save-spec", "output", "save", "html", "summary"):
        if not (path := getattr(options, flag.replace("-", "_"), None)):
            continue
        if flag != "save-spec":  # Only --save-spec may overwrite --spec's file, to add to it.
            taken["--spec's file"] = options.spec
        check_writable(path)
        for what, other in taken.items():
            if other and is_same_file(other, path):
                raise SkewcastError(f"--{flag} would overwrite {what} {other}.")
        taken[f"--{flag}'s file"] = path
        if flag in ("html", "summary") and path.suffix.lower() not in (".html", ".htm", ""):
            raise SkewcastError(
                f"--{flag} writes a web page, so name it {path.with_suffix('.html')}, not {path}. "
                "For a PDF, print that page from a browser."
            )
    if options.save_spec and options.save_spec.exists():
        try:
            Spec.of(options.save_spec)
        except SkewcastError as error:
            raise SkewcastError(
                f"{options.save_spec} holds something other than a description, which saving would "
                "destroy. Name another file, or delete that one first."
            ) from error
