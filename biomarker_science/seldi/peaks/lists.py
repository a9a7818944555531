"""Peaks that other software picked. Two peaks of one spectrum are never the same feature."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from biomarker_science.traces import Trace


def cluster(lists: Sequence[np.ndarray], window: float) -> np.ndarray:
    """The clusters' median masses, ascending."""
    if len({len(masses) for masses in lists}) == 1:
        # A full table, whose order tells clusters apart even where their masses overlap.
        table = np.array(lists)
        middle = np.median(table, axis=0)
        if (np.abs(table - middle) <= window * middle).all() and (np.diff(middle) > 0).all():
            return middle
    pool = np.concatenate(lists)
    distinct, which = np.unique(pool, return_inverse=True)
    owners = [0] * len(distinct)  # a bit for each spectrum
    for number, own in enumerate(np.split(which, np.cumsum([len(m) for m in lists])[:-1])):
        for at in own.tolist():
            owners[at] |= 1 << number
    pool.sort()
    starts = pool.searchsorted(distinct[_joined(distinct, owners, window)])
    return np.array([np.median(part) for part in np.split(pool, starts[1:])])


def _joined(masses: np.ndarray, owners: list[int], window: float) -> np.ndarray:
    """Which masses start a cluster. Neighbours that share no spectrum join, nearest first."""
    # A cluster's two ends point at each other.
    other_end, is_start = list(range(len(masses))), np.ones(len(masses), dtype=bool)
    for gap in np.argsort(np.diff(masses) / masses[1:], kind="stable").tolist():
        first, last = other_end[gap], other_end[gap + 1]
        fits = masses[last] * (1 - window) <= masses[first] * (1 + window)
        if fits and not owners[first] & owners[gap + 1]:
            owners[first] |= owners[gap + 1]
            owners[gap + 1], is_start[gap + 1] = 0, False
            other_end[last], other_end[first] = first, last
    return is_start


class Matcher:
    """Gives each of `masses` at most one of a list's peaks, and each peak to at most one mass."""

    def __init__(self, masses: np.ndarray, window: float) -> None:
        self.masses, self.window = masses, window
        # The rows of a wide table share their masses, and so their pairs.
        self.listed = np.empty(0)
        self.pairs = self._paired(self.listed)

    def __call__(self, trace: Trace) -> np.ndarray:
        if not np.array_equal(trace.x, self.listed):
            self.listed, self.pairs = trace.x, self._paired(trace.x)
        return np.append(trace.y, np.nan)[self.pairs]

    def _paired(self, listed: np.ndarray) -> np.ndarray:
        """Equal masses pair first; then as many as can within the window, by least squares."""
        pairs = np.full(len(self.masses), -1)
        _, mine, theirs = np.intersect1d(self.masses, listed, return_indices=True)
        pairs[mine] = theirs
        mine, theirs = np.flatnonzero(pairs < 0), np.delete(np.arange(len(listed)), theirs)
        off = np.abs(listed[theirs] / self.masses[mine, None] - 1)
        near = off <= self.window
        rows, columns = linear_sum_assignment(np.where(near, off**2 - 4 * self.window**2, 0))
        kept = near[rows, columns]
        pairs[mine[rows[kept]]] = theirs[columns[kept]]
        return pairs
