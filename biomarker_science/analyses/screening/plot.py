"""The volcano plot."""

from typing import Any

import numpy as np

from biomarker_science.analyses.screening.findings import Findings
from biomarker_science.report import Figure, look

LABELLED, HEIGHT = 12, 480
# A label's line, as a share of the plot's height.
LINE = 0.045


def volcano(found: Findings) -> Figure:
    order, hits = found.order, found.hits
    # Differences in the features' own units cannot share an axis.
    by_fold = found.is_fold and len(found.sized) == len(order)
    x, middle = (found.shift.value, 0) if by_fold else (found.auc, 0.5)
    y = -np.log10(found.tests.p.clip(min=1e-300))
    names = np.array([look.literal(label) for label in found.measured.labels], dtype=object)
    up = x[hits] >= middle
    kinds = [
        ("No hit", order[len(hits) :], look.GREY, "circle", 5),
        ("Hit, higher in cases", hits[up], look.BROWN, "triangle-up", 10),
        ("Hit, lower in cases", hits[~up], look.BLUE, "triangle-down", 10),
    ]
    across = "log2 fold change" if by_fold else "AUC"
    traces = [
        {
            **{"name": name, "x": x[at].round(4), "y": y[at].round(3), "text": names[at]},
            "mode": "markers",
            "marker": {"color": colour, "symbol": symbol, "size": size, "opacity": 0.8},
            "hovertemplate": f"%{{text}}<br>{across} %{{x:.2f}}<extra></extra>",
        }
        for name, at, colour, symbol, size in kinds
        if len(at)
    ]
    line = -np.log10(found.settings.false_discovery_rate * max(len(hits), 1) / len(order))
    top = 1.1 * max(y[order].max(), line)
    reach = 1.6 * max(np.fmax.reduce(np.abs(x[order] - middle), initial=0), 0.1)
    dotted = {"type": "line", "line": {"color": look.INK, "width": 1, "dash": "dot"}}
    ticks = {} if by_fold else {"tickvals": [0, 0.2, 0.4, 0.5, 0.6, 0.8, 1]}
    named = hits[:LABELLED][~np.isnan(x[hits[:LABELLED]])]
    return Figure(
        title="Volcano plot",
        caption="Each point is a feature, and those above the dotted line are hits."
        + " Where non-detects decide, a fold change is rough."
        * bool(by_fold and found.shift.is_rough.any())
        + f" The first {LABELLED} are named." * (len(hits) > LABELLED),
        plotly=look.figure(
            traces,
            height=HEIGHT,
            showlegend=True,
            margin={"l": 60, "r": 20, "t": 10, "b": 85},
            shapes=[dotted | {"xref": "paper", "x0": 0, "x1": 1, "y0": line, "y1": line}],
            annotations=[
                label
                for side, at in ((1, named[x[named] >= middle]), (-1, named[x[named] < middle]))
                for label in _labels(names[at], x[at], y[at], side, (reach, top))
            ],
            xaxis=look.axis(
                f"{across}, cases against controls", range=[middle - reach, middle + reach], **ticks
            ),
            yaxis=look.axis("−log10 p", range=[0, top]),
        ),
    )


def _labels(
    names: np.ndarray, x: np.ndarray, y: np.ndarray, side: int, extent: tuple[float, float]
) -> list[dict[str, Any]]:
    """In a column beside the points of one side, each far enough below the last to be read."""
    reach, top = extent
    labels, height = [], top
    for name, across, up in zip(names, x, y, strict=True):
        height = min(up, height - LINE * top)
        labels.append(
            {"text": name, "x": across, "y": up, "font": {"size": 11}}
            | {"ax": side * ((side * x).max() + 0.07 * reach), "ay": height}
            | {"axref": "x", "ayref": "y", "xanchor": "left" if side > 0 else "right"}
            | {"arrowhead": 0, "arrowwidth": 0.7, "arrowcolor": look.GREY, "standoff": 5}
        )
    return labels
