"""The settings that decide what a grid job computes.

They mirror the config as plain data: importing Pydantic would cost each job as much as fifty fits.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self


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

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """From the config's whole `imbalance` section."""
        return cls(**{each.name: settings[each.name] for each in fields(cls)})

    @property
    def splits_first(self) -> bool:
        return self.protocol == "split_first"
