"""The exception that users are meant to see, and helpers for writing its messages."""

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
"""Matches a flag in a message, except Snakemake's flags, which have no keyword in Python."""


class SkewcastError(ValueError):
    """The error that skewcast raises for bad input or a damaged file.

    It is a subclass of `ValueError`. Its message names the cause, and usually says what to do
    about it. The command line prints the message without a traceback, and exits with code 2.

    Parameters
    ----------
    message : str, default=""
        What went wrong. Outside the command line, each flag in the message is rewritten as the
        matching keyword, so that `--max-loss` becomes `max_loss=`.

    Examples
    --------
    >>> from skewcast import SkewcastError, measure_balance
    >>> try:
    ...     measure_balance({"sex": ["female", "male"]}, "sex", min_size="ten")
    ... except SkewcastError as error:
    ...     print(error)
    min_size must be a whole number, not 'ten'.
    """

    def __init__(self, message: object = "") -> None:
        if isinstance(message, str) and COMMAND.get() is None:
            message = _FLAG.sub(lambda found: f"{found[1].replace('-', '_')}=", message)
        super().__init__(message)


class WrongTypeError(SkewcastError, TypeError):
    """Bad input that is also a TypeError, as Python and scikit-learn's own checks expect."""


class Question(SkewcastError):
    """An ambiguity in a file that only the user can resolve.

    `answer` holds the keywords for the first choice that the message offers. `placeholders` lists
    the keywords whose value must never be suggested, each with the word to show in its place.
    """

    def __init__(
        self, message: str, answer: Mapping[str, Any] = {}, placeholders: Mapping[str, str] = {}
    ) -> None:
        super().__init__(message)
        self.answer = answer
        self.placeholders = placeholders


def option(name: str, value: Any) -> str:
    """Return an option as the user would type it: a flag in a shell, or a keyword in Python."""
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
    """Turn the errors that another library raises for a user's arguments into `SkewcastError`."""
    try:
        yield
    except SkewcastError:
        raise
    except (ValueError, TypeError) as error:
        raise (WrongTypeError if isinstance(error, TypeError) else SkewcastError)(error) from error


def cause_of(error: BaseException) -> str:
    """Return the one line of another library's error that gives its cause.

    A search over settings quotes whole tracebacks, in which case this is the last error quoted.
    """
    text = str(error).strip()
    quoted = re.findall(r"^\w*(?:Error|Exception): (.+)", text, re.MULTILINE)
    return str(quoted[-1] if quoted else text.partition("\n")[0] or repr(error)).rstrip(".:")


def listing(values: Iterable[object], limit: int = 12) -> str:
    """Quote values for a message, shortening a list of more than `limit`."""
    quoted = [repr(str(value)) for value in values]
    rest = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, as in "1 draw" or "1,200 draws"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rows(count: int) -> str:
    """Return a number of rows in words, such as "1 row" or "2,500 rows"."""
    return counted(count, "row")


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the closest known name, or "" if none is close."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def printable(text: str) -> str:
    """Escape the control characters in a text, so that a terminal does not act on them."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
