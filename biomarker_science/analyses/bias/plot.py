"""Figures of the audit: where the findings are, and what each looks like."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.analyses.bias.findings import Findings
from biomarker_science.design.comparability import ALPHA, DAY, EPOCH
from biomarker_science.design.fields import Field
from biomarker_science.report import Figure, display, look

SMALLEST_P = 1e-10
MOST_POINTS = 1_500
MOST_BINS = 20
BIN_PEOPLE = 15
CASE_COLOURS, CONTROL_COLOURS = (look.BROWN, "#7a1f5c"), (look.BLUE, "#2b8a7e", look.GREY)
CASE_SYMBOLS = ("circle", "diamond", "star")
CONTROL_SYMBOLS = ("square-open", "triangle-up-open", "cross-open", "circle-open")


def overview(found: Findings) -> Figure:
    tested = {one.field.name for one in found.corrected} | {e.field.name for e in found.effects}
    fields = [field for field in found.fields.found if field.name in tested]
    names = [field.name for field in fields]
    of_outcome = [(one.field, p) for one, p in found.corrected.items()]
    of_score, of_features = (
        [(one.field, one.corrected) for one in found.effects if one.is_score == is_score]
        for is_score in (True, False)
    )
    series = [
        ("Differs by outcome", look.INK, "square", of_outcome),
        ("Goes with the score", look.BROWN, "circle", of_score),
        ("Goes with a feature", look.BLUE, "diamond", of_features),
    ]
    traces = []
    for number, (name, colour, symbol, tests) in enumerate(series):
        best = pd.Series([p for _, p in tests], [names.index(f.name) for f, _ in tests], float)
        best = best.groupby(level=0).min()
        if len(best):
            marks = [symbol if p < ALPHA else f"{symbol}-open" for p in best]
            traces.append(
                {
                    "name": name,
                    "mode": "markers",
                    "x": best.clip(lower=SMALLEST_P).tolist(),
                    "y": (best.index + (number - 1) * 0.22).tolist(),
                    "text": [look.literal(display.p_value(p)) for p in best],
                    "hovertemplate": "Corrected p %{text}",
                    "marker": {"color": colour, "symbol": marks, "size": 10},
                }
            )
    ticks = {1: "1", ALPHA: f"{ALPHA}", 1e-3: "0.001", 1e-6: "10⁻⁶", SMALLEST_P: "≤10⁻¹⁰"}
    return Figure(
        title="Where the findings are",
        caption="A filled mark, right of the dashed line, is a finding. A field is a danger when "
        "it both differs by outcome and goes with the results.",
        plotly=look.figure(
            traces,
            height=170 + 46 * len(names),
            showlegend=True,
            margin={"t": 10, "b": 100, "r": 30},
            xaxis=look.axis(
                "Smallest corrected p",
                type="log",
                range=[0.4, np.log10(SMALLEST_P) - 0.4],
                tickvals=list(ticks),
                ticktext=list(ticks.values()),
            ),
            yaxis=_named_axis([f.label for f in fields]) | {"range": [len(names) - 0.5, -0.5]},
            shapes=[_line(ALPHA)],
        ),
    )


def _named_axis(names: Sequence[str], title: str = "") -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(look.literal, names))}
    return look.axis(title, automargin=True, showgrid=False, **ticks)


def _line(x: Any) -> dict[str, Any]:
    line = {"color": look.INK, "dash": "dash", "width": 1}
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": line}


def _along(values: Any, field: Field) -> list[Any]:
    if field.kind == "date":
        return [f"{EPOCH + day * DAY:%Y-%m-%d}" for day in values]
    return list(values)


def _looks(found: Findings) -> dict[str, dict[str, str]]:
    looks = {}
    for case, colours, symbols in (
        (False, CONTROL_COLOURS, CONTROL_SYMBOLS),
        (True, CASE_COLOURS, CASE_SYMBOLS),
    ):
        for n, group in enumerate(sorted(set(found.people.group[found.people.case == case]))):
            looks[group] = {"color": colours[n % len(colours)], "symbol": symbols[n % len(symbols)]}
    return looks


def effect(found: Findings, field: Field, cuts: Sequence[float], section: str) -> Figure:
    """The result that follows the field most surely, a point for each participant."""
    place = found.moves(field)[0].place
    label, looks = found.results.labels[place], _looks(found)
    points = pd.DataFrame(
        {
            "x": found.people.fields[field.name],
            "y": found.against(field, [place])[:, 0],
            "group": found.people.group,
        }
    ).dropna()
    axis = look.axis(look.literal(field.label))
    is_category = field.kind == "category"
    if is_category:
        points["x"], levels = points["x"].factorize(sort=True)
        axis = _named_axis(list(levels), look.literal(field.label))
    in_columns = is_category or (field.kind == "number" and points["x"].nunique() <= MOST_BINS)
    width = 0.7 * np.diff(np.unique(points["x"])).min() / len(looks) if in_columns else 0
    rng = np.random.default_rng(0)
    traces: list[dict[str, Any]] = []
    for number, (group, marker) in enumerate(looks.items()):
        own = points[points["group"] == group]
        if own.empty:
            continue
        shift = (number - (len(looks) - 1) / 2) * width
        shown = own.sample(min(len(own), MOST_POINTS), random_state=0)
        spread = shift + rng.uniform(-0.35, 0.35, len(shown)) * width
        bins = own["x"]
        if not in_columns:
            bins = np.ceil(bins.rank(pct=True) * np.clip(len(own) // BIN_PEOPLE, 2, 8))
        middle = own.groupby(bins.to_numpy())[["x", "y"]].median()
        side = "cases" if marker["color"] in CASE_COLOURS else "controls"
        name, bar = f"{look.literal(group)} ({side})", {"color": marker["color"], "width": 3}
        traces += [
            {
                "name": name,
                "mode": "markers",
                "x": _along(shown["x"] + spread, field),
                "y": shown["y"].tolist(),
                "hovertemplate": "%{y}",
                "marker": {**marker, "size": 6, "opacity": 0.55},
            },
            {
                "name": f"{name}, median",
                "showlegend": False,
                "mode": "markers" if is_category else "lines",
                "x": _along(middle["x"] + shift, field),
                "y": middle["y"].tolist(),
                "line": bar,
                "marker": {"symbol": "line-ew", "size": 26, "line": bar | {"color": look.INK}},
            },
        ]
    skewed = points["y"].min() > 0 and points["y"].max() > 20 * points["y"].median()
    caption = "A point for each participant, and each group's medians."
    if points["group"].value_counts().max() > MOST_POINTS:
        caption += f" Of a larger group, {MOST_POINTS:,} are drawn at random."
    return Figure(
        title=re.sub("^the ", "The ", f"{label} against {field.in_a_sentence}"),
        section=section,
        caption=f"{caption} The outcome is the same within a group, so its medians should be level."
        + (" Dashes mark where the repeat cuts." if cuts else ""),
        plotly=look.figure(
            traces,
            height=420,
            margin={"t": 10, "b": 100, "r": 30},
            xaxis=axis,
            yaxis=look.axis(look.literal(label), **({"type": "log", "dtick": 1} if skewed else {})),
            shapes=[_line(x) for x in _along(cuts, field)],
        ),
    )


def imbalance(found: Findings, field: Field, cuts: Sequence[float], section: str) -> Figure:
    """Each class's spread over the field's values."""
    values = found.people.fields[field.name].dropna()
    case, axis = found.people.case[values.index], look.axis(look.literal(field.label))
    if field.kind == "category":
        codes, levels = values.factorize(sort=True)
        axis, places = _named_axis(list(levels), look.literal(field.label)), np.unique(codes)
    elif values.nunique() <= MOST_BINS:
        places, codes = np.unique(values, return_inverse=True)
    else:
        edges = np.histogram_bin_edges(values, MOST_BINS)
        places, codes = (edges[1:] + edges[:-1]) / 2, np.digitize(values, edges[1:-1])
    traces = []
    for name, rows, marker in (
        ("Controls", ~case, {"color": look.BLUE, "pattern": {"shape": "/"}}),
        ("Cases", case, {"color": look.BROWN}),
    ):
        counts = np.bincount(codes[rows], minlength=len(places))
        traces.append(
            {
                "type": "bar",
                "name": name,
                "x": _along(places, field),
                "y": counts / rows.sum(),
                "customdata": counts,
                "hovertemplate": "%{y:.1%} (%{customdata:,})",
                "marker": marker,
            }
        )
    return Figure(
        title=f"Cases and controls by {field.in_a_sentence}",
        section=section,
        caption="If the classes were alike, each pair of bars would be about level."
        + (" Dashes mark where the repeat cuts." if cuts else ""),
        plotly=look.figure(
            traces,
            height=320,
            margin={"t": 10, "b": 100, "r": 30},
            xaxis=axis,
            yaxis=look.axis("Share of the class", tickformat=".0%"),
            shapes=[_line(x) for x in _along(cuts, field)],
        ),
    )
