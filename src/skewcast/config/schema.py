"""The whole config, and the messages for a wrong one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import ValidationError, model_validator
from pydantic_core import ErrorDetails

from skewcast.config.base import DistinctList, Key, Section
from skewcast.config.datasets import DatasetConfig
from skewcast.config.imbalance import ImbalanceConfig
from skewcast.errors import SkewcastError, listing

Study = Literal["imbalance"]


class Config(Section):
    format_version: Literal[1]
    studies: DistinctList[Study]
    datasets: dict[Key, DatasetConfig]
    imbalance: ImbalanceConfig

    @model_validator(mode="after")
    def _sections_fit_their_datasets(self) -> Self:
        self.resolved_imbalance()
        return self

    def dataset(self, name: str) -> DatasetConfig:
        if name not in self.datasets:
            raise ValueError(
                f"dataset: {name!r} is not under datasets. Allowed: {listing(self.datasets)}"
            )
        return self.datasets[name]

    def resolved_imbalance(self) -> ImbalanceConfig:
        try:
            return self.imbalance.resolved(self.dataset(self.imbalance.dataset))
        except ValueError as error:
            raise ValueError(f"imbalance.{error}") from error


def load_config(defaults: Path, local: Path, overrides: Mapping[str, Any]) -> Config:
    """The bundled defaults, then the working folder's config, then the command line's."""
    settings = read_yaml(defaults)
    if local.is_file():
        settings = overlay(settings, read_yaml(local))
    return validate(overlay(settings, overrides))


def validate(settings: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        problems = "\n".join(f"  {_describe(problem)}" for problem in error.errors())
        raise SkewcastError(f"The config is not valid:\n{problems}") from None


def read_yaml(path: str | Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(Path(path).read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise SkewcastError(f"Could not read the config {path}: {error}") from None
    if not isinstance(settings, dict):
        raise SkewcastError(f"The config {path} must be a mapping of keys to values.")
    return settings


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Merge as `--configfile` does: mappings key by key, while all else is replaced."""
    merged = dict(base)
    for key, value in changes.items():
        both_mappings = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = overlay(base[key], value) if both_mappings else value
    return merged


def _describe(problem: ErrorDetails) -> str:
    path = [str(part) for part in problem["loc"]]
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if problem["type"] == "unknown_key":
        path.append(problem["ctx"]["key"])
    elif not isinstance(problem["input"], dict):
        message += f" (got {problem['input']!r})"
    return f"{'.'.join(path)}: {message}" if path else message
