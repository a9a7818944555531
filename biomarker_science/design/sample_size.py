"""How many cases, or controls, an exact one-sided bound needs to clear its target."""

import numpy as np
from scipy.stats import binom

from biomarker_science.refusal import Refusal

MOST = 100_000


def power(size: np.ndarray | int, expected: float, target: float, bound: float) -> np.ndarray:
    """The chance that the lower bound exceeds `target`, if the true share is `expected`.

    It does when a count so high would have a chance under 1 - bound at the target itself.
    """
    needed = binom.isf(1 - bound, size, target) + 1
    needed += binom.sf(needed - 1, size, target) >= 1 - bound
    return binom.sf(needed - 1, size, expected)


def size_for(wanted: float, expected: float, target: float, bound: float) -> int:
    """The size from which the power stays at `wanted` or more.

    Exact power is a sawtooth, so the first size that reaches it may be followed by one that does
    not. The teeth shrink as the size grows; twice the answer is far enough to look.
    """
    reach = 50
    while reach <= 3 * MOST:
        short = np.flatnonzero(power(np.arange(1, reach + 1), expected, target, bound) < wanted)
        size = int(short[-1]) + 2 if len(short) else 1
        if 2 * size <= reach and size <= MOST:
            return size
        reach *= 4
    raise Refusal(f"This would take more than {MOST:,} people. Is the target too near?")
