"""Samples on two components: as points, and as each group's density surface."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from biomarker_science.analyses.explore import components
from biomarker_science.analyses.explore.colouring import Colouring
from biomarker_science.analyses.explore.marks import short
from biomarker_science.report import Figure, look

MOST_POINTS = 1_500
FEWEST_OF_A_GROUP = 25
MOST_OUTLINES = 4
OUTLINED = 0.8
PANELS_ACROSS = 3


@dataclass(frozen=True)
class Plane:
    """Each sample's place and name. `order` says which are drawn first when not all can be."""

    points: np.ndarray
    names: np.ndarray
    titles: list[str]
    order: np.ndarray

    def surface(self, members: np.ndarray) -> np.ndarray | None:
        if members.sum() < components.FEWEST_FOR_DENSITY:
            return None
        return components.density(self.points[members], components.grid_over(self.points))

    def contour(self, heights: np.ndarray, **more: Any) -> dict[str, Any]:
        across, up = components.grid_over(self.points)
        return {
            "type": "contour",
            **{"x0": across[0], "dx": across[1] - across[0], "y0": up[0], "dy": up[1] - up[0]},
            "z": heights.round().astype(int),
            "showscale": False,
            "hoverinfo": "skip",
            **more,
        }


def scatter(plane: Plane, by: Colouring, section: str) -> Figure:
    groups, total = by.shown(), len(plane.points)
    digits = 3 - math.floor(math.log10(np.abs(plane.points).max(axis=0).min()))
    outlines, marks = [], []
    for group in groups:
        members, colour = group.members, group.colour
        room = max(FEWEST_OF_A_GROUP, MOST_POINTS * members.sum() // total)
        drawn = np.sort(plane.order[members[plane.order]][:room])
        across, up = plane.points[drawn].round(digits).T
        marks.append(
            {
                "name": f"{short(group.name)} ({members.sum():,})",
                "mode": "markers",
                "x": across,
                "y": up,
                "text": plane.names[drawn],
                "hovertemplate": "%{text}",
                "marker": {"color": colour, "symbol": group.symbol, "size": 7, "opacity": 0.75},
            }
        )
        if len(groups) <= MOST_OUTLINES and (surface := plane.surface(members)) is not None:
            outlines.append(
                plane.contour(
                    100 * surface / components.level_holding(surface, OUTLINED),
                    contours={"coloring": "none", "start": 100, "end": 100, "size": 1},
                    line={"color": colour, "width": 2},
                    showlegend=False,
                )
            )
    caption = "Samples that lie close are alike; equal ones hide each other."
    if outlines:
        caption += f" A line encloses the densest {OUTLINED:.0%} of a group's surface."
    if (points := sum(len(mark["text"]) for mark in marks)) < total:
        caption += f" A random {points:,} of the {total:,} are drawn; all were used."
    return Figure(
        title=f"Principal components, by {by.label}" if by.label else "Principal components",
        section=section,
        caption=caption,
        plotly=look.figure(
            [*outlines, *marks],
            height=520,
            showlegend=True,
            margin={"t": 10, "b": 100 + 20 * (len(groups) // 4), "r": 20, "l": 70},
            xaxis=look.axis(plane.titles[0]),
            yaxis=look.axis(plane.titles[1]),
        ),
    )


def surfaces(plane: Plane, by: Colouring, section: str) -> list[Figure]:
    found = [(group.name, group.colour, plane.surface(group.members)) for group in by.shown()]
    panels = [(name, colour, surface) for name, colour, surface in found if surface is not None]
    if not panels:
        return []
    across = 2 if len(panels) == 4 else min(len(panels), PANELS_ACROSS)
    down = math.ceil(len(panels) / across)
    traces, axes, headings = [], {}, []
    for place, (name, colour, surface) in enumerate(panels):
        n = str(place + 1) if place else ""
        traces.append(
            plane.contour(
                100 * surface / surface.max(),
                xaxis=f"x{n}",
                yaxis=f"y{n}",
                colorscale=[[0, "white"], [1, colour]],
                contours={"start": 5, "end": 95, "size": 10},
                line={"color": colour, "width": 0.5},
            )
        )
        is_lowest, is_first = place + across >= len(panels), place % across == 0
        for axis, title, titled in zip("xy", plane.titles, (is_lowest, is_first), strict=True):
            axes[f"{axis}axis{n}"] = look.axis(title.partition(" (")[0] if titled else "")
        on = {"xref": f"x{n} domain", "yref": f"y{n} domain", "x": 0.5, "y": 1}
        headings.append({"text": short(name), "yanchor": "bottom", "showarrow": False, **on})
    caption = "Each group's density, seen from above on the same axes: darker is denser. Surfaces "
    caption += "that cover the same ground mean that these two components do not part the groups."
    if len(panels) < len(found):
        caption += f" A group of fewer than {components.FEWEST_FOR_DENSITY} has none."
    layout = look.figure(
        traces,
        height=80 + 290 * down,
        margin={"t": 30, "b": 60, "r": 20, "l": 70},
        grid={"rows": down, "columns": across, "pattern": "independent", "ygap": 0.25},
        annotations=headings,
        **axes,
    )
    title = f"Density surfaces, by {by.label}" if by.label else "Density surface"
    return [Figure(title=title, section=section, caption=caption, plotly=layout)]
