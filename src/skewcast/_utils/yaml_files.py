"""Reading and merging YAML files that a person typed."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from skewcast._utils.errors import SkewcastError


def load_yaml(path: str | Path, *, as_text: bool = False) -> Any:
    """Refuses a key that stands twice, of which PyYAML would keep the last.

    `as_text` keeps every value as it was typed: a firm called No, or the version 1.10. It also
    refuses a value that a # would cut short.
    """
    try:
        loader = (yaml.BaseLoader if as_text else yaml.SafeLoader)(Path(path).read_bytes())
        root = loader.get_single_node()
        for problem in _problems(root, as_text):
            raise yaml.YAMLError(problem)
        return None if root is None else loader.construct_document(root)
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise SkewcastError(f"Could not read {path}: {error}") from None


def read_yaml(path: str | Path) -> dict[str, Any]:
    settings = load_yaml(path)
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


def _problems(node: Any, as_text: bool) -> Iterator[str]:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _problems(item, as_text)
    elif isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if (name := str(key.value)) in lines:
                yield f"{name} stands in line {lines[name]}, and again in line {line}. Keep one."
            lines[name] = line
            yield from _problems(value, as_text)
    elif as_text and isinstance(node, yaml.ScalarNode) and node.style is None:
        end = node.end_mark
        if str(end.buffer)[end.pointer :].lstrip(" \t").startswith("#"):
            yield f"in line {end.line + 1}, a # would cut the text short. Put the text in quotes."
