"""A whole panel's agreement between two platforms, in one table and one figure."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from biomarker_science.analyses.agreement.numbers.findings import Pair
from biomarker_science.report import Column, Figure, Table, look
from biomarker_science.report.measures import counts, interval_columns

AGREES, UNSURE, DISAGREES = "Agrees", "Cannot tell", "Below the mark"
MARKS = {
    AGREES: (look.BLUE, "circle"),
    UNSURE: (look.GREY, "circle-open"),
    DISAGREES: (look.BROWN, "diamond"),
}
DETECTION = ("detected_by_both", "first_only", "second_only", "neither")
MOST_LABELS = 3


@dataclass(frozen=True)
class Marker:
    """`detection` counts the samples in the order of DETECTION."""

    pair: Pair
    verdict: str
    detection: list[int]
    is_reference: bool

    @property
    def same_detection(self) -> int:
        return self.detection[0] + self.detection[3]

    def numbers(self) -> dict[str, Any]:
        differences = self.pair.differences
        return {
            "marker": self.pair.marker,
            "verdict": self.verdict,
            "numbers_compared": len(self.pair.numbers),
            **self.pair.ccc.named("ccc"),
            **differences.mean.named("mean_difference"),
            "lower_limit": differences.lower.value,
            "upper_limit": differences.upper.value,
            **dict(zip(DETECTION, self.detection, strict=True)),
        }


def judged(pairs: list[Pair], least: float, references: Collection[str]) -> list[Marker]:
    """The most concordant first."""

    def marker(pair: Pair) -> Marker:
        ccc, missed = pair.ccc, pair.sides < 0
        verdict = UNSURE
        if ccc.low is not None and ccc.high is not None:
            verdict = AGREES if ccc.low >= least else DISAGREES if ccc.high < least else UNSURE
        detection = np.bincount(2 * missed[:, 0] + missed[:, 1], minlength=4).tolist()
        return Marker(pair, verdict, detection, pair.marker in references)

    found = [marker(pair) for pair in pairs if len(pair.values)]
    return sorted(
        found, key=lambda m: (m.pair.ccc.value is None, -(m.pair.ccc.value or 0), m.pair.marker)
    )


def summary(markers: list[Marker]) -> dict[str, float | None]:
    known = [m.pair.ccc.value for m in markers if m.pair.ccc.value is not None]
    verdicts = [m.verdict for m in markers]
    compared = sum(sum(m.detection) for m in markers)
    return {
        "markers": len(markers),
        "agree": verdicts.count(AGREES),
        "disagree": verdicts.count(DISAGREES),
        "cannot_tell": verdicts.count(UNSURE),
        "ccc_median": float(np.median(known)) if known else None,
        "detection_agreement": sum(m.same_detection for m in markers) / compared,
    }


def table(markers: list[Marker], confidence: float) -> Table:
    first, second = markers[0].pair.labs
    return Table(
        title="Each marker on the two platforms",
        note=f"The first is {first}, and the second {second}. Bias is the first less the second. "
        "Pairs: samples with a number on both. The last columns count samples by which detected "
        "the marker. A constant bias lowers concordance, even if samples keep their order.",
        columns=[
            Column(title="Marker"),
            Column(title="Verdict"),
            *counts("Pairs"),
            *interval_columns("Concordance", "decimal", confidence),
            *(Column(title=t, format="decimal") for t in ("Bias", "Lower limit", "Upper limit")),
            Column(title="Same detection", format="percent"),
            *counts("Both", "First only", "Second only", "Neither"),
            Column(title="Remark"),
        ],
        rows=[
            [
                *(m.pair.marker, m.verdict, len(m.pair.numbers), ccc.value, ccc.low, ccc.high),
                *(gap.mean.value, gap.lower.value, gap.upper.value),
                *(m.same_detection / sum(m.detection), *m.detection),
                ccc.why or ("Reference" if m.is_reference else ""),
            ]
            for m in markers
            for ccc, gap in [(m.pair.ccc, m.pair.differences)]
        ],
    )


def figures(markers: list[Marker], least: float) -> list[Figure]:
    drawn = [m for m in markers if m.pair.ccc.value is not None]
    if not drawn:
        return []
    worst, traces = {m.pair.marker for m in drawn[-MOST_LABELS:]}, []
    for verdict, (colour, symbol) in MARKS.items():
        pairs = [m.pair for m in drawn if m.verdict == verdict]
        bias = np.array([pair.differences.mean.value for pair in pairs], float)
        reach = np.array([pair.differences.upper.value for pair in pairs], float) - bias
        traces.append(
            {
                "name": verdict,
                "x": bias,
                "y": [pair.ccc.value for pair in pairs],
                "customdata": [look.literal(pair.marker) for pair in pairs],
                "text": [look.literal(p.marker) if p.marker in worst else "" for p in pairs],
                "error_x": {"array": reach, "color": colour, "width": 0, "thickness": 0.7},
                "mode": "markers" if verdict == AGREES else "markers+text",
                "textposition": "top center",
                "marker": {"color": colour, "symbol": symbol, "size": 8},
                "hovertemplate": "%{customdata}: bias %{x:.3~g}, concordance %{y:.3f}"
                "<extra></extra>",
            }
        )
    first, second = map(look.literal, markers[0].pair.labs)
    mark = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": least, "y1": least}
    return [
        Figure(
            title="Concordance and bias of each marker",
            caption="Each mark is a marker, and its bar spans the limits of agreement. Markers "
            f"that agree lie at the top, near no bias. The dotted line is at {least:g}.",
            plotly=look.figure(
                [trace for trace in traces if trace["y"]],
                height=480,
                margin={"l": 70, "r": 24, "t": 10, "b": 100},
                shapes=[mark | {"line": {"color": look.GREY, "dash": "dot"}}],
                xaxis=look.axis(f"{first} minus {second}", zeroline=True, zerolinecolor=look.GREY),
                yaxis=look.axis("Lin's concordance"),
            ),
        )
    ]
