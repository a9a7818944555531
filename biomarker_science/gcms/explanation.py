"""What warping did: runs before and after, the search that chose it, and the runs left out."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from biomarker_science.gcms.alignment import peak_factor, simplicity, spread, warped
from biomarker_science.gcms.figures import SECONDS, Json, line
from biomarker_science.gcms.traces import grid_times, on_grid
from biomarker_science.report import Cell, Column, Figure, Table
from biomarker_science.report.look import BLUE, BROWN, GRID, INK, axis, figure
from biomarker_science.traces import State, Trace

SECTION = "Alignment"
MEASURED, DRAWN, POINTS_DRAWN = 100, 8, 1_500


def explain(state: State, traces: Sequence[Trace]) -> list[Figure | Table]:
    rows, faults = on_grid(state["grid"], traces)
    usable = np.flatnonzero([not fault for fault in faults])
    parts: list[Figure | Table] = []
    if len(usable):
        before = rows[usable[spread(0, len(usable) - 1, MEASURED)]]
        after = warped(state, before)
        if (in_line := ~np.isnan(after[:, 0])).any():
            before, after = before[in_line], after[in_line]
            parts += [_runs(state, before, after), _effect(state, before, after)]
    parts.append(_search(state))
    if left_out := Counter(filter(None, faults)):
        grid = state["grid"]
        parts.append(
            Table(
                title="Runs that could not be aligned",
                section=SECTION,
                note=f"They have no features. The grid runs from {grid['start']:,.1f} to "
                f"{grid['end']:,.1f} s.",
                columns=[Column(title="Reason"), Column(title="Runs", format="count")],
                rows=[[reason, runs] for reason, runs in left_out.most_common()],
            )
        )
    return parts


def _runs(state: State, before: np.ndarray, after: np.ndarray) -> Figure:
    times, reference = grid_times(state["grid"]), np.array(state["reference"])
    drawn = spread(0, len(before) - 1, DRAWN)
    # Drift of a few scans cannot be seen in a whole run, so the right half magnifies the stretch
    # that warping changed most.
    centre, reach = int(np.abs(after - before)[drawn].sum(axis=0).argmax()), len(times) // 40 + 8
    near = slice(max(centre - reach, 0), centre + reach + 1)
    traces: list[Json] = []
    for rows, colour, name, first in (before, BROWN, "Before", 1), (after, BLUE, "After", 3):
        for part, x, y in (slice(None), "x", f"y{first}"), (near, "x2", f"y{first + 1}"):
            place: Json = {"xaxis": x, "yaxis": y.removesuffix("1"), "hoverinfo": "x+y"}
            for at in drawn:
                own = {"name": name, "showlegend": x == "x" and at == 0, "opacity": 0.7}
                traces.append(
                    line(times[part], rows[at, part], colour, POINTS_DRAWN, **own, **place)
                )
            if part is near:
                mean = line(times[part], reference[part], INK, name="Reference", **place)
                dashed = {"color": INK, "width": 1.5, "dash": "dot"}
                traces.append(mean | {"line": dashed, "showlegend": first == 3})
    upper, lower = [0.53, 1], [0, 0.47]
    return Figure(
        title="Chromatograms before and after warping",
        section=SECTION,
        caption=f"{len(drawn)} runs, as total ions over the internal standard's area. On the "
        "right is the stretch that warping changed most.",
        plotly=figure(
            traces,
            height=520,
            margin={"l": 70, "r": 20, "t": 10, "b": 90},
            xaxis=axis(SECONDS, domain=[0, 0.64], anchor="y3", mirror="all"),
            xaxis2=axis(SECONDS, domain=[0.71, 1], anchor="y4", mirror="all"),
            yaxis=axis("Before", domain=upper),
            yaxis2=axis("", domain=upper, anchor="x2"),
            yaxis3=axis("After", domain=lower),
            yaxis4=axis("", domain=lower, anchor="x2"),
        ),
    )


def _effect(state: State, before: np.ndarray, after: np.ndarray) -> Table:
    def measures(rows: np.ndarray) -> list[float]:
        simple, kept = simplicity(rows), peak_factor(before, rows)
        likeness = np.corrcoef(state["reference"], rows)[0, 1:]
        return [simple, kept, simple + kept, float(np.median(likeness))]

    names = ["Simplicity", "Peak factor", "Warping effect", "Median correlation with the reference"]
    rows: list[list[Cell]] = [
        list(row) for row in zip(names, measures(before), measures(after), strict=True)
    ]
    return Table(
        title="Warping effect",
        section=SECTION,
        note=f"On {len(before):,} runs. Simplicity is 1 when all have one shape, and the peak "
        "factor is 1 when warping changes no run's size. The effect is their sum.",
        columns=[
            Column(title="Measure"),
            *(Column(title=title, format="decimal") for title in ("Before", "After")),
        ],
        rows=rows,
    )


def _search(state: State) -> Figure:
    segments, slacks, effects = np.array(state["tried"]).T
    tried = {
        "name": "Tried",
        "x": segments,
        "y": slacks,
        "text": [f"{effect:.4f}" for effect in effects],
        "hovertemplate": "Segment %{x}, slack %{y}: %{text}<extra></extra>",
        "mode": "markers",
        "marker": {
            "size": 11,
            "color": effects,
            "colorscale": [[0, GRID], [1, BLUE]],
            "line": {"color": INK, "width": 0.5},
            "colorbar": {"title": {"text": "Warping effect", "side": "right"}, "thickness": 12},
        },
    }
    chosen = {
        "name": "Chosen",
        "x": [state["segment"]],
        "y": [state["slack"]],
        "mode": "markers",
        "hoverinfo": "skip",
        "marker": {"size": 21, "symbol": "circle-open", "color": BROWN, "line": {"width": 2}},
    }
    return Figure(
        title="Search for segment and slack",
        section=SECTION,
        caption=f"Pairs tried on the training runs: {len(effects)}. Segment {state['segment']} "
        f"with slack {state['slack']} had the greatest warping effect, {effects.max():.3f}, "
        f"against {state['unwarped_effect']:.3f} without warping.",
        plotly=figure(
            [tried, chosen],
            height=340,
            margin={"l": 60, "r": 20, "t": 10, "b": 90},
            xaxis=axis("Segment (points)"),
            yaxis=axis("Slack (points)", dtick=1 + int(slacks.max()) // 10),
        ),
    )
