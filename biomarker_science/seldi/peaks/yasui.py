"""Peak detection and alignment after Yasui et al. (2003), and intensities near given masses."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from biomarker_science.seldi.peaks.settings import PEAK_POINTS
from biomarker_science.traces import Trace

# The broad average spans this share of the points.
BROAD = 0.05


def rounding(y: np.ndarray) -> float:
    """More than a filter's rounding error, which must not make peaks of a flat stretch."""
    return 1e-9 * float(np.abs(y).max())


def summits(y: np.ndarray, points: int, floor: np.ndarray | float) -> np.ndarray:
    """Indexes above `floor` and highest within `points` either side; of equals, the middle one."""
    is_highest = y == maximum_filter1d(y, 2 * points + 1, mode="nearest")
    at = np.flatnonzero(is_highest & (y > floor))
    first = np.flatnonzero(np.diff(at, prepend=-np.inf) > points)
    last = np.flatnonzero(np.diff(at, append=np.inf) > points)
    at = at[(first + last) // 2]
    # An end may be the flank of something that was trimmed off.
    return at[(at > 0) & (at < len(y) - 1)]


def find_peaks(intensity: np.ndarray, points: int = PEAK_POINTS) -> np.ndarray:
    """Indexes of one spectrum's peaks: highest within `points`, and above a broad moving mean."""
    y = np.asarray(intensity, dtype=float)
    broad = uniform_filter1d(y, 2 * int(BROAD * len(y) / 2) + 1, mode="reflect")
    return summits(y, points, broad + rounding(y))


def align(peaks: Sequence[np.ndarray], window: float) -> tuple[np.ndarray, np.ndarray]:
    """Ascending aligned masses from each spectrum's peaks, and how many spectra have each.

    The peak with the most others within m/z (1 ± window) takes them out of the pool, until none is
    left. Ties go to the lowest, so the aligned mass is the median of those taken and not its own.
    """
    pool = np.concatenate(peaks)
    order = np.argsort(pool, kind="stable")
    pool, owner = pool[order], np.repeat(np.arange(len(peaks)), [len(p) for p in peaks])[order]
    low, high = spans(pool, pool, window)
    count, found = high - low, []
    first_to_reach = np.searchsorted(high, np.arange(len(pool)), "right")
    last_to_reach = np.searchsorted(low, np.arange(len(pool)), "right")
    while len(pool) and count[best := count.argmax()] > 0:
        start, stop = low[best], high[best]
        found.append((np.median(pool[start:stop]), len(np.unique(owner[start:stop]))))
        # A window is too narrow to reach across a gap, so what it has left is one stretch.
        below, above = slice(first_to_reach[start], start), slice(stop, last_to_reach[stop - 1])
        high[below], low[above] = np.minimum(high[below], start), np.maximum(low[above], stop)
        high[start:stop] = low[start:stop]
        near = slice(below.start, above.stop)
        count[near] = high[near] - low[near]
    masses, spectra = np.reshape(sorted(found), (-1, 2)).T
    return masses, spectra


def intensities(trace: Trace, masses: np.ndarray, window: float) -> np.ndarray:
    """The highest within m/z (1 ± window). A window between two points takes the line between."""
    low, high = spans(trace.x, masses, window)
    values = highest(trace.y, low, high)
    empty = low == high
    values[empty] = np.interp(masses[empty], trace.x, trace.y, left=np.nan, right=np.nan)
    return values


def highest(y: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Of each y[low:high] that is not empty, passing over NaN."""
    padded = np.append(np.asarray(y, dtype=float), np.nan)
    return np.fmax.reduceat(padded, np.column_stack([low, high]).ravel())[::2]


def spans(x: np.ndarray, masses: np.ndarray, window: float) -> tuple[np.ndarray, np.ndarray]:
    return (
        np.searchsorted(x, masses * (1 - window), "left"),
        np.searchsorted(x, masses * (1 + window), "right"),
    )
