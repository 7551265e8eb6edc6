"""Run one repeat of an experiment, with a network for each optimised set of attributes."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from skewcast._utils.randomness import stream
from skewcast.adversarial.examples import encode, split_rows
from skewcast.adversarial.feeder import feed
from skewcast.adversarial.loop import Checkpoint, confusion, stacked_rounds
from skewcast.adversarial.presets import NO_READER, PRESETS, Method, suited_to
from skewcast.data.datasets.dataset import Dataset


def method_for(settings: Mapping[str, Any]) -> Method:
    """Return the preset's training method, with the config's changes applied."""
    changes: dict[str, Any] = {**settings["schedule"], "tune_surrogate": settings["tune_surrogate"]}
    if settings["adversary_weight"] is not None:
        changes["adversary_weight"] = settings["adversary_weight"]
    if settings["risk_score"]:
        changes["high_above"] = settings["risk_score"]["high_above"]
    if not settings["feeder"]:
        changes["attack_points"] = 0
    return replace(PRESETS[settings["preset"]], **changes)


def run(data: Dataset, settings: Mapping[str, Any], repeat: int) -> pd.DataFrame:
    """Return a row for each optimised set of attributes and iteration.

    Each row holds the confusion counts of the test rows, for the groups of all protected
    attributes.
    """
    method = method_for(settings)
    seed = (settings["seed"], repeat)
    parts = split_rows(len(data), *seed, data.persons)
    if score := settings["risk_score"]:
        examples = encode(data, scale_by=slice(None), score_column=score["column"])
    else:
        examples = encode(data, scale_by=parts[0])
        method = suited_to(method, float(data.target[parts[0]].mean()))
    training, validation, test = (examples[rows] for rows in parts)
    # The Target is scored against the real outcome, even if it was trained on a risk score.
    test = replace(test, target=data.target[parts[2]].astype(np.float32))

    def row(checkpoint: Checkpoint, iteration: int) -> dict[str, object]:
        predicted = checkpoint.predict(test.features, stream("scoring", *seed, iteration))
        return {
            "iteration": iteration,
            "adversarial_fraction": checkpoint.training_rows / len(training) - 1,
            "diverged": checkpoint.diverged,
            "test": confusion(test, predicted).ravel().astype(np.int32),
        }

    ((unmitigated,),) = stacked_rounds([training], validation, method, seed, [[]])
    grown = islice(feed(training, method, stream("feeder", *seed)), settings["iterations"])
    chosen = [list(map(data.schema.protected.index, names)) for names in settings["optimize"]]
    runs = zip(*stacked_rounds(grown, validation, method, seed, chosen), strict=True)
    rows = []
    for names, checkpoints in zip(settings["optimize"], runs, strict=True):
        for iteration, checkpoint in enumerate([unmitigated, *checkpoints], start=NO_READER):
            rows.append({"optimized": "_".join(names), **row(checkpoint, iteration)})
    table = pd.DataFrame(rows).assign(repeat=repeat)
    table.attrs["distribution"] = _distribution(data, score and score["column"])
    return table


def _distribution(data: Dataset, score_column: str | None) -> dict[str, Any]:
    """Count the values that the Target is trained on, for each category of each attribute."""
    schema = data.schema
    if score_column:
        scores = data.numeric[:, schema.numeric.index(score_column)]
        values, codes = np.unique(scores.round(), return_inverse=True)
        labels = [f"{value:g}" for value in values]
    else:
        labels = schema.nominal[schema.target]
        codes = data.target.astype(np.intp)
    counts = {
        name: {
            label: np.bincount(codes[data.column(name) == code], minlength=len(labels)).tolist()
            for code, label in enumerate(schema.nominal[name])
        }
        for name in schema.protected
    }
    return {"column": score_column or schema.target, "values": labels, "counts": counts}
