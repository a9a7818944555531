"""Workbooks (xlsx, xls, xlsb, ods): choosing the sheet, and its cells as text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, time
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
)
from xlsxwriter.utility import xl_cell_to_rowcol

from biomarker_science.formats.characters import plain_cell
from biomarker_science.formats.grid import (
    HEADER_SEARCH_ROWS,
    Grid,
    check_extent,
    check_row_count,
    find_header,
    hits,
)
from biomarker_science.refusal import Refusal

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3}\d{1,7})"')


@dataclass(frozen=True)
class _Candidate:
    sheet: CalamineSheet
    place: int
    width: int
    hits: int
    has_rows: bool


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLE))


def read_workbook(data: bytes, expected: Set[str], wanted: str | None) -> Grid:
    with _refusing_damage():
        book, names = _open(data)
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False)
            for name in names
            if name == wanted or wanted not in names
        ]
        candidates = [found for sheet in sheets if (found := _survey(sheet, expected))]
        chosen = _choose(candidates)
        header, *body = _rows(chosen.sheet)[chosen.place :]
    columns = list(zip(*body, strict=True)) if body else [() for _ in header]
    return Grid(
        header=[_text(cell) for cell in header],
        header_line=chosen.place + 1,
        columns=[pa.array([_text(cell) or None for cell in c], pa.string()) for c in columns],
        lines=np.arange(len(body)) + chosen.place + 2,
        typed=[np.array([not isinstance(cell, str) for cell in c], dtype=bool) for c in columns],
        sheet=chosen.sheet.name if len(candidates) > 1 else "",
    )


def first_rows_by_sheet(data: bytes, most: int) -> dict[str, list[list[str]]]:
    """The top of every sheet as text, for a workbook that is not one table."""
    with _refusing_damage():
        book, names = _open(data)
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        return {
            sheet.name: [[_text(cell) for cell in row] for row in _rows(sheet, most)]
            for sheet in sheets
            if sheet.end is not None
        }


def _open(data: bytes) -> tuple[CalamineWorkbook, list[str]]:
    if data.startswith(_ZIP):
        _check_declared_extents(data)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return book, [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise Refusal("The workbook has a password. Save a copy without one.") from None
    except BaseException as error:
        damage = (CalamineError, zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError)
        # A Rust panic arrives as a BaseException that cannot be imported.
        if isinstance(error, (*damage, RuntimeError)) or type(error).__name__ == "PanicException":
            raise Refusal(
                "This is not a workbook, or it is damaged. Save the table again as .xlsx or CSV."
            ) from None
        raise


def _check_declared_extents(data: bytes) -> None:
    """Calamine builds a sheet's whole rectangle at once, so ask first how large that is."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.infolist():
            if member.filename.startswith("xl/worksheets/"):
                with archive.open(member) as sheet:
                    last = _LAST_CELL.search(sheet.read(4096))
                if last:
                    row, column = xl_cell_to_rowcol(last[1].decode())
                    check_extent(row + 1, column + 1, stored=member.file_size)


def _rows(sheet: CalamineSheet, limit: int | None = None) -> Sequence[Sequence[Any]]:
    return sheet.to_python(skip_empty_area=False, nrows=limit, preserve_errors=True)


def _survey(sheet: CalamineSheet, expected: Set[str]) -> _Candidate | None:
    if sheet.end is None:
        return None
    last_row, last_column = sheet.end
    check_row_count(last_row - HEADER_SEARCH_ROWS)
    check_extent(last_row + 1, last_column + 1, stored=sheet.height * sheet.width)
    top = [[_text(cell) for cell in row] for row in _rows(sheet, HEADER_SEARCH_ROWS)]
    place = find_header(top, expected)
    if place is None:
        return None
    width = sum(map(bool, top[place]))
    return _Candidate(sheet, place, width, hits(top[place], expected), last_row > place)


def _choose(candidates: list[_Candidate]) -> _Candidate:
    if not candidates:
        raise Refusal("The workbook is empty.")
    best = max(candidates, key=lambda found: (found.hits, found.width))

    def fits(found: _Candidate) -> bool:
        if best.hits:
            # It has most of the best sheet's expected columns, or little else.
            return 2 * found.hits > min(best.hits, max(found.width, 2))
        # One column beside a wider table is a page of notes.
        return found.width > 1 or best.width == 1

    fitting = [found for found in candidates if found.has_rows and fits(found)]
    if len(fitting) > 1:
        names = ", ".join(f'"{found.sheet.name}"' for found in fitting)
        raise Refusal(
            f"More than one sheet could be the table: {names}. Put all the rows on one sheet, "
            "or save each sheet as a file of its own."
        )
    return fitting[0] if fitting else best


def _text(cell: object) -> str:
    match cell:
        case str():
            return plain_cell(cell)
        case bool():
            return "TRUE" if cell else "FALSE"
        case float() if cell.is_integer() and abs(cell) < 1e16:
            return str(int(cell))
        case date() | time():
            return cell.isoformat()
        case CellError():
            return cell.value
    return str(cell)
