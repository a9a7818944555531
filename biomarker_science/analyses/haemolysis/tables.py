"""The verdicts, the shifts behind them, and the curves."""

from biomarker_science.analyses.haemolysis.curves import Fit
from biomarker_science.analyses.haemolysis.shifts import Shift
from biomarker_science.qpcr.haemolysis import LABELS, Curve, Reading, contamination
from biomarker_science.report import Cell, Column, Table
from biomarker_science.report.measures import counts, interval_columns

CURVES = "Calibration curves"


def of_shifts(found: list[Shift], confidence: float) -> list[Table]:
    interval = interval_columns("log2 fold change", "decimal", confidence)
    verdicts = Table(
        title="Verdict on each miRNA",
        note=f"The change is that at {found[0].levels[-1]:g}% red cells. A non-detect leaves it "
        "blank, with at most one end of its interval.",
        columns=[
            Column(title="miRNA"),
            Column(title="Verdict"),
            Column(title="From (% red cells)", format="number"),
            *interval,
            Column(title="Remark"),
        ],
        rows=[
            [s.name, s.verdict, s.since, s.value[-1], s.low[-1], s.high[-1], s.why] for s in found
        ],
    )
    everything = Table(
        title="Change at each percentage",
        section="Every tube",
        columns=[Column(title="miRNA"), Column(title="Red cells (%)", format="number"), *interval],
        rows=[
            [s.name, *row]
            for s in found
            for row in zip(s.levels, s.value, s.low, s.high, strict=True)
        ],
    )
    return [verdicts, everything]


def of_curves(fits: list[Fit]) -> Table:
    def line(curve: Curve | None) -> list[Cell]:
        if not curve:
            return [None] * 3
        against = "log2 percent" if curve.scale == "log" else "percent"
        return [against, curve.intercept, curve.slope]

    return Table(
        title="Each index against the red cells",
        section=CURVES,
        columns=[
            Column(title="Index"),
            *counts("Points"),
            Column(title="Against"),
            *(Column(title=title, format="decimal") for title in ("Intercept", "Slope", "R²")),
            Column(title="Remark"),
        ],
        rows=[[LABELS[f.index], len(f.values), *line(f.curve), f.r_squared, f.why] for f in fits],
    )


def read_back(fit: Fit, curve: Curve, confidence: float) -> Table:
    rows: list[list[Cell]] = []
    for known, value in sorted(zip(fit.percent, fit.values, strict=True)):
        found = contamination(curve, Reading(value))
        assert found  # Only a bound can give none.
        at = found.percent
        estimate = f"{at.qualifier}{at.value:g}" if at.qualifier else at.value
        rows.append([known, value, estimate, found.low, found.high])
    return Table(
        title="The series read back from its own curve",
        section=CURVES,
        note="A blank end of an interval lies outside the series.",
        columns=[
            Column(title="Red cells (%)", format="number"),
            Column(title=LABELS[curve.index], format="decimal"),
            *interval_columns("Estimate (%)", "decimal", confidence),
        ],
        rows=rows,
    )
