"""Read columns that have two labels: a target, and predictions or decisions."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from skewcast._utils.errors import Question, SkewcastError, listing, option
from skewcast.data.non_answers import is_non_answer
from skewcast.data.reader.labels import LOOKS_MISSING, as_labels, as_text, folded, relabel
from skewcast.data.reader.numbers import is_number
from skewcast.measures.counts import Floats
from skewcast.measures.ranks import plain_auc

_EVIDENT_PAIRS = [
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("negative", "positive"),
]
"""Pairs of a negative and a positive label in which the positive label is evident."""
_MAX_SPELLINGS = 20
"""A column with more distinct values in its first rows is not examined as one of labels."""
_MAX_CLASSES = 10
"""The most labels that a column of decisions with several classes may have."""
_FAVOURABLE_PLACEHOLDER = {"favourable": "LABEL"}
"""The placeholder in a suggested command, since only the user can name the favourable label."""


def outcome_key(label: object) -> str:
    """Return a key for comparing outcome labels, under which 1, 1.0 and 1,0 are equal.

    The categories of a protected column are not compared in this way. The key also ignores a
    leading apostrophe that keeps a spreadsheet from running the label as a formula.
    """
    key = re.sub(r"^'+(?=[=+\-@])", "", folded(label))
    whole, _, fraction = key.replace(",", ".").partition(".")
    return whole if is_number(key) and not fraction.strip("0") else key


def two_outcomes(cells: pd.Series, notes: list[str], missing: Collection[str] = ()) -> pd.Series:
    """Return a target as a categorical, and refuse it unless it has exactly two labels."""
    labels = _outcomes(cells, notes, missing)
    values = list(labels.cat.categories)
    if len(values) != 2:
        refuse_one_value_and_blanks(cells, missing)
        blanks = [value for value in values if value.casefold() in LOOKS_MISSING]
        problem = (
            f"The target {str(cells.name)!r} must have two values, but has {len(values):,}"
            f"{': ' if values else ''}{listing(values)}."
        )
        if not blanks:
            raise SkewcastError(problem)
        advice = f"If {blanks[0]!r} stands for no value, give {option('missing', blanks[:1])}."
        raise Question(f"{problem} {advice}", {"missing": blanks[:1]})
    return labels


def refuse_one_value_and_blanks(cells: pd.Series, missing: Collection[str]) -> None:
    """Ask what the blanks mean in a column that has only one label and blanks.

    People often mark only those who were hired. Dropping the blanks would make everyone hired.
    """
    if "" in missing or cells[:1000].astype(str).nunique() > _MAX_SPELLINGS:
        return
    labels = _outcomes(cells, [], missing)
    if len(values := list(labels.cat.categories)) == 1 and as_text(cells).hasnans:
        pair = _evident_pair(values) or ("no", "yes")
        other = pair[outcome_key(values[0]) == pair[0]]
        filling = {str(cells.name): other}
        raise Question(
            f"{str(cells.name)!r} holds only {values[0]!r} and blanks. If a blank means the other "
            f"outcome, give {option('blank', filling)}. If it means that none is known, give "
            f"{option('missing', [''])}.",
            {"blank": filling},
        )


def decisions(
    cells: pd.Series, named: object, notes: list[str], missing: Collection[str]
) -> pd.Series:
    """Return decisions as a categorical with two labels, for a table without a target.

    If all decisions are the same, a second label is added: `named` if it differs, or the evident
    opposite, or else "not" followed by the first label.
    """
    labels = _outcomes(cells, notes, missing)
    values = list(labels.cat.categories)
    if len(values) == 1:
        offered = [] if named is None else [str(named)]
        others = [*offered, *(_evident_pair(values) or ()), f"not {values[0]}"]
        other = next(each for each in others if outcome_key(each) != outcome_key(values[0]))
        return labels.cat.add_categories([other])
    if len(values) != 2:
        hint = "merge them with --relabel, or use --missing"
        if all(map(is_number, values)):
            hint = "give a threshold. If they are classes, give them names with --relabel"
        raise SkewcastError(
            f"The decisions in {str(cells.name)!r} must have two values, but have {len(values):,} "
            f"({listing(values, limit=6)}): {hint}."
        )
    return labels


def several_classes(
    cells: pd.Series, notes: list[str], missing: Collection[str]
) -> pd.Series | None:
    """Return a column with three or more labels, such as tiers, as a categorical.

    Return None for any other column, including numbers, and two decisions with a stray label.
    """
    if cells[:1000].astype(str).nunique() > _MAX_SPELLINGS:
        return None
    keys = set(map(outcome_key, _outcomes(cells, [], missing).cat.categories))
    has_strays = any(map(is_non_answer, keys)) or any(keys >= set(pair) for pair in _EVIDENT_PAIRS)
    if not 2 < len(keys) <= _MAX_CLASSES or has_strays or any(map(is_number, keys)):
        return None
    return _outcomes(cells, notes, missing)


def with_positive(
    outcomes: pd.Series, positive: object = None, otherwise: object = None
) -> pd.Series:
    """Order the two labels so that the positive label has the code 1.

    `otherwise` is used as the positive label if none is given and none is evident.
    """
    values = list(outcomes.cat.categories)
    if positive is None:
        pair = _evident_pair(values)
        if pair is None and otherwise is None:
            raise Question(
                f"Which value of {str(outcomes.name)!r} would a person want: {listing(values)}? "
                "Name it with --favourable, or name only the positive one with --positive.",
                {"favourable": values[0]},
                _FAVOURABLE_PLACEHOLDER,
            )
        positive = pair[1] if pair else otherwise
    chosen = find_outcome(positive, values, "positive label")
    return outcomes.cat.reorder_categories(sorted(values, key=lambda value: value == chosen))


def is_evident(outcomes: pd.Series) -> bool:
    """Return whether the labels show which of them is positive, as no and yes do."""
    return _evident_pair(list(outcomes.cat.categories)) is not None


def label_of_high_scores(outcomes: pd.Series, scores: Floats) -> str:
    """Return the label that goes with high scores, or ask if the data do not show it.

    The AUC must differ from 0.5 by more than three standard errors.
    """
    known = outcomes.notna().to_numpy() & ~np.isnan(scores)
    codes, labels = outcomes.cat.codes.to_numpy()[known], list(outcomes.cat.categories)
    if (sizes := np.bincount(codes, minlength=2)).all():
        lead = plain_auc(scores[known], codes) - 0.5
        if abs(lead) > 3 * np.sqrt((1 / sizes).sum() / 12):
            return str(labels[int(lead > 0)])
    raise Question(
        f"Which value of {str(outcomes.name)!r} does a high score stand for: {listing(labels)}? "
        "Name it with --positive.",
        {"positive": labels[0]},
        {"positive": "HIGH"},
    )


def as_users_have_them(texts: list[str]) -> np.ndarray:
    """Return two labels typed as pandas reads them, so that predictions compare with the target."""
    labels = pd.Series(texts)
    if set(labels.str.casefold()) == {"true", "false"}:
        return np.asarray(labels.str.casefold() == "true")
    if labels.str.fullmatch(r"[+-]?\d{1,15}(\.0*)?").all():
        return np.asarray(labels.astype(float).astype(int))
    return np.asarray(labels, dtype=object)


def favourable_code(favourable: object, labels: list[str]) -> int:
    """Return the index of the favourable label, which is the positive label by default."""
    if favourable is None:
        return 1
    return labels.index(find_outcome(favourable, labels, "favourable outcome"))


def which_is_favourable(choices: Mapping[str, str]) -> Question:
    """Return the question of which label is favourable. `choices` maps labels to their meanings."""
    ways = " or ".join(f"{option('favourable', x)} for {meaning}" for x, meaning in choices.items())
    return Question(
        f"Which decision would a person want? The result depends on it, so give {ways}.",
        {"favourable": next(iter(choices))},
        _FAVOURABLE_PLACEHOLDER,
    )


def stated_favourable(favourable: object, labels: list[str], target: object) -> int:
    """Return the index of the favourable label, and ask for the label if it is not given.

    This is for the tools that make decisions about people, which must not assume the answer.
    """
    if favourable is None:
        raise which_is_favourable({x: f"a prediction of {x!r} for {target}" for x in labels})
    return favourable_code(favourable, labels)


def find_outcome(label: object, values: list[str], role: str) -> str:
    """Return the one of `values` that equals `label`. `role` names the label in an error."""
    for value in values:
        if outcome_key(value) == outcome_key(label):
            return value
    raise SkewcastError(f"The {role} {str(label)!r} is not one of the outcomes: {listing(values)}.")


def predicted_codes(
    cells: pd.Series, target: list[str], notes: list[str], missing: Collection[str] = ()
) -> np.ndarray:
    """Return each prediction as an index into the target's two labels, or -1 if it is blank."""
    labels = _outcomes(cells, notes, missing)
    values = list(labels.cat.categories)
    code_of = {outcome_key(label): code for code, label in enumerate(target)}
    if any(outcome_key(value) not in code_of for value in values):
        ours, theirs = _evident_pair(target), _evident_pair(values)
        if not (ours and theirs):
            hint = " If they are scores, give a threshold." if all(map(is_number, values)) else ""
            raise SkewcastError(
                f"The predictions in {str(cells.name)!r} ({listing(values, limit=6)}) are not the "
                f"target's values ({listing(target)}).{hint}"
            )
        code_of = {key: code_of[same] for key, same in zip(theirs, ours, strict=True)}
        notes.append(
            f"A prediction of {theirs[1]!r} is read as the target's {target[code_of[theirs[1]]]!r}."
        )
    codes = np.array([*(code_of[outcome_key(value)] for value in values), -1], dtype=np.int8)
    return np.asarray(codes[labels.cat.codes])


def _outcomes(cells: pd.Series, notes: list[str], missing: Collection[str]) -> pd.Series:
    """Return a column as labels, giving equal numbers such as 1 and 1.0 their shortest spelling."""
    labels = as_labels(cells, notes, missing)
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered:
        labels = labels.cat.remove_unused_categories()
    shortest = {outcome_key(v): v for v in sorted(labels.cat.categories, key=len, reverse=True)}
    if len(shortest) == len(labels.cat.categories):
        return labels
    return as_labels(relabel(labels, lambda label: shortest[outcome_key(label)]), notes)


def _evident_pair(values: list[str]) -> tuple[str, str] | None:
    """Return the evident pair of a negative and a positive label that covers `values`, if any."""
    keys = set(map(outcome_key, values))
    return next((pair for pair in _EVIDENT_PAIRS if keys <= set(pair)), None)
