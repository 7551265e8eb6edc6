"""The public function `mitigate_decisions`, and the files that it writes."""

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
"""The suffix of the thresholds file that is saved beside the output by default."""

_START_OF_A_RULE = rb'\s*\{\s*"format_version": \d+,\s*"score"'
"""How a thresholds file begins. An existing file that begins otherwise is not overwritten."""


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
    """Set a threshold on a score for each group, so that all groups have about the same rate.

    This is the command `skewcast mitigate`. Name the column of scores with `score`, and the
    decision that a person would want with `favourable`. A `target` is required unless you give
    `share` or `threshold`. The scores should be for people whom the model was not trained on.

    Thresholds that differ by protected group are unlawful in some settings. Read "Making decisions
    fairer" in the manual first.

    Parameters
    ----------
    {table}
    protected : str or list of str, default=None
        The protected columns, such as sex and race. Each combination of their categories is a group
        with its own threshold. It is required unless `spec` names them.
    {spec}
    min_ratio : float, default=0.9
        The lowest ratio to allow between two groups' rates, from 0 to 1. For the selection rate, it
        applies to both decisions.
    threshold : float, default=None
        The single threshold that you use today, which the report compares with the new ones. Unless
        you also give `share` or `cost`, the new thresholds select as many people.
    share : float, default=None
        The share of all people who should get the favourable decision.
    cost : float, default=None
        The probability of a positive outcome from which the positive label is given. It needs a
        target, and cannot be combined with `share`. If none of `threshold`, `share` and `cost` is
        given, it is 0.5, or the share of positive outcomes if that is under 20% or over 80%.
    rate : str, default="selection_rate"
        The rate of the favourable decision to equalise. Use "selection_rate" for demographic
        parity, "true_positive_rate" for equal opportunity, or "false_positive_rate" for predictive
        equality. The last two need a target.
    seed : int, default=0
        The seed for choosing and auditing the rows that are held out to check the thresholds. It
        does not affect the thresholds that are saved.
    output : str or path-like, default=None
        A file to which the rows are written with a new column of decisions. Its name must end in
        .csv, .tsv, .parquet or .jsonl, and `table` must be a path.
    save : str or path-like, default=None
        A JSON file to which the thresholds are written. By default they are saved beside `output`,
        or not at all if there is no `output`.

    Returns
    -------
    report : Report
        The thresholds, and audits of the held-out rows before and after. `report.model.predict`
        takes a new table with the same protected columns and score, and returns each row's
        decision.

    Other Parameters
    ----------------
    {description}

    Examples
    --------
    >>> from skewcast import mitigate_decisions
    >>> table = {
    ...     "sex": ["female"] * 100 + ["male"] * 100,
    ...     "score": [*range(100), *range(30, 130)],
    ... }
    >>> report = mitigate_decisions(table, "sex", score="score", favourable=1, threshold=65)
    >>> effect = report.to_dict()["all_rows"]
    >>> round(effect["ratio_before"], 1), round(effect["ratio_after"], 1)
    (0.5, 0.9)
    >>> report.model.predict({"sex": ["female", "male"], "score": [65, 65]}).tolist()
    [1, 0]
    """
    described = Spec.of(spec, protected=protected, **description)
    options = MitigationOptions(min_ratio, threshold, cost, share, seed, rate)
    report, files = mitigation_with_files(table, described, options, output, save)
    write_together(files)
    return report


def mitigation_with_files(
    table: Any, spec: Spec, options: MitigationOptions, output: StrPath | None, save: StrPath | None
) -> tuple[Report, dict[Path, bytes]]:
    """Return the report, and the content of each file for the caller to write."""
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
    """Refuse, before any work is done, a path that cannot or must not be written."""
    for path in filter(None, (output, save)):
        if isinstance(table, str | PathLike) and is_same_file(Path(table), path):
            raise SkewcastError(f"Writing {path} would overwrite the data in {table}.")
    if output:
        check_output(output)
    if save:
        check_same_kind(save, "thresholds", _START_OF_A_RULE, (SUFFIX,))
