"""Agreement by size of set, geNorm's M and V, and NormFinder."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from biomarker_science.analyses.references.panel import Panel
from biomarker_science.analyses.references.report import RANKINGS
from biomarker_science.qpcr.stability_choice import Choice
from biomarker_science.report import Figure, look

SHOWN, USUAL_V = 25, 0.15


def _points(name: str, y: Any, colour: str = look.BLUE, **more: Any) -> dict[str, Any]:
    return {
        **{"name": name, "x": np.arange(len(y)), "y": y, "mode": "lines+markers"},
        "marker": {"color": colour, "size": 8},
        "hovertemplate": f"{name}: %{{y:.3f}}<extra></extra>",
        **more,
    }


def _figure(
    traces: list[dict[str, Any]], ticks: Sequence[str], across: str, up: str, **layout: Any
) -> dict[str, Any]:
    texts = [look.literal(text if len(text) <= 40 else text[:39] + "…") for text in ticks]
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "itemclick": False}
    return look.figure(
        traces,
        height=320 + 6 * max(map(len, texts)),
        showlegend=sum("name" in trace for trace in traces) > 1,
        legend=legend,
        margin={"l": 65, "r": 20, "t": 30, "b": 55},
        xaxis=look.axis(across, tickvals=list(range(len(texts))), ticktext=texts, automargin=True),
        yaxis=look.axis(up, rangemode="tozero"),
        **layout,
    )


def _cut(panel: Panel) -> str:
    count = len(panel.candidates)
    return f" The best {SHOWN} of {count:,} are shown." * (count > SHOWN)


def agreement(found: Choice) -> Figure:
    y, up = (found.kappa, "Kappa") if found.by_kappa else (found.distance, "SD (cycles)")
    ring = {"symbol": "circle-open", "size": 18, "color": look.BROWN, "line": {"width": 2}}
    at = found.size - 2
    traces = [_points(up, y), _points("Chosen", [y[at]], x=[at], mode="markers", marker=ring)]
    return Figure(
        title="Agreement with the global mean",
        caption="A kappa of 1 means that the set finds just the miRNAs that the global mean finds."
        if found.by_kappa
        else "How far each set's mean strays from the global mean. Lower is closer.",
        plotly=_figure(traces, [str(n + 2) for n in range(len(y))], "References in the set", up),
    )


def m_by_step(panel: Panel, found: Choice) -> Figure:
    names = [panel.candidates[at] for at in found.genorm.order[:SHOWN]]
    ticks = [" + ".join(names[:2]), *names[2:]][::-1]
    trace = _points("Mean M", found.genorm.mean_m[: len(ticks)][::-1])
    return Figure(
        title="geNorm: M by step",
        section=RANKINGS,
        caption="The mean M of a gene and all those to its right. The steadiest are on the right."
        + _cut(panel),
        plotly=_figure([trace], ticks, "", "Mean M"),
    )


def pairwise(panel: Panel, found: Choice) -> Figure:
    v = found.genorm.v[: SHOWN - 2]
    bars = {"type": "bar", "x": np.arange(len(v)), "y": v, "marker": {"color": look.BLUE}}
    line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": USUAL_V, "y1": USUAL_V}
    # Room above the line, which would otherwise lie on the frame.
    room = {"x": [0], "y": [1.15 * USUAL_V], "mode": "markers", "opacity": 0, "hoverinfo": "skip"}
    return Figure(
        title="geNorm: pairwise variation V",
        section=RANKINGS,
        caption=f"Below the dotted line at {USUAL_V}, one more gene is usually thought unnecessary."
        + _cut(panel),
        plotly=_figure(
            [bars | {"hovertemplate": "V %{y:.3f}<extra></extra>"}, room],
            [f"{n + 2}/{n + 3}" for n in range(len(v))],
            "Genes before and after",
            "V",
            shapes=[line | {"line": {"color": look.INK, "width": 1, "dash": "dot"}}],
        ),
    )


def normfinder(panel: Panel, found: Choice) -> Figure:
    main = found.alone if found.grouped is None else found.grouped
    order = np.argsort(main, kind="stable")[:SHOWN][::-1]
    traces = [_points("Without groups", found.alone[order], mode="markers")]
    if found.grouped is not None:
        diamond = {"color": look.BROWN, "size": 9, "symbol": "diamond"}
        traces.append(_points("With groups", main[order], mode="markers", marker=diamond))
    return Figure(
        title="NormFinder",
        section=RANKINGS,
        caption="Lower is steadier."
        + " The two values are on different scales: compare genes, not the two."
        * (found.grouped is not None)
        + _cut(panel),
        plotly=_figure(traces, [panel.candidates[at] for at in order], "", "Stability value"),
    )
