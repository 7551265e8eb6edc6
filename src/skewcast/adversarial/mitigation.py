"""One repeat of one mitigation case: the corrected method and its rivals, on the same split."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from skewcast.adversarial import baselines
from skewcast.adversarial.baselines import PlainNetwork, Predictor, network_predictor
from skewcast.adversarial.examples import Examples, encode, split_rows
from skewcast.adversarial.feeder import feed
from skewcast.adversarial.loop import Checkpoint, confusion, rounds
from skewcast.adversarial.presets import PRESETS
from skewcast.adversarial.selection import stop_on_validation
from skewcast.data.dataset import Dataset
from skewcast.randomness import stream


def run_case(data: Dataset, settings: dict[str, Any], repeat: int) -> pd.DataFrame:
    """A row for each method and setting, with its validation and test counts if it gave a model."""
    method, seed = replace(PRESETS["corrected"], **settings["schedule"]), (settings["seed"], repeat)
    parts = split_rows(len(data), *seed)
    chosen = [data.schema.protected.index(name) for name in settings["attributes"]]

    def split(without: list[str]) -> list[Examples]:
        examples = encode(data, scale_by=parts[0], without=without).by(chosen)
        return [examples[rows] for rows in parts]

    training, *held_out = split(without=[])
    state = int(stream("baselines", *seed).integers(2**31))

    def plain(examples: Examples, weights: Any = None) -> Predictor:
        model = PlainNetwork(method, state).fit(examples.features, examples.target, weights)
        return network_predictor(model)

    unaware_training, *unaware_held_out = split(without=settings["attributes"])
    rows = [
        _row("unmitigated", "network", plain(training), held_out),
        _row("unaware", "network", plain(unaware_training), unaware_held_out),
        _row("reweighting", "network", plain(training, baselines.reweighting(training)), held_out),
    ]
    for name, setting, predictor in baselines.fairlearn_baselines(
        training, method, settings["parity_bounds"], state
    ):
        rows.append(_row(name, setting, predictor, held_out))

    grown = list(islice(feed(training, method, stream("feeder", *seed)), settings["iterations"]))
    for weight in settings["adversary_weights"]:
        swept = replace(method, adversary_weight=weight, learning_rate=settings["learning_rate"])
        checkpoints = list(rounds(grown, held_out[0], swept, seed))
        kept = stop_on_validation(checkpoints, held_out[0])
        predictor = None if kept is None else _predictor(checkpoints[kept])
        row = _row("ethical_adversary", f"λ = {weight:g}", predictor, held_out)
        rows.append({**row, "adversary_weight": weight, "iteration": kept})
    return pd.DataFrame(rows).astype({"iteration": float}).assign(repeat=repeat)


def _predictor(checkpoint: Checkpoint) -> Predictor:
    return lambda examples: checkpoint.predict(examples.features)


def _row(
    name: str, setting: str, predictor: Predictor | None, held_out: list[Examples]
) -> dict[str, Any]:
    row: dict[str, Any] = {"method": name, "setting": setting, "failed": predictor is None}
    for part, examples in zip(("validation", "test"), held_out, strict=True):
        # Without a model the counts are all zero, which makes every metric undefined.
        rows = examples if predictor else examples[:0]
        predicted = predictor(rows) if predictor else np.zeros(0, dtype=bool)
        row[part] = confusion(rows, predicted).ravel().astype(np.int32)
    return row
