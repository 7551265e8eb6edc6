"""The one exception that users are meant to see, and the pieces of messages."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class SkewcastError(ValueError):
    """Bad input or a damaged file. The message names the cause and needs no traceback."""


class _WrongTypeError(SkewcastError, TypeError):
    """scikit-learn's own checks expect a TypeError."""


@contextmanager
def as_bad_input() -> Iterator[None]:
    """Turn the errors of another library's checks of a user's arguments into ours."""
    try:
        yield
    except SkewcastError:
        raise
    except (ValueError, TypeError) as error:
        raise (_WrongTypeError if isinstance(error, TypeError) else SkewcastError)(error) from error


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
