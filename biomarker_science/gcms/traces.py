"""From a run's points to its normalized total ion chromatogram, and onto a common time grid."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np
import pandas as pd

from biomarker_science.formats.andi import LIGHTEST_MZ
from biomarker_science.gcms.settings import InternalStandard
from biomarker_science.refusal import Problem, Refusal

# The usual limit of quantification, in standard deviations of the background.
LEAST_SIGNAL_TO_NOISE = 10
MAD_TO_SD = 1.4826
# The share of the grid that a run may lack at either end.
MOST_UNCOVERED = 0.01


class Trace(NamedTuple):
    """A value for each scan, with its time in seconds."""

    times: np.ndarray
    values: np.ndarray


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


def standard_area(arrays: pd.DataFrame, standard: InternalStandard) -> float:
    """The area under the standard's ion, in counts x seconds, so that scan rates cancel."""
    lacking = f"The run has no internal standard at m/z {standard.mz:g}"
    advice = "Check that it was added, and run the sample again."
    if arrays["mz"].isna().all():
        raise Refusal(f"{lacking}: the file has no masses. Export it with its mass spectra.")
    times, ion = single_ion(arrays, standard.mz, standard.tolerance)
    inside = np.ones(len(times), dtype=bool)
    if standard.from_second is not None:
        inside &= times >= standard.from_second
    if standard.to_second is not None:
        inside &= times <= standard.to_second
    area = float(np.trapezoid(ion[inside], times[inside]))
    if area <= 0:
        where = "" if inside.all() else " in the standard's time window"
        raise Refusal(f"{lacking}: that ion has no signal{where}. {advice}")
    background = np.median(ion)
    noise = MAD_TO_SD * np.median(np.abs(ion - background))
    if ion[inside].max() - background <= LEAST_SIGNAL_TO_NOISE * noise:
        raise Refusal(f"{lacking}: that ion has no peak above its background. {advice}")
    if area < standard.least_area:
        raise Refusal(
            f"{lacking}: its area is {area:,.6g}, below the least allowed, "
            f"{standard.least_area:,.6g}. {advice}"
        )
    return area


def normalized(arrays: pd.DataFrame, standard: InternalStandard | None = None) -> Trace:
    """The total ion chromatogram over the internal standard's area."""
    area = standard_area(arrays, standard or InternalStandard())
    times, totals = total_ions(arrays)
    return Trace(times, totals / area)


def common_grid(traces: Sequence[Trace]) -> Grid:
    """The median run's start, end and scan rate: one aborted run does not crop the others."""
    if not traces:
        raise Refusal("There are no runs to make a time grid from.")
    _refuse_runs([len(t.times) < 2 for t in traces], "The run has a single scan.")
    start, end, step = np.median(
        [(times[0], times[-1], (times[-1] - times[0]) / (len(times) - 1)) for times, _ in traces],
        axis=0,
    )
    return Grid(start=float(start), end=float(end), points=round(float((end - start) / step)) + 1)


def grid_times(grid: Grid) -> np.ndarray:
    return np.linspace(grid["start"], grid["end"], grid["points"])


def on_grid(grid: Grid, traces: Sequence[Trace]) -> np.ndarray:
    """A row per run, interpolated linearly. A run a little short keeps its first or last value."""
    times = grid_times(grid)
    allowed = max(MOST_UNCOVERED * (times[-1] - times[0]), times[1] - times[0])
    _refuse_runs(
        [max(t.times[0] - times[0], times[-1] - t.times[-1]) > allowed for t in traces],
        f"The run does not cover {times[0]:,.1f} to {times[-1]:,.1f} seconds, as the others do. "
        "Leave it out, or run the sample again with the same method.",
    )
    _refuse_runs([not np.isfinite(t.values).all() for t in traces], "The run has missing values.")
    rows = np.array([np.interp(times, *trace) for trace in traces]).reshape(-1, len(times))
    _refuse_runs(list(np.ptp(rows, axis=1) == 0), "The run's chromatogram is flat. Leave it out.")
    return rows


def _refuse_runs(faulty: Sequence[bool], message: str) -> None:
    if any(faulty):
        raise Refusal(Problem(message, row=row) for row, bad in enumerate(faulty, 1) if bad)
