"""One function for each command, which takes the parsed options and returns the exit code."""

import shlex
from argparse import Namespace
from typing import Any

from skewcast._utils.errors import SkewcastError, printable
from skewcast.cli.files import described, keywords, show, spec_to_save
from skewcast.data.reader.spec import KEYS
from skewcast.reporting.report import with_fields
from skewcast.storage.files import file_sha256, write_together


def balance(options: Namespace) -> int:
    from skewcast.tools.balance.compute import measure_balance

    show(measure_balance(options.file, spec=described(options), **keywords(options)), options)
    return 0


def audit(options: Namespace) -> int:
    from skewcast.tools.audit.compute import audit_predictions

    given: dict[str, Any] = keywords(options) | {"for_summary": bool(options.summary)}
    report = audit_predictions(options.file, spec=described(options), **given)
    show(report, options)
    return int(report.fails or (options.fail_on_flag and report.flagged))


def forecast(options: Namespace) -> int:
    from skewcast.tools.forecast.compute import forecast_fairness

    spec = described(options)
    report = forecast_fairness(options.file, spec=spec, **keywords(options), **_own_model(options))
    show(report, options)
    return 0


def alternatives(options: Namespace) -> int:
    from skewcast.tools.alternatives.compute import check_save, find_alternatives, to_save

    spec = described(options)
    check_save(options.save)
    report = find_alternatives(options.file, spec=spec, **keywords(options), **_own_model(options))
    if options.model:
        source = {"file": options.model.name, "sha256": file_sha256(options.model)}
        report = with_fields(report, model_file=source)
    report, files = to_save(report, options.save)
    show(report, options, "A search for alternatives on", files)
    return 0


def mitigate(options: Namespace) -> int:
    from skewcast.tools.mitigate.compute import MitigationOptions
    from skewcast.tools.mitigate.files import SUFFIX, mitigation_with_files

    if options.apply:
        _refuse_options_for_fitting(options)
        return predict(options)
    options.save = options.save or options.output.with_suffix(SUFFIX)
    aim, paths = MitigationOptions(**keywords(options)), (options.output, options.save)
    report, files = mitigation_with_files(options.file, described(options), aim, *paths)
    show(report, options, "Mitigation of", files)
    return 0


def predict(options: Namespace) -> int:
    from skewcast.cli.predict import predict

    return predict(options)


def init(options: Namespace) -> int:
    from skewcast.cli.new_study import create

    notes = create(options.folder, options.file, described(options).for_tool("init"))
    write_together(spec_to_save(options))
    print(*map(printable, notes), sep="\n")
    print(f"Wrote {options.folder / 'config.yaml'}. Check it, and then run:")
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


def _refuse_options_for_fitting(options: Namespace) -> None:
    """Raise an error if `mitigate --apply` has an option that only setting thresholds uses."""
    of_the_file = [key for key, about in KEYS.items() if "predict" not in about["tools"]]
    for name in (*of_the_file, *keywords(options), "keep", "save", "html", "json"):
        value = getattr(options, name, None)
        if value is not None and value is not False and value != []:
            raise SkewcastError(
                "--apply reads its settings from the saved thresholds, so it takes no "
                f"--{name.replace('_', '-')}."
            )


def _own_model(options: Namespace) -> dict[str, Any]:
    """Return the `classifier` keyword with the model from `--model`, if one was given."""
    from skewcast.models.pickles import load_model

    return {"classifier": load_model(options.model)} if options.model else {}
