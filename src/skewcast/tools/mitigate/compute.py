"""Setting thresholds on a table of scores, and checking them on held-out rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from skewcast._utils import splits
from skewcast._utils.arguments import real_number
from skewcast._utils.errors import SkewcastError
from skewcast._utils.randomness import stream
from skewcast.data.amounts import refuse_counts
from skewcast.data.groups import band_edges
from skewcast.data.outcomes import stated_favourable, which_is_favourable
from skewcast.data.people import find_people
from skewcast.data.reader.spec import NO_PERSON_ID, Spec
from skewcast.data.sensitive_features import Groups
from skewcast.data.user_table import UserTable
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.criteria import CRITERIA, SELECTION_RATE
from skewcast.measures.parity import FOUR_FIFTHS, SMALL_SHARE
from skewcast.measures.ranks import plain_auc
from skewcast.mitigation.thresholds.aim import ParityConstraint
from skewcast.mitigation.thresholds.by_group import GroupFit
from skewcast.mitigation.thresholds.soundness import look_memorised
from skewcast.reporting.numbers import in_full
from skewcast.tools.audit.decisions import read_decisions
from skewcast.tools.audit.rates import Settings
from skewcast.tools.audit.results import Audit
from skewcast.tools.audit.sections import audit_decisions
from skewcast.tools.mitigate.results import Mitigation, OnAllRows
from skewcast.tools.mitigate.rule import GroupThreshold, Rule, scores_in

HELD_OUT = 0.3
"""The share of rows that is held out to check the thresholds."""

_MIN_OF_EACH_OUTCOME = 10
"""The fewest rows of each outcome from which the scores are calibrated."""
_MIN_ROWS = 20
"""The fewest rows on which thresholds are set when there is no target."""


class MitigationOptions(NamedTuple):
    """The options of `mitigate_decisions`, which describes each of them."""

    min_ratio: float = 0.9
    threshold: float | None = None
    cost: float | None = None
    share: float | None = None
    seed: int = 0
    rate: str = SELECTION_RATE


class _Rows(NamedTuple):
    """The rows of the table that have a score."""

    categories: pd.DataFrame
    """Each row's category of each protected column."""
    scores: Floats
    actual: Floats
    """Each row's true outcome as 0 or 1, or NaN if it has none."""
    persons: splits.Rows | None

    def take(self, rows: np.ndarray) -> "_Rows":
        return _Rows(
            self.categories[rows],
            self.scores[rows],
            self.actual[rows],
            splits.among(self.persons, rows),
        )

    @property
    def in_a_group(self) -> np.ndarray:
        return np.asarray(self.categories.notna().all(axis=1))


class _Decided(NamedTuple):
    """Who gets the positive label `before`, with one threshold, and `after`, with one per group."""

    threshold: float
    before: np.ndarray
    after: np.ndarray


class Scored(NamedTuple):
    """A table of scores, with its groups, outcomes and labels worked out."""

    table: UserTable
    rows: _Rows
    labels: list[str]
    labels_are_text: bool
    favourable: int


def read_scored(table: UserTable) -> Scored:
    """Read the scores, groups and outcomes of a table. Without a target, the labels are 0 and 1."""
    spec, people = table.spec, find_people(table)
    scores = scores_in(table, str(spec.score))
    if spec.target is not None:
        outcomes = table.target(scores)
        labels, are_text = (
            list(outcomes.cat.categories),
            table.typed_labels(outcomes).dtype == object,
        )
        actual = outcomes.cat.codes.where(outcomes.notna()).to_numpy(float)
    elif spec.positive is not None:
        raise SkewcastError("--positive needs --target. Without one, a high score gets a 1.")
    elif spec.favourable is None:
        raise which_is_favourable({"1": "a high score", "0": "a low score"})
    else:
        labels, are_text, actual = ["0", "1"], False, np.full(len(scores), np.nan)
    favourable = stated_favourable(spec.favourable, labels, spec.target)
    refuse_counts(
        table, lambda found, _: SkewcastError(f"{found} Thresholds need a row for each person.")
    )
    rows = _Rows(pd.concat(people.classes, axis=1), scores, actual, people.persons)
    return Scored(table, rows.take(~np.isnan(scores)), labels, are_text, favourable)


def fit_rule(scored: Scored, options: MitigationOptions) -> tuple[Rule, Mitigation]:
    """Return the thresholds to save, and the results to report.

    The saved thresholds are set on all rows. To show how they will do on new data, a second set is
    fitted without the held-out rows, and is audited on those rows.
    """
    table, rows, labels, _, favourable = scored
    usable = rows.take(rows.in_a_group)
    labelled = usable.take(~np.isnan(usable.actual))
    if table.spec.target is not None:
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
    shown = checked or written
    rule = _rule(scored, final, float(written.after.mean()))
    chosen = final.frontier.set_index("min_ratio").loc[aim.min_ratio]
    table.warnings[:0] = final.warnings
    return rule, Mitigation(
        rows=len(table.frame),
        rows_held_out=int(held_out.sum()),
        rate=aim.rate,
        min_ratio=aim.min_ratio,
        cost=aim.cost if aim.share is None else None,
        share=None if aim.share is None else round(aim.favoured(aim.share), 15),
        threshold_before=shown.threshold,
        chance=final.chance(aim.min_ratio),
        chance_of_four_fifths=final.chance(FOUR_FIFTHS),
        chance_among_large_groups=chosen.chance_among_large_groups,
        thresholds=[vars(group) for group in rule.groups],
        frontier=final.frontier.to_dict("records"),
        all_rows=_on_all_rows(rows, written, aim),
        held_out_is_independent=checked is not None,
        before=_audited(scored, held_out, shown.before, options),
        after=_audited(scored, held_out, shown.after, options),
        **table.reading(),
    )


def _rule(scored: Scored, fit: GroupFit, share_selected: float) -> Rule:
    table, protected, fitted = scored.table, list(scored.rows.categories), fit.thresholds
    groups = [
        GroupThreshold(list(map(str, key)), fitted.sizes[key], threshold)
        for key, threshold in fitted.cuts.items()
    ]
    merged = table.frame.attrs.get("relabel", {})
    return Rule(
        score=str(table.spec.score),
        protected=protected,
        bands=band_edges(table.spec.bands, protected),
        missing=table.missing,
        labels=scored.labels,
        labels_are_text=scored.labels_are_text,
        min_ratio=fit.aim.min_ratio,
        groups=sorted(groups, key=lambda group: group.values),
        share_selected=share_selected,
        relabel={name: merged[name] for name in protected if name in merged},
    )


def _on_all_rows(rows: _Rows, written: _Decided, aim: ParityConstraint) -> OnAllRows:
    """Compare the single threshold with the saved thresholds, on all rows that have a score."""
    before, after = written.before == aim.favourable, written.after == aim.favourable
    counted = (
        np.ones(len(before), dtype=bool) if aim.outcome is None else rows.actual == aim.outcome
    )
    ratio_before, lowest_before = _lowest_ratio(rows, before, counted)
    return OnAllRows(
        threshold_before=written.threshold,
        ratio_before=ratio_before,
        ratio_after=_lowest_ratio(rows, after, counted)[0],
        lowest_before=lowest_before,
        share_before=float(before.mean()),
        share_after=float(after.mean()),
    )


def _audited(
    scored: Scored, held_out: np.ndarray, selected: np.ndarray, options: MitigationOptions
) -> Audit:
    """Return the audit of the given decisions on the held-out rows."""
    table, rows, labels, _, favourable = scored
    target = table.spec.target
    name = str(table.spec.score) if target or "decision" in rows.categories else "decision"
    frame = rows.categories.assign(**{name: np.take(labels, selected.astype(int))})
    if target is not None:
        frame[target] = pd.Series(rows.actual, frame.index).map(dict(enumerate(labels)))
    frame.attrs = {key: value for key, value in frame.attrs.items() if key == "source"}
    spec = Spec(
        protected=tuple(rows.categories),
        person_id=NO_PERSON_ID,
        target=target,
        prediction=name,
        positive=labels[1],
        favourable=labels[favourable],
        keep=tuple(table.keep),
    )
    decided = UserTable(frame[held_out], spec)
    people = replace(find_people(decided), persons=splits.among(rows.persons, held_out))
    criteria = CRITERIA if target else ["independence"]
    settings = Settings(criteria, favourable, seed=options.seed, rate=options.rate)
    return audit_decisions(decided, read_decisions(decided, people), settings, {})


def _check_scores(labelled: _Rows, labels: list[str]) -> None:
    """Refuse an outcome with too few rows, and scores that are clearly the wrong way round."""
    sizes = np.bincount(labelled.actual.astype(int), minlength=2)
    if sizes.min() < _MIN_OF_EACH_OUTCOME:
        raise SkewcastError(
            f"Setting thresholds needs {_MIN_OF_EACH_OUTCOME} rows of each outcome with a score "
            f"and a group, and {labels[sizes.argmin()]!r} has {sizes.min()}."
        )
    area = plain_auc(labelled.scores, labelled.actual)
    if area < 0.5 - np.sqrt((1 / sizes).sum() / 3):
        raise SkewcastError(
            f"High scores go with {labels[0]!r}, not {labels[1]!r} (AUC {area:.2f}). Name the "
            "label of the high scores with --positive."
        )


def _holds_todays_share(options: MitigationOptions) -> bool:
    """Return whether the share to select comes from the threshold that the user has today."""
    return options.threshold is not None and options.share is None and options.cost is None


def _aim(
    scores: Floats, outcomes: Floats, options: MitigationOptions, favourable: int
) -> ParityConstraint:
    """Return the constraint that the user's options describe."""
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
    return ParityConstraint.checked(
        options.min_ratio, options.cost, share, base_rate, favourable, options.rate
    )


def _fitted(
    rows: _Rows, aim: ParityConstraint, options: MitigationOptions, memorised: bool = False
) -> GroupFit:
    usable = rows.take(rows.in_a_group)
    return GroupFit(
        usable.scores,
        usable.actual,
        Groups.of(usable.categories),
        aim,
        common=options.threshold if _holds_todays_share(options) else None,
        memorised=memorised,
        unknown_rows=len(rows.scores) - len(usable.scores),
        persons=usable.persons,
    )


def _decided(rows: _Rows, fit: GroupFit, options: MitigationOptions) -> _Decided:
    threshold = fit.common if options.threshold is None else options.threshold
    after = rows.scores > fit.thresholds.for_rows(Groups.of(rows.categories))
    return _Decided(threshold, rows.scores >= threshold, after)


def _held_out(rows: _Rows, seed: int) -> np.ndarray:
    """Return a mask of the rows to hold out, stratified by outcome.

    Rows without an outcome are held out too, because they count in the selection rates.
    """
    kinds = np.where(rows.in_a_group, np.nan_to_num(rows.actual, nan=2), 3)
    return splits.held_out(kinds, HELD_OUT, rows.persons, stream("held out", seed))


def _decided_without(
    rows: _Rows,
    held_out: np.ndarray,
    final: GroupFit,
    written: _Decided,
    options: MitigationOptions,
) -> _Decided | None:
    """Return the decisions of a second set of thresholds, fitted without the held-out rows.

    The result is None if no second set can be fitted, or if it would say nothing about the saved
    thresholds. That happens with tied scores, where a few rows more or fewer can tip a whole block
    of people the other way.
    """
    try:
        second = _decided(rows, _fitted(rows.take(~held_out), final.aim, options), options)
    except SkewcastError:  # Too few rows are left to set thresholds on.
        return None
    differs = (second.before != written.before) | (second.after != written.after)
    return None if final.rests_on_ties and differs.any() else second


def _lowest_ratio(
    rows: _Rows, favoured: np.ndarray, counted: np.ndarray
) -> tuple[float, list[str] | None]:
    """Return the lowest ratio between two large groups' rates, and the group with the lowest rate.

    The groups are the intersection of all protected columns, and the rates are among the `counted`
    rows.
    """
    groups = Groups.of(rows.categories[rows.in_a_group])
    hits, trials = (
        np.bincount(groups.codes, x[rows.in_a_group]) for x in (favoured & counted, counted)
    )
    rates = ratio(hits, trials)
    large = np.flatnonzero((groups.sizes >= SMALL_SHARE * len(favoured)) & (trials > 0))
    if len(large) < 2:
        return np.nan, None
    lowest = large[np.lexsort((groups.ranks()[large], rates[large]))[0]]
    return float(ratio(rates[lowest], rates[large].max())), list(map(str, groups.keys[lowest]))
