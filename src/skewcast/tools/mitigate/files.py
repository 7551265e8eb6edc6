"""`mitigate_decisions`: thresholds for a table of scores, and the files that come of them."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from skewcast._utils.errors import SkewcastError
from skewcast.data.questions import settled
from skewcast.data.reader.spec import Spec, documents_its_keys
from skewcast.measures.criteria import SELECTION_RATE, THRESHOLD_RATES, checked_rate
from skewcast.reporting.report import Report
from skewcast.storage.files import StrPath, check_same_kind, is_same_file, write_together
from skewcast.tools.mitigate.compute import MitigationOptions, fit_rule, read_scored
from skewcast.tools.mitigate.describe import describe
from skewcast.tools.mitigate.output import check_output, has_types, with_columns

SUFFIX = ".thresholds.json"

_START_OF_A_RULE = rb'\s*\{\s*"format_version": \d+,\s*"score"'


@documents_its_keys("mitigate")
def mitigate_decisions(
    table: Any,
    protected: str | Sequence[str] | None = None,
    *,
    spec: Any = None,
    min_ratio: float = 0.9,
    threshold: float | None = None,
    share: float | None = None,
    cost: float | None = None,
    rate: str = "selection_rate",
    seed: int = 0,
    output: StrPath | None = None,
    save: StrPath | None = None,
    **description: Any,
) -> Report:
    """Set a threshold on a score for each group, so that all have about the same `rate`.

    The report's `model` holds the thresholds. Its `predict` takes a table like this one, and gives
    each row's decision.

    table: a DataFrame or the path of a file, with a column of scores.
    min_ratio: the lowest ratio to allow between two groups' rates of a decision.
    threshold: the threshold that you use today. The new ones select as many people.
    share: the share of people who are to get the favourable decision.
    cost: in place of a share, the probability from which the positive label is given.
    rate: the rate of the favourable decision to even out. It is "selection_rate" for demographic
        parity, "true_positive_rate" for equal opportunity, or "false_positive_rate" for predictive
        equality.
    seed: for choosing the rows that are held out to check the thresholds.
    output: a file to write the rows to, with their decisions. The table must then be a path.
    save: a file to write the thresholds to. With an `output`, they go beside it by default.
    """
    described = Spec.of(spec, protected=protected, **description)
    options = MitigationOptions(min_ratio, threshold, cost, share, seed, rate)
    report, files = mitigation_with_files(table, described, options, output, save)
    write_together(files)
    return report


def mitigation_with_files(
    table: Any, spec: Spec, options: MitigationOptions, output: StrPath | None, save: StrPath | None
) -> tuple[Report, dict[Path, bytes]]:
    """The report, and its files for the caller to write."""
    spec = spec.for_tool("mitigate")
    if spec.score is None:
        raise SkewcastError("Name the column of scores, with --score.")
    if spec.target is None and options.share is None and options.threshold is None:
        raise SkewcastError("Give --target. With --share or --threshold, no target is needed.")
    if checked_rate(options.rate, THRESHOLD_RATES) != SELECTION_RATE and spec.target is None:
        raise SkewcastError(f"The rate {options.rate} needs the true outcomes, so give --target.")
    output = None if output is None else Path(output)
    save = Path(save) if save else output and output.with_suffix(SUFFIX)
    _check_paths(table, output, save)
    scored = settled(table, spec, read_scored, only=True, keep_text=output is not None)
    rule, result = fit_rule(scored, options)
    files = {}
    if output:
        deciding = rule.reading(scored.table)
        decisions = rule.decide(deciding)
        column = rule.typed(decisions) if has_types(output) else decisions
        files[output] = with_columns(deciding, column.to_frame("decision"), output)
        result["warnings"] += [line for line in deciding.warnings if line not in result["warnings"]]
        result["notes"] += [note for note in deciding.notes if note not in result["notes"]]
    if save:
        files[save] = rule.to_json().encode()
        result["notes"].append(f"Saved the thresholds as {save.name}, for skewcast predict.")
    return Report(result, describe, model=rule), files


def _check_paths(table: Any, output: Path | None, save: Path | None) -> None:
    for path in filter(None, (output, save)):
        if isinstance(table, str | PathLike) and is_same_file(Path(table), path):
            raise SkewcastError(f"Writing {path} would overwrite the data in {table}.")
    if output:
        check_output(output)
    if save:
        check_same_kind(save, "thresholds", _START_OF_A_RULE, (SUFFIX,))
