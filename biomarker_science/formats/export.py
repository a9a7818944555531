"""Tables as CSV and xlsx in which text stays text, and which read_table reads back as written."""

import io
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from operator import length_hint
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from biomarker_science.formats.delimited import FORMULA_START
from biomarker_science.refusal import Refusal

Rows = Iterable[Iterable[Any]]
# Below its header.
SHEET_ROWS = 1_048_575

_FORMULA = re.compile(FORMULA_START)
_HARMLESS = re.compile(r"[-+]|[-+]\d+(\.\d+)?", re.ASCII)
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')
_NOT_IN_SHEET_NAMES = re.compile(r"[\[\]:*?/\\'\x00-\x1f]")
# A spreadsheet keeps 15 digits, and counts days wrongly before March 1900.
_LARGEST_EXACT = 10**15
_FIRST_SAFE_YEAR = 1901
_TEXT_FORMAT = 49  # built into Excel


class _Unrounded(float):
    """XlsxWriter formats numbers with 16 digits, one fewer than a float can need."""

    def __format__(self, spec: str) -> str:
        return repr(self)


def write_csv(headers: Sequence[str], rows: Rows) -> bytes:
    """UTF-8 with a byte-order mark, without which Excel garbles accents."""
    return "".join(csv_lines(headers, rows)).encode("utf-8-sig")


def csv_lines(headers: Sequence[str], rows: Rows) -> Iterator[str]:
    return (",".join(map(_csv_cell, row)) + "\r\n" for part in ([headers], rows) for row in part)


def write_xlsx(
    sheets: Mapping[str, tuple[Sequence[str], Rows]],
    *,
    text_columns: Collection[str] = (),
    large: bool = False,
) -> bytes:
    """`text_columns` are headers whose columns keep what is typed later, such as 007 or 1-2.

    A `large` workbook's rows wait in temporary files, not in memory.
    """
    check_sheet_rows(max((length_hint(rows) for _, rows in sheets.values()), default=0))
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory" if large else "in_memory": True}) as book:
        bold, as_text = (
            book.add_format({"bold": True}),
            book.add_format({"num_format": _TEXT_FORMAT}),
        )
        formats = {
            date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        for title, (headers, rows) in zip(_sheet_names(sheets), sheets.values(), strict=True):
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            textual = {place for place, header in enumerate(headers) if header in text_columns}
            widths = {place: len(header) for place, header in enumerate(headers)}
            for place, header in enumerate(headers):
                _check(_write_text(sheet, 0, place, header, bold))
            for number, row in enumerate(rows, start=1):
                for place, value in enumerate(map(_plain, row)):
                    if value is None:
                        continue
                    text = _text(value)
                    widths[place] = max(widths.get(place, 0), len(text))
                    if place in textual or not _fits_a_cell(value):
                        style = as_text if place in textual else None
                        _check(_write_text(sheet, number, place, text, style))
                    elif isinstance(value, float):
                        _check(sheet.write_number(number, place, _Unrounded(value)))
                    else:
                        _check(sheet.write(number, place, value, formats.get(type(value))))
            for place, width in widths.items():
                style = as_text if place in textual else None
                sheet.set_column(place, place, min(max(width + 2, 12), 60), style)
    return file.getvalue()


def _plain(value: Any) -> Any:
    """Python's own type for a NumPy or pandas value; None for every kind of missing."""
    if isinstance(value, str):
        return value or None
    if value is None or type(value) in (float, int, bool):
        return value if value == value else None
    if pd.isna(value) is True:
        return None
    if isinstance(value, pd.Timestamp | np.datetime64):
        return pd.Timestamp(value).to_pydatetime(warn=False)
    return value.item() if isinstance(value, np.generic) else value


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return value.isoformat() if isinstance(value, date) else str(value)


def _csv_cell(value: Any) -> str:
    if (value := _plain(value)) is None:
        return ""
    if isinstance(value, str):
        return _csv_text(value)
    return _text(value) if isinstance(value, int | float | Decimal) else _csv_text(_text(value))


def _csv_text(text: str) -> str:
    if _FORMULA.match(text) and not _HARMLESS.fullmatch(text):
        text = "'" + text
    # The csv module would leave semicolons and tabs bare, where another locale's Excel splits.
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _fits_a_cell(value: Any) -> bool:
    """Whether a spreadsheet's number, date or boolean can hold the value without loss."""
    if isinstance(value, datetime) and (value.tzinfo or value.microsecond):
        return False
    if isinstance(value, date):
        return value.year >= _FIRST_SAFE_YEAR
    if isinstance(value, int):
        return abs(value) < _LARGEST_EXACT
    return isinstance(value, float | Decimal) and math.isfinite(value)


def _write_text(sheet: Worksheet, row: int, column: int, text: str, style: Any) -> int:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own rich-text markup and write it unescaped.
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text, style)


def check_sheet_rows(count: int) -> None:
    """Before any is written, since a million rows take a minute."""
    _check(count > SHEET_ROWS)


def _check(status: int) -> None:
    """XlsxWriter drops or cuts what does not fit, and says so only by its return value."""
    if status:
        raise Refusal(
            "The table does not fit a worksheet (1,048,576 rows, 16,384 columns, 32,767 "
            "characters a cell). Download it as CSV."
        )


def _sheet_names(titles: Iterable[str]) -> list[str]:
    """Excel takes 31 characters, few marks, and no two names that differ only in case."""
    names: dict[str, str] = {}
    for title in titles:
        name = stem = _NOT_IN_SHEET_NAMES.sub(" ", title).strip()[:31] or "Sheet"
        copy = 1
        while name.lower() in names:
            copy += 1
            name = f"{stem[:26]} {copy}"
        names[name.lower()] = name
    return list(names.values())
