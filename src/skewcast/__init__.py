"""Does imbalance across intersecting protected groups forecast an unfair classifier?

Each workflow job imports this package, so it imports nothing heavy itself.
"""

from skewcast.errors import SkewcastError

__version__ = "0.1.0"
__all__ = ["SkewcastError"]
