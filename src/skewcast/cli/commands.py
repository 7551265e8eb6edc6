"""What each command does. Each returns the exit code."""

import shlex
from argparse import Namespace
from typing import Any

from skewcast._utils.errors import printable
from skewcast.cli.files import check_outputs, keywords_for, read, show
from skewcast.data.reader.table import read_table


def balance(options: Namespace) -> int:
    from skewcast.tools.balance.compute import measure_balance

    table = read(options, all_columns=bool(options.count))  # A total can stand in any column.
    show(
        measure_balance(table, options.protected, **keywords_for(measure_balance, options)), options
    )
    return 0


def audit(options: Namespace) -> int:
    from skewcast.tools.audit.compute import audit_predictions

    table = read(options, all_columns=bool(options.count))
    report = audit_predictions(table, options.protected, **keywords_for(audit_predictions, options))
    show(report, options)
    return int(report.fails or (options.fail_on_flag and report.flagged))


def forecast(options: Namespace) -> int:
    from skewcast.tools.forecast.compute import forecast_fairness

    table = read(options, all_columns=True)
    keywords = keywords_for(forecast_fairness, options) | _own_model(options)
    show(forecast_fairness(table, options.protected, target=options.target, **keywords), options)
    return 0


def alternatives(options: Namespace) -> int:
    from skewcast.tools.alternatives.compute import check_save, find_alternatives, to_save

    table = read(options, all_columns=True)
    keywords = keywords_for(find_alternatives, options) | _own_model(options)
    check_save(save := keywords.pop("save", None))
    report = find_alternatives(table, options.protected, target=options.target, **keywords)
    report, files = to_save(report, save)
    show(report, options, "A search for alternatives on", files)
    return 0


def mitigate(options: Namespace) -> int:
    from skewcast.cli import mitigate

    return mitigate.mitigate(options)


def predict(options: Namespace) -> int:
    from skewcast.cli import predict

    check_outputs(options)
    return predict.predict(options)


def init(options: Namespace) -> int:
    from skewcast.cli.new_study import create

    reading = keywords_for(read_table, options)
    columns = options.target, options.protected
    notes = create(options.folder, options.data, *columns, reading, **keywords_for(create, options))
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


def _own_model(options: Namespace) -> dict[str, Any]:
    from skewcast.models.pickles import load_model

    return {"classifier": load_model(options.model)} if options.model else {}
