"""Warping one run, after shifting it whole if it lies beyond the slack's reach.

A trimmed or new column moves every peak of a later round further than training needed to.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import correlate

from biomarker_science.gcms.warping import warp
from biomarker_science.traces import State

# The furthest shift, and the stretch over which the baseline is taken, as a share of the run.
REACH = 0.05
# In likeness, a correlation: what a shift must gain, and what a shifted run must come to.
LEAST_GAIN, LEAST_LIKENESS = 0.05, 0.6


class Placed(NamedTuple):
    """`shifted` is the run, `late` points earlier. `warped` is NaN if it stays out of line."""

    late: int
    shifted: np.ndarray
    warped: np.ndarray


def _outline(row: np.ndarray, reach: int) -> np.ndarray:
    """Where the peaks are, with little weight on the baseline or on any one huge peak."""
    low, high = np.quantile(row, [0.5, 0.99])
    peaks = np.sqrt(np.clip(row, low, high) - low)
    peaks -= uniform_filter1d(peaks, 2 * reach + 1)
    return peaks / (np.linalg.norm(peaks) or 1)


def place(state: State, reference: np.ndarray, row: np.ndarray) -> Placed:
    how, reach = (state["segment"], state["slack"], state["band"]), int(REACH * len(row))
    plain = Placed(0, row, warp(reference, row, *how))
    if not state["slack"]:
        return plain
    wanted = _outline(reference, reach)
    by_lag = correlate(_outline(row, reach), wanted)[len(row) - 1 - reach : len(row) + reach]
    if not (late := int(by_lag.argmax()) - reach):
        return plain
    shifted = row[np.clip(np.arange(len(row)) + late, 0, len(row) - 1)]
    moved = warp(reference, shifted, *how)
    before, after = (wanted @ _outline(tried, reach) for tried in (plain.warped, moved))
    if after < before + LEAST_GAIN:
        return plain
    return Placed(late, shifted, moved if after >= LEAST_LIKENESS else np.full(len(row), np.nan))
