"""A feature for each time of one grid: the normalized total ions there, after warping.

`alignment` loads numba, so it is imported only where it is used.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from biomarker_science.executor import Executor
from biomarker_science.gcms.figures import SECONDS
from biomarker_science.gcms.settings import Alignment
from biomarker_science.gcms.traces import grid_times
from biomarker_science.traces import FeatureStep, State, Trace

if TYPE_CHECKING:
    from biomarker_science.report import Figure, Table


def _fit(traces: Sequence[Trace], settings: Alignment, executor: Executor) -> State:
    from biomarker_science.gcms import alignment

    return alignment.fit(traces, settings, executor)


def _apply(state: State, traces: Sequence[Trace]) -> np.ndarray:
    from biomarker_science.gcms import alignment

    return alignment.apply(state, traces)


def own_time(state: State, trace: Trace, seconds: float | np.ndarray) -> np.ndarray:
    """When, on the trace's own clock, it has what warping moves to `seconds` of the grid.

    NaN for a trace that cannot be aligned. It loads numba, so it is for workers only.
    """
    from biomarker_science.gcms import alignment

    return alignment.own_time(state, trace, seconds)


def _explain(state: State, traces: Sequence[Trace]) -> "list[Figure | Table]":
    from biomarker_science.gcms.explanation import explain

    return explain(state, traces)


def _positions(state: State) -> dict[str, float]:
    times = grid_times(state["grid"])
    digits = max(2, int(np.ceil(-np.log10((times[1] - times[0]) / 2))))
    return {f"s_{time:.{digits}f}": time for time in times.tolist()}


def _method(state: State) -> str:
    grid = state["grid"]
    return (
        "Each run's total ion chromatogram was divided by its internal standard's area, and "
        f"interpolated to {grid['points']:,} times from {grid['start']:,.1f} to "
        f"{grid['end']:,.1f} s. Runs were aligned by correlation optimized warping (Nielsen and "
        f"others, 1998), with segments of {state['segment']} points and a slack of "
        f"{state['slack']}, chosen for the greatest simplicity plus peak factor (Skov and others, "
        f"2006). The reference is the mean of {state['runs']:,} training runs, each first warped "
        "to the most typical of them. A run beyond the slack's reach was first shifted whole, by "
        "cross-correlation, and left out if it stayed out of line. No outcome was used."
    )


def _forecast(settings: Alignment, traces: int) -> tuple[int, float]:
    """For runs of 8,400 scans: 14 minutes at 10 a second."""
    return 8400, 0.25 * min(traces, settings.search_runs) + 0.02 * traces


STEP = FeatureStep(
    settings=Alignment,
    fit=_fit,
    positions=_positions,
    apply=_apply,
    explain=_explain,
    method=_method,
    x_label=SECONDS,
    model="pls_da",
    forecast=_forecast,
)
