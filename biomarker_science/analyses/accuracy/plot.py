"""The SS/PV-ROC plot: both curves on one square, with their thresholds marked along them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from biomarker_science.analyses.accuracy.operating import LABELLED
from biomarker_science.report import Figure, display, look
from biomarker_science.report.labels import CHARACTER, Canvas
from biomarker_science.report.measures import with_interval
from biomarker_science.stats import thresholds
from biomarker_science.stats.bounds import Limits
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.predictive import Performance
from biomarker_science.stats.roc import Curve
from biomarker_science.stats.roc_bootstrap import BAND

HANDFUL = 5
MOST_POINTS = 400
DIGITS = 7
SIDE = 540
MARGIN = {"l": 70, "r": 20, "t": 16, "b": 124}
LEGEND_ROW = 20
# A little room beyond 0 and 1, where a good test's points lie.
PAD = 0.02
MARK_SPACING = 15

AXES = "1 − specificity (■) or 1 − NPV (▲)", "Sensitivity (■) or PPV (▲)"
DIAGONAL = {"color": look.GREY, "width": 1, "dash": "6px,4px"}
DIAMOND = {"symbol": "diamond", "size": 8, "color": look.GREY}
RING = {"symbol": "circle-open", "size": 17, "color": look.INK, "line": {"width": 1.5}}
DOTTED = {"color": look.BLUE, "width": 1.2, "dash": "2px,3px"}
BAND_FILL = "rgba(168, 80, 15, 0.11)"
TEST_SYMBOLS = ("star", "x", "cross", "hourglass")

Json = dict[str, Any]


@dataclass(frozen=True)
class Point:
    """A test with one call a sample. Its predictive values are at the plot's prevalence."""

    name: str
    performance: Performance


@dataclass(frozen=True)
class Scene:
    """What the plots of a curve show. Nothing here knows of tables or settings.

    source: where the prevalence is from, in a word or two. at: the set threshold.
    """

    name: str
    curve: Curve
    auc: Estimate
    prevalence: float
    source: str = "the sample's"
    confidence: float = 0.95
    repeated: bool = False
    limits: Limits = Limits()  # noqa: RUF009 - frozen
    band: np.ndarray | None = None
    at: tuple[float, Performance] | None = None
    tests: Sequence[Point] = ()

    @property
    def beyond(self) -> str:
        return "≥" if self.curve.sign > 0 else "≤"

    @property
    def prevalence_text(self) -> str:
        show = display.stated_percent if self.source == "set" else display.percent
        return f"{show(self.prevalence)} ({self.source})"

    @property
    def set_point(self) -> int | None:
        """None too if the threshold lies among results that bounds have tied."""
        return self.curve.point(self.at[0]) if self.at and self.limits.holds(self.at[0]) else None

    def marks(self) -> dict[int, float]:
        """The thresholds to label, by point."""
        marks = {self.curve.point(t): t for t in thresholds.spread(self.curve, LABELLED)}
        if self.at and self.set_point is not None:
            marks[self.set_point] = self.at[0]
        return marks

    def drawn(self) -> np.ndarray:
        """A curve with too many points to draw is thinned, but passes through every mark."""
        return np.union1d(thresholds.thin(self.curve, MOST_POINTS), list(self.marks()))

    def condition(self, threshold: float) -> str:
        """What a positive result is, such as ≥ 10."""
        if self.limits.bound(threshold) and not (self.at and threshold == self.at[0]):
            return self.limits.strict(threshold, self.curve.sign) or "anything"
        return f"{self.beyond} {display.number(threshold)}"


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
        return plain_trace(*self.xy[np.asarray(points, dtype=int)].T.round(DIGITS), **style)

    def line(self) -> Json:
        return {"color": self.colour, "width": 2}

    def marker(self, **style: Any) -> Json:
        edge = {"color": self.colour, "width": 1.3}
        size = 7 if self.symbol == "square" else 9
        return {"symbol": self.symbol, "size": size, "color": self.colour, "line": edge, **style}


# A curve, and what a point on it has across (as its complement) and up.
Place = tuple[Series, Estimate, Estimate]


def both_series(scene: Scene) -> tuple[Series, Series]:
    curve = scene.curve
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
        np.column_stack([1 - curve.npv(scene.prevalence), curve.ppv(scene.prevalence)]),
        look.BLUE,
        "triangle-up",
        label_side=135,
        hover="PPV %{y:.1%}<br>1 − NPV %{x:.1%}",
    )
    return ss, pv


def square(
    traces: list[Json], x: str, y: str, side: int = SIDE, more: int = 0, **layout: Any
) -> Json:
    """Both axes from 0 to 1, over the diagonal. `more` is added room for the legend."""
    scale = {"range": [-PAD, 1 + PAD], "dtick": 0.2, "tickformat": ".1f", "constrain": "domain"}
    margin = MARGIN | {"b": MARGIN["b"] + more}
    return look.figure(
        [plain_trace([0, 1], [0, 1], mode="lines", line=DIAGONAL), *traces],
        height=side + margin["t"] + margin["b"],
        margin=margin,
        xaxis=look.axis(x, **scale),
        yaxis=look.axis(y, scaleanchor="x", **scale),
        **layout,
    )


def ss_pv_roc(scene: Scene) -> Figure:
    curve, prevalence = scene.curve, scene.prevalence
    ss, pv = both_series(scene)
    marks, drawn = scene.marks(), scene.drawn()
    chosen = [] if scene.set_point is None else [scene.set_point]
    few = curve.fewest < HANDFUL

    canvas = Canvas(SIDE)
    canvas.line(_pixels([[0, 0], [1, 1]]))
    canvas.box(_pixels([prevalence, prevalence]), 8, 8)
    for series in (ss, pv):
        canvas.line(_pixels(series.xy[series.defined(drawn)]))
    at = _places(scene.at[1], ss, pv) if scene.at else []
    crosses = [trace for place in at for trace in _cross(*place, canvas)]
    tests = [
        _test(test, symbol, place, canvas)
        for test, symbol in zip(scene.tests, TEST_SYMBOLS, strict=False)
        for place in _places(test.performance, ss, pv)
    ]
    annotations = [_facts(scene, canvas)]
    on_ss, on_pv = (_spaced(series, marks, chosen, canvas) for series in (ss, pv))
    for series, points in ((ss, on_ss), (pv, on_pv)):
        labels = {
            p: _label(series, p, scene.limits.text(marks[p]), p in chosen, canvas) for p in points
        }
        annotations += filter(None, labels.values())
        if not thresholds.is_discrete(curve):  # a round number means nothing without its label
            points[:] = [point for point in points if labels[point] or point in chosen]

    keys = _legend(scene, ss, pv, few[pv.defined(drawn)].any())
    traces = [
        *([] if scene.band is None else [_band(scene.band)]),
        *crosses,
        plain_trace([prevalence], [prevalence], mode="markers", marker=DIAMOND),
        *(trace for _, trace in pv_line(pv, pv.defined(drawn), few)),
        ss.trace(drawn, mode="lines", line=ss.line()),
        *(_hover(series, series.defined(drawn), scene) for series in (ss, pv)),
        ss.trace(on_ss, mode="markers", marker=ss.marker()),
        pv.trace(
            on_pv,
            mode="markers",
            marker=pv.marker(color=["white" if few[point] else pv.colour for point in on_pv]),
        ),
        *(plain_trace(*_xy(*place[1:]), mode="markers", marker=RING) for place in at),
        *tests,
        *keys,
    ]
    return Figure(
        title="SS/PV-ROC plot",
        caption=_caption(scene),
        plotly=square(
            traces,
            *AXES,
            more=LEGEND_ROW * max((len(keys) + 1) // 2 - 3, 0),
            annotations=annotations,
        ),
    )


def _pixels(xy: Any) -> np.ndarray:
    return (np.asarray(xy, dtype=float) + PAD) / (1 + 2 * PAD) * SIDE


def plain_trace(x: Any, y: Any, **style: Any) -> Json:
    return {"x": x, "y": y, "showlegend": False, "hoverinfo": "skip", **style}


def pv_line(pv: Series, points: np.ndarray, few: np.ndarray) -> list[tuple[np.ndarray, Json]]:
    """Each stretch's points and trace, in threshold order and never sorted by x.

    A step is dotted if either end rests on a handful.
    """
    weak = few[points[:-1]] | few[points[1:]]
    found = []
    for steps in np.split(np.arange(len(weak)), np.flatnonzero(np.diff(weak)) + 1):
        if len(steps):
            stretch = points[steps[0] : steps[-1] + 2]
            line = DOTTED if weak[steps[0]] else pv.line()
            found.append((stretch, pv.trace(stretch, mode="lines", line=line)))
    return found


def _band(band: np.ndarray) -> Json:
    low, high = band.round(4)
    outline = np.r_[BAND, BAND[::-1]].round(4), np.r_[high, low[::-1]]
    return plain_trace(*outline, mode="none", fill="toself", fillcolor=BAND_FILL)


def _hover(series: Series, points: np.ndarray, scene: Scene) -> Json:
    curve, points = scene.curve, points[points > 0]
    tp, fp = curve.tp[points], curve.fp[points]
    return series.trace(
        points,
        name=series.name,
        mode="markers",
        marker={"color": series.colour, "opacity": 0},
        text=[look.literal(scene.condition(t)) for t in curve.thresholds[points]],
        customdata=np.column_stack([tp, fp, curve.cases - tp, curve.controls - fp]),
        hoverinfo="all",
        hovertemplate=f"<b>%{{text}}</b><br>{series.hover}<br>"
        "TP %{customdata[0]}, FP %{customdata[1]}, FN %{customdata[2]}, TN %{customdata[3]}"
        "<extra></extra>",
    )


def _places(found: Performance, ss: Series, pv: Series) -> list[Place]:
    places = (ss, found.specificity, found.sensitivity), (pv, found.npv, found.ppv)
    return [place for place in places if None not in (place[1].value, place[2].value)]


def _xy(across: Estimate, up: Estimate) -> np.ndarray:
    assert across.value is not None
    return np.array([[1 - across.value], [up.value]])


def _cross(series: Series, across: Estimate, up: Estimate, canvas: Canvas) -> list[Json]:
    """The intervals, pale, under the set threshold's point."""
    assert across.low is not None
    assert across.high is not None
    (x,), (y,) = _xy(across, up)
    bars = ([1 - across.high, 1 - across.low], [y, y]), ([x, x], [up.low, up.high])
    for bar in bars:
        canvas.line(_pixels(bar).T)
    line = {"color": series.colour, "width": 5}
    return [plain_trace(*bar, mode="lines", line=line, opacity=0.22) for bar in bars]


def _test_marker(symbol: str, colour: str) -> Json:
    return {"symbol": symbol, "size": 13, "color": "white", "line": {"color": colour, "width": 1.8}}


def _test(test: Point, symbol: str, place: Place, canvas: Canvas) -> Json:
    series, xy = place[0], _xy(*place[1:])
    canvas.box(_pixels(xy[:, 0]), 14, 14)
    return plain_trace(
        *xy,
        name=look.literal(test.name),
        mode="markers",
        marker=_test_marker(symbol, series.colour),
        hoverinfo="all",
        hovertemplate=f"<b>{look.literal(test.name)}</b><br>{series.hover}<extra></extra>",
    )


def short(name: str) -> str:
    return name if len(name) <= 28 else f"{name[:27]}…"


def _facts(scene: Scene, canvas: Canvas) -> Json:
    """In the corner that the curves leave empty, so that a saved figure stands alone."""
    unit = " sample" * scene.repeated
    lines = [
        f"Positive if {short(scene.name)} {scene.beyond} threshold",
        f"AUC {with_interval(scene.auc, scene.confidence, display.decimal)}",
        f"Prevalence {scene.prevalence_text}",
        f"{display.counted(scene.curve.cases, f'case{unit}')}, "
        f"{display.counted(scene.curve.controls, f'control{unit}')}",
    ]
    x, y = (0.02, 0.98) if (scene.auc.value or 0) < 0.5 else (0.98, 0.02)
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


def _label(series: Series, point: int, text: str, chosen: bool, canvas: Canvas) -> Json | None:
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
        "text": f"<b>{text}</b>" if chosen else look.literal(text),
        "showarrow": False,
        "font": {"size": 12, "color": series.colour},
    }


def key(name: str, **style: Any) -> Json:
    """An entry of the legend, with nothing on the plot."""
    return {"x": [None], "y": [None], "mode": "lines+markers", "name": name, **style}


def _legend(scene: Scene, ss: Series, pv: Series, any_few: bool) -> list[Json]:
    level = display.stated_percent(scene.confidence)
    keys = [key(s.name, marker=s.marker(), line=s.line()) for s in (ss, pv)]
    keys.append(key("A test with no information", marker=DIAMOND, line=DIAGONAL))
    if any_few:
        name = f"Fewer than {HANDFUL} people in a cell"
        keys.append(key(name, marker=pv.marker(color="white"), line=DOTTED))
    if scene.band is not None:
        line = {"color": BAND_FILL, "width": 10}
        keys.append(key(f"{level} band of the SS-ROC", mode="lines", line=line))
    if scene.at:
        name = f"Threshold {display.number(scene.at[0])}, with {level} intervals"
        keys.append(key(name, marker=RING | {"size": 13}, line={"color": "#d5d9de", "width": 5}))
    for test, symbol in zip(scene.tests, TEST_SYMBOLS, strict=False):
        marker = _test_marker(symbol, look.INK)
        keys.append(key(look.literal(test.name), mode="markers", marker=marker))
    return keys


def _caption(scene: Scene) -> str:
    said = (
        f"Numbers along the curves are thresholds of {scene.name}. Both curves are best at the "
        f"top left. The PV-ROC curve is at a prevalence of {scene.prevalence_text}, is joined in "
        "threshold order and has no AUC. It is dotted where a cell of the 2×2 table holds fewer "
        f"than {HANDFUL} people, since one person can turn it there. A test with no information "
        "lies on the diagonal (SS) and at the diamond (PV)."
    )
    if scene.band is not None:
        said += " The band holds for each specificity alone, not for the whole curve at once."
    if scene.tests:
        said += " A qualitative test is one point for each curve, in that curve's colour."
    return said
