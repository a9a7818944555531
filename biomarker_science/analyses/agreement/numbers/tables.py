"""The tables for numbers."""

from dataclasses import replace

from biomarker_science.analyses.agreement.numbers.findings import Findings, Pair
from biomarker_science.analyses.agreement.numbers.words import rounded
from biomarker_science.analyses.agreement.tables import (
    BY_LAB,
    BY_MARKER,
    BY_PAIR,
    PAIRS_IN_FULL,
    in_section,
    reasons,
    without_counts,
)
from biomarker_science.discordance import are_close
from biomarker_science.report import Cell, Column, Table
from biomarker_science.report.display import stated_percent
from biomarker_science.report.measures import Measure, counts, interval_columns, measures_table
from biomarker_science.stats import precision
from biomarker_science.stats.estimate import Estimate


def of_headline(found: Findings, section: str) -> list[Table]:
    pairs = found.pairs
    details = [_measures(pair, found) for pair in (pairs if len(pairs) <= PAIRS_IN_FULL else [])]
    opening = details
    if len(pairs) > 1:
        names = [pair.name for pair in pairs]
        opening = [_overview("Numbers, by pair of labs", "Labs", names, pairs)]
    bounds = [_bounds(pairs)] if any(pair.sides.any() for pair in pairs) else []
    by_lab = [_labs(found)]
    if failed := found.rows.count_reasons(found.cells[found.cells.value.isna()]):
        by_lab.append(reasons("Why there was no number", failed))
    return [
        *in_section(section, [*opening, without_counts(_precision(found)), *bounds]),
        *in_section(BY_PAIR, details if len(pairs) > 1 else []),
        *in_section(BY_LAB, by_lab),
    ]


def of_other_markers(found: Findings) -> list[Table]:
    tables = []
    for labs in sorted({pair.labs for pair in found.other_markers}):
        pairs = [pair for pair in found.other_markers if pair.labs == labs]
        names = [found.rows.data.label(pair.marker) for pair in pairs]
        tables.append(_overview(f"Numbers by marker: {pairs[0].name}", "Marker", names, pairs))
    return in_section(BY_MARKER, tables)


def _amount(name: str, found: Estimate) -> Measure:
    value, low, high = map(rounded, (found.value, found.low, found.high))
    return name, replace(found, value=value, low=low, high=high), "number"


def _unit(pair: Pair) -> str:
    return " (%)" if pair.settings.differences == "percent" else ""


def _measures(pair: Pair, found: Findings) -> Table:
    (first, second), differences, unit = pair.labs, pair.differences, _unit(pair)
    close = f"Within {stated_percent(found.settings.tolerance)} of each other"
    measures: list[Measure] = [
        _amount(f"Mean difference, {first} minus {second}{unit}", differences.mean),
        _amount(f"SD of the differences{unit}", Estimate(differences.sd)),
        _amount(f"Lower limit of agreement{unit}", differences.lower),
        _amount(f"Upper limit of agreement{unit}", differences.upper),
        ("Lin's concordance", pair.ccc, "decimal"),
        ("ICC", pair.icc, "decimal"),
        _amount("Passing-Bablok slope", pair.line[0]),
        _amount("Passing-Bablok intercept", pair.line[1]),
    ]
    n = len(pair.numbers)
    return measures_table(
        f"Numbers: {pair.name}",
        [
            *((name, replace(estimate, total=n), shown) for name, estimate, shown in measures),
            (close, found.close[pair.labs], "percent"),
        ],
        found.settings.confidence,
        "Labs that agree perfectly have a concordance, ICC and slope of 1, and an intercept of 0. "
        "Concordance and ICC also rise with the range of the samples. Only the last row includes "
        "bounds.",
    )


def _overview(title: str, by: str, names: list[str], pairs: list[Pair]) -> Table:
    rows: list[list[Cell]] = []
    for name, pair in zip(names, pairs, strict=True):
        found, ccc = pair.differences, pair.ccc
        rows.append(
            [
                *(name, len(pair.numbers), int((~pair.exact).sum()), pair.no_result),
                *(rounded(estimate.value) for estimate in (found.mean, found.lower, found.upper)),
                *(ccc.value, ccc.low, ccc.high),
            ]
        )
    gaps = sorted({pair.ccc.why for pair in pairs} - {""})
    amounts = ("Mean difference", "Lower limit", "Upper limit")
    return Table(
        title=title,
        note=" ".join(["Differences are the first lab's less the second's.", *gaps]),
        columns=[
            Column(title=by),
            *counts("Two numbers", "With a bound", "No result"),
            *(Column(title=name + _unit(pairs[0]), format="number") for name in amounts),
            *interval_columns("Concordance", "decimal", pairs[0].settings.confidence),
        ],
        rows=rows,
    )


def _precision(found: Findings) -> Table:
    confidence, within = found.settings.confidence, found.within_lab
    measures: list[Measure] = [
        ("Between-lab CV", found.between_labs[0], "percent"),
        ("Within-lab CV", within, "percent"),
    ]
    if within.value is not None:
        measures += [
            (f"Within-lab CV at {lab}", precision.within_lab(cells, confidence), "percent")
            for lab, cells in found.above_zero.groupby("lab")
        ]
        measures.append(("CV due to the labs alone", found.between_labs[1], "percent"))
    if len(found.pairs) > 1:
        icc = replace(found.icc, total=len(found.complete))
        measures.append(("ICC, on samples with a number from every lab", icc, "decimal"))
    return measures_table(
        "Precision",
        measures,
        confidence,
        "The between-lab CV (reproducibility) is the scatter of one sample's single results over "
        "these labs. It includes the within-lab CV (repeatability), which needs replicates.",
    )


def _bounds(pairs: list[Pair]) -> Table:
    rows: list[list[Cell]] = []
    for pair in pairs:
        values, sides = pair.amounts[~pair.exact], pair.sides[~pair.exact]
        below, above = (int((sides == side).all(axis=1).sum()) for side in (-1, 1))
        close = int(are_close(values, sides, pair.settings.tolerance).sum())
        rows.append(
            [pair.name, len(sides), below, above, close - below - above, len(sides) - close]
        )
    return Table(
        title="Samples with a bound",
        note="A result fits a bound if it lies beyond it, or within the tolerance of it.",
        columns=[
            Column(title="Labs"),
            *counts("Samples", "Both below", "Both above", "The other fits", "They conflict"),
        ],
        rows=rows,
    )


def _labs(found: Findings) -> Table:
    rows: list[list[Cell]] = []
    for lab, cells in found.cells.groupby("lab"):
        sides = cells.side[cells.value.notna()]
        kinds = (int((sides == side).sum()) for side in (0, -1, 1))
        rows.append([str(lab), len(cells), *kinds, len(cells) - len(sides)])
    return Table(
        title="Each lab's numbers",
        columns=[
            Column(title="Lab"),
            *counts("Samples", "With a number", "Below the range", "Above the range", "No result"),
        ],
        rows=rows,
    )
