"""An audit of predictions: each gap between groups, beside what noise alone would give."""

from collections.abc import Collection, Sequence
from math import ceil
from typing import Literal

import numpy as np
import pandas as pd

from skewcast.audit.balance import balance_entry, target_column
from skewcast.audit.content import AuditContent, Entry, Gap, Group, ImpactRatio
from skewcast.audit.report import Report
from skewcast.audit.tally import Attribute, protected_classes, tally
from skewcast.data.arguments import real_number, whole_number
from skewcast.data.groups import Bands
from skewcast.data.outcomes import find_outcome, predicted_codes, two_outcomes, with_positive
from skewcast.data.reader.labels import labels_in
from skewcast.data.reader.numbers import as_numbers
from skewcast.data.reader.table import as_table, column
from skewcast.errors import SkewcastError
from skewcast.measures import parity
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.criteria import CRITERIA, CRITERIA_BY_KEY, rate_counts
from skewcast.measures.uncertainty import FIRST_DRAWS, gap_test, holm, wilson_interval
from skewcast.randomness import stream
from skewcast.reporting.progress import in_parallel

SMALL_SHARE = 0.02
_MIN_ALPHA = 0.001


def audit_predictions(
    table: pd.DataFrame,
    protected: str | Sequence[str],
    *,
    target: str,
    prediction: str,
    positive: object = None,
    favourable: object = None,
    threshold: float | None = None,
    bands: Bands | None = None,
    missing: Collection[str] = (),
    min_size: int = 10,
    alpha: float = 0.05,
    seed: int = 0,
) -> Report:
    """Rates, gaps and impact ratios for each protected column and each intersection.

    positive: the target's positive label. It is needed unless evident, as in 0/1 or no/yes.
    favourable: the label that a person would want to be given. By default the positive one.
    threshold: takes `prediction` as a score, which is positive from this value up.
    alpha: the chance of flagging anything at all, if the classifier is fair.
    For `bands`, `missing` and `min_size`, see `measure_balance`.
    """
    table, missing = as_table(table), labels_in(missing, "missing")
    min_size, seed = whole_number(min_size, "min_size"), whole_number(seed, "seed")
    alpha = real_number(alpha, "alpha")
    if not _MIN_ALPHA <= alpha < 1:
        raise SkewcastError(f"alpha must be at least {_MIN_ALPHA} and below 1, not {alpha}.")
    notes = list(table.attrs.get("notes", []))
    classes = protected_classes(table, protected, bands, missing, notes)
    outcomes = two_outcomes(target_column(table, target, classes), notes, missing)
    outcomes = with_positive(outcomes, positive)
    labels = list(outcomes.cat.categories)
    wanted = (
        labels[1] if favourable is None else find_outcome(favourable, labels, "favourable outcome")
    )

    cells, actual = column(table, prediction), outcomes.cat.codes.to_numpy()
    if threshold is None:
        predicted = predicted_codes(cells, labels, notes, missing)
    else:
        threshold = real_number(threshold, "The threshold")
        scores = as_numbers(cells, table.attrs.get("decimal"), missing, notes).to_numpy()
        predicted = np.where(np.isnan(scores), -1, scores >= threshold)
    codes = np.where((actual < 0) | (predicted < 0), -1, 2 * actual + predicted)
    overall = np.bincount(codes + 1, minlength=5)[1:].reshape(1, 2, 2)
    if not overall.any():
        raise SkewcastError("No row has both a target and a prediction.")
    constant = not overall.sum(axis=(0, 1)).all()

    attributes = list(tally(classes, codes, 4))
    # Enough draws for the smallest possible p-value to pass the correction with room to spare.
    draws = max(FIRST_DRAWS, ceil(4 * len(CRITERIA) * len(attributes) / alpha))
    entries = [_entry(each, labels.index(wanted), constant, min_size) for each in attributes]
    tested = in_parallel(lambda each: _gaps(each, draws, seed), attributes, "Testing the gaps")
    for entry, unfairness in zip(entries, tested, strict=True):
        entry["unfairness"] = unfairness
    gaps = [gap for entry in entries for gap in entry["unfairness"].values()]
    adjusted = holm([gap["p_value"] for gap in gaps])
    for gap, p_adjusted in zip(gaps, adjusted.tolist(), strict=True):
        gap["p_adjusted"], gap["flagged"] = p_adjusted, p_adjusted <= alpha
    utility = {name: float(value) for name, value in parity.utility(overall).items()}
    content: AuditContent = {
        "rows": len(table),
        "rows_without_outcome": int((codes < 0).sum()),
        "min_size": min_size,
        "target": {"column": outcomes.name, "values": labels},
        "positive": labels[1],
        "favourable": wanted,
        "prediction": {"column": cells.name, "threshold": threshold},
        "accuracy": utility["accuracy"],
        "f1": utility["f1"],
        "positive_rate": utility["positive_rate"],
        "constant_model": constant,
        "alpha": alpha,
        "tests": int((~np.isnan(adjusted)).sum()),
        "draws": draws,
        "flagged": any(gap["flagged"] for gap in gaps),
        "attributes": entries,
        "notes": notes,
    }
    return Report(content)


def _gaps(attribute: Attribute, draws: int, seed: int) -> dict[str, Gap]:
    gaps = {}
    for criterion, counts in rate_counts(attribute.counts.reshape(-1, 2, 2)).items():
        test = gap_test(*counts, draws, stream("audit", seed, criterion))
        gaps[criterion] = Gap(
            value=test.value,
            noise_floor=test.noise_floor,
            noise_high=test.noise_high,
            p_value=test.p_value,
            p_adjusted=np.nan,
            flagged=False,
        )
    return gaps


def _entry(attribute: Attribute, favourable: int, constant: bool, min_size: int) -> Entry:
    entry, confusion = balance_entry(attribute, min_size), attribute.counts.reshape(-1, 2, 2)
    groups, sizes = entry["groups"], confusion.sum(axis=(1, 2))
    counts = {CRITERIA_BY_KEY[key].rate: each for key, each in rate_counts(confusion).items()}
    counts["favourable_rate"] = confusion[:, :, favourable].sum(axis=1), sizes
    for name, (successes, trials) in counts.items():
        columns = ratio(successes, trials), *wilson_interval(successes, trials)
        for group, value, low, high in zip(groups, *columns, strict=True):
            group.setdefault("rates", {})[name] = {"value": value, "low": low, "high": high}

    # A constant model treats all alike only by ignoring everyone, which must never pass.
    rates = ratio(*counts["favourable_rate"]) * (np.nan if constant else 1)
    small = (sizes > 0) & (sizes < SMALL_SHARE * sizes.sum())
    entry["dfr"] = np.nan if constant else float(parity.differential_fairness_ratio(confusion))
    entry["impact"] = {
        "all_groups": _impact(groups, rates, "impact_ratio"),
        "large_groups": _impact(
            groups, np.where(small, np.nan, rates), "impact_ratio_large_groups"
        ),
        "left_out": [groups[index]["values"] for index in np.flatnonzero(small)],
    }
    return entry


def _impact(
    groups: list[Group], rates: Floats, key: Literal["impact_ratio", "impact_ratio_large_groups"]
) -> ImpactRatio:
    """Give each group its rate over the highest, under `key`, and sum up by the lowest."""
    comparable = np.count_nonzero(~np.isnan(rates)) >= 2
    ratios = ratio(rates, np.nanmax(rates) if comparable else np.nan)
    for group, value in zip(groups, ratios, strict=True):
        group[key] = value
    if np.isnan(ratios).all():
        return ImpactRatio(ratio=np.nan, passes=None, lowest=None, highest=None)
    return {
        "ratio": np.nanmin(ratios),
        "passes": bool(parity.passes_four_fifths(np.nanmin(ratios))),
        "lowest": groups[np.nanargmin(ratios)]["values"],
        "highest": groups[np.nanargmax(ratios)]["values"],
    }
