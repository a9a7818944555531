"""Strokes that the sections' figures are drawn with."""

from textwrap import shorten
from typing import Any

from biomarker_science.report import look

Json = dict[str, Any]
LONGEST_LABEL = 36
QUIET = {"showlegend": False, "hoverinfo": "skip"}


def label(name: str) -> str:
    if len(name) > LONGEST_LABEL:
        name = (shorten(name, LONGEST_LABEL, placeholder="") or name[:LONGEST_LABEL]) + "…"
    return look.literal(name)


def line(x: Any, y: Any, **style: Any) -> Json:
    stroke = {"color": look.INK, "width": 1.2, **style}
    return {"x": x, "y": y, "mode": "lines", "line": stroke, **QUIET}


def marks(x: Any, y: Any, marker: Json, **more: Any) -> Json:
    return {"x": x, "y": y, "mode": "markers", "marker": marker, **QUIET, **more}


def rows_axis(labels: list[str]) -> Json:
    """Row 0 is at the top."""
    return look.axis(
        "",
        tickvals=list(range(len(labels))),
        ticktext=labels,
        range=[len(labels) - 0.4, -0.6],
        ticks="",
        ticklabelstandoff=6,
        showgrid=False,
        automargin=True,
    )


def panel(position: int, of: int, gap: float) -> tuple[str, list[float]]:
    """The suffix of a side-by-side panel's axes, and its share of the width."""
    width = (1 - gap * (of - 1)) / of
    start = position * (width + gap)
    return str(position + 1) if position else "", [start, min(1.0, start + width)]
