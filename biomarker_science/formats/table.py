"""The one reader for delimited text and spreadsheets."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biomarker_science.formats.cells import MISSING, MISSING_OR_DASH, Cells, stack
from biomarker_science.formats.dates import ORDERS, date_orders, parse_datetimes
from biomarker_science.formats.delimited import read_delimited
from biomarker_science.formats.grid import SPACES, Grid, check_row_count, filled, normalize, strip
from biomarker_science.formats.margins import refuse_margins
from biomarker_science.formats.numbers import COMMA, POINT, decimal_marks, parse_numbers
from biomarker_science.formats.spreadsheet import is_workbook, read_workbook
from biomarker_science.refusal import Problem, Refusal

__all__ = ["Table", "normalize", "read_table"]

BOUND = r"^(?:[<>]=?|[≤≥])\s*([-+−]?[.,]?\d)"
BOOLEANS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "1,0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "0,0"], False),
}


def read_table(
    data: bytes, name: str, *, expected: Collection[str] = (), sheet: str | None = None
) -> "Table":
    """Read a file by its content; `name` is for messages.

    `expected` are column names that help to find the header row and the sheet. None is required.
    `sheet` is the one to read if the workbook has it, for instruments that write several alike.
    """
    with naming(name):
        names = {normalize(column) for column in expected} - {""}
        if is_workbook(data):
            return Table(name, read_workbook(data, names, sheet))
        return Table(name, read_delimited(data, names))


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Put a file's name on a refusal, and its problems in the file's order."""
    try:
        yield
    except Refusal as refusal:
        refusal.source = source
        refusal.problems.sort(key=lambda problem: problem.row or 0)
        raise


class Table:
    """Rows of text under named columns. A method takes a column by any spelling of its header.

    headers: as written. A column that has cells but no header is called "Column 3".
    columns: the normalized headers, in the same order.
    lines: each row's line in the file, or row in the sheet. Empty rows are left out.
    text_columns: those that the caller knows to be text, so that "1,2" there is no decimal comma.
    """

    def __init__(self, name: str, grid: Grid) -> None:
        self.name = name
        self._grid = grid
        self.header_line, self.sheet = grid.header_line, grid.sheet
        rows = data_rows(grid)
        check_row_count(len(rows))
        refuse_margins(grid, rows)
        self._rows = None if len(rows) == len(grid.lines) else rows
        self.lines = grid.lines[rows]
        headers = _headers(grid)
        self.headers = list(headers.values())
        self.columns = [normalize(header) or header for header in self.headers]
        self._places = dict(zip(self.columns, headers, strict=True))
        self._written = headers
        self.text_columns: set[str] = set()
        if len(self._places) < len(self.columns):
            counts = Counter(self.columns)
            raise Refusal(
                Problem(
                    "Two columns have this name. Rename or delete one.", grid.header_line, None, h
                )
                for h, column in zip(self.headers, self.columns, strict=True)
                if counts[column] > 1
            )

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, column: str) -> bool:
        return (normalize(column) or column) in self._places

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Stripped text, "" where empty, under the normalized headers, indexed by line."""
        text = {column: pd.array(self.text(column), dtype="str") for column in self.columns}
        return pd.DataFrame(text, index=self._index)

    def header(self, column: str) -> str:
        return self._written[self._place(column)]

    def text(self, column: str) -> pa.Array:
        return strip(self._raw(self._place(column))).fill_null("")

    def cells(self, *columns: str, missing: pa.Array = MISSING) -> Cells:
        """The cells that hold a value, column after column. NA and its like hold none."""
        places = [self._place(column) for column in columns]
        used = [p for p in places if self._grid.columns[p].null_count < len(self._grid.lines)]
        text, at = stack([self._raw(place) for place in used], missing)
        starts = np.arange(len(used) + 1) * len(self)
        counts = np.diff(np.searchsorted(at, starts))
        column = np.array([places.index(place) for place in used], dtype=np.intp).repeat(counts)
        typed = np.zeros(len(at), dtype=bool)
        if self._grid.typed and used:
            rows = slice(None) if self._rows is None else self._rows
            typed = np.concatenate([self._grid.typed[place][rows] for place in used])[at]
        headers = [self._written[place] for place in places]
        return Cells(text, at - starts[:-1].repeat(counts), column, typed, self.lines, headers)

    def values(self, *columns: str) -> Cells:
        """The cells that should each hold a number or a date."""
        return self.cells(*columns, missing=MISSING_OR_DASH)

    def numbers(self, column: str) -> pd.Series:
        """float64; NaN where missing."""
        cells = self.values(column)
        with naming(self.name):
            return self._series(
                cells, parse_numbers(cells, partial(self.marks_for, cells)), "float64"
            )

    def bounded(self, column: str) -> tuple[pd.Series, pd.Series]:
        """Numbers that may be written <5 or >300, and the sign before each if any."""
        cells = self.values(column)
        bare = replace(cells, text=pc.replace_substring_regex(cells.text, BOUND, r"\1"))
        with naming(self.name):
            numbers = parse_numbers(bare, partial(self.marks_for, bare))
        signs = pc.replace_substring_regex(cells.text, "[^<>=≤≥]+", "").to_pylist()
        return self._series(cells, numbers, "float64"), self._series(cells, signs, "str").fillna("")

    def datetimes(self, column: str) -> pd.Series:
        """datetime objects, naive unless a zone is written; None where missing."""
        cells = self.values(column)
        with naming(self.name):
            return self._series(cells, parse_datetimes(cells, lambda: self._date_orders), "object")

    def dates(self, column: str) -> pd.Series:
        """date objects, as written whatever time follows; None where missing."""
        days = [moment and moment.date() for moment in self.datetimes(column)]
        return pd.Series(days, index=self._index, dtype="object")

    def booleans(self, column: str) -> pd.Series:
        """pandas' nullable booleans."""
        cells = self.cells(column)
        texts, codes = cells.distinct
        values = [BOOLEANS.get(text.lower()) for text in texts]
        unknown = np.array([value is None for value in values], dtype=bool)[codes]
        if problems := cells.problems(unknown, "Write yes or no, or leave it empty."):
            raise Refusal(problems, source=self.name)
        return self._series(cells, np.array(values, dtype=bool)[codes], "boolean")

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.lines, name="line")

    @cached_property
    def _decimal_marks(self) -> set[str]:
        columns = (column for column in self.columns if column not in self.text_columns)
        return set().union(*(decimal_marks(self.values(column)) for column in columns))

    @cached_property
    def _date_orders(self) -> frozenset[str]:
        return ORDERS.intersection(*(date_orders(self.values(column)) for column in self.columns))

    def marks_for(self, cells: Cells) -> set[str]:
        """The decimal marks that the table suggests for cells that prove none themselves."""
        if self._decimal_marks or self._grid.delimiter != COMMA:
            return self._decimal_marks
        # Where decimals take a comma, commas do not go between cells. Yet "1,234" in quotes
        # may have been typed either way.
        return set() if any(COMMA in text for text in cells.distinct[0]) else {POINT}

    def _place(self, column: str) -> int:
        if column not in self:
            raise Refusal("This column is missing. Add it.", field=column, source=self.name)
        return self._places[normalize(column) or column]

    def _raw(self, place: int) -> pa.Array:
        column = self._grid.columns[place]
        return column if self._rows is None else column.take(self._rows)

    def _series(self, cells: Cells, values: Sequence[object] | np.ndarray, dtype: str) -> pd.Series:
        full = np.full(len(self), np.nan if dtype == "float64" else None)
        full[cells.row] = values
        return pd.Series(full, index=self._index, dtype=dtype)


def data_rows(grid: Grid) -> np.ndarray:
    """Leaves out empty rows, and the header where it comes again in joined or paged exports."""
    first = strip(grid.columns[0])
    named = sum(map(bool, grid.header))
    keep = np.ones(len(first), dtype=bool)
    for unwanted in ([""] * len(grid.header), *([grid.header] if named > 1 else [])):
        rows = np.flatnonzero(_equal(first, unwanted[0]))
        for text, column in zip(unwanted, grid.columns, strict=True):
            if not len(rows):
                break
            rows = rows[_equal(strip(column.take(rows)), text)]
        keep[rows] = False
    return np.flatnonzero(keep)


def _equal(cells: pa.Array, text: str) -> np.ndarray:
    text = text.strip(SPACES)
    return pc.equal(cells, text).fill_null(not text).to_numpy(zero_copy_only=False)


def _headers(grid: Grid) -> dict[int, str]:
    """The header of each column that is kept, by its place in the grid."""
    refuse_overflow(grid)
    written = [header.strip(SPACES) for header in grid.header]
    return {
        place: header or f"Column {place + 1}"
        for place, (header, column) in enumerate(zip(written, grid.columns, strict=True))
        if header or filled(column).any()
    }


def refuse_overflow(grid: Grid) -> None:
    """In text, a cell to the right of the last name means that its row has shifted."""
    last = max((p for p, header in enumerate(grid.header) if header.strip(SPACES)), default=-1)
    overflow: dict[int, str] = {}
    for column in grid.columns[last + 1 :] if grid.delimiter else ():
        if (used := filled(column)).any():
            found = zip(grid.lines[used].tolist(), column.filter(used).to_pylist(), strict=True)
            overflow = dict(found) | overflow
    if overflow:
        message = (
            "This row has more cells than the header has names. Put quotes around any cell that "
            "contains the delimiter, or name the extra column."
        )
        raise Refusal(Problem(message, line, None, text[:80]) for line, text in overflow.items())
