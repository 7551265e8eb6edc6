"""Naming groups."""

import json
from collections.abc import Sequence


def group_name(labels: Sequence[str]) -> str:
    """Join a group's labels. Quoting those that hold a joining sign keeps distinct groups apart."""
    if len(labels) == 1:
        return labels[0]
    return " × ".join(
        json.dumps(label, ensure_ascii=False) if "×" in label or '"' in label else label
        for label in labels
    )
