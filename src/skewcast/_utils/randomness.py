"""Random streams that depend on what is being drawn, never on when or where."""

import hashlib
import json

import numpy as np


def stream(*identity: str | int | float) -> np.random.Generator:
    """The generator that belongs to an identity, such as ("resample", seed, distribution, p)."""
    digest = hashlib.sha256(json.dumps(identity).encode()).digest()
    return np.random.Generator(np.random.SFC64(int.from_bytes(digest[:16], "little")))
