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
LABELLED = 7
MOST_POINTS = 2000
SIDE = 540
MARGIN = {"l": 70, "r": 20, "t": 16, "b": 124}
# A little room beyond 0 and 1, where a good test's points lie.
PAD = 0.02
LABEL_SPACING = 13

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
        x, y = self.xy[np.asarray(points, dtype=int)].T
        return {"x": x, "y": y, "showlegend": False, "hoverinfo": "skip", **style}

    def marker(self, **style: Any) -> Json:
        edge = {"color": self.colour, "width": 1.3}
        size = 7 if self.symbol == "square" else 9
        return {"symbol": self.symbol, "size": size, "color": self.colour, "line": edge, **style}


def ss_pv_roc(found: Findings, curve: Curve) -> Figure:
    prevalence = found.prevalence
    assert prevalence is not None
    ss = Series(
        "SS-ROC: sensitivity against 1 − specificity",
        np.column_stack([curve.false_positive_rate, curve.sensitivity]),
        look.BROWN,
        "square",
        label_side=-45,
        hover="Sensitivity %{y:.1%}<br>1 − specificity %{x:.1%}",
    )
    pv = Series(
        "PV-ROC: PPV against 1 − NPV",
        np.column_stack([1 - curve.npv(prevalence), curve.ppv(prevalence)]),
        look.BLUE,
        "triangle-up",
        label_side=135,
        hover="PPV %{y:.1%}<br>1 − NPV %{x:.1%}",
    )
    marks = {curve.point(threshold): threshold for threshold in thresholds.spread(curve, LABELLED)}
    if found.at:
        marks[curve.point(found.at.threshold)] = found.at.threshold
    # A stretch with too many points to draw is thinned, but passes through every mark.
    drawn = np.union1d(np.linspace(0, len(curve.tp) - 1, MOST_POINTS).round(), list(marks))
    few = curve.fewest < HANDFUL

    traces = [
        *_guides(prevalence),
        *_pv_line(pv, pv.defined(drawn), few),
        ss.trace(drawn, mode="lines", line={"color": ss.colour, "width": 2, "simplify": False}),
        *(_hover(series, series.defined(drawn), curve, found.beyond) for series in (ss, pv)),
        ss.trace(list(marks), mode="markers", marker=ss.marker()),
        pv.trace(
            pv_marks := pv.defined(list(marks)),
            mode="markers",
            marker=pv.marker(color=np.where(few[pv_marks], "white", pv.colour)),
        ),
        *(_set_threshold(found.at, ss, pv, curve) if found.at else []),
    ]
    canvas = Canvas(SIDE)
    for trace in traces:
        _occupy(canvas, trace)
    annotations = [_facts(found, canvas), *_labels(found, curve, [ss, pv], marks, canvas)]

    scale = {"range": [-PAD, 1 + PAD], "dtick": 0.2, "tickformat": ".1f", "constrain": "domain"}
    return Figure(
        title="SS/PV-ROC plot",
        caption=_caption(found),
        plotly=look.figure(
            [*traces, *_legend(found, ss, pv, few[pv.defined(drawn)].any())],
            height=SIDE + MARGIN["t"] + MARGIN["b"],
            margin=MARGIN,
            xaxis=look.axis(_both("1 − specificity", "1 − NPV"), **scale),
            yaxis=look.axis(_both("Sensitivity", "PPV"), scaleanchor="x", **scale),
            annotations=annotations,
        ),
    )


def _both(of_ss: str, of_pv: str) -> str:
    return f"■ {of_ss}      ▲ {of_pv}"


def _pixels(xy: Any) -> np.ndarray:
    return (np.asarray(xy, dtype=float) + PAD) / (1 + 2 * PAD) * SIDE


def _occupy(canvas: Canvas, trace: Json) -> None:
    points = _pixels(np.column_stack([trace["x"], trace["y"]]))
    if trace["mode"] == "lines":
        for stretch in np.split(points, np.flatnonzero(np.isnan(points[:, 0]))):
            canvas.line(stretch[~np.isnan(stretch[:, 0])])
    elif trace["hoverinfo"] == "skip":
        for point in points:
            canvas.box(point, *[trace["marker"]["size"] * 0.8] * 2)


def _plain_line(x: Any, y: Any, **line: Any) -> Json:
    return {"x": x, "y": y, "mode": "lines", "line": line, "showlegend": False, "hoverinfo": "skip"}


def _no_information() -> Json:
    return {"symbol": "diamond", "size": 8, "color": look.GREY}


def _guides(prevalence: float) -> list[Json]:
    diagonal = _plain_line([0, 1], [0, 1], color=look.GREY, width=1, dash="6px,4px")
    point = {"x": [prevalence], "y": [prevalence], "mode": "markers", "marker": _no_information()}
    return [diagonal, point | {"showlegend": False, "hoverinfo": "skip"}]


def _faint(pv: Series) -> Json:
    return {"color": pv.colour, "width": 1.3, "dash": "2px,2px"}


def _pv_line(pv: Series, points: np.ndarray, few: np.ndarray) -> list[Json]:
    """In threshold order, never sorted by x. A step is faint if either end rests on a handful."""
    weak = few[points[:-1]] | few[points[1:]]
    stretches = np.split(np.arange(len(weak)), np.flatnonzero(np.diff(weak)) + 1)
    return [
        pv.trace(
            points[steps[0] : steps[-1] + 2],
            mode="lines",
            line=_faint(pv) if weak[steps[0]] else {"color": pv.colour, "width": 2},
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


def _ring() -> Json:
    return {"symbol": "circle-open", "size": 17, "color": look.INK, "line": {"width": 1.5}}


def _set_threshold(at: AtThreshold, ss: Series, pv: Series, curve: Curve) -> list[Json]:
    """A ring on each curve, with its two intervals as a cross."""
    traces = []
    point = curve.point(at.threshold)
    for series, across, up in (
        (ss, at.stated.specificity, at.stated.sensitivity),
        (pv, at.stated.npv, at.stated.ppv),
    ):
        if across.low is None or across.high is None or up.low is None:
            continue
        x, y = series.xy[point]
        traces += [
            _plain_line(
                [1 - across.high, 1 - across.low, np.nan, x, x],
                [y, y, np.nan, up.low, up.high],
                color=look.INK,
                width=0.8,
            ),
            series.trace([point], mode="markers", marker=_ring()),
        ]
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
        f"Thresholds: {marker} {found.beyond} label",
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


def _labels(
    found: Findings, curve: Curve, both: list[Series], marks: dict[int, float], canvas: Canvas
) -> list[Json]:
    """The set threshold first; then each mark that has room and is not on top of a labelled one."""
    chosen = curve.point(found.at.threshold) if found.at else None
    wanted = [(point, series) for series in both for point in series.defined(list(marks))]
    wanted.sort(key=lambda mark: (mark[0] != chosen, -mark[0]))
    labelled: dict[str, list[np.ndarray]] = {series.name: [] for series in both}
    annotations = []
    for point, series in wanted:
        at = _pixels(series.xy[point])
        if any(np.hypot(*(at - other)) < LABEL_SPACING for other in labelled[series.name]):
            continue
        text = display.number(marks[point])
        gaps = (11, 15, 20, 28) if point == chosen else (7, 10)
        if (offset := canvas.place(text, at, series.label_side, gaps)) is None:
            continue
        labelled[series.name].append(at)
        annotations.append(
            {
                "x": series.xy[point, 0],
                "y": series.xy[point, 1],
                "xshift": offset[0],
                "yshift": offset[1],
                "xanchor": "center",
                "yanchor": "middle",
                "text": f"<b>{text}</b>" if point == chosen else text,
                "showarrow": False,
                "font": {"size": 12, "color": series.colour},
            }
        )
    return annotations


def _legend(found: Findings, ss: Series, pv: Series, any_few: bool) -> list[Json]:
    keys: list[Json] = [
        {"name": s.name, "marker": s.marker(), "line": {"color": s.colour, "width": 2}}
        for s in (ss, pv)
    ]
    if found.at:
        level = display.stated_percent(found.settings.confidence)
        name = f"Threshold {display.number(found.at.threshold)}, with {level} intervals"
        keys.append({"name": name, "mode": "markers", "marker": _ring() | {"size": 13}})
    if any_few:
        name = f"A cell of fewer than {HANDFUL} people"
        keys.append({"name": name, "marker": pv.marker(color="white"), "line": _faint(pv)})
    line = {"color": look.GREY, "width": 1, "dash": "6px,4px"}
    keys.append({"name": "A test with no information", "marker": _no_information(), "line": line})
    return [{"x": [None], "y": [None], "mode": "lines+markers", **key} for key in keys]


def _caption(found: Findings) -> str:
    return (
        f"Numbers along the curves are thresholds of {found.marker}; a result "
        f"{'at or above' if found.beyond == '≥' else 'at or below'} one is positive. Both curves "
        f"are best at the top left. The PV-ROC curve is at {found.prevalence_text}, is joined in "
        "threshold order and has no AUC. It is dotted where a cell of the 2×2 table holds fewer "
        f"than {HANDFUL} people, since one person can turn it there. A test with no information "
        "lies on the diagonal (SS) and at the diamond (PV)."
    )
