"""The settings that decide what a grid job computes.

They mirror the config as plain data: importing Pydantic would cost each job as much as fifty fits.
"""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Design:
    distribution_attribute: str
    share_attribute: str
    protocol: str
    test_fraction: float
    positive_share: float | None
    sampler: dict[str, Any]
    classifier: dict[str, Any] = field(default_factory=dict)
    """Left out for the steps before the fit, so that changing it does not rerun them."""

    @property
    def splits_first(self) -> bool:
        return self.protocol == "split_first"
