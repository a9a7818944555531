"""Whether two labs' numbers, either of which may be a bound, are close."""

import numpy as np


def are_close(values: np.ndarray, sides: np.ndarray, tolerance: float) -> np.ndarray:
    """Each has a row per sample and two columns. A side is -1 for <, 1 for > and 0 for neither.

    A bound stands for any number beyond it, so it is as close as it could be.
    """
    low = np.where(sides < 0, -np.inf, values).max(axis=1)
    high = np.where(sides > 0, np.inf, values).min(axis=1)
    return low - high <= tolerance * np.abs(values).mean(axis=1) * (1 + 1e-12)
