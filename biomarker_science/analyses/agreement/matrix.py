"""The lab-by-lab matrix and each lab's positive rate, as multi-lab studies print them."""

from biomarker_science.analyses.agreement.calls import NO_CALL, POSITIVE
from biomarker_science.analyses.agreement.findings import Findings, Pair
from biomarker_science.report import Cell, Column, Table
from biomarker_science.report.display import percent

MARKS = {"‡": 0.01, "†": 0.05}


def matrix(found: Findings) -> Table:
    """The headline marker above the diagonal, and any second marker below it."""
    rows, label = found.rows, found.rows.data.label
    cells = {pair.labs: _cell(pair) for pair in found.pairs}
    cells |= {p.labs[::-1]: _cell(p) for p in found.other_markers if p.marker == rows.second}
    labs = sorted({lab for labs in cells for lab in labs})
    notes = ["Observed agreement, with that expected by chance in parentheses."]
    if rows.second is not None:
        notes.append(f"Above the diagonal: {label(rows.headline)}. Below: {label(rows.second)}.")
    notes.append("Fisher's exact test: ‡ p < 0.01, † p < 0.05, not corrected for the many pairs.")
    if any("§" in (cell or "") for cell in cells.values()):
        notes.append(
            "§ Not tested: a lab called every sample one way, or a participant gave several."
        )

    def cell(row: str, column: str) -> Cell:
        unused = row > column and rows.second is None
        return "" if unused else cells.get((row, column))

    return Table(
        title="Lab by lab",
        note=" ".join(notes),
        columns=[Column(title="Lab"), *(Column(title=lab) for lab in labs)],
        rows=[[row, *(cell(row, column) for column in labs)] for row in labs],
    )


def _cell(pair: Pair) -> str | None:
    observed, expected, p = pair.found.observed.value, pair.found.expected, pair.found.fisher_p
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
        title="Called positive",
        note="Of all the samples that a lab called.",
        columns=[Column(title="Marker"), *(Column(title=lab) for lab in labs)],
        rows=[
            [found.rows.data.label(marker) or "Result", *(cells.get((marker, lab)) for lab in labs)]
            for marker in markers
        ],
    )
