"""The three readings of the method. docs/adversarial.md says where text and code disagree."""

from dataclasses import dataclass, replace

NO_READER = -1
"""The iteration of the network that is trained first, without a Reader, and then discarded."""


@dataclass(frozen=True)
class Method:
    hidden: tuple[int, ...] = (32,)
    dropout: float = 0.1
    learning_rate: float = 0.01
    beta_2: float = 0.999
    adversary_weight: float = 1.0
    """Lambda: the Reader's gradient reaches the Target multiplied by minus this."""
    epochs: int = 30
    batch_size: int = 128
    attack_points: int = 10
    tune_surrogate: bool = False
    surrogate_rows: int | None = 2000
    """The most rows that the Feeder's SVM is trained on; its time grows with their square."""

    # What the authors' code does, and `corrected` does not.
    high_above: float | None = None
    """If set, the Target regresses a risk score, and an output above this is a positive."""
    head_per_attribute: bool = False
    dropout_when_scoring: bool = False
    scheduler_sees_last_batch: bool = False
    same_draws_every_round: bool = False
    surrogate_labels: bool = False
    coin_flip_groups: bool = False


_RELEASED = Method(
    adversary_weight=50.0,
    surrogate_rows=None,
    high_above=4.0,
    head_per_attribute=True,
    dropout_when_scoring=True,
    scheduler_sees_last_batch=True,
    same_draws_every_round=True,
    surrogate_labels=True,
    coin_flip_groups=True,
)

PRESETS = {
    "released": _RELEASED,
    "paper_text": replace(
        _RELEASED,
        hidden=(32, 32, 32),
        dropout=0.0,
        learning_rate=0.1,
        beta_2=0.9999,
        surrogate_labels=False,
    ),
    "corrected": Method(),
}
