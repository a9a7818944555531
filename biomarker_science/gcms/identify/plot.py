from typing import Any

import numpy as np

from biomarker_science.gcms.library import Spectrum
from biomarker_science.report import look

LABELLED = 5


def _sticks(spectrum: Spectrum, name: str, sign: int, colour: str) -> list[dict[str, Any]]:
    shares = np.round(100 * spectrum.intensity / spectrum.intensity.max(), 1)
    tallest = np.argsort(-shares, kind="stable")[:LABELLED]
    return [
        {
            **{"type": "bar", "name": name, "x": spectrum.mz, "y": sign * shares, "width": 0.5},
            **{"marker": {"color": colour, "line": {"color": colour, "width": 1}}},
            **{"customdata": shares, "hovertemplate": "m/z %{x}: %{customdata}%"},
        },
        {
            **{"x": spectrum.mz[tallest], "y": sign * shares[tallest], "mode": "text"},
            **{"text": list(map(str, spectrum.mz[tallest])), "textfont": {"size": 11}},
            "textposition": "top center" if sign > 0 else "bottom center",
            **{"showlegend": False, "hoverinfo": "skip"},
        },
    ]


def mirror(measured: Spectrum, entry: Spectrum | None) -> dict[str, Any]:
    """The measured spectrum points up, and the library's down."""
    traces = _sticks(measured, "Measured (up)", 1, look.BLUE)
    if entry:
        traces += _sticks(entry, "Library (down)", -1, look.BROWN)
    masses, ticks = np.concatenate([trace["x"] for trace in traces]), [-100, -50, 0, 50, 100]
    return look.figure(
        traces,
        height=340 if entry else 260,
        barmode="overlay",
        showlegend=bool(entry),
        margin={"l": 70, "r": 20, "t": 10, "b": 85},
        xaxis=look.axis("m/z", range=[masses.min() - 5, masses.max() + 5], showgrid=False),
        yaxis=look.axis("% of base peak", tickvals=ticks, ticktext=[str(abs(t)) for t in ticks])
        | {"range": [-125 if entry else 0, 125], "zeroline": True, "zerolinecolor": look.INK},
    )
