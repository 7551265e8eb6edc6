"""`skewcast mitigate`: the files that it reads and writes."""

from argparse import Namespace
from itertools import chain, count

import pandas as pd

from skewcast._utils.errors import SkewcastError, printable
from skewcast.cli.files import check_outputs, keywords_for, reading_options, show
from skewcast.data.reader import rewriting
from skewcast.data.reader.labels import folded
from skewcast.data.reader.layout import Original
from skewcast.data.reader.table import read_with_original
from skewcast.data.user_table import UserTable
from skewcast.reporting.report import Report
from skewcast.reporting.spreadsheet import defuse_label
from skewcast.storage.files import write_together
from skewcast.tools.mitigate.compute import MitigationOptions, fit_rule
from skewcast.tools.mitigate.describe import describe
from skewcast.tools.mitigate.rule import Rule

_ONLY_FOR_FITTING = (
    *("protected", "target", "score", "bands", "keep", "positive", "favourable"),
    *("min_ratio", "threshold", "cost", "share", "seed", "save", "html", "json"),
)


def mitigate(options: Namespace) -> int:
    output = options.output
    if output.suffix.lower() not in rewriting.SUFFIXES:
        raise SkewcastError(
            f"--output must end in .csv, .tsv, .parquet or .jsonl, and {output} does not."
        )
    if not options.apply:
        options.save = options.save or output.with_suffix(".thresholds.json")
    check_outputs(options)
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
    deciding = UserTable(frame, options.missing, options.keep)
    files = {options.output: _with_decisions(original, rule.decide(deciding), deciding, options)}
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
    rule = Rule.load(options.apply)
    reading = reading_options(options)
    reading["columns"] = [*rule.protected, rule.score]
    frame, original = read_with_original(options.file, only=True, **reading)
    table = UserTable(frame, [*rule.missing, *options.missing])
    decisions = rule.decide(table)
    rule.check_share(decisions, table)
    write_together({options.output: _with_decisions(original, decisions, table, options)})
    warnings = [f"WARNING: {line}" for line in table.warnings]
    print(*map(printable, [*warnings, *table.notes]), sep="\n")
    return 0


def _with_decisions(
    original: Original, decisions: pd.Series, table: UserTable, options: Namespace
) -> bytes:
    taken = set(map(folded, table.frame.attrs["header"]))
    output = options.output
    names = chain(["decision"], (f"decision_{number}" for number in count(2)))
    added = decisions.rename(next(name for name in names if name not in taken))
    table.notes.append(
        f"Wrote {len(added):,} rows to {output.name}, with the new column {added.name!r}."
    )
    if output.suffix.lower() == ".parquet":
        return rewriting.as_parquet(original, added, table.notes)
    if output.suffix.lower() == ".jsonl":
        return rewriting.as_json_lines(original, added)
    added = added.cat.rename_categories(defuse_label)
    return rewriting.as_delimited(original, added, options.file, output)
