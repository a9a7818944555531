"""Each subgroup's SS-ROC and PV-ROC curve, side by side."""

import numpy as np

from biomarker_science.analyses.accuracy.breakdown import drawing
from biomarker_science.analyses.accuracy.breakdown.forest import AGAINST
from biomarker_science.analyses.accuracy.findings import Findings
from biomarker_science.report import Figure, display, look
from biomarker_science.report.measures import listed
from biomarker_science.stats import roc
from biomarker_science.stats.heterogeneity import FEWEST
from biomarker_science.stats.strata import Split

MOST_POINTS = 400
STYLES = [
    (look.BLUE, "circle"),
    (look.BROWN, "square"),
    ("#00876c", "diamond"),
    ("#b5508f", "triangle-up"),
    (look.INK, "x"),
    ("#d99a00", "triangle-down"),
    ("#45a5dc", "star"),
    ("#6b7683", "cross"),
]
PANELS = [("1 − specificity", "Sensitivity"), ("1 − NPV", "PPV")]


def figure(found: Findings, value: np.ndarray, split: Split, section: str) -> Figure | None:
    """All at one prevalence, or the PV curves would differ by each subgroup's share of cases."""
    cohort, threshold = found.cohort, found.settings.threshold
    if threshold is not None and not found.reading.limits.holds(threshold):
        threshold = None  # among tied bounds, so no point of a curve is its own
    sizes = {
        at: min(len(np.unique(cohort.participant[rows])) for rows in (s.cases, s.controls))
        for at, s in enumerate(split.strata)
        if s.tested
    }
    largest = sorted(sizes, key=lambda at: -sizes[at])[: len(STYLES)]
    drawn = sorted(at for at in largest if sizes[at] >= FEWEST)
    prevalence = found.prevalence
    if not drawn or not prevalence:
        return None

    traces = [
        drawing.line([0, 1], [0, 1], color=look.GREY, dash="6px,4px", width=1) | axes
        for axes in ({}, {"xaxis": "x2", "yaxis": "y2"})
    ]
    for at, (colour, symbol) in zip(drawn, STYLES, strict=False):
        rows = split.strata[at].rows
        curve = roc.curve(
            value[rows], cohort.case[rows], cohort.participant[rows], found.settings.direction
        )
        middle = np.searchsorted(curve.sensitivity + curve.false_positive_rate, 1)
        mark = np.array([middle if threshold is None else curve.point(threshold)])
        kept = np.union1d(np.linspace(0, len(curve.tp) - 1, MOST_POINTS).round().astype(int), mark)
        x, y = curve.false_positive_rate, curve.sensitivity
        miss, ppv = 1 - curve.npv(prevalence), curve.ppv(prevalence)
        firm = np.where(curve.fewest >= FEWEST, ppv, np.nan)
        marker = {"color": colour, "symbol": symbol, "size": 11}
        name = drawing.label(split.strata[at].name)
        pv = [
            drawing.line(miss[kept], ppv[kept], color=colour, width=1, dash="2px,3px"),
            drawing.line(miss[kept], firm[kept], color=colour, width=2),
            drawing.marks(miss[mark], ppv[mark], marker),
        ]
        traces += [
            drawing.line(x[kept], y[kept], color=colour, width=2),
            drawing.marks(x[mark], y[mark], marker, name=name, showlegend=True),
            *(trace | {"xaxis": "x2", "yaxis": "y2"} for trace in pv),
        ]

    axes = {}
    scale = {"range": [-0.02, 1.02], "dtick": 0.2, "tickformat": ".1f", "constrain": "domain"}
    for position, (across, up) in enumerate(PANELS):
        n, domain = drawing.panel(position, 2, 0.12)
        axes[f"xaxis{n}"] = look.axis(across, domain=domain, anchor=f"y{n}", **scale)
        axes[f"yaxis{n}"] = look.axis(up, anchor=f"x{n}", scaleanchor=f"x{n}", **scale)
    caption = (
        f"SS-ROC on the left. PV-ROC on the right, all at a prevalence of "
        f"{display.percent(prevalence)} so that they compare, and dotted where a cell holds fewer "
        f"than {FEWEST} people. "
    )
    caption += "Symbols name the curves." if threshold is None else "Symbols mark the threshold."
    if found.needs_prevalence:
        caption += " That prevalence was chosen by design; set the real one before quoting a PPV."
    if absent := [split.strata[at].name for at in sizes if at not in drawn]:
        caption += (
            f" Not drawn: {listed(absent)}. A curve needs {FEWEST} participants in each class"
            + (f", and the largest {len(STYLES)} are shown." if len(drawn) == len(STYLES) else ".")
        )
    return Figure(
        title=f"Curves by {split.name}{AGAINST[split.side]}",
        section=section,
        caption=caption,
        plotly=look.figure(
            traces, height=380, margin={"l": 64, "r": 20, "t": 10, "b": 100}, **axes
        ),
    )
