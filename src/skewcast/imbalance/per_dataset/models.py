"""The steps `fit` and `score` on one dataset's files."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from skewcast.data.dataset import concatenate
from skewcast.imbalance import counts
from skewcast.imbalance.design import ClassifierSettings
from skewcast.imbalance.fitting.classifier import Fit, make_classifier
from skewcast.imbalance.mutation.pools import Pool, Split, pool_of
from skewcast.imbalance.per_dataset.files import DatasetFiles
from skewcast.storage import write_text


def fit(files: DatasetFiles, settings: ClassifierSettings) -> None:
    pool, rows = _split_dataset(files)
    classifier = make_classifier(files.source, settings)
    (fitted,) = classifier.fit(pool, [rows])
    model: dict[str, object] = {"converged": fitted.converged, "iterations": fitted.iterations}
    if fitted.coefficients is not None:
        model["coefficients"] = classifier.encoder.in_original_units(fitted.coefficients)
    write_text(files.folder / "model.json", json.dumps(model, indent=2) + "\n")
    predictions = pd.concat(
        pd.DataFrame({"rows": name, "prediction": predicted, "converged": fitted.converged})
        for name, predicted in (("test", fitted.test), ("population", fitted.population))
    )
    files.write("predictions", predictions, "fit")


def score(files: DatasetFiles) -> pd.DataFrame:
    """Store the counts, and return them as a table for people."""
    pool, rows = _split_dataset(files)
    stored = files.read("predictions", "fit")
    on_test, predicted = (stored.rows == "test").to_numpy(), stored.prediction.to_numpy()
    fitted = Fit(predicted[on_test], predicted[~on_test], bool(stored.converged.all()))
    tallies = counts.Tally(pool.data), counts.Tally(files.source.population)
    counted = counts.score(rows, fitted, *tallies)
    metadata = {"fingerprint": files.fingerprints["score"]}
    counts.save_counts(files.folder / "counts.npz", counted, metadata)

    schema = pool.data.schema
    columns = [*schema.protected, schema.target]
    groups = pd.MultiIndex.from_product([schema.nominal[name] for name in columns], names=columns)
    table = {
        "training rows": counted.training.ravel(),
        "test rows predicted negative": counted.test[..., 0].ravel(),
        "test rows predicted positive": counted.test[..., 1].ravel(),
    }
    return pd.DataFrame(table, index=groups).reset_index()


def _split_dataset(files: DatasetFiles) -> tuple[Pool, Split]:
    """The stored training and test rows, as a pool of their own."""
    partitions = [files.read_dataset(name, "split") for name in ("training", "test")]
    data, sizes = concatenate(partitions), [len(partition) for partition in partitions]
    pool = replace(pool_of(data, files.source, files.design), partition_sizes=sizes)
    return pool, Split(files.identity, *np.split(np.arange(len(data)), sizes[:1]))
