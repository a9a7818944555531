"""Rows that people put around a table's data: units below the header, and totals."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biomarker_science.formats.grid import SPACES, Grid, filled
from biomarker_science.refusal import Problem, Refusal

SUMMARIES = ["total", "totals", "subtotal", "grand total", "sum", "mean", "average", "median"]
SUMS_UP = "This row sums up others, to judge by its label. Delete it, or reword the label."
HOLDS_UNITS = "This row holds units, not values. Delete it."

_LABELS = pa.array(
    [
        spelt(word) + end
        for word in SUMMARIES
        for spelt in (str.lower, str.upper, str.title, str.capitalize)
        for end in ("", ":", " ")
    ]
)
# A total's label stands in one of the first columns.
_LABELLED_COLUMNS = 3
# Enough, where a whole column says Mean.
_ROWS_TRIED = 5
_NUMBER = re.compile(r"[-+−<>=≤≥]*\s*[.,]?\d[\d\s.,'%eE+-]*")
_UNIT = re.compile(
    r"[-–—%]|\(\D+\)|\[\D+\]|[a-zµμ]{1,4}/[a-zµμ]{1,4}|[mnµμu]?[lg]|°[cf]|y(ea)?rs?|days|cycles"
    r"|bp|k?da|rfu|od|a\.?u\.?|units?",
    re.IGNORECASE,
)


def _cell(column: pa.Array, row: int) -> str:
    return str(column[row].as_py() or "").strip(SPACES)


def _sums_up(grid: Grid, row: int, label: int) -> bool:
    """With no other words in it, and so not a row about something that is called Total."""
    others = [text for p, c in enumerate(grid.columns) if p != label and (text := _cell(c, row))]
    return bool(others) and all(map(_NUMBER.fullmatch, others))


def _is_category(grid: Grid, row: int, label: int, first: int) -> bool:
    """As in average risk, a total resection or total PSA, where the IDs are numbers or absent."""
    column = grid.columns[label]
    if label:
        words = column.filter(filled(column))
        return bool(_cell(grid.columns[0], row)) and len(words.unique()) < len(words)
    alike = pc.indices_nonzero(pc.equal(column, column[row]))[:_ROWS_TRIED].to_pylist()
    # A subtotal recurs too, but leaves cells empty.
    usual, *counts = (sum(bool(_cell(c, at)) for c in grid.columns) for at in [first, *alike])
    return len(counts) > 1 and max(counts) >= usual


def _holds_units(grid: Grid, row: int, below: int) -> bool:
    """Over numbers, since a dash over a plus is a result."""
    under: list[str] = []
    for column in grid.columns:
        if text := _cell(column, row):
            if not _UNIT.fullmatch(text):
                return False
            under += filter(None, [_cell(column, below)])
    return bool(under) and all(map(_NUMBER.fullmatch, under))


def refuse_margins(grid: Grid, rows: np.ndarray) -> None:
    """They are not dropped, since nothing proves that such a row is no sample's."""
    if len(rows) > 1 and _holds_units(grid, int(rows[0]), int(rows[1])):
        raise Refusal([Problem(HOLDS_UNITS, int(grid.lines[rows[0]]))])
    for place, column in enumerate(grid.columns[:_LABELLED_COLUMNS]):
        labelled = pc.is_in(column, _LABELS).to_numpy(zero_copy_only=False)
        for row in rows[labelled[rows]][-_ROWS_TRIED:].tolist():
            if _sums_up(grid, row, place) and not _is_category(grid, row, place, int(rows[0])):
                raise Refusal([Problem(SUMS_UP, int(grid.lines[row]))])
