"""Recognise labels that stand for no answer, such as "Prefer not to say".

If such a label formed a group, the other groups could end up being compared with it.
"""

import re
from collections.abc import Collection, Sequence

from skewcast._utils.errors import Question, option
from skewcast.data.reader.labels import LOOKS_MISSING, folded

_NO_ANSWER = re.compile(
    r"\b(unk|unknown|missing|blank|refus(ed?|al)|declin(ed?s?|ation)|withheld|opt(ed|s)? out"
    r"|un(disclosed|specified|reported|recorded|answered|declared|stated|available|identified)"
    r"|(prefer(s|red)?|cho+ses?|rather) not"
    r"|(not|no|non|\w+nt) (\w+ ){0,3}(known?|stated?|specif(y|ied)|provided?|disclos(ed?|ure)"
    r"|reported|available|applicable|given|answer(ed)?|respon(se|d|ded)|information|data|wish|say"
    r"|identif(y|ied)|recorded|collected|declared?|indicated|selected|asked)"
    r"|unbekannt|keine angabe|inconnue?|non renseignée?|desconocid[oa]|onbekend)\b"
)
_FILLER = re.compile(
    r"\b(i|do|does|did|would|wish|to|say|self|identify|answer|disclose|state|specify|respond"
    r"|provide|report|information|data|by|the|applicant|or|in|mail|internet|telephone|application"
    r"|my|this|sex|gender|race|ethnicity|age)\b"
)
"""Words that can surround a non-answer without adding meaning to it."""
_MAY_BE_A_CLASS = {"na", "none"}
"""Labels that look missing but can be categories: North America, or no religion."""


def is_non_answer(label: str) -> bool:
    """Return whether a label says that there is no answer, and says nothing else."""
    if folded(label) in LOOKS_MISSING:
        return folded(label) not in _MAY_BE_A_CLASS
    rest, found = _NO_ANSWER.subn("", _words(label))
    return bool(found) and not _FILLER.sub("", rest).strip()


def non_answers_in(column: str, labels: Sequence[str], keep: Collection[str]) -> list[str]:
    """Return the labels of a column that are non-answers, except those in `keep`.

    A label that could also be a category, such as NA or "No known disability", raises a question.
    """
    kept = set(map(folded, keep))
    doubtful = _MAY_BE_A_CLASS | ({"u"} if {"f", "m"} <= set(map(folded, labels)) else set())
    found = []
    for label in (each for each in labels if folded(each) not in kept):
        if is_non_answer(label):
            found.append(label)
        elif folded(label) in doubtful or _NO_ANSWER.search(_words(label)):
            raise Question(
                f"In {column!r}, {label!r} may be a group of people, or stand for no answer. Give "
                f"{option('keep', [label])} if it is a group, and {option('missing', [label])} if "
                "not (in a config: list it under classes, or under missing_values).",
                {"keep": [label]},
            )
    return found


def _words(label: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub("['’]", "", label))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))
