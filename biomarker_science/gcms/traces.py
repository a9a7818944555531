"""From a run's points to its chromatograms, and onto a common time grid."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import pandas as pd

from biomarker_science.formats.andi import LIGHTEST_MZ
from biomarker_science.refusal import Refusal
from biomarker_science.traces import Trace

# The share of the grid that a run may lack at either end.
MOST_UNCOVERED = 0.01
SHORT = "The run does not cover the time that the training runs do"
FLAT, GAPS = "The chromatogram is flat", "The chromatogram has missing values"


class Grid(TypedDict):
    start: float
    end: float
    points: int


def total_ions(arrays: pd.DataFrame) -> Trace:
    """`arrays` are one run's, as `formats.andi.read` gives them."""
    return _summed(arrays, ~(arrays["mz"].to_numpy() < LIGHTEST_MZ))


def single_ion(arrays: pd.DataFrame, mz: float, tolerance: float = 0.5) -> Trace:
    """The signal from `mz - tolerance` up to, but without, `mz + tolerance`."""
    masses = arrays["mz"].to_numpy()
    return _summed(arrays, (masses >= mz - tolerance) & (masses < mz + tolerance))


def _summed(arrays: pd.DataFrame, chosen: np.ndarray) -> Trace:
    if arrays["reading"].min() != arrays["reading"].max():
        raise ValueError("A chromatogram is made from one run at a time.")
    scan = arrays["scan"].to_numpy()
    times = np.empty(scan.max() + 1)
    times[scan] = arrays["time"].to_numpy()
    return Trace(times, np.bincount(scan, np.where(chosen, arrays["intensity"], 0)))


def by_scan(arrays: pd.DataFrame, mz: float, tolerance: float) -> pd.DataFrame:
    """A row per scan: its time, the total of its ions, and one ion (NaN if there are no masses)."""
    total = total_ions(arrays)
    ion = np.nan if arrays["mz"].isna().all() else single_ion(arrays, mz, tolerance).y
    return pd.DataFrame({"reading": np.int32(0), "time": total.x, "total": total.y, "ion": ion})


def common_grid(traces: Sequence[Trace]) -> Grid:
    """The median run's start, end and scan rate: one aborted run does not crop the others."""
    spans = [(x[0], x[-1], (x[-1] - x[0]) / (len(x) - 1)) for x, *_ in traces if len(x) > 1]
    if not spans:
        raise Refusal("There are no runs to make a time grid from.")
    # Of two middle runs the lower, since no run might reach a time halfway between their ends.
    start, end, step = np.quantile(spans, 0.5, axis=0, method="lower")
    return Grid(start=float(start), end=float(end), points=round(float((end - start) / step)) + 1)


def grid_times(grid: Grid) -> np.ndarray:
    return np.linspace(grid["start"], grid["end"], grid["points"])


def on_grid(grid: Grid, traces: Sequence[Trace]) -> tuple[np.ndarray, list[str]]:
    """A row per run, interpolated linearly, and for each why it is all NaN, or "".

    A run a little short keeps its first or last value.
    """
    times = grid_times(grid)
    allowed = max(MOST_UNCOVERED * (times[-1] - times[0]), times[1] - times[0])
    rows, faults = np.full((len(traces), len(times)), np.nan), []
    for row, (x, y, *_) in zip(rows, traces, strict=True):
        if len(x) < 2 or max(x[0] - times[0], times[-1] - x[-1]) > allowed:
            faults.append(SHORT)
        elif not np.isfinite(y).all():
            faults.append(GAPS)
        elif np.ptp(values := np.interp(times, x, y)) == 0:
            faults.append(FLAT)
        else:
            row[:] = values
            faults.append("")
    return rows, faults
