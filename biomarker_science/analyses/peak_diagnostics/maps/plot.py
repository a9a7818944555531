"""The heat map of one peak: a band for each group, and a row for each participant."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from biomarker_science.analyses.peak_diagnostics.maps.findings import Group, centres, edges
from biomarker_science.report import Figure, look

TALL, SHORTEST, GAP, TICK = 380, 50, 26, 36  # pixels
SATURATED = 99.5  # percent
FRAME: dict[str, Any] = {"type": "rect", "xref": "x domain", "x0": 0, "x1": 1, "y0": 0, "y1": 1}
FRAME["line"] = {"color": look.INK, "width": 1}
SCALE = [[0, "#fffdf5"], [0.35, "#f2c879"], [0.7, look.BROWN], [1, "#2b1200"]]


def colour_range(groups: Sequence[Group], peak: int) -> tuple[float, float]:
    """Up to the peak's own height, so that a tall neighbour does not wash it out."""
    heights = np.concatenate([group.heights[:, peak] for group in groups])
    low = min(0.0, float(np.nanmin(heights)))
    return low, max(float(np.nanpercentile(heights, SATURATED)), low + 1e-9)


def _dates(group: Group, pixels: float) -> dict[str, Any]:
    rows = len(group.dates)
    count = max(2, round(pixels / TICK))
    at = np.unique(((np.arange(count) + 0.5) * rows / count).astype(int))
    return {
        "range": [rows - 0.5, -0.5],
        "tickvals": at,
        "ticktext": group.dates.iloc[at].dt.strftime("%Y-%m-%d").fillna("no date").tolist(),
        "tickfont": {"size": 11},
        "showgrid": False,
        "showline": False,
        "automargin": True,
    }


def heat_map(
    groups: Sequence[Group], peak: int, mass: float, span: float, colours: tuple[float, float]
) -> dict[str, Any]:
    everyone = sum(len(group.dates) for group in groups)
    bands = [max(SHORTEST, TALL * len(group.dates) / everyone) for group in groups]
    tall = sum(bands) + GAP * (len(groups) - 1)
    bounds = edges(mass, span)
    digits = 2 - int(np.floor(np.log10(colours[1] - colours[0])))
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {}
    notes: list[dict[str, Any]] = [
        {"x": mass, "y": 1, "yref": "paper", "ax": 0, "ay": -26, "arrowhead": 2}
        | {"text": f"{mass:.1f}", "arrowcolor": look.INK}
    ]
    top, on = tall, ""
    for place, (group, band) in enumerate(zip(groups, bands, strict=True)):
        on = str(place + 1) if place else ""
        traces.append(
            {
                "type": "heatmap",
                "x": centres(bounds).round(2),
                "z": group.cells[:, peak].round(digits),
                "yaxis": f"y{on}",
                "coloraxis": "coloraxis",
                "hovertemplate": "m/z %{x:.1f}<br>Intensity %{z}<extra></extra>",
                "hoverongaps": False,
            }
        )
        domain = [max(0, (top - band) / tall), top / tall]
        layout[f"yaxis{on}"] = look.axis("", domain=domain, **_dates(group, band))
        notes.append(
            {"text": f"<b>{look.literal(group.name)}</b> ({len(group.dates):,})"}
            | {"xref": "paper", "x": 0, "yref": "paper", "y": domain[1], "showarrow": False}
            | {"xanchor": "left", "yanchor": "bottom"}
        )
        top -= band + GAP
    return look.figure(
        traces,
        height=round(tall) + 100,
        margin={"t": 45, "b": 55, "r": 20},
        plot_bgcolor="#b8bfc7",
        xaxis=look.axis("m/z", range=bounds[[0, -1]], anchor=f"y{on}", showgrid=False)
        | {"tickformat": "d", "showline": False},
        coloraxis={"colorscale": SCALE, "cmin": colours[0], "cmax": colours[1]}
        | {"colorbar": {"title": {"text": "Intensity"}, "thickness": 12}},
        annotations=notes,
        shapes=[FRAME | {"yref": f"{trace['yaxis']} domain"} for trace in traces],
        **layout,
    )


def figure(title: str, plotly: dict[str, Any], *, is_first: bool) -> Figure:
    caption = (
        "A row is a participant, with the earliest collected at the top of each group. Darker is "
        "more intense, and grey is no signal. A stripe that fades or darkens down one group "
        "follows the date, not the disease."
    )
    return Figure(title=title, caption=caption * is_first, plotly=plotly)
