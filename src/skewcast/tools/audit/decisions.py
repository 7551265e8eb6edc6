"""Read each person's true outcome and decision from labels, scores or counts."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from skewcast._utils.arguments import real_number
from skewcast._utils.errors import SkewcastError, option
from skewcast.data.outcomes import (
    decisions,
    favourable_code,
    find_outcome,
    outcome_key,
    predicted_codes,
    refuse_one_value_and_blanks,
    several_classes,
    with_positive,
)
from skewcast.data.people import People
from skewcast.data.reader.labels import as_text
from skewcast.data.reader.numbers import is_number
from skewcast.data.user_table import Target, UserTable
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.parity import SHARE_TOLERANCE
from skewcast.measures.ranks import Ranking
from skewcast.reporting.numbers import in_full
from skewcast.tools.audit.results import Prediction


class Share(NamedTuple):
    """A threshold that is given as the share of people who should get the favourable decision."""

    value: float


Threshold = float | Literal["median"] | Share | None

_FAR_BELOW_HALF = 0.45
"""If ties leave a smaller share than this above the median, the note becomes a warning."""
_FEWEST_WHOLE_SCORES = 5
"""The fewest distinct whole numbers that are read as scores, and not as labels."""


class Decisions(NamedTuple):
    """Each row's decision and true outcome, with what their labels mean.

    The arrays hold 1 for the positive label, 0 for the negative label, and -1 for a blank.
    """

    people: People
    labels: list[str]
    """The negative label, followed by the positive label."""
    favourable: int
    """The index of the favourable label in `labels`."""
    favourable_assumed: bool
    """Whether the user left the favourable label unstated."""
    target: Target | None
    actual: np.ndarray
    """Each row's true outcome. Without a target, every row has 0."""
    prediction: Prediction
    predicted: np.ndarray
    other: tuple[Prediction, np.ndarray] | None
    """The column and the decisions of the model to compare with, if there is one."""
    scores: Floats | None
    """The scores that a threshold turned into `predicted`, if there are any."""
    classes: pd.Series | None = None
    """Each row's class, if there are three or more. `predicted` then marks one class."""

    def cells(self) -> np.ndarray:
        """Return each row's index among the `DECISION_CELLS`, or -1 if it has no decision."""
        outcome = np.where(self.actual < 0, np.int8(2), self.actual)
        return np.where(self.predicted >= 0, 2 * outcome + self.predicted, np.int8(-1))


def read_decisions(table: UserTable, people: People, threshold: Threshold = None) -> Decisions:
    """Read the decisions, outcomes and second model that the table's description names."""
    spec = table.spec
    if (spec.prediction is None) == (spec.selected is None):
        raise SkewcastError(
            "Name either a column of predictions or, for a table of counts, a column that says "
            "how many were selected."
        )
    if spec.selected is not None and (threshold is not None or spec.compare is not None):
        raise SkewcastError(
            "threshold, share and compare need a prediction. They cannot be used with a count of "
            "the people selected."
        )
    name = str(spec.prediction or spec.selected)
    for column, role in (
        (spec.prediction, "the prediction"),
        (spec.compare, "the other model"),
    ):
        if column is not None:
            refuse_one_value_and_blanks(table.cells(column, role), table.missing)
    if (multiclass := _multiclass_decisions(table, people, threshold)) is not None:
        return multiclass
    target = None
    scores = None if threshold is None else table.numbers(table.cells(name, "the prediction"))
    labels = ["0", "1"]
    actual = np.zeros(len(table.frame), dtype=np.int8)
    if spec.target is not None:
        outcomes = table.target(scores)
        labels = list(outcomes.cat.categories)
        actual = outcomes.cat.codes.to_numpy()
        target = Target(column=outcomes.name, values=labels)
    elif spec.selected is None and threshold is None:
        named = spec.favourable if spec.positive is None else spec.positive
        given = decisions(table.cells(name, "the prediction"), named, [], table.missing)
        labels = list(with_positive(given, spec.positive, spec.favourable).cat.categories)
    elif spec.positive is not None and find_outcome(spec.positive, labels, "positive label") != "1":
        raise SkewcastError(
            "The positive label must be 1, which stands for a high score or for being selected. "
            "If people want the other decision, make 0 the favourable label."
        )
    favourable = favourable_code(spec.favourable, labels)

    other = None
    if people.selected is not None:
        people, predicted = _split_by_selection(people, people.selected)
        actual = np.tile(actual, 2)
        prediction = Prediction(column=name, threshold=None, kind="selected")
    else:
        cells = table.cells(name, "the prediction")
        given = cells if scores is None else pd.Series(scores, cells.index, name=cells.name)
        prediction, predicted = _predicted(table, people, given, labels, threshold, favourable)
    if spec.compare is not None:
        cells = table.cells(spec.compare, "the other model")
        other_threshold = None if _are_labels(table, cells, labels) else threshold
        are_scores = (
            other_threshold is not None
            or as_scores(table, spec.compare, "the other model") is not None
        )
        if are_scores and other_threshold != "median":
            # The same threshold would select different shares from the two scores, and that alone
            # would move every ratio. So the other score is made to select the same share.
            mass = people.mass()
            favoured, decided = (
                np.average(x, weights=mass) for x in (predicted == favourable, predicted >= 0)
            )
            other_threshold = Share(float(ratio(favoured, decided)))
        other = _predicted(table, people, cells, labels, other_threshold, favourable)
        _check_comparable((prediction, predicted), other)
    assumed = spec.favourable is None and spec.selected is None
    return Decisions(
        people, labels, favourable, assumed, target, actual, prediction, predicted, other, scores
    )


def one_against_the_rest(classes: pd.Series, label: str) -> tuple[list[str], np.ndarray]:
    """Turn several classes into one class against the rest, and return the labels and codes."""
    return [f"not {label}", label], np.where(classes.isna(), np.int8(-1), classes == label)


def _multiclass_decisions(
    table: UserTable, people: People, threshold: Threshold
) -> Decisions | None:
    """Return the decisions if the prediction has three or more classes, and otherwise None."""
    spec = table.spec
    if any(each is not None for each in (spec.target, spec.selected, threshold, spec.compare)):
        return None
    cells = table.cells(str(spec.prediction), "the prediction")
    if (classes := several_classes(cells, table.notes, table.missing)) is None:
        return None
    named = spec.positive if spec.favourable is None else spec.favourable
    values = list(classes.cat.categories)
    label = values[0] if named is None else find_outcome(named, values, "favourable outcome")
    labels, predicted = one_against_the_rest(classes, label)
    prediction = Prediction(column=cells.name, threshold=None, kind="labels")
    assumed, nobody = spec.favourable is None, np.zeros(len(classes), dtype=np.int8)
    return Decisions(
        people, labels, 1, assumed, None, nobody, prediction, predicted, None, None, classes
    )


def as_scores(table: UserTable, name: str, role: str) -> pd.Series | None:
    """Return a column as numbers if it clearly holds scores, and otherwise None.

    A column with only a few whole numbers is more likely to hold labels with a stray code among
    them.
    """
    cells = table.cells(name, role)
    sample = as_text(cells.drop_duplicates()[:1000]).cat.categories
    numbers = {outcome_key(label) for label in sample if is_number(label)}
    are_whole = all(label.lstrip("-").isdigit() for label in numbers)
    if len(numbers) < (_FEWEST_WHOLE_SCORES if are_whole else 3):
        return None
    return pd.Series(table.numbers(cells), name=cells.name)


def _check_comparable(*models: tuple[Prediction, np.ndarray]) -> None:
    """Refuse to compare a model that gives everyone the same decision.

    Such a model can have an impact ratio of 1, and would then look like the fairer one.
    """
    for prediction, codes in models:
        if len(np.unique(codes[codes >= 0])) == 1:
            remedy = f" Give another threshold, or {option('share', 0.5)}."
            raise SkewcastError(
                f"{prediction['column']!r} gives everyone the same decision, so it decides "
                "nothing, and there is nothing to compare."
                + (remedy if prediction["kind"] == "scores" else "")
            )


def _predicted(
    table: UserTable,
    people: People,
    cells: pd.Series,
    labels: list[str],
    threshold: Threshold,
    favourable: int,
) -> tuple[Prediction, np.ndarray]:
    """Turn one column into decisions, and return how that was done with each row's code."""
    if threshold is None:
        codes = predicted_codes(cells, labels, table.notes, table.missing)
        return Prediction(column=cells.name, threshold=None, kind="labels"), codes
    scores = table.numbers(cells)
    if isinstance(threshold, str) and threshold == "median":
        median = _median(scores, people)
        _describe_median(table, cells.name, scores, median, people)
        prediction = Prediction(column=cells.name, threshold=median, kind="median")
        positive = scores > median
    else:
        if isinstance(threshold, Share):
            value = _threshold_for_share(
                threshold.value, table, cells.name, scores, people, favourable
            )
        else:
            value = real_number(threshold, "The threshold")
        prediction = Prediction(column=cells.name, threshold=value, kind="scores")
        positive = scores >= value
    return prediction, np.where(np.isnan(scores), np.int8(-1), positive)


def _threshold_for_share(
    share: float, table: UserTable, name: str, scores: Floats, people: People, favourable: int
) -> float:
    """Return the threshold that favours a share of the people, as nearly as ties allow."""
    known, mass = ~np.isnan(scores), people.mass()
    weights = np.ones(known.sum()) if mass is None else mass[known]
    if not weights.any():
        return np.nan
    ranking, wanted = Ranking(scores[known], weights), share if favourable else 1 - share
    threshold = ranking.threshold(wanted)
    if abs((reached := ranking.share(threshold)) - wanted) > SHARE_TOLERANCE:
        table.warnings.append(
            f"Many scores in {name!r} are tied, so {reached if favourable else 1 - reached:.1%} "
            f"get the favourable decision, and not {share:.1%}."
        )
    return threshold


def _are_labels(table: UserTable, cells: pd.Series, labels: list[str]) -> bool:
    """Return whether a column holds decisions, to which no threshold should be applied."""
    try:
        return len(predicted_codes(cells.drop_duplicates()[:20], labels, [], table.missing)) < 20
    except SkewcastError:
        return False


def _median(scores: Floats, people: People) -> float:
    """Return the median score, allowing for counts and sampling weights."""
    known = ~np.isnan(scores)
    mass = people.mass()
    sizes = np.ones(len(scores)) if mass is None else mass
    if not sizes[known].any():
        return np.nan
    # Average the lower and upper medians, so that counts give the same result as single rows.
    lower, upper = (
        sign * np.quantile(sign * scores[known], 0.5, weights=sizes[known], method="inverted_cdf")
        for sign in (1, -1)
    )
    return float(lower + upper) / 2


def _describe_median(
    table: UserTable, name: str, scores: Floats, median: float, people: People
) -> None:
    """Add a note on the median, or a warning if ties leave far fewer than half above it."""
    if np.isnan(median):
        return
    tied, above, scored = (
        np.average(rows, weights=people.mass())
        for rows in (scores == median, scores > median, ~np.isnan(scores))
    )
    text = f"The median of {name!r} is {in_full(median)}, and {above / scored:.1%} score above it."
    if tied:
        text += f" The {tied / scored:.1%} who tie with it count as not selected."
    (table.warnings if above / scored < _FAR_BELOW_HALF else table.notes).append(text)


def _split_by_selection(people: People, selected: Floats) -> tuple[People, np.ndarray]:
    """Split each row of counts in two, and return the new rows with their decisions.

    The first half of the result holds the people who were not selected, and the second half those
    who were.
    """
    reported = ~np.isnan(selected)
    selected = np.nan_to_num(selected)
    doubled = replace(
        people,
        classes=[pd.concat([each, each]) for each in people.classes],
        strata=None if people.strata is None else pd.concat([people.strata] * 2),
        periods=None if people.periods is None else pd.concat([people.periods] * 2),
        counts=np.concatenate([np.asarray(people.counts) - selected, selected]),
        weights=None if people.weights is None else np.tile(people.weights, 2),
        selected=None,
    )
    codes = np.repeat(np.arange(2, dtype=np.int8), len(selected))
    return doubled, np.where(np.tile(reported, 2), codes, np.int8(-1))
