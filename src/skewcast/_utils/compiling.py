"""What the functions that Numba compiles have in common.

Numba compiles each function on first use, and caches the result until that function's own file
changes. So after you edit this file, delete the `__pycache__` folders.
"""

from typing import Any

import numpy as np
from numba import njit

# NumPy's error model gives infinity or NaN instead of raising, which is how a diverged run shows.
# The only fast-math flag is "contract", which lets a multiplication and an addition be fused.
compiled = njit(cache=True, error_model="numpy", fastmath={"contract"})


@compiled
def exp_of_negative(x: Any) -> Any:
    """Return exp(x) for x up to 0, to six digits.

    Unlike the C library's exp, this can be vectorised, which makes it faster.
    """
    real = np.float32
    small = max(x, real(-32)) / real(32)
    series = real(1)
    for term in (8, 7, 6, 5, 4, 3, 2, 1):
        series = real(1) + series * small * real(1 / term)
    for _ in range(5):
        series *= series
    return series
