"""The tables for calls."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from biomarker_science.analyses.agreement.calls import NEGATIVE, NO_CALL, POSITIVE
from biomarker_science.analyses.agreement.findings import Findings, Loci, Pair
from biomarker_science.analyses.agreement.matrix import matrix, positive_rates
from biomarker_science.analyses.agreement.words import is_one_sided
from biomarker_science.report import Cell, Column, Table
from biomarker_science.report.measures import Measure, counts, interval_columns, measures_table
from biomarker_science.stats.estimate import Estimate

CALLS = ("positive", "negative", "no call")
BY_PAIR, BY_MARKER, BY_LAB = "Pair by pair", "Marker by marker", "Each lab"
# Those of six labs. Past that, a line for each pair is as much as anyone reads.
PAIRS_IN_FULL = 15
MOST_DIFFERING = 3


def in_section(section: str, tables: Sequence[Table]) -> list[Table]:
    return [table.model_copy(update={"section": section}) for table in tables]


def without_counts(table: Table) -> Table:
    """A table of measures that are not proportions: each has its samples, but no count of hits."""
    name, _, _, *rest = table.columns
    rows = [[row[0], *row[2:]] for row in table.rows]
    return table.model_copy(update={"columns": [name, *counts("Samples"), *rest], "rows": rows})


def of_headline(found: Findings) -> list[Table]:
    confidence = found.settings.confidence
    details = [
        table
        for pair in (found.pairs if len(found.pairs) <= PAIRS_IN_FULL else [])
        for table in (_crossed(pair), *([_measures(pair, confidence)] if pair.compared else []))
    ]
    square = [matrix(found), positive_rates(found)] if found.compared else []
    by_lab = [_labs(found)]
    if failed := found.rows.count_reasons(found.headline[found.headline.call == NO_CALL]):
        by_lab.append(reasons("Why there was no call", failed))
    if len(found.pairs) <= 1:
        return [*details, *in_section(BY_LAB, [*square[:1], *by_lab])]
    names = [pair.name for pair in found.pairs]
    overview = _overview("Pairs of labs", "Labs", names, found.pairs, confidence)
    return [
        *square,
        without_counts(_fleiss(found)),
        *in_section(BY_PAIR, [overview, *details]),
        *in_section(BY_LAB, by_lab),
    ]


def of_other_markers(found: Findings) -> list[Table]:
    """A table for each pair of labs or for each marker, whichever makes fewer."""
    everyone = [*found.other_markers, *(loci.pooled for loci in found.loci)]
    label, confidence = found.rows.data.label, found.settings.confidence
    lab_pairs = sorted({pair.name for pair in everyone})
    markers = list(dict.fromkeys(pair.marker for pair in everyone))
    tables = []
    if len(lab_pairs) <= len(markers):
        for name in lab_pairs:
            pairs = [pair for pair in everyone if pair.name == name]
            names = [label(pair.marker) for pair in pairs]
            tables.append(_overview(f"By marker: {name}", "Marker", names, pairs, confidence))
    else:
        for marker in markers:
            pairs = [pair for pair in everyone if pair.marker == marker]
            names = [pair.name for pair in pairs]
            tables.append(
                _overview(f"By marker: {label(marker)}", "Labs", names, pairs, confidence)
            )
    return in_section(BY_MARKER, [*tables, *([_by_sample(found.loci)] if found.loci else [])])


def _fleiss(found: Findings) -> Table:
    return measures_table(
        "Fleiss' kappa, over all labs",
        [
            (found.rows.data.label(marker) or "All labs", estimate, "decimal")
            for marker, estimate in found.fleiss.items()
        ],
        found.settings.confidence,
        "Of the samples that at least two labs called. 0 is chance agreement and 1 is perfect.",
    )


def _by_sample(panels: list[Loci]) -> Table:
    rows: list[list[Cell]] = []
    for loci in panels:
        few = [*loci.differing, *[0] * MOST_DIFFERING][:MOST_DIFFERING]
        total = sum(loci.differing)
        rows.append([loci.pooled.name, total, *few, total - sum(few)])
    return Table(
        title="Samples, by how many loci differ",
        note="Of the samples with at least one locus informative in both labs. Several differences "
        "in one sample suggest a swap or a weak sample.",
        columns=[Column(title="Labs"), *counts("Samples", "None", "One", "Two", "Three or more")],
        rows=rows,
    )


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
    apart = ["Both homozygous", "One homozygous"] * any(any(pair.homozygous) for pair in pairs)
    for name, pair in zip(names, pairs, strict=True):
        found, kappa = pair.found, pair.found.kappa
        both, only_first, only_second, neither = found.counts
        rows.append(
            [
                name + " *" * is_one_sided(pair),
                *(pair.compared, pair.no_call - sum(pair.homozygous)),
                *(both, only_first + only_second, neither),
                *(found.observed.value, found.expected, kappa.value, kappa.low, kappa.high),
                *pair.homozygous[: len(apart)],
            ]
        )
    notes = ["No call: measured by both labs, but not called by both."]
    if apart:
        notes.append(
            "A homozygous locus cannot show a loss, so it is counted apart and not compared. One "
            "homozygous: the other lab found it informative."
        )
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
            *counts(*apart),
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


def reasons(title: str, failed: Counter[tuple[str, str]]) -> Table:
    return Table(
        title=title,
        columns=[Column(title="Lab"), Column(title="Reason"), *counts("Samples")],
        rows=[[lab, reason, n] for (lab, reason), n in sorted(failed.items())],
    )
