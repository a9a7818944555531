"""One code's chromatogram, above its internal standard's ion."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.gcms.settings import GcmsSettings
from biomarker_science.report.look import BLUE, BROWN, GREY, axis, figure
from biomarker_science.report.thinning import thinned

Json = dict[str, Any]
SECONDS = "Retention time (s)"


def line(x: np.ndarray, y: np.ndarray, colour: str, most: int = 10_000, **more: Any) -> Json:
    kept = thinned(y, most)
    x, y = x[kept], y[kept]
    return {
        "x": x.round(3).tolist(),
        "y": [float(f"{value:.5g}") for value in y],
        "mode": "lines",
        "line": {"color": colour, "width": 1},
        **more,
    }


def run_figure(
    arrays: pd.DataFrame,
    uses: pd.DataFrame,
    analyte: str,
    result: Mapping[str, Any],
    settings: GcmsSettings,
    lab_settings: object = None,
) -> Json:
    scans = arrays[arrays["reading"].isin(uses["reading"])]
    times, total, ion = (scans[name].to_numpy() for name in ("time", "total", "ion"))
    mz = f"m/z {settings.mz:g}"
    traces = [line(times, total, BLUE, name="All ions")]
    if not np.isnan(ion).all():
        traces.append(line(times, ion, BROWN, name=mz, yaxis="y2"))
    if pd.notna(result.get("standard_from")):
        peak = (times >= result["standard_from"]) & (times <= result["standard_to"])
        filled: Json = {"name": "Internal standard", "yaxis": "y2", "fill": "tozeroy"}
        traces.append(line(times[peak], ion[peak], BROWN, fillcolor=BROWN, **filled))
    marks = {}
    if settings.window:
        start, end = settings.window
        band = {"type": "rect", "x0": start, "x1": end, "yref": "paper", "y0": 0, "y1": 1}
        label = {"x": (start + end) / 2, "yref": "paper", "y": 1, "yanchor": "bottom"}
        marks = {
            "shapes": [{**band, "fillcolor": GREY, "opacity": 0.2, "line": {"width": 0}}],
            "annotations": [{**label, "text": "Standard's window", "showarrow": False}],
        }
    return figure(
        traces,
        height=460,
        margin={"l": 70, "r": 20, "t": 30, "b": 90},
        xaxis=axis(SECONDS, anchor="y2", mirror="all"),
        yaxis=axis("All ions (counts)", domain=[0.42, 1]),
        yaxis2=axis(f"{mz} (counts)", domain=[0, 0.36]),
        **marks,
    )
