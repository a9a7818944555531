"""The plot that explorer.js moves with a threshold slider and a prevalence slider."""

import numpy as np

from biomarker_science.analyses.accuracy import plot
from biomarker_science.analyses.accuracy.plot import Scene
from biomarker_science.report import Figure

SECTION = "Try a threshold and a prevalence"
SIDE = 380


def explorer(scene: Scene, *, ask: bool = False) -> Figure:
    """With `ask`, nothing that rests on the prevalence is given until the reader has set one.

    A trace's `meta` tells the script what it shows, and for a stretch of PV curve at which stops.
    """
    curve, marks = scene.curve, scene.marks()
    ss, pv = plot.both_series(scene)
    drawn = scene.drawn()
    # Stops run in rising order of threshold, as a slider does.
    points = drawn[(drawn > 0) | (drawn == scene.set_point)][:: -curve.sign]
    stop = {point: place for place, point in enumerate(points.tolist())}
    start = scene.set_point
    if start is None:  # where about half are positive, which favours no threshold
        travelled = (curve.sensitivity + curve.false_positive_rate)[points]
        start = int(points[np.abs(travelled - 1).argmin()])

    stretches = plot.pv_line(pv, pv.defined(drawn), curve.fewest < plot.HANDFUL)
    rest = [scene.prevalence], [scene.prevalence]
    traces = [
        plot.plain_trace(*rest, mode="markers", marker=plot.DIAMOND, meta={"shows": "prevalence"}),
        ss.trace(drawn, mode="lines", line=ss.line()),
        *(
            trace | {"meta": {"shows": "pv", "stops": [stop[point] for point in stretch.tolist()]}}
            for stretch, trace in stretches
        ),
        *(
            series.trace(
                [start], mode="markers", marker=series.marker(size=14), meta={"shows": name}
            )
            for name, series in {"ss point": ss, "pv point": pv}.items()
        ),
        *(plot.key(series.name, marker=series.marker(), line=series.line()) for series in (ss, pv)),
    ]
    return Figure(
        title="Threshold and prevalence",
        section=SECTION,
        caption="Drag a slider, or select it and use the arrow keys. Nothing here is saved, and a "
        "threshold found by looking will do worse on new samples. For intervals, set both in a "
        "new analysis.",
        plotly=plot.square(traces, *plot.AXES, side=SIDE, more=-30),
        explorer={
            "marker": scene.name,
            "conditions": [scene.condition(marks.get(p, curve.thresholds[p])) for p in stop],
            "tp": curve.tp[points],
            "fp": curve.fp[points],
            "few": np.flatnonzero(curve.fewest[points] < plot.HANDFUL),
            "handful": plot.HANDFUL,
            "cases": curve.cases,
            "controls": curve.controls,
            "start": stop[start],
            "prevalence": scene.prevalence,
            "ask": ask,
        },
    )
