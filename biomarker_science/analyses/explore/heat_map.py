"""The heat map, with a tree on two sides and a strip for each field."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from biomarker_science.analyses.explore.clusters import Clustering, in_sds
from biomarker_science.analyses.explore.colouring import Colouring
from biomarker_science.analyses.explore.marks import short
from biomarker_science.analyses.explore.samples import Samples
from biomarker_science.report import Figure, look

TREE, STRIP, FEATURE, LEGEND, GAP = 90, 16, 15, 19, 6  # pixels
SATURATED = 3
NAMED_SAMPLES = 50
LINE = {"mode": "lines", "line": {"color": look.INK, "width": 1}, "hoverinfo": "skip"}


def heat_map(samples: Samples, found: Clustering, fields: Sequence[Colouring]) -> Figure:
    rows, drawn = found.samples.leaves, found.features.leaves
    blank = np.isnan(samples.measured.values[np.ix_(rows, drawn)])
    values = np.where(blank, np.nan, in_sds(samples, drawn)[rows]).T.round(1)
    heights = [max(150, FEATURE * len(drawn)), GAP, STRIP * (len(fields) + 1), GAP, TREE]
    edges = [edge / sum(heights) for edge in accumulate(heights)]
    is_named = len(rows) <= NAMED_SAMPLES
    below = 90 if is_named else 40
    # The legend has a column for each field.
    below += max((LEGEND * (len(field.shown()) + 2) for field in fields), default=0)

    traces: list[dict[str, Any]] = [
        {
            "type": "heatmap",
            "z": values,
            **{"zmin": -SATURATED, "zmax": SATURATED},
            "colorscale": [[0, look.BLUE], [0.5, "white"], [1, look.BROWN]],
            "colorbar": {"title": {"text": "SDs"}, "thickness": 12, "len": edges[0]}
            | {"y": 0, "yanchor": "bottom"},
            "hovertemplate": "%{z} SDs from the mean<extra></extra>",
            "hoverongaps": False,
        },
        {**LINE, "yaxis": "y3", "showlegend": False}
        | dict(zip("xy", found.samples.branches(), strict=True)),
        {**LINE, "xaxis": "x2", "showlegend": False}
        | dict(zip("yx", found.features.branches(), strict=True)),
    ]
    for number in range(found.cluster.max() + 1):
        places = np.flatnonzero(found.cluster == number)
        shade = ("#d5dae0", look.GRID)[number % 2]
        label: dict[str, Any] = {
            "text": [str(number + 1)],
            "textposition": "inside",
            "insidetextanchor": "middle",
        }
        label |= {"textangle": 0, "showlegend": False}
        traces.append(_strip(0, places, f"Cluster {number + 1}", shade) | label)
    for strip, field in enumerate(fields, 1):
        key = {"legendgroup": str(strip), "legendgrouptitle": {"text": short(field.label)}}
        for group in field.shown():
            if len(places := np.flatnonzero(group.members[rows])):
                traces.append(_strip(strip, places, group.name, group.colour) | key)

    caption = "A column is a sample and a row a feature: brown is above the feature's mean, blue "
    caption += "below it, and grey blank. A field whose colours follow the branches goes with the "
    caption += "clusters."
    if len(drawn) < samples.x.shape[1]:
        caption += (
            f" It shows the {len(drawn)} of {samples.x.shape[1]:,} features that carry most of the "
            "first three components; the samples were clustered on all."
        )
    along = _ticks(samples.names[rows] if is_named else [], len(rows))
    return Figure(
        title="Heat map",
        section="Clusters",
        caption=caption,
        plotly=look.figure(
            traces,
            height=sum(heights) + 10 + below,
            margin={"t": 10, "b": below, "r": 20},
            barmode="overlay",
            showlegend=True,
            shapes=[
                {"type": "rect", "xref": "x domain", "yref": "y domain", "layer": "below"}
                | {"x0": 0, "x1": 1, "y0": 0, "y1": 1, "fillcolor": "#b8bfc7", "line": {"width": 0}}
            ],
            xaxis=along
            | {"domain": [0, 0.9], "tickangle": -90, "automargin": False}
            | {"title": {"text": "" if is_named else f"{len(rows):,} samples", "standoff": 6}},
            xaxis2={"domain": [0.905, 1], "visible": False, "range": [0, 1.02]},
            yaxis=_ticks([samples.measured.labels[j] for j in drawn], len(drawn))
            | {"domain": [0, edges[0]]},
            yaxis2=_ticks(["Cluster", *(field.label for field in fields)], len(fields) + 1)
            | {"domain": edges[1:3]},
            yaxis3={"domain": [edges[3], 1], "visible": False, "range": [0, 1.02]},
        ),
    )


def _strip(strip: int, places: np.ndarray, name: str, colour: str) -> dict[str, Any]:
    """A bar for each run of neighbouring samples."""
    starts = np.flatnonzero(np.diff(places, prepend=-2) > 1)
    return {
        "type": "bar",
        "orientation": "h",
        "yaxis": "y2",
        "name": short(name),
        "base": places[starts] - 0.5,
        "x": np.diff(starts, append=len(places)),
        "y": [strip] * len(starts),
        "width": 0.9,
        "marker": {"color": colour, "line": {"width": 0}},
        "hoverinfo": "name",
        "hoverlabel": {"namelength": -1},
    }


def _ticks(names: Sequence[str] | np.ndarray, count: int) -> dict[str, Any]:
    return {
        "range": [-0.5, count - 0.5],
        "tickvals": list(range(len(names))),
        "ticktext": list(map(short, names)),
        "tickfont": {"size": 11},
        **{"ticks": "", "showgrid": False, "zeroline": False, "automargin": True},
    }
