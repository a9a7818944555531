"""The Bland-Altman plot, and one lab's numbers against the other's."""

from typing import Any

import numpy as np

from biomarker_science.analyses.agreement.numbers.findings import Findings, Pair
from biomarker_science.analyses.agreement.numbers.words import amount, rounded
from biomarker_science.report import Figure, display, look

MOST_POINTS = 2000
EXTREMES = 200
MARGIN = {"l": 70, "r": 24, "t": 10, "b": 100}


def _shown(pair: Pair) -> tuple[np.ndarray, str]:
    """Which samples are drawn, and a sentence if that is not all of them."""
    n = len(pair.numbers)
    if n <= MOST_POINTS:
        return np.arange(n), ""
    furthest = np.argsort(np.abs(pair.each_difference - pair.each_difference.mean()))[-EXTREMES:]
    even = np.linspace(0, n - 1, MOST_POINTS - EXTREMES).astype(int)
    return np.union1d(even, furthest), (
        f" Of {n:,} samples, the {EXTREMES} that differ most and an even spread of "
        f"{MOST_POINTS - EXTREMES:,} are drawn; the lines are from all."
    )


def _points(x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    return {
        "x": x,
        "y": y,
        "mode": "markers",
        "marker": {"color": look.BLUE, "size": 6, "opacity": 0.6},
        "showlegend": False,
        "hovertemplate": "%{x:.4~g}, %{y:.4~g}<extra></extra>",
    }


def _line(name: str, x: Any, y: Any, colour: str, dash: str) -> dict[str, Any]:
    line = {"color": colour, "width": 1.5, "dash": dash}
    return {"name": name, "x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "skip"}


def bland_altman(pair: Pair, found: Findings) -> Figure:
    shown, thinned = _shown(pair)
    level, differences = pair.numbers.mean(axis=1), pair.differences
    ends = [level.min(), level.max()]
    lines = [
        ("Lower limit", differences.lower, look.BROWN, "dash"),
        ("Mean", differences.mean, look.INK, "solid"),
        ("Upper limit", differences.upper, look.BROWN, "dash"),
    ]
    bands = [
        {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": at.low, "y1": at.high}
        | {"fillcolor": colour, "opacity": 0.1, "line": {"width": 0}, "layer": "below"}
        for _, at, colour, _ in lines
        if at.low is not None
    ]
    first, second = map(look.literal, pair.labs)
    unit = " (% of their mean)" if found.settings.differences == "percent" else ""
    return Figure(
        title=f"Bland-Altman: {pair.name}",
        caption="Each dot is a sample. About 95% of differences should fall between the dashed "
        f"limits. Bands are {display.stated_percent(found.settings.confidence)} intervals."
        + thinned,
        plotly=look.figure(
            [
                _points(level[shown], pair.each_difference[shown]),
                *(
                    _line(f"{name} {amount(at.value, found)}", ends, [at.value] * 2, colour, dash)
                    for name, at, colour, dash in lines
                ),
            ],
            height=420,
            margin=MARGIN,
            shapes=bands,
            xaxis=look.axis("Mean of the two labs"),
            yaxis=look.axis(
                f"{first} minus {second}{unit}", zeroline=True, zerolinecolor=look.GREY
            ),
        ),
    )


def lab_against_lab(pair: Pair, found: Findings) -> Figure:
    shown, thinned = _shown(pair)
    ends = np.array([pair.numbers.min(), pair.numbers.max()])
    traces = [_points(*pair.numbers[shown].T), _line("Equal", ends, ends, look.GREY, "dot")]
    slope, intercept = (estimate.value for estimate in pair.line)
    if slope is not None and intercept is not None:
        name = f"Passing-Bablok: slope {rounded(slope):g}, intercept {rounded(intercept):g}"
        traces.append(_line(name, ends, intercept + slope * ends, look.BROWN, "solid"))
    first, second = map(look.literal, pair.labs)
    return Figure(
        title=f"{pair.labs[1]} against {pair.labs[0]}",
        caption="Labs that agree lie on the dotted line. A slope other than 1 is a proportional "
        "bias, and an intercept other than 0 a constant one." + thinned,
        plotly=look.figure(
            traces,
            height=480,
            margin=MARGIN,
            xaxis=look.axis(first, constrain="domain"),
            yaxis=look.axis(second, scaleanchor="x", constrain="domain"),
        ),
    )
