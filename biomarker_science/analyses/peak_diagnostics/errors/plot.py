"""Training error against validation error, in a panel for each lab."""

from math import ceil
from typing import Any

import numpy as np

from biomarker_science.analyses.peak_diagnostics.errors.findings import Findings
from biomarker_science.report import Figure, look

ACROSS, PANEL, GAP = 3, 270, 56  # panels, pixels, pixels
BETWEEN = 0.06  # of the width
SMALLEST, LARGEST = 5, 20
KINDS = {
    True: ("Same direction as in training", look.INK, "circle-open"),
    False: ("Direction not kept", look.BROWN, "diamond"),
}
HOVER = "%{text}<br>Training %{x:.1%}<br>Validation %{y:.1%}<extra></extra>"


def _sizes(level: np.ndarray) -> np.ndarray:
    level = level.clip(0)
    return SMALLEST + (LARGEST - SMALLEST) * np.sqrt(level / (level.max() or 1))


def errors(found: Findings) -> Figure:
    across = min(ACROSS, len(found.labs))
    down = ceil(len(found.labs) / across)
    tall = down * (PANEL if down > 1 else 380) + (down - 1) * GAP
    shown = np.array([found.shown(lab) for lab in found.labs])
    x_range = [found.error.min() - 0.02, found.error.max() + 0.02]
    y_range = [min(np.nanmin(shown), found.error.min()) - 0.03, max(np.nanmax(shown), 0.5) + 0.03]
    names, sizes = np.array([*map(look.literal, found.names)]), _sizes(found.level).round(1)
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": []}
    in_legend: set[str] = set()

    def add(name: str, on: str, **trace: Any) -> None:
        axes = {"xaxis": f"x{on}", "yaxis": f"y{on}", "showlegend": name not in in_legend}
        traces.append({"name": name, **axes, **trace})
        in_legend.add(name)

    for place, (lab, error) in enumerate(zip(found.labs, shown, strict=True)):
        row, column = divmod(place, across)
        on = str(place + 1) if place else ""
        top = 1 - row * (PANEL + GAP) / tall
        left = column * (1 + BETWEEN) / across
        right = min(1, left + (1 + BETWEEN) / across - BETWEEN)
        is_lowest = place + across >= len(found.labs)
        layout[f"xaxis{on}"] = look.axis(
            "Error in training" * is_lowest, range=x_range, tickformat=".0%", nticks=6
        ) | {"domain": [left, right], "anchor": f"y{on}"}
        layout[f"yaxis{on}"] = look.axis(
            "Error in validation" * (not column), range=y_range, tickformat=".0%"
        ) | {
            "domain": [max(0, top - PANEL / tall) if down > 1 else 0, top],
            "anchor": f"x{on}",
            "showticklabels": not column,
        }
        layout["annotations"].append(
            {"text": f"<b>{look.literal(lab.name)}</b>", "showarrow": False, "yanchor": "bottom"}
            | {"xref": f"x{on} domain", "yref": f"y{on} domain", "x": 0.5, "y": 1}
        )
        for is_kept, (name, colour, symbol) in KINDS.items():
            if (mine := (found.kept(lab) == is_kept) & ~np.isnan(error)).any():
                marker = {"color": colour, "symbol": symbol, "size": sizes[mine], "opacity": 0.8}
                marker["line"] = {"width": 1, "color": colour}
                points = {"x": found.error[mine], "y": error[mine], "text": names[mine]}
                add(name, on, mode="markers", marker=marker, hovertemplate=HOVER, **points)
        for name, y, dash in (("As in training", [0, 1], "solid"), ("Chance", [0.5, 0.5], "dot")):
            line = {"color": look.GREY, "width": 1, "dash": dash}
            add(name, on, x=[0, 1], y=y, mode="lines", line=line, hoverinfo="skip")
    figure = look.figure(
        traces, height=tall + 140, margin={"t": 30, "b": 110, "r": 20}, showlegend=True, **layout
    )
    figure["layout"]["legend"]["itemsizing"] = "constant"
    fixed = found.settings.thresholds == "training"
    return Figure(
        title="Error in training and in validation",
        caption="A mark is a peak, and is larger for a higher mean in training. A peak that held "
        "up lies near the solid line. Thresholds and directions were "
        + ("fixed on the training round." if fixed else "refitted at each lab."),
        plotly=figure,
    )
