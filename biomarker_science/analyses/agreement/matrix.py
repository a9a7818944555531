"""The lab-by-lab matrix and each lab's positive rate, as multi-lab studies print them."""

from collections.abc import Mapping, Sequence
from typing import Any

from biomarker_science.analyses.agreement.calls import NO_CALL, POSITIVE
from biomarker_science.analyses.agreement.findings import Findings
from biomarker_science.report import Cell, Column, Table
from biomarker_science.report.display import percent

MARKS = {"‡": 0.01, "†": 0.05}
POSITIVE_RATES = "Called positive"
# By two labs' names, in alphabetical order.
Half = Mapping[tuple[str, str], str | None]


def matrix(found: Findings) -> Table:
    """The headline marker above the diagonal, and any second marker below it."""
    rows, label = found.rows, found.rows.data.label
    above = {pair.labs: cell(pair.summary()) for pair in found.pairs}
    if rows.second is None:
        return lab_by_lab(above)
    below = {p.labs: cell(p.summary()) for p in found.other_markers if p.marker == rows.second}
    return lab_by_lab(above, below, (label(rows.headline), label(rows.second)))


def lab_by_lab(above: Half, below: Half | None = None, names: Sequence[str] = ()) -> Table:
    cells = {**above, **{labs[::-1]: text for labs, text in (below or {}).items()}}
    labs = sorted({lab for labs in cells for lab in labs})
    written = "".join(filter(None, cells.values()))
    has_chance = "(" in written or not written
    notes = [f"Observed agreement{', with that expected by chance in parentheses' * has_chance}."]
    if names:
        notes.append(f"Above the diagonal: {names[0]}. Below: {names[1]}.")
    if has_chance:
        notes.append(
            "Fisher's exact test: ‡ p < 0.01, † p < 0.05, not corrected for the many pairs."
        )
    if "§" in written:
        notes.append(
            "§ Not tested: a lab called every sample one way, or a participant gave several."
        )

    def at(row: str, column: str) -> Cell:
        return "" if row > column and below is None else cells.get((row, column))

    return Table(
        title="Lab by lab",
        note=" ".join(notes),
        columns=[Column(title="Lab"), *(Column(title=lab) for lab in labs)],
        rows=[[row, *(at(row, column) for column in labs)] for row in labs],
    )


def cell(pair: Mapping[str, Any]) -> str | None:
    """From a pair's summary."""
    observed, expected, p = pair["agreement"], pair["expected"], pair["fisher_p"]
    if observed is None or expected is None:
        return None
    mark = "§" if p is None else next((mark for mark, under in MARKS.items() if p < under), "")
    return f"{percent(observed)}{mark} ({percent(expected)})"


def positive_rates(found: Findings) -> Table:
    markers = [m for m in (found.rows.headline, found.rows.second) if m is not None]
    calls = found.calls[found.calls.marker.isin(markers) & (found.calls.call != NO_CALL)]
    cells = {
        place: f"{percent(positive.mean())} ({positive.sum():,}/{len(positive):,})"
        for place, positive in (calls.call == POSITIVE).groupby([calls.marker, calls.lab])
    }
    labs = sorted(calls.lab.unique())
    return Table(
        title=POSITIVE_RATES,
        note="Of all the samples that a lab called.",
        columns=[Column(title="Marker"), *(Column(title=lab) for lab in labs)],
        rows=[
            [found.rows.data.label(marker) or "Result", *(cells.get((marker, lab)) for lab in labs)]
            for marker in markers
        ],
    )
