"""The three versions of the method: the authors' code, their paper's text, and a corrected one.

docs/adversarial.md says where the text and the code disagree.
"""

from dataclasses import dataclass, replace
from math import log

from skewcast.measures.counts import is_rare

NO_READER = -1
"""The iteration number of the baseline network, which has no Reader and is not trained further."""


@dataclass(frozen=True)
class Method:
    """The settings of the network, the Reader and the Feeder. The defaults are `corrected`."""

    hidden: tuple[int, ...] = (32,)
    dropout: float = 0.1
    learning_rate: float = 0.01
    beta_2: float = 0.999
    adversary_weight: float = 1.0
    """Lambda. The Reader's gradient is multiplied by minus this value on its way to the Target."""
    epochs: int = 30
    batch_size: int = 128
    attack_points: int = 10
    tune_surrogate: bool = False
    surrogate_rows: int | None = 2000
    """The most rows that the Feeder's SVM is trained on, since its time grows with their square."""
    cut: float = 0.0
    """The threshold in log-odds, above which a prediction is positive."""
    start: float = 0.0
    """The log-odds added to the initial bias of the Target's output."""

    # The remaining settings reproduce traits of the authors' code that `corrected` leaves out.
    high_above: float | None = None
    """If set, the Target is a regression of a risk score, and an output above this is positive."""
    head_per_attribute: bool = False
    """Whether the Reader predicts each attribute separately, rather than their intersection."""
    dropout_when_scoring: bool = False
    """Whether dropout stays on when the network is evaluated."""
    scheduler_sees_last_batch: bool = False
    """Whether the learning rate follows only the last validation batch, with the Reader's loss."""
    same_draws_every_round: bool = False
    """Whether every round and repeat uses the same random draws."""
    surrogate_labels: bool = False
    """Whether a new point gets the SVM's prediction as its target, rather than its source's target.
    """
    coin_flip_groups: bool = False
    """Whether a new point gets random categories, rather than those of its source."""


def suited_to(method: Method, base_rate: float, threshold: float | None = None) -> Method:
    """Return the method adapted to the share of positive outcomes, and to a threshold if given.

    If one outcome is rare, the threshold moves to the base rate and the Reader is weakened. The
    gradient of such a target is small, so a Reader at full weight would swamp it. The cheapest way
    to hide the groups is then to switch off every ReLU, and a network never recovers from that.
    """
    if is_rare(base_rate) and 0 < base_rate < 1:
        log_odds = log(base_rate / (1 - base_rate))
        weight = method.adversary_weight * 2 * min(base_rate, 1 - base_rate)
        method = replace(method, adversary_weight=weight, cut=log_odds, start=log_odds)
    return method if threshold is None else replace(method, cut=log(threshold / (1 - threshold)))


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
