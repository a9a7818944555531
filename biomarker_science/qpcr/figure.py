"""One target's wells, beside their mean, the no-template control and the detection limit."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from biomarker_science.qpcr.names import key
from biomarker_science.qpcr.settings import QpcrSettings
from biomarker_science.report.look import BLUE, BROWN, INK, axis, figure, literal


def wells_figure(
    arrays: pd.DataFrame,
    uses: pd.DataFrame,
    name: str,
    result: Mapping[str, Any],
    settings: QpcrSettings,
    lab_settings: object = None,
) -> dict[str, Any] | None:
    readings = uses.loc[uses["analyte"].map(key) == key(name), "reading"]
    wells = arrays[arrays["reading"].isin(readings) & (arrays["key"] == key(name))]
    if wells.empty:
        return None
    limit, places = settings.detection_limit, list(range(1, len(wells) + 1))
    heights, said, symbols = [], [], []
    for cq, omitted in zip(wells["cq"], wells["omitted"], strict=True):
        heights.append(cq if cq < limit else limit)
        said.append("omitted" if omitted else f"{cq:.2f}" if cq < limit else "not detected")
        symbols.append("x" if omitted else "circle" if cq < limit else "triangle-up-open")
    marks = {"size": 12, "color": BLUE, "symbol": symbols}
    dots = {"mode": "markers+text", "textposition": "bottom center", "hoverinfo": "skip"}
    traces = [{"name": "Well", "x": places, "y": heights, "text": said, "marker": marks, **dots}]
    span = [0.5, len(wells) + 0.5]
    for label, level, line in (
        ("Mean", None if result["qualifier"] else result["value"], {"color": INK, "width": 1}),
        ("No-template control", result["ntc_cq"], {"color": BROWN, "dash": "dot"}),
        ("Detection limit", limit, {"color": BROWN, "dash": "dash"}),
    ):
        if level is not None:
            drawn = {"x": span, "y": [level] * 2, "mode": "lines", "line": line}
            traces.append({"name": f"{label} {level:.4g}", **drawn})
    ticks = [literal(well or str(n)) for n, well in zip(places, wells["well"], strict=True)]
    lowest = min(*heights, result["ntc_cq"] or limit)
    return figure(
        traces,
        height=340,
        margin={"l": 60, "r": 20, "t": 20, "b": 90},
        xaxis=axis(f"Wells of {literal(name)}", range=span, tickvals=places, ticktext=ticks),
        yaxis=axis("Cq", range=[lowest - 2, limit + 1]),
    )
