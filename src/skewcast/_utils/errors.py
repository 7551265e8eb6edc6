"""The one exception that users are meant to see, and the pieces of messages."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from typing import Any

COMMAND: ContextVar[list[str] | None] = ContextVar("command", default=None)
"""The command line that is being run, or None in a call from Python."""

_FLAG = re.compile(r"(?<= )--(?!cores|config|forceall)([a-z][a-z-]+)")


class SkewcastError(ValueError):
    """Bad input or a damaged file. The message names the cause and needs no traceback."""

    def __init__(self, message: object = "") -> None:
        """In a call from Python, a flag that the message names becomes its keyword."""
        if isinstance(message, str) and COMMAND.get() is None:
            message = _FLAG.sub(lambda found: f"{found[1].replace('-', '_')}=", message)
        super().__init__(message)


class WrongTypeError(SkewcastError, TypeError):
    """Python and scikit-learn's own checks expect a TypeError for a wrong argument."""


class Question(SkewcastError):
    """Something that only the user can say about a file.

    `answer` has the keywords of the message's first choice. `placeholders` has those of them that
    must never be suggested, each with the word that stands for the user's own answer.
    """

    def __init__(
        self, message: str, answer: Mapping[str, Any] = {}, placeholders: Mapping[str, str] = {}
    ) -> None:
        super().__init__(message)
        self.answer = answer
        self.placeholders = placeholders


def option(name: str, value: Any) -> str:
    """An option with its value as the user would type it: as a flag, or in Python as a keyword."""
    if COMMAND.get() is None:
        return f"{name}={list(value) if isinstance(value, tuple) else value!r}"
    flag = f"--{name.replace('_', '-')}"
    if name == "relabel":
        columns = ([flag, column, *map("=".join, pairs.items())] for column, pairs in value.items())
        return " ".join(map(shlex.join, columns))
    if isinstance(value, Mapping):
        value = [
            f"{column}={each if isinstance(each, str) else ','.join(f'{x:g}' for x in each)}"
            for column, each in value.items()
        ]
    words = list(map(str, value if isinstance(value, list | tuple) else [value]))
    if any(word.startswith("-") for word in words):  # It would be taken for another flag.
        return " ".join(f"{flag}={shlex.quote(word)}" for word in words)
    return shlex.join([flag, *words])


@contextmanager
def as_bad_input() -> Iterator[None]:
    """Turn the errors of another library's checks of a user's arguments into ours."""
    try:
        yield
    except SkewcastError:
        raise
    except (ValueError, TypeError) as error:
        raise (WrongTypeError if isinstance(error, TypeError) else SkewcastError)(error) from error


def cause_of(error: BaseException) -> str:
    """One line of another library's error. A search over settings quotes whole tracebacks."""
    text = str(error).strip()
    quoted = re.findall(r"^\w*(?:Error|Exception): (.+)", text, re.MULTILINE)
    return str(quoted[-1] if quoted else text.partition("\n")[0] or repr(error)).rstrip(".:")


def listing(values: Iterable[object], limit: int = 12) -> str:
    """Quote values for a message, cutting a long list short."""
    quoted = [repr(str(value)) for value in values]
    rest = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest


def rows(count: int) -> str:
    return f"{count:,} {'row' if count == 1 else 'rows'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def printable(text: str) -> str:
    """Spell out the control characters that a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
