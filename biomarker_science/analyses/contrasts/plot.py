from itertools import cycle
from typing import Any

from biomarker_science.analyses.contrasts.findings import Findings
from biomarker_science.learning.models import MODELS
from biomarker_science.report import Figure, look

COLOURS = (look.BLUE, look.BROWN, look.INK)
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "star", "cross")


def areas(found: Findings) -> Figure:
    models = found.settings.model
    labels = [str(row.contrast) for row in found.rows[:: len(models)]]
    traces: list[dict[str, Any]] = []
    for place, (model, colour, symbol) in enumerate(zip(models, cycle(COLOURS), cycle(SYMBOLS))):
        own = [row.summary for row in found.rows[place :: len(models)]]
        heights = [at + 0.6 * ((place + 0.5) / len(models) - 0.5) for at in range(len(own))]
        ends = [(s["auc_spread_low"], s["auc_spread_high"], None) for s in own]
        traces += [
            {
                "x": [end for three in ends for end in three],
                "y": [height for height in heights for _ in range(3)],
                **{"mode": "lines", "line": {"color": colour, "width": 1}},
                **{"showlegend": False, "hoverinfo": "skip"},
            },
            {
                **{"name": MODELS[model].title, "x": [s["auc"] for s in own], "y": heights},
                **{"mode": "markers", "marker": {"color": colour, "symbol": symbol, "size": 9}},
                "hovertemplate": "AUC %{x:.3f}",
            },
        ]
    ticks = [look.literal(label if len(label) <= 48 else label[:47] + "…") for label in labels]
    chance = {"type": "line", "x0": 0.5, "x1": 0.5, "y0": 0, "y1": 1, "yref": "paper"}
    return Figure(
        title="AUC on held-out participants",
        caption="A mark is the mean, and its line holds 95% of the splits. The dotted line is "
        "chance.",
        plotly=look.figure(
            traces,
            height=120 + len(labels) * (25 + 12 * len(models)),
            showlegend=True,
            margin={"l": 40, "r": 20, "t": 10, "b": 85},
            shapes=[chance | {"line": {"color": look.INK, "width": 1, "dash": "dot"}}],
            xaxis=look.axis("AUC", range=[0, 1.02]),
            yaxis=look.axis("", tickvals=list(range(len(ticks))), ticktext=ticks, automargin=True)
            | {"range": [len(ticks) - 0.5, -0.5], "showgrid": False},
        ),
    )
