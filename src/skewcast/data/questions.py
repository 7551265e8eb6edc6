"""Reading a user's table so that everything that is open about it is asked at once.

A check that needs the user's word raises a `Question`, which carries one possible answer. The
table is then read again with that answer, only to find the next question. No result ever rests on
such an answer.
"""

import shlex
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, TypeVar

from skewcast._utils.errors import COMMAND, Question, SkewcastError, option
from skewcast.data.reader.spec import Spec
from skewcast.data.reader.table import read_file
from skewcast.data.user_table import UserTable

T = TypeVar("T")

_MOST_QUESTIONS = 25


def settled(table: Any, spec: Spec, read: Callable[[UserTable], T], **reading: Any) -> T:
    """Apply a description to a path or a DataFrame, and return what `read` makes of that table.

    `reading` are the options of `read_file`.
    """
    questions: list[Question] = []
    supposed, original, last = spec, None, None
    while len(questions) < _MOST_QUESTIONS:
        try:
            if isinstance(table, str | PathLike):
                table, original = read_file(table, supposed, **reading)
            result = read(UserTable(table, supposed, original))
        except Question as question:
            if any(question.answer == earlier.answer for earlier in questions):
                break
            questions.append(question)
            supposed = supposed.adding(question.answer)
        except SkewcastError as error:
            if not questions:
                raise
            last = error
            break
        else:
            if not questions:
                return result
            break
    raise refusal(questions, spec, last) from None


def refusal(
    questions: Sequence[Question], spec: Spec, last: SkewcastError | None = None
) -> SkewcastError:
    """All questions, and then what to run next. `last` is a problem that no option can mend."""
    texts = [str(each) for each in (*questions, *([last] if last else []))]
    if len(texts) > 1:
        numbered = (f"{number}. {text}" for number, text in enumerate(texts, 1))
        texts = [f"{len(texts)} things about this table are open.", *numbered]
    answered = spec
    for question in questions:
        answered = answered.adding(question.answer)
    left_to_user = {key: word for each in questions for key, word in each.placeholders.items()}
    before, command = spec.stated(), COMMAND.get()
    options = []
    for key, value in answered.stated().items():
        if key in left_to_user:
            options.append(option(key, left_to_user[key]))
        elif value != before.get(key):
            # A flag adds to the same flag, but replaces what a saved description says.
            adds = command is not None and key not in spec.saved
            options.append(option(key, _without(value, before.get(key)) if adds else value))
    how = [f"your own answer in place of {word}" for word in dict.fromkeys(left_to_user.values())]
    if n_chosen := sum(not each.placeholders for each in questions):
        how.insert(0, "the first choice of each" if n_chosen > 1 else "the first choice")
    if command is None:
        step, line = "add these keywords", ", ".join(options)
    else:
        step, line = "run this", " ".join([shlex.join(command), *options])
    start = "Mend the file, and then" if last else "Next,"
    return SkewcastError(
        "\n".join([*texts, f"{start} {step}, with {' and '.join(how)}:", f"  {line}"])
    )


def _without(value: Any, earlier: Any) -> Any:
    if isinstance(earlier, Mapping):
        return {name: each for name, each in value.items() if each != earlier.get(name)}
    return [each for each in value if each not in earlier] if isinstance(earlier, tuple) else value
