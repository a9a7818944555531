"""Rows that people put around a table's data: units below the header, and totals."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biomarker_science.formats.grid import SPACES, Grid
from biomarker_science.refusal import Problem, Refusal

SUMMARIES = ["total", "totals", "subtotal", "grand total", "sum", "mean", "average", "median"]
SUMS_UP = "This row sums up others. Delete it."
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
        # The last few are enough, where a whole column says Mean.
        for row in np.flatnonzero(labelled)[-5:].tolist():
            if _sums_up(grid, row, place):
                raise Refusal([Problem(SUMS_UP, int(grid.lines[row]))])
