"""The miRNAs' shifts, and the calibration curve."""

import math

import numpy as np

from biomarker_science.analyses.haemolysis.curves import Fit
from biomarker_science.analyses.haemolysis.shifts import Shift
from biomarker_science.qpcr.haemolysis import LABELS, Curve
from biomarker_science.report import Figure, look

MOST_DRAWN = 40
ROW = 26
MARGIN = {"l": 70, "r": 24, "t": 10, "b": 100}
MARKS = {
    "Affected": (look.BROWN, "diamond"),
    "Cannot tell": (look.GREY, "circle-open"),
    "Unaffected": (look.BLUE, "circle"),
}


def shifts(found: list[Shift], fold: float) -> Figure:
    shown, band = found[:MOST_DRAWN], math.log2(fold)
    traces = []
    for verdict, (colour, symbol) in MARKS.items():
        rows = [row for row, shift in enumerate(shown) if shift.verdict == verdict]
        ends = [(shown[r].low[-1], shown[r].value[-1], shown[r].high[-1]) for r in rows]
        low, value, high = np.array(ends).reshape(-1, 3).T
        # Against a non-detect, all that is known is how large the shift is at least.
        bound = np.where(np.isfinite(low), low, high)
        arrow = np.where(np.isfinite(low), "triangle-right", "triangle-left")
        traces.append(
            {
                "name": verdict,
                "x": np.where(np.isnan(value), bound, value),
                "y": rows,
                "error_x": {"array": high - value, "color": colour, "thickness": 1.5, "width": 0},
                "mode": "markers",
                "marker": {
                    "color": colour,
                    "size": 9,
                    "symbol": np.where(np.isnan(value), arrow, symbol),
                },
                "hovertemplate": "%{x:.2f}<extra></extra>",
            }
        )
    more = f" The first {MOST_DRAWN} of the table are drawn." if len(found) > MOST_DRAWN else ""
    inside = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "x0": -band, "x1": band}
    inside |= {"fillcolor": look.BLUE, "opacity": 0.1, "line": {"width": 0}, "layer": "below"}
    return Figure(
        title=f"Each miRNA at {found[0].levels[-1]:g}% red cells, against the clean tube",
        caption=f"The band is {fold:g}-fold either way. An arrowhead is a bound, from a "
        "non-detect. The verdict takes in every percentage." + more,
        plotly=look.figure(
            [trace for trace in traces if trace["y"]],
            height=ROW * (len(shown) + 1) + MARGIN["t"] + MARGIN["b"],
            margin=MARGIN,
            shapes=[inside],
            xaxis=look.axis("log2 fold change"),
            yaxis=look.axis(
                "",
                tickvals=list(range(len(shown))),
                ticktext=[look.literal(shift.name) for shift in shown],
                range=[len(shown), -1],
                automargin=True,
            ),
        ),
    )


def calibration(fit: Fit, curve: Curve) -> Figure:
    is_log = curve.scale == "log"
    percent = (np.geomspace if is_log else np.linspace)(curve.lowest, curve.highest, 30)
    x = np.log2(percent) if is_log else percent
    line = curve.intercept + curve.slope * x
    half = curve.margin * np.sqrt(1 + 1 / curve.tubes + (x - curve.centre) ** 2 / curve.spread)
    quiet = {"mode": "lines", "hoverinfo": "skip"}
    return Figure(
        title="Calibration curve",
        caption="A new sample's index is read across to the line. Where it meets the dashed "
        "lines are the ends of its interval. Nothing is read beyond the series.",
        plotly=look.figure(
            [
                {"name": "Line", "x": percent, "y": line, "line": {"color": look.INK}} | quiet,
                {
                    "name": "Prediction interval",
                    "x": [*percent, None, *percent],
                    "y": [*(line - half), None, *(line + half)],
                    "line": {"color": look.BROWN, "dash": "dash", "width": 1},
                }
                | quiet,
                {
                    "name": "A tube",
                    "x": fit.percent,
                    "y": fit.values,
                    "mode": "markers",
                    "marker": {"color": look.BLUE, "size": 7},
                    "hovertemplate": "%{x}%: %{y:.4~g}<extra></extra>",
                },
            ],
            height=420,
            margin=MARGIN,
            xaxis=look.axis("Red cells (%)", type=curve.scale),
            yaxis=look.axis(LABELS[curve.index]),
        ),
    )
