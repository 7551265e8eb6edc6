"""Writing a file completely or not at all, and identifying a file by its hash."""

import errno
import hashlib
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from skewcast._utils.errors import SkewcastError

StrPath = str | os.PathLike[str]

_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx", ".xls", ".dta")


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` once the block has succeeded."""
    final = Path(os.path.realpath(path))  # Replace a symbolic link's target, not the link.
    check_writable(path)
    partial = final.with_name(f".{final.name[:100]}.{uuid4().hex}.partial")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        earlier = final.stat() if final.exists() else None
        if earlier:
            partial.touch(0o600)  # Keep it private until it has the old file's permissions.
        yield partial
        _flush(partial)
        if earlier:
            with suppress(OSError, AttributeError):  # Windows has no groups.
                os.chown(partial, -1, earlier.st_gid)
            partial.chmod(earlier.st_mode)
        partial.replace(final)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = "the disk is full. Free some space and run again" if full else error.strerror
        raise SkewcastError(f"Could not write {path}: {cause or error}.") from error
    finally:
        if partial.exists():
            partial.unlink()


def check_writable(path: StrPath) -> None:
    """Raise an error that names the cause if a file cannot be written at this path."""
    final = Path(os.path.realpath(path))
    if final.exists() and not final.is_file():
        raise SkewcastError(f"Could not write {path}: it is a folder or a device. Name a file.")
    if final.exists() and not (final.stat().st_mode & 0o222 and os.access(final, os.W_OK)):
        raise SkewcastError(f"Could not write {path}: it is read-only. Name another file.")
    folder = next(parent for parent in final.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise SkewcastError(f"Could not write {path}: {folder} is not a writable folder.")


def check_same_kind(path: StrPath, kind: str, start: bytes, endings: tuple[str, ...]) -> None:
    """Refuse to save under a table's name, or over a file that holds something else.

    An existing file is of the same `kind` if its name has one of the `endings`, or if its first
    bytes match the pattern `start`.
    """
    check_writable(path)
    if (file := Path(path)).suffix.lower() in _TABLE_SUFFIXES:
        raise SkewcastError(
            f"{path} is named like a table, but would hold {kind}. Choose another name."
        )
    if file.exists() and file.stat().st_size and not file.name.endswith(endings):
        with file.open("rb") as earlier:
            if not re.match(start, earlier.read(4096)):
                raise SkewcastError(
                    f"{path} holds something other than {kind}, which saving would destroy. Name "
                    "another file, or delete that one first."
                )


def write_together(contents: Mapping[Path, bytes]) -> None:
    """Write several files, replacing none of them until all have been written."""
    with ExitStack() as stack:
        for path, content in contents.items():
            partial = stack.enter_context(atomic(path))
            partial.write_bytes(content)
            _flush(partial)  # A full disk may show only now.


def _flush(path: Path) -> None:
    with path.open("rb") as written:
        os.fsync(written.fileno())


def write_text(path: StrPath, text: str) -> None:
    """Write a text file as UTF-8, completely or not at all."""
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace")


def file_sha256(path: str | Path) -> str:
    """Return a file's SHA-256 hash, or for a folder, the hash of its files' names and hashes."""
    if Path(path).is_dir():
        parts = sorted(part for part in Path(path).rglob("*") if part.is_file())
        listed = "".join(f"{part.relative_to(path)} {file_sha256(part)}\n" for part in parts)
        return hashlib.sha256(os.fsencode(listed)).hexdigest()
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_same_file(first: Path, second: Path) -> bool:
    """Tell whether two paths name one file, or the second lies inside the first.

    The first can be a folder of Parquet parts, or "-" for standard input.
    """
    if str(first) == "-":
        with suppress(OSError):  # The second may not exist, and the input may not be a file.
            return os.path.samestat(os.fstat(sys.stdin.fileno()), second.stat())
    linked = first.exists() and second.exists() and first.samefile(second)
    return linked or Path(os.path.realpath(second)).is_relative_to(os.path.realpath(first))
