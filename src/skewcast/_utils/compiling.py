"""What the compiled kernels share.

Numba compiles each on first use, and keeps the result until the kernel's own file changes. After an
edit to this file, delete the `__pycache__` folders.
"""

from typing import Any

import numpy as np
from numba import njit

# As in NumPy, an overflow gives infinity or NaN, by which a diverged run is found.
# "contract" only lets a product and a sum be one instruction.
compiled = njit(cache=True, error_model="numpy", fastmath={"contract"})


@compiled
def exp_of_negative(x: Any) -> Any:
    """For x up to 0, to six digits. The C library's takes one number at a time, and is slower."""
    real = np.float32
    small = max(x, real(-32)) / real(32)
    series = real(1)
    for term in (8, 7, 6, 5, 4, 3, 2, 1):
        series = real(1) + series * small * real(1 / term)
    for _ in range(5):
        series *= series
    return series
