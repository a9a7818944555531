"""The baseline under a spectrum's peaks."""

import numpy as np
from numba import njit


def snip(intensity: np.ndarray, half_window: int) -> np.ndarray:
    """SNIP with a decreasing window, as MALDIquant's `estimateBaseline` has it.

    For k from `half_window` down to 1, every y[i] becomes min(y[i], (y[i - k] + y[i + k]) / 2).
    """
    return _clip(np.array(intensity, dtype=np.float64), half_window)


@njit(cache=True)
def _clip(old: np.ndarray, half_window: int) -> np.ndarray:
    # Each pass covers all that the one before did, so the buffers can swap without a copy.
    new, n = old.copy(), len(old)
    for k in range(min(half_window, (n - 1) // 2), 0, -1):
        # Slices that are indexed from 0 let the loop be vectorized.
        left, middle, right, out = old, old[k:], old[2 * k :], new[k:]
        for i in range(n - 2 * k):
            mean = (left[i] + right[i]) / 2
            out[i] = mean if mean < middle[i] else middle[i]
        old, new = new, old
    return old
