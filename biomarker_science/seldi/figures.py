"""Spectra as a person sees them."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from biomarker_science.refusal import Refusal
from biomarker_science.report.look import BLUE, BROWN, GREY, INK, axis, figure, literal, rounded
from biomarker_science.report.monitoring import COLOURS
from biomarker_science.report.thinning import thinned
from biomarker_science.seldi.peak_shapes import peaks
from biomarker_science.seldi.settings import Processing
from biomarker_science.seldi.stored import is_peak_list, processed

Json = dict[str, Any]
MOST_POINTS = 4000
MARGIN = {"l": 60, "r": 20, "t": 10, "b": 90}


class ShownPeak(BaseModel):
    mz: float
    raw: float = Field(description="The height of its top, on the file's scale.")
    signal_to_noise: float
    resolution: float


class Shown(BaseModel):
    """A spectrum thinned for display. A list of peaks, or one with a `fault`, has only `raw`."""

    mz: list[float]
    raw: list[float]
    baseline: list[float] = []
    normalized: list[float] = []
    peaks: list[ShownPeak] = []
    peaks_only: bool = False
    fault: str = ""


def shown(points: pd.DataFrame, settings: Processing) -> Shown:
    """`points` are one reading's, as a run keeps them."""
    mz, raw = points["mz"].to_numpy(), points["intensity"].to_numpy()
    kept = thinned(raw, MOST_POINTS)
    plain = Shown(
        mz=rounded(mz[kept], 7), raw=rounded(raw[kept], 5), peaks_only=is_peak_list(points)
    )
    if plain.peaks_only:
        return plain
    try:
        done = processed(points, settings)
    except Refusal as refusal:
        return plain.model_copy(update={"fault": refusal.problems[0].message})
    found = peaks(mz, done.intensity)
    kept = np.union1d(kept, np.array([peak.index for peak in found], int))
    return Shown(
        mz=rounded(mz[kept], 7),
        raw=rounded(raw[kept], 5),
        baseline=rounded(done.baseline[kept], 5),
        normalized=rounded(done.intensity[kept], 5),
        peaks=[ShownPeak(raw=raw[peak.index], **peak._asdict()) for peak in found],
    )


def _line(name: str, one: Shown, y: Sequence[float], colour: str, width: float = 1) -> Json:
    trace: Json = {"name": literal(name), "x": one.mz, "y": y}
    if one.peaks_only:
        trace["x"] = [x for mz in one.mz for x in (mz, mz, None)]
        trace["y"] = [at for height in y for at in (0, height, None)]
    return {**trace, "mode": "lines", "line": {"color": colour, "width": width}}


def _drawn(traces: list[Json], y_title: str, height: int = 400) -> Json:
    axes = {"xaxis": axis("m/z", tickformat=",~f"), "yaxis": axis(y_title, automargin=True)}
    drawn = figure(traces, height=height, margin=MARGIN, showlegend=True, **axes)
    drawn["layout"]["legend"] |= {"itemclick": "toggle", "itemdoubleclick": "toggleothers"}
    return drawn


def spectrum_figure(one: Shown, *, with_peaks: bool = True) -> Json:
    traces = [_line("Peaks" if one.peaks_only else "Raw", one, one.raw, BLUE)]
    if one.baseline:
        traces.append(_line("Baseline", one, one.baseline, BROWN, 2))
    if one.peaks and with_peaks:
        traces.append(
            {
                "name": "Peaks",
                "x": [peak.mz for peak in one.peaks],
                "y": [peak.raw for peak in one.peaks],
                "text": [
                    f"m/z {p.mz:,.1f}<br>S/N {p.signal_to_noise:.0f}, resolution {p.resolution:.0f}"
                    for p in one.peaks
                ],
                "hoverinfo": "text",
                "mode": "markers",
                "marker": {"symbol": "triangle-down-open", "size": 7, "color": INK},
            }
        )
    return _drawn(traces, "Intensity")


def overlay_figure(spectra: Sequence[tuple[str, Shown]]) -> Json:
    """Normalized, each on its own m/z axis. One that could not be normalized is left out."""
    traces = [
        _line(name, one, one.normalized or one.raw, colour)
        for (name, one), colour in zip(spectra, cycle([*COLOURS, GREY]))
        if not one.fault
    ]
    return _drawn(traces, "Normalized intensity", 400 + 20 * (len(traces) // 3))


def call_figure(
    arrays: pd.DataFrame,
    uses: pd.DataFrame,
    analyte: str,
    result: Mapping[str, Any],
    settings: Processing,
    lab_settings: object = None,
) -> Json:
    return spectrum_figure(shown(arrays[arrays["reading"].isin(uses["reading"])], settings))


def reference_figure(
    measure: str, labs: Mapping[str, Sequence[float | None]], limits: Sequence[float]
) -> Json:
    """A line for each lab, with a gap where a spot lacks the peak."""
    symbols = cycle(["circle", "square", "diamond", "triangle-up", "cross", "x", "star"])
    traces = [
        {
            "name": literal(lab),
            "x": list(range(1, len(values) + 1)),
            "y": list(values),
            "mode": "lines+markers",
            "line": {"color": colour, "width": 1},
            "marker": {"symbol": symbol, "size": 6},
        }
        for (lab, values), colour, symbol in zip(labs.items(), cycle(COLOURS), symbols)
    ]
    most = max(map(len, labs.values()), default=1)
    if limits:
        traces.append(
            {
                "name": "Limit",
                "x": [0.5, most + 0.5, None] * len(limits),
                "y": [y for limit in limits for y in (limit, limit, None)],
                "mode": "lines",
                "line": {"color": INK, "width": 1, "dash": "dash"},
            }
        )
    return figure(
        traces,
        height=300,
        margin=MARGIN,
        showlegend=True,
        xaxis=axis("Reference spots, in the order confirmed", dtick=1 + most // 10),
        yaxis=axis(measure, automargin=True),
    )
