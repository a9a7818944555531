"""What text files and spreadsheets have in common: a header row above a grid of cells."""

import os
import re
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import islice
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biomarker_science.refusal import Refusal

HEADER_SEARCH_ROWS = 200
# A row with this many of the expected names is no title, so the search can stop.
CERTAIN_HITS = 3
# Empty cells that a stray far-off cell may add to a table, all of which take memory.
MAX_PADDING_CELLS = 50_000_000

# White space, with the invisible kinds that come along with copied text.
SPACES = " \t\n\r\v\f\x1a\xa0\u2002\u2003\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
_IGNORED_IN_HEADERS = str.maketrans("", "", SPACES + "._")
# After a miRNA's name, # marks its other arm, as * does.
_HASH = re.compile(r"((?:mir|let)\W?\d[^#]{0,12}#)|#")
_NUMERIC = re.compile(r"[-+]?\d[\d.,/: -]*")


def normalize(header: str) -> str:
    """One spelling for `Height 1`, `height.1`, `HEIGHT_1` and `Height#1`."""
    plain = header.translate(_IGNORED_IN_HEADERS).casefold()
    return _HASH.sub(r"\1", plain) if "#" in plain else plain


@dataclass(frozen=True)
class Grid:
    """The cells under a header row, as text that is not yet stripped; null where empty.

    lines: each row's line in the file or row in the sheet.
    delimiter: None for a spreadsheet.
    typed: per column of a spreadsheet, which cells held a number or date rather than text.
    """

    header: list[str]
    header_line: int
    columns: list[pa.Array]
    lines: np.ndarray
    delimiter: str | None = None
    typed: list[np.ndarray] | None = None
    # The sheet's name, if the workbook has others with something on them.
    sheet: str = ""


def strip(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim(cells, SPACES)


def filled(cells: pa.Array) -> np.ndarray:
    if cells.null_count == len(cells):
        return np.zeros(len(cells), dtype=bool)
    return pc.binary_length(strip(cells)).fill_null(0).to_numpy() > 0


def max_rows() -> int:
    return int(os.environ.get("MAX_TABLE_ROWS") or 1_000_000)


def check_row_count(rows: int) -> None:
    if rows > max_rows():
        raise Refusal(
            f"The table has more than {max_rows():,} rows (the limit MAX_TABLE_ROWS). "
            "Split it into several files."
        )


def check_extent(rows: int, columns: int, *, stored: int) -> None:
    """Refuse, before it is built, a grid far larger than the `stored` bytes could fill."""
    if rows * columns > stored + MAX_PADDING_CELLS:
        raise Refusal(
            f"The table spans {rows:,} rows by {columns:,} columns, nearly all empty. "
            "Delete the stray cells to the right of the data and below it."
        )


def hits(row: Iterable[str], expected: Set[str]) -> int:
    return len(expected & {normalize(cell) for cell in row}) if expected else 0


def find_header(rows: Iterable[Sequence[str]], expected: Set[str]) -> int | None:
    """The header's place among the first rows, or None when they are all empty."""
    seen: dict[int, list[str]] = {}
    scores: dict[int, tuple[int, int]] = {}
    for place, row in enumerate(islice(rows, HEADER_SEARCH_ROWS)):
        cells = [cell.strip(SPACES) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if not cells:
            continue
        seen[place] = cells
        if found := hits(cells, expected):
            if found >= CERTAIN_HITS:
                return place
            scores[place] = (found, _count(cells, bool))
    if scores:
        return max(scores, key=scores.__getitem__)
    return _first_below_titles(seen) if seen else None


def _count(cells: Sequence[str], test: Callable[[str], object]) -> int:
    return sum(1 for cell in cells if test(cell))


def _first_below_titles(rows: dict[int, list[str]]) -> int:
    """With no names to go by: titles are narrower than the table, and a header has words."""
    width = median_high(len(cells) for cells in rows.values())
    below = [*list(rows.values())[1:], []]
    for (place, cells), following in zip(rows.items(), below, strict=True):
        above_a_header = len(following) > len(cells) and not _count(following, _NUMERIC.fullmatch)
        if len(cells) < width and (above_a_header or 2 * len(cells) <= width):
            continue
        if _count(cells, _NUMERIC.fullmatch) < _count(cells, bool):
            return place
        break
    return next(iter(rows))
