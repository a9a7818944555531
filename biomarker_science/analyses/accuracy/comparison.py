"""The section that compares the marker with other markers and with qualitative tests."""

import math
from typing import Any

import numpy as np

from biomarker_science.analyses.accuracy import plot
from biomarker_science.analyses.accuracy.findings import Findings
from biomarker_science.analyses.accuracy.rivals import Equivalent, OtherTest
from biomarker_science.analyses.accuracy.tables import four
from biomarker_science.analyses.accuracy.threshold_tables import (
    cells,
    limits_note,
    threshold_cell,
    with_limits,
)
from biomarker_science.analyses.accuracy.words import tie_note
from biomarker_science.report import Cell, Column, Figure, Table, look
from biomarker_science.report.measures import Measure, counts, listed, measures_table
from biomarker_science.stats import paired, thresholds
from biomarker_science.stats.heterogeneity import Difference, holm_adjusted
from biomarker_science.stats.predictive import Performance, performance
from biomarker_science.stats.roc import Curve

SECTION = "Against other tests"
STYLES = [
    (look.BLUE, "dash"),
    ("#2f7d4f", "dot"),
    ("#7a3fa0", "dashdot"),
    (look.INK, "longdash"),
    ("#b0306a", "longdashdot"),
]
# A test further than this from the curve is not the marker read at some threshold.
FAR = 0.1


def figures(found: Findings) -> list[Figure]:
    if not found.curve or not any(other.curves for other in found.markers):
        return []
    traces = [_line(found.marker, found.curve, look.BROWN, "solid")]
    for other, style in zip(found.markers, STYLES, strict=False):
        if other.curves:
            traces.append(_line(other.reading.name, other.curves[1], *style))
    return [
        Figure(
            title="SS-ROC curves of the markers",
            section=SECTION,
            caption=f"Each curve is of the samples that also have a result for {found.marker}.",
            plotly=plot.square(traces, "1 − specificity", "Sensitivity", side=420, more=-20),
        )
    ]


def _line(name: str, curve: Curve, colour: str, dash: str) -> plot.Json:
    points = thresholds.thin(curve, plot.MOST_POINTS)
    return {
        "name": look.literal(plot.short(name)),
        "x": curve.false_positive_rate[points].round(4),
        "y": curve.sensitivity[points].round(4),
        "mode": "lines",
        "line": {"color": colour, "dash": dash, "width": 2},
    }


def tables(found: Findings) -> list[Table]:
    parts = [_markers(found)] if found.markers else []
    parts += [_test(found, test) for test in found.tests]
    if found.tests:
        parts += [_equivalents(found), *([_mcnemar(found)] if found.at else [])]
    return [table.model_copy(update={"section": SECTION}) for table in parts]


def artifacts(found: Findings) -> dict[str, Any]:
    """The comparisons' numbers, by the other column's name."""
    markers = {
        other.reading.name: {"auc": other.difference.second, **_difference(other.difference)}
        for other in found.markers
    }
    tests = {}
    for test in found.tests:
        own, match = performance(test.table, None), test.equivalent
        numbers = [match.threshold, *match.limits] if isinstance(match, Equivalent) else [None] * 3
        tests[test.calls.name] = {
            **own.sensitivity.named("sensitivity"),
            **own.specificity.named("specificity"),
            **dict(zip(("threshold", "threshold_low", "threshold_high"), numbers, strict=True)),
            "mcnemar": {name: _difference(gap) for name, (_, gap) in test.paired.items()},
        }
    return {"markers": markers, "tests": tests}


def _difference(gap: paired.Difference) -> dict[str, float | None]:
    return gap.estimate.named("difference") | {"z": gap.z, "p": gap.p}


def _markers(found: Findings) -> Table:
    corrected = holm_adjusted([Difference(other.difference.p, "") for other in found.markers])
    rows: list[list[Cell]] = []
    notes = [
        f"The difference is {found.marker}'s AUC less the other's, on the samples that have both. "
        f"{limits_note(found)} The corrected p allows for the number of comparisons (Holm)."
    ]
    for other, p in zip(found.markers, corrected, strict=True):
        gap, name = other.difference, other.reading.name
        row: list[Cell] = [name, other.direction, other.cases, other.controls]
        rows.append([*row, gap.first, gap.second, *cells(gap.estimate), gap.p, p])
        notes += [f"{name}: {gap.estimate.why}"] * bool(gap.estimate.why) + tie_note(other.reading)
    return Table(
        title="AUC against other markers",
        note=" ".join(notes),
        columns=[
            Column(title="Other marker"),
            Column(title="Direction"),
            *counts("Cases", "Controls"),
            *(Column(title=t, format="decimal") for t in (f"AUC of {found.marker}", "Its AUC")),
            *with_limits("decimal", "Difference"),
            *(Column(title=t, format="p") for t in ("p", "Corrected p")),
        ],
        rows=rows,
    )


def _test(found: Findings, test: OtherTest) -> Table:
    own = performance(test.table, found.settings.prevalence)
    measures: list[Measure] = four(found, own)
    positive, negative = (listed(words) or "nothing" for words in test.calls.words)
    note = f"Counted as positive: {positive}. As negative: {negative}."
    if test.left_out:
        note += f" Left out for lacking this result or {found.marker}: {test.left_out:,}."
    if not found.at:
        note += f" Set a threshold for {found.marker} to compare their calls (McNemar's test)."
    return measures_table(f"{test.calls.name} alone", measures, found.settings.confidence, note)


def _distance(*both: Performance) -> float:
    one, other = (np.array([p.sensitivity.value, p.specificity.value], float) for p in both)
    return math.dist(one, other)


def _equivalents(found: Findings) -> Table:
    rows: list[list[Cell]] = []
    notes = []
    for test in found.tests:
        name, own, match = test.calls.name, performance(test.table, None), test.equivalent
        rates = own.sensitivity.value, own.specificity.value
        if isinstance(match, str):
            notes.append(f"{name}: {match}")
            rows.append([name, *rates, *[None] * 5])
            continue
        near = match.marker.sensitivity.value, match.marker.specificity.value
        ends = [threshold_cell(found, t) for t in (match.threshold, *match.limits)]
        rows.append([name, *rates, *ends, *near])
        if _distance(own, match.marker) > FAR:
            notes.append(f"{name} lies well off the curve, so no threshold truly matches it.")
    shares = "Sensitivity", "Specificity"
    return Table(
        title="Equivalent thresholds",
        note=" ".join(
            [
                *notes,
                f"The threshold of {found.marker} whose sensitivity and specificity come nearest "
                f"to the test's, on the samples that have both. {limits_note(found)}",
            ]
        ),
        columns=[
            Column(title="Test"),
            *(Column(title=title, format="percent") for title in shares),
            *with_limits("number", "Threshold"),
            *(Column(title=f"{title} of {found.marker}", format="percent") for title in shares),
        ],
        rows=rows,
    )


def _mcnemar(found: Findings) -> Table:
    assert found.at
    rows: list[list[Cell]] = []
    notes = []
    for test in found.tests:
        for measure, (table, gap) in test.paired.items():
            only = [table.total(cell) for cell in (paired.ONLY_FIRST, paired.ONLY_SECOND)]
            row: list[Cell] = [test.calls.name, measure.capitalize(), table.total(*range(4)), *only]
            rows.append([*row, gap.first, gap.second, *cells(gap.estimate), gap.p])
            notes += [f"{test.calls.name}, {measure}: {gap.estimate.why}"] * bool(gap.estimate.why)
    notes.append(
        f"The marker is positive if {found.rule(found.at.threshold)}. The difference is the "
        "marker's less the test's, in percentage points; only samples on which they disagree "
        f"tell them apart. {limits_note(found)} The p values are not corrected for their number."
    )
    return Table(
        title="Calls compared (McNemar)",
        note=" ".join(notes),
        columns=[
            Column(title="Test"),
            Column(title="Measure"),
            *counts("Samples", "Only marker right", "Only test right"),
            *(Column(title=title, format="percent") for title in ("Marker's", "Test's")),
            *with_limits("percent", "Difference"),
            Column(title="p", format="p"),
        ],
        rows=rows,
    )
