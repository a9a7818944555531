"""The SS/PV-ROC plot: both curves on one square, with their thresholds marked along them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from biomarker_science.analyses.accuracy.findings import AtThreshold, Findings
from biomarker_science.report import Figure, display, look
from biomarker_science.report.labels import CHARACTER, Canvas
from biomarker_science.report.measures import with_interval
from biomarker_science.stats import thresholds
from biomarker_science.stats.roc import Curve

HANDFUL = 5
LABELLED = 9
MOST_POINTS = 2000
SIDE = 540
MARGIN = {"l": 70, "r": 20, "t": 16, "b": 124}
# A little room beyond 0 and 1, where a good test's points lie.
PAD = 0.02
MARK_SPACING = 15

DIAGONAL = {"color": look.GREY, "width": 1, "dash": "6px,4px"}
DIAMOND = {"symbol": "diamond", "size": 8, "color": look.GREY}
RING = {"symbol": "circle-open", "size": 17, "color": look.INK, "line": {"width": 1.5}}
DOTTED = {"color": look.BLUE, "width": 1.2, "dash": "2px,3px"}

Json = dict[str, Any]


@dataclass(frozen=True)
class Series:
    """`xy` has a row for each of the curve's points, NaN where undefined."""

    name: str
    xy: np.ndarray
    colour: str
    symbol: str
    label_side: float
    hover: str

    def defined(self, points: Any) -> np.ndarray:
        points = np.asarray(points, dtype=int)
        return points[np.isfinite(self.xy[points]).all(1)]

    def trace(self, points: Any, **style: Any) -> Json:
        return _trace(*self.xy[np.asarray(points, dtype=int)].T, **style)

    def line(self) -> Json:
        return {"color": self.colour, "width": 2}

    def marker(self, **style: Any) -> Json:
        edge = {"color": self.colour, "width": 1.3}
        size = 7 if self.symbol == "square" else 9
        return {"symbol": self.symbol, "size": size, "color": self.colour, "line": edge, **style}


def ss_pv_roc(found: Findings, curve: Curve) -> Figure:
    prevalence = found.prevalence
    assert prevalence is not None
    ss = Series(
        "SS-ROC: sensitivity, 1 − specificity",
        np.column_stack([curve.false_positive_rate, curve.sensitivity]),
        look.BROWN,
        "square",
        label_side=-45,
        hover="Sensitivity %{y:.1%}<br>1 − specificity %{x:.1%}",
    )
    pv = Series(
        "PV-ROC: PPV, 1 − NPV",
        np.column_stack([1 - curve.npv(prevalence), curve.ppv(prevalence)]),
        look.BLUE,
        "triangle-up",
        label_side=135,
        hover="PPV %{y:.1%}<br>1 − NPV %{x:.1%}",
    )
    marks = {curve.point(threshold): threshold for threshold in thresholds.spread(curve, LABELLED)}
    chosen = []
    if found.at:
        chosen = [curve.point(found.at.threshold)]
        marks[chosen[0]] = found.at.threshold
    # A curve with too many points to draw is thinned, but passes through every mark.
    drawn = np.union1d(np.linspace(0, len(curve.tp) - 1, MOST_POINTS).round(), list(marks))
    few = curve.fewest < HANDFUL

    canvas = Canvas(SIDE)
    canvas.line(_pixels([[0, 0], [1, 1]]))
    canvas.box(_pixels([prevalence, prevalence]), 8, 8)
    for series in (ss, pv):
        canvas.line(_pixels(series.xy[series.defined(drawn)]))
    crosses = _intervals(found.at, ss, pv, chosen[0], canvas) if found.at else []
    annotations = [_facts(found, canvas)]
    on_ss, on_pv = (_spaced(series, marks, chosen, canvas) for series in (ss, pv))
    for series, points in ((ss, on_ss), (pv, on_pv)):
        labels = {p: _label(series, p, marks[p], p in chosen, canvas) for p in points}
        annotations += filter(None, labels.values())
        if not thresholds.is_discrete(curve):  # a round number means nothing without its label
            points[:] = [point for point in points if labels[point] or point in chosen]

    traces = [
        *crosses,
        _trace([0, 1], [0, 1], mode="lines", line=DIAGONAL),
        _trace([prevalence], [prevalence], mode="markers", marker=DIAMOND),
        *_pv_line(pv, pv.defined(drawn), few),
        ss.trace(drawn, mode="lines", line=ss.line()),
        *(_hover(series, series.defined(drawn), curve, found.beyond) for series in (ss, pv)),
        ss.trace(on_ss, mode="markers", marker=ss.marker()),
        pv.trace(
            on_pv,
            mode="markers",
            marker=pv.marker(color=["white" if few[point] else pv.colour for point in on_pv]),
        ),
        *(s.trace(s.defined(chosen), mode="markers", marker=RING) for s in (ss, pv)),
        *_legend(found, ss, pv, few[pv.defined(drawn)].any()),
    ]
    scale = {"range": [-PAD, 1 + PAD], "dtick": 0.2, "tickformat": ".1f", "constrain": "domain"}
    return Figure(
        title="SS/PV-ROC plot",
        caption=_caption(found),
        plotly=look.figure(
            traces,
            height=SIDE + MARGIN["t"] + MARGIN["b"],
            margin=MARGIN,
            xaxis=look.axis("1 − specificity (■) or 1 − NPV (▲)", **scale),
            yaxis=look.axis("Sensitivity (■) or PPV (▲)", scaleanchor="x", **scale),
            annotations=annotations,
        ),
    )


def _pixels(xy: Any) -> np.ndarray:
    return (np.asarray(xy, dtype=float) + PAD) / (1 + 2 * PAD) * SIDE


def _trace(x: Any, y: Any, **style: Any) -> Json:
    return {"x": x, "y": y, "showlegend": False, "hoverinfo": "skip", **style}


def _pv_line(pv: Series, points: np.ndarray, few: np.ndarray) -> list[Json]:
    """In threshold order, never sorted by x. A step is dotted if either end rests on a handful."""
    weak = few[points[:-1]] | few[points[1:]]
    stretches = np.split(np.arange(len(weak)), np.flatnonzero(np.diff(weak)) + 1)
    return [
        pv.trace(
            points[steps[0] : steps[-1] + 2],
            mode="lines",
            line=DOTTED if weak[steps[0]] else pv.line(),
        )
        for steps in stretches
        if len(steps)
    ]


def _hover(series: Series, points: np.ndarray, curve: Curve, beyond: str) -> Json:
    points = points[points > 0]
    tp, fp = curve.tp[points], curve.fp[points]
    return series.trace(
        points,
        name=series.name,
        mode="markers",
        marker={"color": series.colour, "opacity": 0},
        customdata=np.column_stack(
            [curve.thresholds[points], tp, fp, curve.cases - tp, curve.controls - fp]
        ),
        hoverinfo="all",
        hovertemplate=f"<b>{beyond} %{{customdata[0]}}</b><br>{series.hover}<br>"
        "TP %{customdata[1]}, FP %{customdata[2]}, FN %{customdata[3]}, TN %{customdata[4]}"
        "<extra></extra>",
    )


def _intervals(at: AtThreshold, ss: Series, pv: Series, point: int, canvas: Canvas) -> list[Json]:
    """A pale cross under the set threshold's point on each curve."""
    traces = []
    for series, across, up in (
        (ss, at.stated.specificity, at.stated.sensitivity),
        (pv, at.stated.npv, at.stated.ppv),
    ):
        if across.low is not None and across.high is not None and up.low is not None:
            x, y = series.xy[point]
            line = {"color": series.colour, "width": 5}
            for bar in ([1 - across.high, 1 - across.low], [y, y]), ([x, x], [up.low, up.high]):
                canvas.line(_pixels(bar).T)
                traces.append(_trace(*bar, mode="lines", line=line, opacity=0.22))
    return traces


def _facts(found: Findings, canvas: Canvas) -> Json:
    """In the corner that the curves leave empty, so that a saved figure stands alone."""
    settings = found.settings
    marker = found.marker if len(found.marker) <= 28 else f"{found.marker[:27]}…"
    prevalence = (
        f"{display.stated_percent(settings.prevalence)} (set)"
        if settings.prevalence
        else f"{display.percent(found.prevalence or 0)} (the sample's)"
    )
    unit = " sample" * found.cohort.repeated
    lines = [
        f"Positive if {marker} {found.beyond} threshold",
        f"AUC {with_interval(found.auc, settings.confidence, display.decimal)}",
        f"Prevalence {prevalence}",
        f"{display.counted(found.cases, f'case{unit}')}, "
        f"{display.counted(found.controls, f'control{unit}')}",
    ]
    x, y = (0.02, 0.98) if (found.auc.value or 0) < 0.5 else (0.98, 0.02)
    size = np.array([CHARACTER * max(map(len, lines)), 17 * len(lines)])
    canvas.box(_pixels([x, y]) + size / 2 * np.sign([0.5 - x, 0.5 - y]), *size)
    return {
        "x": x,
        "y": y,
        "xanchor": "left" if x < 0.5 else "right",
        "yanchor": "bottom" if y < 0.5 else "top",
        "align": "left",
        "text": "<br>".join(map(look.literal, lines)),
        "showarrow": False,
        "font": {"size": 12},
        "bgcolor": "rgba(255, 255, 255, 0.85)",
        "borderpad": 4,
    }


def _spaced(
    series: Series, marks: dict[int, float], chosen: list[int], canvas: Canvas
) -> list[int]:
    """The set threshold first; then each mark that does not crowd one already taken."""
    taken: list[int] = []
    for point in series.defined([*chosen, *sorted(marks, reverse=True)]).tolist():
        at = _pixels(series.xy[point])
        if (np.hypot(*(_pixels(series.xy[taken]) - at).T) >= MARK_SPACING).all():
            taken.append(point)
            canvas.box(at, *[14 if point in chosen else 7] * 2)
    return taken


def _label(
    series: Series, point: int, threshold: float, chosen: bool, canvas: Canvas
) -> Json | None:
    text = display.number(threshold)
    gaps = (11, 15, 20, 28, 40) if chosen else (7, 10)
    offset = canvas.place(text, _pixels(series.xy[point]), series.label_side, gaps)
    if offset is None:
        return None
    return {
        "x": series.xy[point, 0],
        "y": series.xy[point, 1],
        "xshift": offset[0],
        "yshift": offset[1],
        "xanchor": "center",
        "yanchor": "middle",
        "text": f"<b>{text}</b>" if chosen else text,
        "showarrow": False,
        "font": {"size": 12, "color": series.colour},
    }


def _legend(found: Findings, ss: Series, pv: Series, any_few: bool) -> list[Json]:
    keys: list[Json] = [{"name": s.name, "marker": s.marker(), "line": s.line()} for s in (ss, pv)]
    keys.append({"name": "A test with no information", "marker": DIAMOND, "line": DIAGONAL})
    if any_few:
        name = f"Fewer than {HANDFUL} people in a cell"
        keys.append({"name": name, "marker": pv.marker(color="white"), "line": DOTTED})
    if found.at:
        level = display.stated_percent(found.settings.confidence)
        name = f"Threshold {display.number(found.at.threshold)}, with {level} intervals"
        bar = {"color": "#d5d9de", "width": 5}
        keys.append({"name": name, "marker": RING | {"size": 13}, "line": bar})
    return [{"x": [None], "y": [None], "mode": "lines+markers", **key} for key in keys]


def _caption(found: Findings) -> str:
    return (
        f"Numbers along the curves are thresholds of {found.marker}. Both curves are best at the "
        f"top left. The PV-ROC curve is at {found.prevalence_text}, is joined in threshold order "
        "and has no AUC. It is dotted where a cell of the 2×2 table holds fewer than "
        f"{HANDFUL} people, since one person can turn it there. A test with no information lies "
        "on the diagonal (SS) and at the diamond (PV)."
    )
