"""Strata's estimates, as a forest plot and as a table."""

from collections.abc import Sequence

import numpy as np

from biomarker_science.analyses.accuracy.breakdown import drawing
from biomarker_science.report import Cell, Column, Table, display, look
from biomarker_science.report.measures import counts, interval_columns, with_interval
from biomarker_science.report.model import Format
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.heterogeneity import Difference
from biomarker_science.stats.strata import Compared

TITLES = {"auc": "AUC", "sensitivity": "Sensitivity", "specificity": "Specificity"}
AGAINST = {"both": "", "cases": ", against all controls", "controls": ", against all cases"}


def plot(
    compared: Sequence[Compared], reference: dict[str, float | None], confidence: float
) -> drawing.Json:
    """A panel for each measure, with a dashed line at its `reference`."""
    labels: list[str] = []
    placed: dict[str, list[tuple[int, Estimate]]] = {}
    for found in compared:
        labels.append(f"<b>{drawing.label(_heading(found.split.name))}</b>")
        for measure, estimates in found.estimates.items():
            placed.setdefault(measure, []).extend(enumerate(estimates, len(labels)))
        labels += [
            f"{drawing.label(s.name)} ({len(s.cases):,} / {len(s.controls):,})"
            for s in found.split.strata
        ]
    measures = [measure for measure in TITLES if measure in placed]
    traces, axes, gaps = [], {}, []
    for position, measure in enumerate(measures):
        suffix, domain = drawing.panel(position, len(measures), 0.06)
        axes[f"xaxis{suffix}"] = look.axis(
            TITLES[measure],
            domain=domain,
            range=[-0.04, 1.04],
            tickvals=[0, 0.25, 0.5, 0.75, 1],
            ticktext=["0", "", "0.5", "", "1"]
            if measure == "auc"
            else ["0", "", "50%", "", "100%"],
            tickangle=0,
            mirror=False,
        )
        strokes = _strokes(measure, placed[measure], confidence)
        if (at := reference.get(measure)) is not None:
            ends = [-0.6, len(labels) - 0.4]
            strokes.insert(0, drawing.line([at, at], ends, color=look.GREY, dash="4px,4px"))
        traces += [stroke | {"xaxis": f"x{suffix}"} for stroke in strokes]
        where = {"x": 0, "xref": f"x{suffix}", "xanchor": "left", "showarrow": False}
        gaps += [
            {"y": y, "text": _lacking(e), "font": {"size": 11, "color": "#5b6673"}, **where}
            for y, e in placed[measure]
            if e.value is None
        ]
    return look.figure(
        traces,
        height=80 + 24 * len(labels),
        margin={"l": 20, "r": 24, "t": 10, "b": 56},
        yaxis=drawing.rows_axis(labels) | {"showline": False},
        annotations=gaps,
        **axes,
    )


def _lacking(estimate: Estimate) -> str:
    return estimate.why.removesuffix(" has a result.").lower()


def _strokes(
    measure: str, placed: list[tuple[int, Estimate]], confidence: float
) -> list[drawing.Json]:
    show = display.decimal if measure == "auc" else display.percent
    known = [(y, e) for y, e in placed if e.value is not None]
    symbols = ["square-open" if e.low is None else "square" for _, e in known]
    return [
        drawing.line(
            [x for _, e in known for x in (e.low, e.high, None)],
            [at for y, _ in known for at in (y, y, None)],
            width=1.5,
        ),
        drawing.marks(
            [e.value for _, e in known],
            [y for y, _ in known],
            {"color": look.BROWN, "size": 8, "symbol": symbols},
            hoverinfo="text",
            text=[look.literal(with_interval(e, confidence, show)) for _, e in known],
        ),
    ]


def table(
    found: Compared,
    participant: np.ndarray,
    indeterminate: Sequence[int],
    *,
    section: str,
    confidence: float,
    note: str = "",
) -> Table:
    """A row for each stratum and measure, which stays narrow enough to print."""
    split = found.split
    rows: list[list[Cell]] = []
    formats: list[Format] = []
    gaps: dict[str, dict[str, None]] = {}
    for at, stratum in enumerate(split.strata):
        own = {"both": stratum.rows, "cases": stratum.cases, "controls": stratum.controls}
        people = len(np.unique(participant[own[split.side]]))
        sizes: list[Cell] = [stratum.name, people, len(stratum.cases), len(stratum.controls)]
        for measure, estimates in found.estimates.items():
            e = estimates[at]
            rows.append([*sizes, TITLES[measure], e.hits, e.value, e.low, e.high])
            formats.append("decimal" if measure == "auc" else "percent")
            if e.why:
                gaps.setdefault(e.why, {})[stratum.name] = None
    said = [f"{', '.join(names)}: {why}" for why, names in gaps.items()]
    said.append("Cases and controls count samples with a result.")
    unread = [f"{s.name} ({n:,})" for s, n in zip(split.strata, indeterminate, strict=True) if n]
    if unread:
        said.append(f"Indeterminate: {'; '.join(unread)}.")
    return Table(
        title=f"Accuracy by {split.name}{AGAINST[split.side]}",
        section=section,
        note=" ".join([*said, note]).strip(),
        columns=[
            Column(title=_heading(split.name)),
            *counts("Participants", "Cases", "Controls"),
            Column(title="Measure"),
            *counts("Correct"),
            *interval_columns("Estimate", None, confidence),
        ],
        rows=rows,
        row_formats=formats,
    )


def _heading(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def tests(compared: Sequence[Compared]) -> list[tuple[str, Difference]]:
    return [
        (f"{TITLES[measure]} by {found.split.name}", test)
        for found in compared
        for measure, test in found.tests.items()
    ]
