"""Support for an imbalanced-learn style sampler that the config names by import path."""

from inspect import signature

import numpy as np

from skewcast._utils.errors import SkewcastError
from skewcast._utils.own_code import built, imported
from skewcast.data.datasets.dataset import Dataset, Rows
from skewcast.studies.imbalance.mutation.source import Partition


def by_import_path(real: Partition, sizes: Rows, rng: np.random.Generator) -> Dataset:
    """Resize each category of the distribution attribute with the user's sampler.

    An over-sampler only grows categories, and an under-sampler only shrinks them. Rows are then
    dropped or copied at random until every category has exactly the requested size.
    """
    path = real.sampler["name"]
    classes = real.data.column(real.attribute)
    current = np.bincount(classes, minlength=len(sizes))
    factory = imported(path)
    shrinks = getattr(factory, "_sampling_type", "") == "under-sampling"
    changed = (sizes > 0) & (sizes < current) if shrinks else (sizes > current) & (current > 1)
    data = real.data
    state = int(rng.integers(2**31))
    if changed.any():
        strategy = {int(code): int(sizes[code]) for code in np.flatnonzero(changed)}
        try:
            one_hot = "categorical_features" not in signature(factory).parameters
            data = _resampled(real, one_hot, sampling_strategy=strategy, random_state=state)
        except Exception as error:  # A user's class can fail in any way.
            raise SkewcastError(
                f"{path} failed on categories with {current.tolist()} rows: {error}"
            ) from error
    # Some samplers, such as ADASYN, only approximate the sizes that they are asked for.
    made = [np.flatnonzero(data.column(real.attribute) == code) for code in range(len(sizes))]
    exact = [np.resize(rng.permutation(rows), n) for rows, n in zip(made, sizes, strict=True)]
    if any(n and not len(rows) for rows, n in zip(made, sizes, strict=True)):
        raise SkewcastError(f"{path} removed every row of a category that should keep some.")
    return data.take(np.concatenate(exact))


def _resampled(real: Partition, one_hot: bool, **options: object) -> Dataset:
    """Run the user's sampler on a partition, and convert its output back to a dataset.

    `one_hot` is for samplers that do not support categorical features. The nominal columns are then
    passed as indicators, and each new row gets the category whose indicator is largest.
    """
    data = real.data
    schema = real.data.schema
    others = [name for name in schema.nominal if name != real.attribute]
    blocks = [
        np.eye(len(schema.nominal[name]))[data.column(name)]
        if one_hot
        else data.column(name)[:, None]
        for name in others
    ]
    first = len(schema.numeric)
    widths = [block.shape[1] for block in blocks]
    nominal = list(range(first, first + sum(widths)))
    sampler = built(
        real.sampler["name"], real.sampler["parameters"], categorical_features=nominal, **options
    )
    rows, classes = sampler.fit_resample(
        np.hstack([data.numeric, *blocks]), data.column(real.attribute)
    )
    numeric, *parts = np.hsplit(np.asarray(rows, dtype=float), np.cumsum([first, *widths[:-1]]))
    codes = [part.argmax(axis=1) if one_hot else part[:, 0] for part in parts]
    codes.insert(schema.position(real.attribute), classes)
    return Dataset(schema, np.ascontiguousarray(numeric), np.column_stack(codes).astype(np.int16))
