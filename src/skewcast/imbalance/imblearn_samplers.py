"""imbalanced-learn's samplers, as alternatives to the default SMOTE."""

import numpy as np

from skewcast.data.dataset import Dataset, Rows


def resize_classes(
    data: Dataset, attribute: str, sizes: Rows, name: str, k: int, rng: np.random.Generator
) -> Dataset:
    """Shrink classes at random, and grow them by SMOTENC or, for "random", by copies."""
    from imblearn.over_sampling import SMOTENC, RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    state = int(rng.integers(2**31))
    n_numeric = data.numeric.shape[1]
    rows, classes = np.hstack([data.numeric, data.codes]), data.column(attribute)
    current = np.bincount(classes, minlength=len(sizes))
    for code in np.flatnonzero(sizes > current):
        target = {code: sizes[code]}
        if name == "smotenc" and current[code] > 1 and n_numeric:
            sampler = SMOTENC(
                list(range(n_numeric, rows.shape[1])),
                sampling_strategy=target,
                k_neighbors=min(k, int(current[code]) - 1),
                random_state=state,
            )
        else:
            sampler = RandomOverSampler(sampling_strategy=target, random_state=state)
        rows, classes = sampler.fit_resample(rows, classes)
    smaller = {code: sizes[code] for code in np.flatnonzero(sizes < current)}
    if smaller:
        sampler = RandomUnderSampler(sampling_strategy=smaller, random_state=state)
        rows, classes = sampler.fit_resample(rows, classes)
    numeric = np.ascontiguousarray(rows[:, :n_numeric])
    return Dataset(data.schema, numeric, rows[:, n_numeric:].astype(np.int16))
