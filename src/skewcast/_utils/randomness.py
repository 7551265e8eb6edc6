"""Random number generators that depend on what is drawn, and never on the order of the jobs."""

import hashlib
import json

import numpy as np


def stream(*identity: str | int | float) -> np.random.Generator:
    """Return the generator for an identity, such as `("resample", seed, distribution, p)`.

    The same identity always gives the same numbers, so changing any part of it changes results.
    """
    digest = hashlib.sha256(json.dumps(identity).encode()).digest()
    return np.random.Generator(np.random.SFC64(int.from_bytes(digest[:16], "little")))
