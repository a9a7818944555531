"""Sensitivity, specificity and the predictive values against the threshold."""

import numpy as np

from biomarker_science.analyses.accuracy.plot import HANDFUL, Scene, short
from biomarker_science.report import Figure, display, look

SECTION = "Thresholds"
# When the largest value is this many times the middle one, a plain axis squeezes the rest.
SKEWED = 8


def against_threshold(scene: Scene) -> Figure:
    curve, points = scene.curve, scene.drawn()[1:]
    x = curve.thresholds[points]
    few = curve.fewest[points] < HANDFUL
    lines = {
        "Sensitivity": (curve.sensitivity, look.BROWN, "solid"),
        "Specificity": (1 - curve.false_positive_rate, look.BROWN, "dash"),
        "PPV": (curve.ppv(scene.prevalence), look.BLUE, "solid"),
        "NPV": (curve.npv(scene.prevalence), look.BLUE, "dash"),
    }
    # A threshold between two results acts as the stricter, which is the earlier point.
    traces = [
        {
            "name": name,
            "x": x,
            "y": values[points].round(4),
            "mode": "lines",
            "line": {"color": colour, "dash": dash, "width": 2, "shape": "hv"},
            "hovertemplate": "%{y:.1%}",
        }
        for name, (values, colour, dash) in lines.items()
    ]
    edges = np.flatnonzero(np.diff(np.r_[False, few, False])).reshape(-1, 2)
    upright = {"yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    shade = {"type": "rect", "fillcolor": look.GREY, "opacity": 0.14, "line": {"width": 0}}
    shapes = [shade | upright | {"x0": x[a], "x1": x[min(b, len(x) - 1)]} for a, b in edges]
    caption = (
        f"PPV and NPV are at a prevalence of {scene.prevalence_text}. In the grey stretches a "
        f"cell of the 2×2 table holds fewer than {HANDFUL} people."
    )
    if scene.at and x.min() <= (threshold := scene.at[0]) <= x.max():
        line = {"color": look.INK, "width": 1, "dash": "dot"}
        shapes.append(
            upright
            | {"type": "line", "x0": threshold, "x1": threshold, "line": line, "layer": "above"}
        )
        caption += f" The dotted line is the set threshold, {display.number(threshold)}."
    log = x.min() > 0 and x.max() > SKEWED * np.median(x)
    title = look.literal(f"Positive if {short(scene.name)} {scene.beyond}")
    scale = {"type": "log", "dtick": "D2" if x.max() < 1e4 * x.min() else 1} if log else {}
    return Figure(
        title="Accuracy against threshold",
        section=SECTION,
        caption=caption,
        plotly=look.figure(
            traces,
            height=420,
            margin={"l": 70, "r": 20, "t": 16, "b": 90},
            hovermode="x unified",
            shapes=shapes,
            xaxis=look.axis(title + " (log scale)" * bool(log), minorloglabels="complete", **scale),
            yaxis=look.axis("", range=[-0.02, 1.02], tickformat=".0%"),
        ),
    )
