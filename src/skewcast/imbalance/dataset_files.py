"""The experiment one step and one dataset at a time, through files that a user can open.

Each file records a fingerprint of the settings and code behind it. A step checks its inputs'
fingerprints, so files of different settings cannot mix even if Snakemake's own records are lost.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skewcast.data.dataset import Dataset, concatenate
from skewcast.imbalance import mutation
from skewcast.imbalance.classifier import Fit, make_classifier
from skewcast.imbalance.counts import Tally, save_counts, score
from skewcast.imbalance.design import Design
from skewcast.imbalance.grid import Identity, Mix
from skewcast.imbalance.source import Source
from skewcast.reporting.tables import write_csv
from skewcast.storage import check_fingerprint, read_frame, write_frame, write_text


@dataclass(frozen=True)
class DatasetFiles:
    folder: Path
    identity: Identity
    source: Source
    design: Design
    fingerprints: dict[str, str]
    """By step."""

    def mutate(self) -> None:
        seed, distribution, permutation, _ = self.identity
        pool = mutation.make_pool(self.source, self.design, seed, Mix(distribution, permutation))
        mutated = pool.data.take(mutation.mutate(pool, self.identity))
        self._write("mutated", mutated.to_frame(), "mutate")

    def split(self) -> None:
        data = self._dataset("mutated", "mutate")
        pool = mutation.pool_of(data, self.source, self.design)
        parts = mutation.split(np.arange(len(data)), pool, self.design, self.identity)
        self._write("training", data.take(parts.training).to_frame(), "split")
        self._write("test", data.take(parts.test).to_frame(), "split")

    def fit(self) -> None:
        pool, parts = self._split_dataset()
        classifier = make_classifier(self.source, self.design.classifier)
        (fit,) = classifier.fit(pool, [parts])
        model: dict[str, Any] = {"converged": fit.converged, "iterations": fit.iterations}
        if fit.coefficients is not None:
            model["coefficients"] = classifier.encoder.in_original_units(fit.coefficients)
        write_text(self.folder / "model.json", json.dumps(model, indent=2) + "\n")
        predictions = pd.concat(
            pd.DataFrame({"rows": rows, "prediction": predicted, "converged": fit.converged})
            for rows, predicted in (("test", fit.test), ("population", fit.population))
        )
        self._write("predictions", predictions, "fit")

    def score(self) -> None:
        pool, parts = self._split_dataset()
        stored = self._read("predictions", "fit")
        on_test, predicted = (stored.rows == "test").to_numpy(), stored.prediction.to_numpy()
        fit = Fit(predicted[on_test], predicted[~on_test], bool(stored.converged.all()))
        counts = score(parts, fit, Tally(pool.data), Tally(self.source.population))
        save_counts(self.folder / "counts.npz", counts, {"fingerprint": self.fingerprints["score"]})

        schema = pool.data.schema
        columns = [*schema.protected, schema.target]
        groups = pd.MultiIndex.from_product([schema.nominal[c] for c in columns], names=columns)
        table = {
            "training rows": counts.training.ravel(),
            "test rows predicted negative": counts.test[..., 0].ravel(),
            "test rows predicted positive": counts.test[..., 1].ravel(),
        }
        write_csv(self.folder / "counts.csv", pd.DataFrame(table, index=groups).reset_index())

    def _split_dataset(self) -> tuple[mutation.Pool, mutation.Split]:
        """The stored training and test rows, as a pool of their own."""
        sides = [self._dataset(name, "split") for name in ("training", "test")]
        data, sizes = concatenate(sides), [len(side) for side in sides]
        is_rare = data.column(self.design.share_attribute) == self.source.rare_class
        rows = np.split(np.arange(len(data)), sizes[:1])
        return mutation.Pool(data, sizes, is_rare), mutation.Split(self.identity, *rows)

    def _dataset(self, name: str, step: str) -> Dataset:
        return Dataset.from_frame(self._read(name, step), self.source.training.schema)

    def _read(self, name: str, step: str) -> pd.DataFrame:
        path = self.folder / f"{name}.parquet"
        frame, metadata = read_frame(path)
        check_fingerprint(path, metadata, self.fingerprints[step])
        return frame

    def _write(self, name: str, frame: pd.DataFrame, step: str) -> None:
        metadata = {"fingerprint": self.fingerprints[step], **self.identity._asdict()}
        write_frame(self.folder / f"{name}.parquet", frame, metadata)
