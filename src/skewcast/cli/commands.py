"""What each command does. Each returns the exit code."""

import shlex
from argparse import Namespace
from typing import Any, cast

import pandas as pd

from skewcast.audit.balance import measure_balance
from skewcast.audit.report import GroupsReport
from skewcast.data.reader.table import read_table
from skewcast.errors import SkewcastError, printable
from skewcast.reporting.report import Report
from skewcast.storage import write_text

_READING = ("sheet", "encoding", "separator", "decimal", "names")


def balance(options: Namespace) -> int:
    columns = _some(options, "target", "count", "weight")
    table, others = _read(options, *columns.values()), _some(options, "missing", "min_size")
    report = measure_balance(table, options.protected, bands=_bands(options), **columns, **others)
    if options.study:
        from skewcast.imbalance.analysis.placement import place

        content, curves = (
            cast(GroupsReport, report).content,
            (options.study, options.measure, options.tolerance),
        )
        content["forecast"] = place(content, table.attrs["source"]["sha256"], *curves)
    _show(report, options, "Balance")
    return 0


def audit(options: Namespace) -> int:
    from skewcast.audit.fairness import audit_predictions

    columns = _some(
        options, "target", "prediction", "count", "selected", "weight", "within", "compare"
    )
    outcomes = _some(options, "positive", "favourable", "threshold", "reference", "fail_below")
    others = _some(options, "missing", "min_size", "alpha", "seed")
    table = _read(options, *columns.values())
    report = audit_predictions(
        table, options.protected, bands=_bands(options), **columns, **outcomes, **others
    )
    _show(report, options, "Audit")
    return int(report.fails or (options.fail_on_flag and report.flagged))


def forecast(options: Namespace) -> int:
    from skewcast.forecast.fairness import forecast_fairness

    data = _some(options, "target", "positive", "favourable", "ignore", "categorical", "missing")
    model = _some(options, "classifier", "threshold", "test_rows", "tolerance", "seed")
    table = _read(options, options.target, only=False)
    report = forecast_fairness(table, options.protected, bands=_bands(options), **data, **model)
    _show(report, options, "Forecast")
    return 0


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
    from skewcast.pipeline import archive

    studies = archive.pack(options.folder, options.archive)
    megabytes = options.archive.stat().st_size / 1e6
    print(f"Packed {', '.join(studies)} into {options.archive} ({megabytes:.1f} MB).")
    return 0


def unpack(options: Namespace) -> int:
    from skewcast.pipeline import archive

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


def _read(options: Namespace, *outcomes: str | None, only: bool = True) -> pd.DataFrame:
    if (
        options.html
        and options.html.exists()
        and options.file.exists()
        and options.html.samefile(options.file)
    ):
        raise SkewcastError(f"--html would overwrite the data in {options.file}.")
    columns = [*options.protected, *filter(None, outcomes)]
    return read_table(
        options.file, columns=columns, only=only, **_some(options, "missing", *_READING)
    )


def _show(report: Report, options: Namespace, kind: str) -> None:
    if options.html:
        write_text(options.html, report.to_html(f"{kind} of {options.file.name}"))
    print(report.to_json() if options.json else report)
