"""Reading and merging YAML files that were written by hand."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from skewcast._utils.errors import SkewcastError


def load_yaml(path: str | Path, *, as_text: bool = False, with_comments: bool = False) -> Any:
    """Load a YAML file, refusing a repeated key, whose last value PyYAML would silently keep.

    With `as_text`, every value stays as it was typed, such as a firm called No or the version 1.10.
    A # after an unquoted value is then refused, since it is probably part of the value.
    `with_comments` allows such a # if a space follows it.
    """
    try:
        loader = (yaml.BaseLoader if as_text else yaml.SafeLoader)(Path(path).read_bytes())
        root = loader.get_single_node()
        cutting = (r"#\S" if with_comments else "#") if as_text else None
        for problem in _problems(root, cutting):
            raise yaml.YAMLError(problem)
        return None if root is None else loader.construct_document(root)
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise SkewcastError(f"Could not read {path}: {error}") from None


def read_yaml(path: str | Path) -> dict[str, Any]:
    """Load a config file, which must hold a mapping."""
    settings = load_yaml(path)
    if not isinstance(settings, dict):
        raise SkewcastError(f"The config {path} must be a mapping of keys to values.")
    return settings


def in_one_line(value: Any) -> str:
    """Return a value as one line of YAML, quoting any text that YAML would otherwise misread."""
    options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": 10**9}
    return str(yaml.safe_dump([value], default_flow_style=True, **options)).strip()[1:-1]


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Merge as `--configfile` does: mappings are merged key by key, and other values replaced."""
    merged = dict(base)
    for key, value in changes.items():
        both_mappings = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = overlay(base[key], value) if both_mappings else value
    return merged


def nested(dotted_key: str, value: Any) -> dict[str, Any]:
    """Return the mapping that sets one key, such as `{"a": {"b": value}}` for `"a.b"`."""
    key, _, rest = dotted_key.partition(".")
    return {key: nested(rest, value) if rest else value}


def _problems(node: Any, cutting: str | None) -> Iterator[str]:
    """Yield a message for each repeated key, and for each value that a # would cut short.

    `cutting` is the pattern of a comment that is more likely to be part of the value before it.
    """
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _problems(item, cutting)
    elif isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if (name := str(key.value)) in lines:
                yield f"{name} stands in line {lines[name]}, and again in line {line}. Keep one."
            lines[name] = line
            yield from _problems(value, cutting)
    elif cutting and isinstance(node, yaml.ScalarNode) and node.style is None:
        end = node.end_mark
        if re.match(cutting, str(end.buffer)[end.pointer :].lstrip(" \t")):
            yield f"in line {end.line + 1}, a # would cut the text short. Put the text in quotes."
