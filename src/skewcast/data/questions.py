"""Read a user's table in such a way that all questions about it are asked at once.

A check that needs a decision from the user raises a `Question`, which carries one possible answer.
The table is then read again with that answer, only to find the next question. No result is ever
computed from such a provisional answer.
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

_MAX_QUESTIONS = 25


def settled(table: Any, spec: Spec, read: Callable[[UserTable], T], **reading: Any) -> T:
    """Apply a description to a path or a DataFrame, and return the result of `read` on it.

    If reading raises questions, raise one error that lists them all. The keywords in `reading` are
    passed to `read_file`.
    """
    questions: list[Question] = []
    provisional, original, last = spec, None, None
    while len(questions) < _MAX_QUESTIONS:
        try:
            if isinstance(table, str | PathLike):
                table, original = read_file(table, provisional, **reading)
            result = read(UserTable(table, provisional, original))
        except Question as question:
            if any(question.answer == earlier.answer for earlier in questions):
                break
            questions.append(question)
            provisional = provisional.adding(question.answer)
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
    """Return an error that lists all questions, followed by the command or keywords to use next.

    `last` is a further problem that no option can solve, so that the user has to correct the file.
    """
    texts = [str(each) for each in (*questions, *([last] if last else []))]
    if len(texts) > 1:
        numbered = (f"{number}. {text}" for number, text in enumerate(texts, 1))
        texts = [f"{len(texts)} things about this table need your attention.", *numbered]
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
    start = "Correct the file, and then" if last else "Next,"
    return SkewcastError(
        "\n".join([*texts, f"{start} {step}, with {' and '.join(how)}:", f"  {line}"])
    )


def _without(value: Any, earlier: Any) -> Any:
    """Return the entries of a list or dict that `earlier` lacks, or a single value unchanged."""
    if isinstance(earlier, Mapping):
        return {name: each for name, each in value.items() if each != earlier.get(name)}
    return [each for each in value if each not in earlier] if isinstance(earlier, tuple) else value
