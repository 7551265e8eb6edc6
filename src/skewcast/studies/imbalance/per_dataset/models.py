"""The steps `fit` and `score`, which work on the files of a single dataset."""

import json
from dataclasses import replace
from itertools import product

import numpy as np

from skewcast.data.datasets.dataset import concatenate
from skewcast.storage.files import write_text
from skewcast.storage.results import write_arrays
from skewcast.studies.imbalance import counts
from skewcast.studies.imbalance.fitting.classifier import Fit, make_classifier
from skewcast.studies.imbalance.mutation.pools import Pool, Split, pool_of
from skewcast.studies.imbalance.per_dataset.files import DatasetFiles
from skewcast.studies.imbalance.settings import Settings

_SCORED = {"rows": ["test", "population"]}
"""The categories of the column that says which set of rows a prediction belongs to."""


def fit(files: DatasetFiles, settings: Settings) -> None:
    """Fit the classifier, and write model.json and predictions.parquet."""
    pool, rows = _split_dataset(files)
    classifier = make_classifier(files.source, settings)
    (fitted,) = classifier.fit(pool, [rows])
    model: dict[str, object] = {"converged": fitted.converged, "iterations": fitted.iterations}
    if fitted.coefficients is not None:
        model["coefficients"] = classifier.encoder.in_original_units(fitted.coefficients)
    write_text(files.folder / "model.json", json.dumps(model, indent=2) + "\n")
    predicted = np.concatenate([fitted.test, fitted.population])
    columns = {
        "rows": np.repeat(np.arange(2, dtype=np.int16), [len(fitted.test), len(fitted.population)]),
        "prediction": predicted,
        "converged": np.full(len(predicted), fitted.converged),
    }
    files.write("predictions", columns, "fit", _SCORED)


def score(files: DatasetFiles) -> list[list[object]]:
    """Write the dataset's counts to counts.npz, and return them as the rows of a CSV table."""
    pool, rows = _split_dataset(files)
    stored = files.read("predictions", "fit", _SCORED)
    on_test = stored["rows"] == 0
    predicted = stored["prediction"]
    fitted = Fit(predicted[on_test], predicted[~on_test], bool(stored["converged"].all()))
    tallies = counts.Tally(pool.data), counts.Tally(files.source.population)
    counted = counts.score(rows, fitted, *tallies)
    metadata = {"fingerprint": files.fingerprints["score"]}
    write_arrays(files.folder / "counts.npz", counted.arrays(), metadata)

    schema = pool.data.schema
    columns = [*schema.protected, schema.target]
    groups = product(*(schema.nominal[name] for name in columns))
    cells = zip(groups, counted.training.ravel(), counted.test.reshape(-1, 2), strict=True)
    return [
        [*columns, "training rows", "test rows predicted negative", "test rows predicted positive"],
        *([*group, training, *test] for group, training, test in cells),
    ]


def _split_dataset(files: DatasetFiles) -> tuple[Pool, Split]:
    """Read the stored training and test rows, and return them as a pool with its split."""
    partitions = [files.read_dataset(name, "split") for name in ("training", "test")]
    data = concatenate(partitions)
    sizes = [len(partition) for partition in partitions]
    pool = replace(pool_of(data, files.source, files.design), partition_sizes=sizes)
    return pool, Split(files.identity, *np.split(np.arange(len(data)), sizes[:1]))
