"""An agreement report's tables."""

import numpy as np

from biomarker_science.analyses.agreement.calls import NEGATIVE, NO_CALL, POSITIVE
from biomarker_science.analyses.agreement.findings import Findings, Pair
from biomarker_science.analyses.agreement.words import is_one_sided
from biomarker_science.report import Cell, Column, Table
from biomarker_science.report.measures import Measure, counts, interval_columns, measures_table
from biomarker_science.stats.estimate import Estimate

CALLS = ("positive", "negative", "no call")


def all_of(found: Findings) -> list[Table]:
    confidence, several = found.settings.confidence, len(found.pairs) > 1
    tables = []
    if several:
        names = [pair.name for pair in found.pairs]
        tables.append(_overview("Pairs of labs", "Labs", names, found.pairs, confidence))
    for pair in found.pairs:
        tables += [_crossed(pair), *([_measures(pair, confidence)] if pair.compared else [])]
    tables.append(_labs(found))
    if found.calls.no_calls:
        tables.append(_no_calls(found))
    for labs in sorted({pair.labs for pair in found.other_markers}):
        pairs = [pair for pair in found.other_markers if pair.labs == labs]
        names = [pair.marker for pair in pairs]
        tables.append(_overview(f"By marker: {pairs[0].name}", "Marker", names, pairs, confidence))
    return tables


def _crossed(pair: Pair) -> Table:
    first, second = pair.labs
    cells = np.column_stack([pair.crossed, pair.crossed.sum(1)])
    return Table(
        title=f"Calls: {pair.name}",
        columns=[Column(title="Call"), *counts(*(f"{second} {call}" for call in CALLS), "Total")],
        rows=[
            *([f"{first} {call}", *row] for call, row in zip(CALLS, cells, strict=True)),
            ["Total", *cells.sum(0)],
        ],
    )


def _measures(pair: Pair, confidence: float) -> Table:
    found = pair.found
    measures: list[Measure] = [
        ("Observed agreement", found.observed, "percent"),
        ("Expected by chance", Estimate(found.expected), "percent"),
        ("Kappa", found.kappa, "decimal"),
        ("Positive percent agreement", found.positive, "percent"),
        ("Negative percent agreement", found.negative, "percent"),
    ]
    for side, (lab, other) in enumerate((pair.labs, pair.labs[::-1])):
        measures += [
            (f"Positive rate at {lab}", found.positive_rates[side], "percent"),
            (f"Positives at {lab} confirmed by {other}", found.of_positives[side], "percent"),
            (f"Negatives at {lab} confirmed by {other}", found.of_negatives[side], "percent"),
        ]
    measures.append(
        ("Fisher's exact test, p", Estimate(found.fisher_p, why=found.why_no_fisher), "p")
    )
    return measures_table(
        f"Agreement: {pair.name}",
        measures,
        confidence,
        "All are on samples that both labs called. Kappa is 0 for chance agreement and 1 for "
        "perfect agreement.",
    )


def _overview(title: str, by: str, names: list[str], pairs: list[Pair], confidence: float) -> Table:
    rows: list[list[Cell]] = []
    for name, pair in zip(names, pairs, strict=True):
        found, kappa = pair.found, pair.found.kappa
        both, only_first, only_second, neither = found.counts
        rows.append(
            [
                name + " *" * is_one_sided(pair),
                *(pair.compared, pair.no_call, both, only_first + only_second, neither),
                *(found.observed.value, found.expected, kappa.value, kappa.low, kappa.high),
            ]
        )
    notes = ["No call: measured by both labs, but not called by both."]
    if any(map(is_one_sided, pairs)):
        notes.append("* Nearly everything was called one way, so chance alone agrees often.")
    if gaps := sorted({pair.found.kappa.why for pair in pairs} - {""}):
        notes += ["Where there is no kappa:", *gaps]
    return Table(
        title=title,
        note=" ".join(notes),
        columns=[
            Column(title=by),
            *counts("Called by both", "No call", "Both positive", "Differ", "Both negative"),
            Column(title="Observed", format="percent"),
            Column(title="Expected", format="percent"),
            *interval_columns("Kappa", "decimal", confidence),
        ],
        rows=rows,
    )


def _labs(found: Findings) -> Table:
    rows: list[list[Cell]] = []
    for lab, calls in found.headline.groupby("lab"):
        yes, no, none = (int((calls.call == call).sum()) for call in (POSITIVE, NEGATIVE, NO_CALL))
        rate = yes / (yes + no) if yes + no else None
        rows.append([str(lab), len(calls), int(calls.alone.sum()), yes, no, none, rate])
    return Table(
        title="Each lab's samples",
        note="The rate is of all the samples that a lab called, compared or not.",
        columns=[
            Column(title="Lab"),
            *counts("Samples", "In this lab only", "Positive", "Negative", "No call"),
            Column(title="Positive rate", format="percent"),
        ],
        rows=rows,
    )


def _no_calls(found: Findings) -> Table:
    return Table(
        title="Why there was no call",
        columns=[Column(title="Lab"), Column(title="Reason"), *counts("Samples")],
        rows=[[lab, reason, n] for (lab, reason), n in sorted(found.calls.no_calls.items())],
    )
