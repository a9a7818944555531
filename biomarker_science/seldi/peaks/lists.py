"""Peaks that other software picked. Two peaks of one spectrum are never the same feature."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from biomarker_science.traces import Trace


def cluster(lists: Sequence[np.ndarray], window: float) -> tuple[np.ndarray, np.ndarray]:
    """Ascending median masses of the clusters, and how many spectra have each."""
    if len({len(masses) for masses in lists}) == 1:
        # A full table, whose order tells clusters apart even where their masses overlap.
        table = np.array(lists)
        middle = np.median(table, axis=0)
        if (np.abs(table - middle) <= window * middle).all() and (np.diff(middle) > 0).all():
            return middle, np.full(len(middle), len(lists))
    pool = np.concatenate(lists)
    distinct, which, count = np.unique(pool, return_inverse=True, return_counts=True)
    owners = [0] * len(distinct)  # a bit for each spectrum
    for number, own in enumerate(np.split(which, np.cumsum([len(m) for m in lists])[:-1])):
        for at in own.tolist():
            owners[at] |= 1 << number
    sizes = np.add.reduceat(count, _joined(distinct, owners, window))
    parts = np.split(np.sort(pool), np.cumsum(sizes)[:-1])
    return np.array([np.median(part) for part in parts]), sizes


def _joined(masses: np.ndarray, owners: list[int], window: float) -> list[int]:
    """Where each cluster starts, once neighbours that share no spectrum join, the nearest first."""
    last_of = dict(enumerate(range(len(masses))))
    first_of = dict(last_of)
    for gap in np.argsort(np.diff(masses) / masses[1:], kind="stable").tolist():
        first, last = first_of[gap], last_of[gap + 1]
        fits = masses[last] * (1 - window) <= masses[first] * (1 + window)
        if fits and not owners[first] & owners[gap + 1]:
            owners[first] |= owners[gap + 1]
            owners[gap + 1] = 0
            del first_of[gap], last_of[gap + 1]
            first_of[last], last_of[first] = first, last
    return sorted(last_of)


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
