"""Stored files: written whole or not at all, versioned, and checked when they are read."""

import errno
import json
import os
import platform
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skewcast import versions
from skewcast.errors import SkewcastError

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

FORMAT_VERSION = 1
_PARTIAL_SUFFIX = ".partial"
_HOST = f"{zlib.crc32(os.fsencode(platform.node())):08x}"
_METADATA_KEY = "skewcast"
_WRITER_KEY = "written_with"

StrPath = str | os.PathLike[str]
Metadata = Any
"""JSON, whose type is known to the module that stored it."""


class Collected(NamedTuple):
    """A study's result, ready for `write_stored`."""

    contents: Any
    record: dict[str, Any]
    warnings: Sequence[str] = ()


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` once the block has succeeded."""
    final = Path(os.path.realpath(path))  # A symbolic link is written through.
    check_writable(path)
    partial = final.with_name(f".{final.name[:100]}.{_HOST}.{os.getpid()}{_PARTIAL_SUFFIX}")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        earlier = final.stat() if final.exists() else None
        if earlier:
            partial.touch(0o600)  # Until it has the old file's rights, nobody else may read it.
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
    final = Path(os.path.realpath(path))
    if final.exists() and not final.is_file():
        raise SkewcastError(f"Could not write {path}: it is a folder or a device. Name a file.")
    folder = next(parent for parent in final.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise SkewcastError(f"Could not write {path}: {folder} is no folder that you can write to.")


def write_together(contents: Mapping[Path, bytes]) -> None:
    """No file takes its place until all have been written."""
    with ExitStack() as stack:
        for path, content in contents.items():
            partial = stack.enter_context(atomic(path))
            partial.write_bytes(content)
            _flush(partial)  # A full disk may show only now.


def _flush(path: Path) -> None:
    with path.open("rb") as written:
        os.fsync(written.fileno())


def remove_abandoned(folder: Path) -> None:
    """Delete the partial files whose writer ran on this machine, and runs no more."""
    for partial in folder.rglob(f".*.{_HOST}.*{_PARTIAL_SUFFIX}"):
        try:
            os.kill(int(partial.name.split(".")[-2]), 0)  # Signal 0 only asks.
        except ProcessLookupError:
            partial.unlink(missing_ok=True)
        except PermissionError:
            pass


def write_text(path: StrPath, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_arrays(
    path: StrPath, arrays: Mapping[str, NDArray[Any]], metadata: Mapping[str, Any] | None = None
) -> None:
    """Store arrays as `.npz`, which a job can read without importing pandas or Arrow."""
    contents: dict[str, Any] = {**arrays, _METADATA_KEY: np.array(_versioned(metadata))}
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, **contents)


def read_arrays(path: StrPath) -> tuple[dict[str, NDArray[Any]], Metadata]:
    with _reading(path), open(path, "rb") as file, np.load(file) as archive:
        arrays = dict(archive)
        return arrays, _checked(path, str(arrays.pop(_METADATA_KEY)))


def write_frame(
    path: StrPath, frame: "pd.DataFrame", metadata: Mapping[str, Any] | None = None
) -> None:
    """Store a table as Parquet, with checksums and with `metadata` in its footer."""
    import pyarrow as pa

    write_parquet(path, pa.Table.from_pandas(frame, preserve_index=False), metadata)


def read_frame(path: StrPath) -> tuple["pd.DataFrame", Metadata]:
    table, metadata = read_parquet(path)
    return table.to_pandas(), metadata


def write_stored(path: StrPath, contents: Any, metadata: Mapping[str, Any]) -> None:
    """A study's stored result: arrays in an `.npz` file, or else a table."""
    (write_arrays if Path(path).suffix == ".npz" else write_frame)(path, contents, metadata)


def read_stored(path: StrPath) -> tuple[Any, Metadata]:
    return (read_arrays if Path(path).suffix == ".npz" else read_frame)(path)


def write_parquet(path: StrPath, table: "pa.Table", metadata: Mapping[str, Any] | None) -> None:
    import pyarrow.parquet as pq

    table = table.replace_schema_metadata({_METADATA_KEY: _versioned(metadata)})
    with atomic(path) as partial, partial.open("wb") as file:
        pq.write_table(table, file, compression="zstd", write_page_checksum=True)


def read_parquet(path: StrPath) -> tuple["pa.Table", Metadata]:
    import pyarrow.parquet as pq

    with _reading(path), pq.ParquetFile(path, page_checksum_verification=True) as file:
        metadata = _checked(path, file.schema_arrow.metadata[_METADATA_KEY.encode()])
        return file.read(), metadata


def read_metadata(path: StrPath) -> Metadata:
    """A stored file's metadata alone. The contents are not read."""
    with _reading(path):
        return _checked(path, _stored_metadata(path))


def written_with(path: StrPath) -> dict[str, str]:
    """The software of the process that stored a file."""
    with _reading(path):
        return dict(json.loads(_stored_metadata(path)).get(_WRITER_KEY, {}))


def check_fingerprint(path: StrPath, metadata: Mapping[str, Any], expected: str) -> None:
    if metadata.get("fingerprint") != expected:
        raise SkewcastError(
            f"{path} was made with other data, settings or code. Delete its folder and run again."
        )


def _stored_metadata(path: StrPath) -> str | bytes:
    if Path(path).suffix == ".npz":
        with open(path, "rb") as file, np.load(file) as archive:
            return str(archive[_METADATA_KEY])
    import pyarrow.parquet as pq

    return bytes(pq.read_schema(path).metadata[_METADATA_KEY.encode()])


def _versioned(metadata: Mapping[str, Any] | None) -> str:
    stamps = {"format_version": FORMAT_VERSION, _WRITER_KEY: versions.in_use()}
    return json.dumps({**(metadata or {}), **stamps})


def _checked(path: StrPath, stored: str | bytes) -> dict[str, Any]:
    metadata: dict[str, Any] = json.loads(stored)
    check_version(path, metadata.pop("format_version"))
    metadata.pop(_WRITER_KEY, None)
    return metadata


def check_version(path: StrPath, version: int) -> None:
    if version > FORMAT_VERSION:
        raise SkewcastError(
            f"{path} has format version {version}, and this skewcast reads up to "
            f"{FORMAT_VERSION}. Upgrade skewcast."
        )


@contextmanager
def _reading(path: StrPath) -> Iterator[None]:
    try:
        yield
    except (SkewcastError, MemoryError):
        raise
    except FileNotFoundError as error:
        raise SkewcastError(f"{path} does not exist.") from error
    except Exception as error:  # Damage surfaces as zip, Arrow, JSON, key and OS errors alike.
        raise SkewcastError(
            f"{path} is damaged ({error}). Delete it and run again to compute it anew."
        ) from error
