"""A long trace with fewer points to draw, and none of its peaks lost."""

import numpy as np


def thinned(y: np.ndarray, most: int) -> np.ndarray:
    """The places of both ends, and of the lowest and highest point of each short stretch."""
    if len(y) <= most:
        return np.arange(len(y))
    size = -(-len(y) // (most // 2 - 1))
    stretches = np.pad(y, (0, -len(y) % size), mode="edge").reshape(-1, size)
    starts = np.arange(len(stretches)) * size
    ends = [0, len(y) - 1]
    return np.unique(np.r_[ends, starts + stretches.argmin(1), starts + stretches.argmax(1)])
