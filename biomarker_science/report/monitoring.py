"""Figures for following a study. A point's `customdata`, where set, is the address of its rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import accumulate, cycle
from typing import Any

from biomarker_science.report.look import BLUE, BROWN, GREY, INK, axis, figure, literal
from biomarker_science.stats.control_chart import ControlChart

Json = dict[str, Any]
COLOURS = [BLUE, BROWN, "#2f7d4f", "#7a3fa0", INK, "#b0306a"]
DASHES = ["solid", "dash", "dashdot", "longdash", "dot"]
MARGIN = {"l": 60, "r": 55, "t": 10, "b": 70}


def _level(y: float, colour: str, dash: str, text: str) -> tuple[Json, Json]:
    line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y}
    note = {"xref": "paper", "x": 1, "xanchor": "left", "y": y, "text": text, "showarrow": False}
    style = {"color": colour, "width": 1, "dash": dash}
    return {**line, "line": style}, {**note, "font": {"size": 11, "color": colour}}


def _with_levels(levels: Sequence[tuple[Json, Json]]) -> Json:
    return {"shapes": [line for line, _ in levels], "annotations": [note for _, note in levels]}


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
        margin=MARGIN,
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
        "marker": {
            "symbol": ["x" if note else "circle" for note in notes],
            "color": [BROWN if note else BLUE for note in notes],
            "size": [11 if note else 6 for note in notes],
        },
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
