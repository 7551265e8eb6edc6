"""Write the methods section of the adversarial study."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from skewcast._utils.errors import counted
from skewcast.adversarial.presets import PRESETS
from skewcast.data.groups import group_name
from skewcast.pipeline.methods_section import methods_section
from skewcast.reporting.names import in_words
from skewcast.storage.results import Metadata

_READINGS = {
    "released": "as in their released code",
    "paper_text": "with the settings that their paper prints",
    "corrected": "with one Reader for the intersection, and added points that keep their labels",
}


def methods(counts: pd.DataFrame, record: Metadata) -> str:
    settings = record["settings"]
    measured = in_words(map(group_name, settings["measure"]))
    measures = [
        f"We run {counted(settings['repeats'], 'repeat')} (seed {settings['seed']}). Each repeat "
        "makes a new split of the rows, with 70% for training, 10% for validation and 20% for "
        "testing.",
        f"We measure fairness on the test rows, by {measured}.",
        "The differential fairness ratio is exp(−ε), where ε is the largest log ratio of two "
        "groups' smoothed rates of either decision.",
        f"Of {len(counts):,} models, {counts.diverged.sum():,} diverged and are left out of all "
        "means.",
    ]
    return methods_section(record, {"Models": training_sentences(settings), "Measures": measures})


def training_sentences(settings: Mapping[str, Any]) -> Iterator[str]:
    """Describe the networks and their schedules, from an `adversarial` section."""
    preset, score = settings["preset"], settings["risk_score"]
    yield f"We follow Regunath and Vandenbussche (2021), {_READINGS[preset]}."
    yield network_sentence(preset, PRESETS[preset].learning_rate)
    if preset != "corrected":
        leaked = f" Its inputs include {in_words(score['leaked'])}." if score["leaked"] else ""
        yield (
            f"It regresses {score['column']}, and an output above {score['high_above']:g} counts "
            f"as positive.{leaked}"
        )
    given = settings["adversary_weight"]
    weight = PRESETS[preset].adversary_weight if given is None else given
    scaled = ", scaled down if one outcome has under 20% of the rows" * (preset == "corrected")
    yield (
        f"The Reader's gradient is reversed with the weight λ = {weight:g}{scaled}. We train "
        f"against {in_words(map(group_name, settings['optimize']))}."
    )
    surrogate = "are searched in every iteration" if settings["tune_surrogate"] else "are fixed"
    yield f"The Feeder attacks an SVM whose C and γ {surrogate}."
    for number, schedule in enumerate(settings["experiments"], start=1):
        yield f"Experiment {number} has {schedule_in_words(settings['iterations'], schedule)}."


def network_sentence(preset: str, learning_rate: object) -> str:
    method = PRESETS[preset]
    layers = "a hidden layer" if len(method.hidden) == 1 else "hidden layers"
    return (
        f"The network has {layers} of {in_words(method.hidden)} units and a dropout of "
        f"{method.dropout:g}, and Adam trains it at a learning rate of {learning_rate}."
    )


def schedule_in_words(iterations: int, schedule: Mapping[str, int]) -> str:
    return (
        f"{iterations} iterations of {schedule['epochs']} epochs, in batches of "
        f"{schedule['batch_size']:,} rows, and the Feeder adds {schedule['attack_points']} points "
        "after each"
    )
