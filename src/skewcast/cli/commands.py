"""What each command does. Each returns the exit code."""

import shlex
from argparse import Namespace
from typing import Any

import pandas as pd

from skewcast.audit.balance import balance_content
from skewcast.audit.fairness import audit_predictions
from skewcast.audit.report import Report
from skewcast.data.reader.table import read_table
from skewcast.errors import SkewcastError, printable
from skewcast.pipeline import archive
from skewcast.storage import write_text

_READING = ("sheet", "encoding", "separator", "decimal", "names")


def balance(options: Namespace) -> int:
    table = _read(options, options.target)
    chosen = _some(options, "target", "missing", "min_size")
    content = balance_content(table, options.protected, bands=_bands(options), **chosen)
    if options.study:
        from skewcast.imbalance.analysis.placement import place

        curves = options.study, options.measure, options.tolerance
        content["forecast"] = place(content, table.attrs["source"]["sha256"], *curves)
    _show(Report(content), options, "Balance")
    return 0


def audit(options: Namespace) -> int:
    table = _read(options, options.target, options.prediction)
    outcomes = _some(options, "target", "prediction", "positive", "favourable", "threshold")
    others = _some(options, "missing", "min_size", "alpha", "seed")
    report = audit_predictions(
        table, options.protected, bands=_bands(options), **outcomes, **others
    )
    _show(report, options, "Audit")
    return int(options.fail_on_flag and report.flagged)


def init(options: Namespace) -> int:
    from skewcast.pipeline.new_study import create

    columns = _some(options, "target", "positive", "protected", "ignore", "categorical", "missing")
    read, bands = _some(options, *_READING), _bands(options)
    notes = create(options.folder, options.data, bands=bands, read=read, **columns)
    print(*map(printable, notes), sep="\n")
    print(f"Wrote {options.folder / 'config.yaml'}. Check it, and then:")
    print(f"  cd {shlex.quote(str(options.folder))}\n  skewcast run --cores 2")
    return 0


def pack(options: Namespace) -> int:
    studies = archive.pack(options.folder, options.archive)
    megabytes = options.archive.stat().st_size / 1e6
    print(f"Packed {', '.join(studies)} into {options.archive} ({megabytes:.1f} MB).")
    return 0


def unpack(options: Namespace) -> int:
    archive.unpack(options.archive, options.folder)
    print(f"Unpacked into {options.folder.resolve()}. There, run: skewcast run figures --cores 2")
    return 0


def _some(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}


def _bands(options: Namespace) -> dict[str, list[float]]:
    names = [name for name, _ in options.bands]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise SkewcastError(f"{repeated[0]!r} has bands twice. Give all its edges at once.")
    return dict(options.bands)


def _read(options: Namespace, *outcomes: str | None) -> pd.DataFrame:
    if (
        options.html
        and options.html.exists()
        and options.file.exists()
        and options.html.samefile(options.file)
    ):
        raise SkewcastError(f"--html would overwrite the data in {options.file}.")
    columns = [*options.protected, *filter(None, outcomes)]
    return read_table(
        options.file, columns=columns, only=True, **_some(options, "missing", *_READING)
    )


def _show(report: Report, options: Namespace, kind: str) -> None:
    if options.html:
        write_text(options.html, report.to_html(f"{kind} of {options.file.name}"))
    print(report.to_json() if options.json else report)
