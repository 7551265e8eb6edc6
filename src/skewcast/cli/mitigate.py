"""`skewcast mitigate`: the files that it reads and writes."""

from argparse import Namespace
from dataclasses import replace

from skewcast._utils.errors import SkewcastError
from skewcast.cli.files import check_outputs, keywords_for, reading_options, show
from skewcast.cli.predict import decision_column, predict, with_columns
from skewcast.data.reader.table import read_with_original
from skewcast.data.user_table import UserTable
from skewcast.reporting.report import Report
from skewcast.storage.files import check_same_kind
from skewcast.tools.mitigate.compute import MitigationOptions, fit_rule
from skewcast.tools.mitigate.describe import describe

_SUFFIX = ".thresholds.json"
_START_OF_A_RULE = rb'\s*\{\s*"format_version": \d+,\s*"score"'
_ONLY_FOR_FITTING = (
    *("protected", "target", "score", "bands", "keep", "positive", "favourable"),
    *("min_ratio", "threshold", "cost", "share", "seed", "save", "html", "json"),
)


def mitigate(options: Namespace) -> int:
    if not options.apply:
        options.save = options.save or options.output.with_suffix(_SUFFIX)
    check_outputs(options)
    if options.save:
        check_same_kind(options.save, "thresholds", _START_OF_A_RULE, (_SUFFIX,))
    return _apply(options) if options.apply else _fit(options)


def _fit(options: Namespace) -> int:
    needed = ["protected", "target", "score"]
    if options.share is not None or options.threshold is not None:
        needed.remove("target")  # Selecting equal shares takes no outcomes.
    if lacking := [f"--{name}" for name in needed if not getattr(options, name)]:
        hint = " With --share or --threshold, no target is needed." if "--target" in lacking else ""
        raise SkewcastError(f"Give {', '.join(lacking)}, or --apply with saved thresholds.{hint}")
    frame, original = read_with_original(options.file, only=True, **reading_options(options))
    table = UserTable(frame, options.missing, options.keep)
    given = MitigationOptions(**keywords_for(MitigationOptions, options))
    bands = options.bands or {}
    rule, result = fit_rule(table, options.protected, bands, options.target, options.score, given)
    merged = frame.attrs.get("relabel", {})
    rule = replace(rule, relabel={name: merged[name] for name in rule.protected if name in merged})
    deciding = UserTable(frame, options.missing, options.keep)
    decisions = decision_column(rule.decide(deciding), rule, options)
    files = {options.output: with_columns(original, decisions, deciding, options)}
    files[options.save] = rule.to_json().encode()
    result["warnings"] += [line for line in deciding.warnings if line not in result["warnings"]]
    result["notes"] += [note for note in deciding.notes if note not in result["notes"]]
    result["notes"].append(f"Saved the thresholds as {options.save.name}, for --apply.")
    show(Report(result, describe), options, "Mitigation of", files)
    return 0


def _apply(options: Namespace) -> int:
    for name in _ONLY_FOR_FITTING:
        value = getattr(options, name)
        if value is not None and value is not False and value != []:
            raise SkewcastError(
                "--apply takes all from the saved thresholds, so it takes no "
                f"--{name.replace('_', '-')}."
            )
    return predict(options)
