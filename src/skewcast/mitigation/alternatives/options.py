"""The options of a search."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from skewcast._utils.arguments import (
    fraction,
    real_number,
    refuse_threshold_with_share,
    whole_number,
)
from skewcast._utils.errors import SkewcastError


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of a search, most of which `AlternativeSearch` explains.

    `positive` and `favourable` are indices into the two sorted labels.
    """

    share: float | None
    max_loss: float
    threshold: float | None = None
    """The score from which the baseline gives the positive label. It replaces `share`."""
    rate: str = "selection_rate"
    positive: int = 1
    favourable: int = 1
    fixed: Collection[Any] = ()
    hidden: Collection[str] = ()
    """Columns that no model may use, besides the protected ones."""
    unused: Collection[str] = ()
    """Columns that the classifier accepts but does not use, so that dropping them is pointless."""
    own_decisions: bool = False
    """Whether the baseline follows its own `predict` when no share or threshold is given."""
    settings: Sequence[Mapping[str, Any]] = ()
    reference: Mapping[str, str] = field(default_factory=dict)
    seed: int
    n_jobs: int | None = None
    track: Callable[[Iterable[Any], int, str], Iterable[Any]] | None = None
    """Shows a progress bar. It takes the items, their number and a description."""

    def __post_init__(self) -> None:
        if self.threshold is not None:
            real_number(self.threshold, "The threshold")
            refuse_threshold_with_share(self.threshold, self.share)
        if self.share is not None:
            fraction(self.share, "The share to select")
        if not 0 <= real_number(self.max_loss, "max_loss") <= 0.5:
            raise SkewcastError(f"max_loss is an AUC from 0 to 0.5, not {self.max_loss}.")
        if self.n_jobs is not None and whole_number(self.n_jobs, "n_jobs") == 0:
            raise SkewcastError("n_jobs must be a number of cores, or -1 for all.")

    def favoured(self, share: float) -> float:
        """Convert the share that gets the second label to the favourable label's share, or back."""
        return share if self.favourable else 1 - share
