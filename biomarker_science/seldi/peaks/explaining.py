"""The figure and the table of the peaks that were learned."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from biomarker_science.report import Column, Figure, Table, look
from biomarker_science.report.thinning import thinned
from biomarker_science.seldi.figures import MOST_POINTS
from biomarker_science.seldi.peaks import learning, lists
from biomarker_science.traces import State, Trace

# Marked on the figure. Rarer peaks are mostly noise, and would hide the spectrum.
COMMON = 0.5
POINTS, MOST_LISTED = 20_000, 100


def _mean(rows: Iterator[np.ndarray]) -> np.ndarray:
    """As `np.nanmean`, a row at a time."""
    total: Any = 0
    count: Any = 0
    for row in rows:
        total, count = total + np.nan_to_num(row), count + ~np.isnan(row)
    return total / np.where(count, count, np.nan)


def _mean_spectrum(state: State, traces: Sequence[Trace]) -> tuple[dict[str, Any], np.ndarray]:
    """Its line, and its height at each mass."""
    masses, alike = state["masses"], learning.as_learned(state, traces)
    if state["peaks_only"]:
        heights = _mean(map(lists.Matcher(masses, state["settings"]["mass_window"]), alike))
        x, y = masses.repeat(3), np.outer(heights, [0, 1, np.nan]).ravel()
    else:
        first = traces[0].x
        mz = np.geomspace(min(first[0], masses[0]), max(first[-1], masses[-1]), POINTS)
        mean = _mean(np.interp(mz, one.x, one.y, left=np.nan, right=np.nan) for one in alike)
        heights = np.interp(masses, mz, mean)
        drawn = thinned(np.nan_to_num(mean), MOST_POINTS)
        x, y = mz[drawn], mean[drawn]
    line = {"mode": "lines", "line": {"color": look.INK, "width": 1}, "hoverinfo": "skip"}
    return {"name": "Mean intensity", "x": x.round(1), "y": look.rounded(y, 4), **line}, heights


def explain(state: State, traces: Sequence[Trace], names: list[str]) -> list[Figure | Table]:
    masses, share = state["masses"], state["share"]
    line, heights = _mean_spectrum(state, traces)
    common = share >= COMMON
    marks = {
        "name": "Peak in at least half of the spectra",
        "x": masses[common].round(2),
        "y": look.rounded(heights[common], 4),
        "mode": "markers",
        "marker": {"color": look.BROWN, "symbol": "circle-open", "size": 7},
        "hovertemplate": "m/z %{x:.1f}: %{y}<extra></extra>",
    }
    shares = {
        "x": masses.round(2),
        "y": share.round(3),
        "yaxis": "y2",
        "mode": "markers",
        "marker": {"color": look.BLUE, "size": 3},
        "showlegend": False,
        "hovertemplate": "m/z %{x:.1f}: in %{y:.0%}<extra></extra>",
    }
    plotly = look.figure(
        [line, marks, shares],
        height=480,
        showlegend=True,
        margin={"l": 70, "r": 20, "t": 10, "b": 85},
        xaxis=look.axis("m/z", anchor="y2", mirror=False, tickformat=",~f"),
        yaxis=look.axis("Mean intensity", domain=[0.36, 1], mirror=False),
        yaxis2=look.axis(
            "With the peak", domain=[0, 0.3], mirror=False, range=[0, 1.08], tickformat=".0%"
        ),
    )
    listed = np.sort(np.lexsort((-np.nan_to_num(heights), -share))[:MOST_LISTED])
    of_whom = f"Shares are of the {state['spectra']:,} spectra that the peaks were learned from."
    return [
        Figure(
            title="The mean spectrum and its peaks",
            caption=f"The lower panel has a dot for each peak ({len(masses):,} in all). "
            f"{of_whom} Drag to zoom in.",
            plotly=plotly,
        ),
        Table(
            title="Peaks" if len(listed) == len(masses) else f"The {MOST_LISTED} commonest peaks",
            note=f"{of_whom} The mean is over all with a value there, peak or not.",
            columns=[
                Column(title="Feature"),
                Column(title="m/z", format="number"),
                Column(title="Spectra with the peak", format="percent"),
                Column(title="Mean intensity", format="decimal"),
            ],
            rows=[[names[j], round(masses[j], 2), share[j], heights[j]] for j in listed],
        ),
    ]
