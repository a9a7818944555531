"""Which samples also go to the QC lab."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray


def shuffled_within(
    strata: Sequence[tuple[Hashable, ...]], rng: np.random.Generator
) -> NDArray[np.intp]:
    """A random order in which like rows stand together: by first factor, then second, and so on."""
    keys = [rng.random(len(strata))]
    for factor in reversed(list(zip(*strata, strict=True))):
        levels = list(dict.fromkeys(factor))
        rank = dict(zip(levels, rng.random(len(levels)), strict=True))
        keys.append(np.array([rank[level] for level in factor]))
    return np.lexsort(keys)


def share_of(count: int, fraction: float) -> int:
    """Rounded up, so that a small wave is still checked."""
    return int(np.ceil(round(count * fraction, 9)))


def stratified_share(
    strata: Sequence[tuple[Hashable, ...]], fraction: float, rng: np.random.Generator
) -> NDArray[np.intp]:
    """The rows of a systematic sample with a random start, taken along `shuffled_within`.

    Every row is equally likely to be drawn, and each stratum, like each level of the first
    factor, gets its proportional share rounded up or down.
    """
    count, wanted = len(strata), share_of(len(strata), fraction)
    if not wanted:
        return np.empty(0, np.intp)
    places = (rng.integers(count) + count * np.arange(wanted)) // wanted
    return shuffled_within(strata, rng)[places]
