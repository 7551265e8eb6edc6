"""Storing arrays and tables with metadata and a format version, and checking them on reading."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skewcast._utils.errors import SkewcastError
from skewcast.storage import versions
from skewcast.storage.files import StrPath, atomic
from skewcast.storage.migrations import stored_record

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

FORMAT_VERSION = 1
_METADATA_KEY = "skewcast"
_WRITER_KEY = "written_with"

Metadata = Any
"""Any JSON value. Only the module that stored it knows its structure."""


class Collected(NamedTuple):
    """A study's result, ready for `write_stored`."""

    contents: Any
    record: dict[str, Any]
    warnings: Sequence[str] = ()


def write_arrays(
    path: StrPath, arrays: Mapping[str, NDArray[Any]], metadata: Mapping[str, Any] | None = None
) -> None:
    """Store arrays as `.npz`, which a job can read without importing pandas or Arrow."""
    contents: dict[str, Any] = {**arrays, _METADATA_KEY: np.array(_versioned(metadata))}
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, **contents)


def read_arrays(path: StrPath) -> tuple[dict[str, NDArray[Any]], Metadata]:
    """Return the arrays and the metadata that `write_arrays` stored."""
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
    """Return the table and the metadata that `write_frame` stored."""
    table, metadata = read_parquet(path)
    return table.to_pandas(), metadata


def write_stored(path: StrPath, contents: Any, metadata: Mapping[str, Any]) -> None:
    """Store a study's result: as arrays if the path ends in `.npz`, and otherwise as a table."""
    (write_arrays if Path(path).suffix == ".npz" else write_frame)(path, contents, metadata)


def read_stored(path: StrPath) -> tuple[Any, Metadata]:
    """Return the contents and the metadata that `write_stored` stored."""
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
    """Return a stored file's metadata, without reading its contents."""
    with _reading(path):
        return _checked(path, _stored_metadata(path))


def written_with(path: StrPath) -> dict[str, str]:
    """Return the versions of Python and the libraries that wrote a stored file."""
    with _reading(path):
        return dict(json.loads(_stored_metadata(path)).get(_WRITER_KEY, {}))


def check_fingerprint(path: StrPath, metadata: Mapping[str, Any], expected: str) -> None:
    """Raise an error if a stored file was made from other data, settings or code."""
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
    """Return metadata as JSON, with the format version and the software versions added."""
    stamps = {"format_version": FORMAT_VERSION, _WRITER_KEY: versions.in_use()}
    return json.dumps({**(metadata or {}), **stamps})


def _checked(path: StrPath, stored: str | bytes) -> dict[str, Any]:
    """Parse stored metadata, check its format version, and update it if it is old."""
    metadata: dict[str, Any] = json.loads(stored)
    check_version(path, metadata.pop("format_version"))
    metadata.pop(_WRITER_KEY, None)
    return stored_record(metadata)


def check_version(path: StrPath, version: int) -> None:
    """Raise an error if a file's format is newer than this release can read."""
    if version > FORMAT_VERSION:
        raise SkewcastError(
            f"{path} has format version {version}, and this skewcast reads up to "
            f"{FORMAT_VERSION}. Upgrade skewcast."
        )


@contextmanager
def _reading(path: StrPath) -> Iterator[None]:
    """Turn any failure to read a stored file into an error that says what to do."""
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
