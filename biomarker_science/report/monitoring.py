"""Figures for following a study. A point's `customdata`, where set, is the address of its rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import accumulate, cycle, groupby
from typing import Any, NamedTuple

from biomarker_science.report.look import BLUE, BROWN, GREY, INK, axis, figure, literal
from biomarker_science.stats.control_chart import ControlChart

Json = dict[str, Any]
COLOURS = [BLUE, BROWN, "#2f7d4f", "#7a3fa0", INK, "#b0306a"]
DASHES = ["solid", "dash", "dashdot", "longdash", "dot"]
MARGIN = {"l": 60, "r": 55, "t": 10, "b": 70}
MOST_BATCHES_MARKED = 20


def _level(y: float, colour: str, dash: str, text: str) -> tuple[Json, Json]:
    line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y}
    note = {"xref": "paper", "x": 1, "xanchor": "left", "y": y, "text": text, "showarrow": False}
    style = {"color": colour, "width": 1, "dash": dash}
    return {**line, "line": style}, {**note, "font": {"size": 11, "color": colour}}


def _with_levels(levels: Sequence[tuple[Json, Json]]) -> Json:
    return {"shapes": [line for line, _ in levels], "annotations": [note for _, note in levels]}


def _marked(notes: Sequence[object]) -> Json:
    return {
        "symbol": ["x" if note else "circle" for note in notes],
        "color": [BROWN if note else BLUE for note in notes],
        "size": [11 if note else 6 for note in notes],
    }


def accrual_figure(series: Mapping[str, tuple[Counter[date], int | None, str]]) -> Json:
    """Each series is its enrolments by day, its target and its link."""
    traces, targets = [], {}
    for (name, (by_day, target, link)), colour, dash in zip(
        series.items(), cycle(COLOURS), cycle(DASHES)
    ):
        days = sorted(by_day)
        traces.append(
            {
                "name": literal(name) + (f" (target {target:,})" if target else ""),
                "x": [day.isoformat() for day in days],
                "y": list(accumulate(by_day[day] for day in days)),
                "customdata": [link] * len(days),
                "mode": "lines" if len(days) > 1 else "markers",
                "line": {"shape": "hv", "color": colour, "dash": dash},
            }
        )
        if target:
            targets[target] = _level(target, GREY, "dot", "target")
    return figure(
        traces,
        height=320,
        margin=MARGIN | {"b": 80},
        showlegend=True,
        xaxis=axis("", type="date"),
        yaxis=axis("Participants", rangemode="tozero"),
        **_with_levels(list(targets.values())),
    )


def control_figure(
    measure: str,
    values: Sequence[float],
    links: Sequence[str],
    notes: Sequence[str],
    chart: ControlChart | None,
) -> Json:
    """A point with a note is drawn as a cross."""
    trace = {
        "x": list(range(1, len(values) + 1)),
        "y": list(values),
        "customdata": list(links),
        "text": list(notes),
        "mode": "lines+markers",
        "line": {"color": BLUE, "width": 1},
        "marker": _marked(notes),
    }
    levels = []
    if chart:
        for k in (-3, -2, 0, 2, 3):
            style = {0: (INK, "solid"), 2: (GREY, "dot"), 3: (BROWN, "dash")}[abs(k)]
            levels.append(_level(chart.mean + k * chart.sd, *style, f"{k:+} SD" if k else "mean"))
    return figure(
        [trace],
        height=300,
        margin=MARGIN,
        showlegend=False,
        xaxis=axis("Reference readings, in the order confirmed", dtick=1 + len(values) // 15),
        yaxis=axis(literal(measure)),
        **_with_levels(levels),
    )


class Point(NamedTuple):
    x: int
    y: float | None
    is_beyond: bool
    label: str
    link: str = ""
    batch: int | None = None


def limits_figure(points: Sequence[Point], limits: Sequence[float], x: str, y: str) -> Json | None:
    """Points in order against fixed limits. A grey line stands where the batch changes."""
    if not (values := [point.y for point in points if point.y is not None]):
        return None
    trace = {
        "x": [point.x for point in points],
        "y": [point.y and round(point.y, 2) for point in points],
        "customdata": [point.link for point in points],
        "text": [literal(point.label) for point in points],
        "hovertemplate": "%{text}: %{y}<extra></extra>",
        "mode": "markers",
        "marker": _marked([point.is_beyond for point in points]),
    }
    marks = [_level(limit, BROWN, "dash", "limit") for limit in limits]
    batches = [next(own) for batch, own in groupby(points, lambda point: point.batch) if batch]
    for first in batches if len(batches) <= MOST_BATCHES_MARKED else ():
        at = first.x - 0.5
        line = {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1}
        note = {"x": at, "yref": "paper", "y": 1, "xanchor": "left", "yanchor": "bottom"}
        words = {"text": f"Batch {first.batch}", "showarrow": False, "font": {"size": 11}}
        marks.append(({**line, "line": {"color": GREY, "width": 1}}, note | words))
    heights = [0, *limits, *values]
    room = (max(heights) - min(heights)) / 12
    return figure(
        [trace],
        height=240,
        margin={**MARGIN, "t": 20, "b": 50},
        showlegend=False,
        xaxis=axis(x, dtick=1 if len(points) < 20 else None, range=[0.4, points[-1].x + 0.6]),
        yaxis=axis(y, range=[min(heights) - room, max(heights) + room]),
        **_with_levels(marks),
    )
