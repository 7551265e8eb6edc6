"""Conversion between NumPy arrays and Parquet files, without importing pandas.

Arrow's usual conversions import pandas, which takes longer than all four steps of a dataset. This
module works on Arrow's buffers instead.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from skewcast.storage.results import Metadata, read_parquet, write_parquet


def write_columns(
    path: Path,
    columns: Mapping[str, np.ndarray],
    labels: Mapping[str, list[str]],
    metadata: Metadata,
) -> None:
    """Write arrays to a Parquet file.

    A column that has an entry in `labels` holds integer codes, and is stored as those categories.
    """
    arrays = [
        pa.DictionaryArray.from_arrays(_array(values), _strings(labels[name]))
        if name in labels
        else _array(values)
        for name, values in columns.items()
    ]
    write_parquet(path, pa.Table.from_arrays(arrays, list(columns)), metadata)


def read_columns(
    path: Path, labels: Mapping[str, list[str]]
) -> tuple[dict[str, np.ndarray], Metadata]:
    """Read the arrays and the metadata of a Parquet file.

    A column that has an entry in `labels` is returned as integer codes into that entry.
    """
    table, metadata = read_parquet(path)
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        parts: list[np.ndarray] = []
        for chunk in column.chunks:
            if name in labels:
                codes = np.array(
                    list(map(labels[name].index, chunk.dictionary.to_pylist())), np.int16
                )
                parts.append(codes[np.from_dlpack(chunk.indices).astype(np.intp)])
            else:
                is_flag = pa.types.is_boolean(chunk.type)
                parts.append(np.array(chunk.to_pylist()) if is_flag else np.from_dlpack(chunk))
        columns[name] = np.concatenate(parts)
    return columns, metadata


def _array(values: np.ndarray) -> pa.Array:
    packed = np.packbits(values, bitorder="little") if values.dtype == bool else values.copy()
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(packed)])


def _strings(texts: list[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))
    )
