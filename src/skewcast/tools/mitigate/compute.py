"""Setting thresholds on a file of scores, and measuring them on rows that did not set them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from skewcast._utils import splits
from skewcast._utils.arguments import real_number
from skewcast._utils.errors import SkewcastError
from skewcast._utils.randomness import stream
from skewcast.data.amounts import refuse_counts
from skewcast.data.groups import Bands, band_edges
from skewcast.data.outcomes import stated_favourable, which_is_favourable
from skewcast.data.people import find_people
from skewcast.data.sensitive_features import Groups
from skewcast.data.user_table import UserTable
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.criteria import CRITERIA
from skewcast.measures.parity import FOUR_FIFTHS, SMALL_SHARE
from skewcast.measures.ranks import plain_auc
from skewcast.mitigation.thresholds.aim import ParityConstraint
from skewcast.mitigation.thresholds.by_group import GroupFit
from skewcast.mitigation.thresholds.soundness import look_memorised
from skewcast.reporting.numbers import in_full
from skewcast.tools.audit.compute import audit_decisions
from skewcast.tools.audit.decisions import OutcomeOptions, read_decisions
from skewcast.tools.audit.rates import Settings
from skewcast.tools.audit.results import Audit
from skewcast.tools.mitigate.results import Mitigation, OnAllRows
from skewcast.tools.mitigate.rule import GroupThreshold, Rule, scores_in

HELD_OUT = 0.3

_MIN_OF_EACH_OUTCOME = 10
_MIN_ROWS = 20


class MitigationOptions(NamedTuple):
    """The flags of `skewcast mitigate`."""

    positive: object = None
    favourable: object = None
    min_ratio: float = 0.9
    threshold: float | None = None
    cost: float | None = None
    share: float | None = None
    seed: int = 0


class _Rows(NamedTuple):
    """The rows that have a score."""

    classes: pd.DataFrame
    scores: Floats
    actual: Floats
    """NaN without an outcome."""

    def take(self, rows: np.ndarray) -> "_Rows":
        return _Rows(self.classes[rows], self.scores[rows], self.actual[rows])

    @property
    def in_a_group(self) -> np.ndarray:
        return np.asarray(self.classes.notna().all(axis=1))


class _Decided(NamedTuple):
    """Who gets the positive label from one threshold for all, and from one for each group."""

    threshold: float
    before: np.ndarray
    after: np.ndarray


def fit_rule(
    table: UserTable,
    protected: Sequence[str],
    bands: Bands,
    target: str | None,
    score: str,
    options: MitigationOptions,
) -> tuple[Rule, Mitigation]:
    """The rule comes from all rows. For the report, 30% are held out from a second one."""
    classes = pd.concat(find_people(table, protected, bands).classes, axis=1)
    labels, are_text, actual = _outcomes(table, target, options.positive)
    if target is None and options.favourable is None:
        raise which_is_favourable({"1": "a high score", "0": "a low score"})
    favourable = stated_favourable(options.favourable, labels, target)
    refuse_counts(table, "Thresholds need a row for each person.", [score])
    scores = scores_in(table, score)
    rows = _Rows(classes, scores, actual).take(~np.isnan(scores))
    usable = rows.take(rows.in_a_group)
    labelled = usable.take(~np.isnan(usable.actual))
    if target is not None:
        _check_scores(labelled, labels)
    elif len(usable.scores) < _MIN_ROWS:
        raise SkewcastError(f"Setting thresholds needs {_MIN_ROWS} rows with a score and a group.")
    aim = _aim(usable.scores, labelled.actual, options, favourable)
    final = _fitted(rows, aim, options, look_memorised(labelled.scores, labelled.actual))
    written = _decided(rows, final, options)
    if written.after.all() or not written.after.any():
        raise SkewcastError(
            "Everyone would get the same decision. Give --share, or another --cost."
        )
    held_out = _held_out(rows, options.seed)
    checked = _decided_without(rows, held_out, final, written, options)

    def audited(selected: np.ndarray) -> Audit:
        name = score if target is not None or "decision" in classes else "decision"
        frame = rows.classes.assign(**{name: np.take(labels, selected.astype(int))})
        if target is not None:
            frame[target] = pd.Series(rows.actual, frame.index).map(dict(enumerate(labels)))
        decided = UserTable(frame[held_out], missing=(), keep=table.keep)
        outcomes = OutcomeOptions(target, name, positive=labels[1], favourable=options.favourable)
        decisions = read_decisions(decided, find_people(decided, list(classes), None), outcomes)
        criteria = CRITERIA if target is not None else ["independence"]
        return audit_decisions(
            decided, decisions, Settings(criteria, favourable, seed=options.seed), {}
        )

    cuts = final.thresholds
    groups = [
        GroupThreshold(list(map(str, key)), cuts.sizes[key], cuts.cuts[key]) for key in cuts.cuts
    ]
    rule = Rule(
        score=score,
        protected=list(classes),
        bands=band_edges(bands, list(classes)),
        missing=table.missing,
        labels=labels,
        labels_are_text=are_text,
        min_ratio=aim.min_ratio,
        groups=sorted(groups, key=lambda group: group.values),
        share_selected=float(written.after.mean()),
    )
    chosen = final.frontier.set_index("min_ratio").loc[aim.min_ratio]
    shown = checked or written
    ratio_before, lowest_before = _lowest_ratio(rows, written.before == favourable)
    ratio_after, _ = _lowest_ratio(rows, written.after == favourable)
    table.warnings[:0] = final.warnings
    return rule, Mitigation(
        rows=len(scores),
        rows_held_out=int(held_out.sum()),
        min_ratio=aim.min_ratio,
        cost=aim.cost if aim.share is None else None,
        share=None if aim.share is None else round(aim.favoured(aim.share), 15),
        threshold_before=shown.threshold,
        chance=final.chance(aim.min_ratio),
        chance_of_four_fifths=final.chance(FOUR_FIFTHS),
        chance_among_large_groups=chosen.chance_among_large_groups,
        thresholds=[vars(group) for group in rule.groups],
        frontier=final.frontier.to_dict("records"),
        all_rows=OnAllRows(
            threshold_before=written.threshold,
            ratio_before=ratio_before,
            ratio_after=ratio_after,
            lowest_before=lowest_before,
            share_before=float((written.before == favourable).mean()),
            share_after=float((written.after == favourable).mean()),
        ),
        held_out_is_independent=checked is not None,
        before=audited(shown.before),
        after=audited(shown.after),
        **table.reading(),
    )


def _outcomes(
    table: UserTable, target: str | None, positive: object
) -> tuple[list[str], bool, Floats]:
    """The two labels, whether the user has them as text, and each row's place among them."""
    if target is None:
        if positive is not None:
            raise SkewcastError("--positive needs --target. Without one, a high score gets a 1.")
        return ["0", "1"], False, np.full(len(table.frame), np.nan)
    outcomes = table.target(target, positive)
    places = outcomes.cat.codes.where(outcomes.notna()).to_numpy(float)
    return list(outcomes.cat.categories), table.typed_labels(outcomes).dtype == object, places


def _check_scores(labelled: _Rows, labels: list[str]) -> None:
    sizes = np.bincount(labelled.actual.astype(int), minlength=2)
    if sizes.min() < _MIN_OF_EACH_OUTCOME:
        raise SkewcastError(
            f"Setting thresholds needs {_MIN_OF_EACH_OUTCOME} rows of each outcome with a score "
            f"and a group, and {labels[sizes.argmin()]!r} has {sizes.min()}."
        )
    area = plain_auc(labelled.scores, labelled.actual)
    if area < 0.5 - np.sqrt((1 / sizes).sum() / 3):
        raise SkewcastError(
            f"High scores go with {labels[0]!r}, not {labels[1]!r} (AUC {area:.2f}). Name that "
            f"label with --positive."
        )


def _holds_todays_share(options: MitigationOptions) -> bool:
    return options.threshold is not None and options.share is None and options.cost is None


def _aim(
    scores: Floats, outcomes: Floats, options: MitigationOptions, favourable: int
) -> ParityConstraint:
    share = options.share
    if options.threshold is not None:
        threshold = real_number(options.threshold, "The threshold")
        if _holds_todays_share(options):
            share = float(((scores >= threshold) == favourable).mean())
            if share in (0, 1):
                raise SkewcastError(
                    f"A threshold of {in_full(threshold)} gives everyone the same decision."
                )
    if options.cost is not None and not len(outcomes):
        raise SkewcastError("--cost needs --target. Without one, give --share or --threshold.")
    base_rate = float(outcomes.mean()) if len(outcomes) else 0.5
    return ParityConstraint.checked(options.min_ratio, options.cost, share, base_rate, favourable)


def _fitted(
    rows: _Rows, aim: ParityConstraint, options: MitigationOptions, memorised: bool = False
) -> GroupFit:
    usable = rows.take(rows.in_a_group)
    return GroupFit(
        usable.scores,
        usable.actual,
        Groups.of(usable.classes),
        aim,
        common=options.threshold if _holds_todays_share(options) else None,
        memorised=memorised,
        unknown_rows=len(rows.scores) - len(usable.scores),
    )


def _decided(rows: _Rows, fit: GroupFit, options: MitigationOptions) -> _Decided:
    threshold = fit.common if options.threshold is None else options.threshold
    after = rows.scores > fit.thresholds.for_rows(Groups.of(rows.classes))
    return _Decided(threshold, rows.scores >= threshold, after)


def _held_out(rows: _Rows, seed: int) -> np.ndarray:
    """A share of each outcome, and of the rows without one, which count in the selection rates."""
    kinds = np.where(rows.in_a_group, np.nan_to_num(rows.actual, nan=2), 3)
    return splits.held_out(kinds, HELD_OUT, None, stream("held out", seed))


def _decided_without(
    rows: _Rows,
    held_out: np.ndarray,
    final: GroupFit,
    written: _Decided,
    options: MitigationOptions,
) -> _Decided | None:
    """The decisions of thresholds that never saw the held-out rows.

    None if those say nothing about the saved ones: with tied scores, a few rows more or less can
    tip a whole block of people the other way.
    """
    try:
        second = _decided(rows, _fitted(rows.take(~held_out), final.aim, options), options)
    except SkewcastError:  # Too little is left to set thresholds on.
        return None
    differs = (second.before != written.before) | (second.after != written.after)
    return None if final.rests_on_ties and differs.any() else second


def _lowest_ratio(rows: _Rows, favoured: np.ndarray) -> tuple[float, list[str] | None]:
    """The audit's impact ratio among the large groups of the finest intersection, and whose."""
    groups = Groups.of(rows.classes[rows.in_a_group])
    rates = np.bincount(groups.codes, favoured[rows.in_a_group]) / groups.sizes
    large = np.flatnonzero(groups.sizes >= SMALL_SHARE * len(favoured))
    if len(large) < 2:
        return np.nan, None
    lowest = large[np.lexsort((groups.ranks()[large], rates[large]))[0]]
    return float(ratio(rates[lowest], rates[large].max())), list(map(str, groups.keys[lowest]))
