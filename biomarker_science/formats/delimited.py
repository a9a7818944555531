"""Delimited text: decoding, the delimiter, and each row's line number."""

import csv
import io
import re
from collections.abc import Iterator, Set
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
from charset_normalizer import from_bytes

from biomarker_science.formats.characters import WIDE_BYTES, composed, plain_cell
from biomarker_science.formats.grid import (
    HEADER_SEARCH_ROWS,
    Grid,
    check_extent,
    check_row_count,
    find_header,
)
from biomarker_science.refusal import Problem, Refusal

# A spreadsheet would run a cell that starts like this. An apostrophe before it keeps it text;
# export.py adds that and this module takes it off. Apostrophes already there get one more.
FORMULA_START = r"'*[ \t\r\n]*[=+\-@]"

_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_SEP_LINE = re.compile(rb'"?sep=([\t ,;:|])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table)|%PDF-|\{\\rtf", re.IGNORECASE)
_FENCE = re.compile(r"(?<![^\r\n])```\w* *(?![^\r\n])")
# Stands in as the delimiter of a table with one column, whose cells may hold commas.
_NO_DELIMITER = "\x1f"
_UNCLOSED = 'A quotation mark (") opens a cell and does not close it. Remove it, or close it.'


def read_delimited(data: bytes, expected: Set[str]) -> Grid:
    return split_text(decoded(data).encode(), expected)


def split_text(text: bytes, expected: Set[str], start: int = 0) -> Grid:
    """The table in UTF-8 text, whose header is looked for from the line at byte `start` on."""
    declared = _SEP_LINE.match(text)
    start = max(start, declared.end() if declared else 0)

    delimiters: list[str] = []

    def top_rows() -> Iterator[list[str]]:
        width = 0
        for match in _LINE.finditer(text, start):
            line = match[0].decode()
            # A line that fits under the one above is split as that was, whatever else it holds.
            if "\t" not in line and width > 1 and len(_split(line, delimiters[-1])) == width:
                delimiters.append(delimiters[-1])
            else:
                delimiters.append(declared[1].decode() if declared else _delimiter(line))
            cells = _split(line, delimiters[-1])
            width = len(cells)
            yield cells

    place = find_header(top_rows(), expected)
    if place is None:
        raise Refusal("The file is empty.")
    opening = list(islice(_LINE.finditer(text, start), place, place + 5))
    delimiter = delimiters[place]
    first_line = place + 1 + _exact_line_count(text[:start])
    # Some exports end each row, but not the header, with a delimiter.
    width = 1 + max(line[0].count(delimiter.encode()) for line in opening)
    columns, lines = _parse(text[opening[0].start() :], delimiter, width, first_line)
    header = [column[0].as_py() or "" for column in columns]
    return Grid(header, first_line, [column[1:] for column in columns], lines[1:], delimiter)


def first_rows(data: bytes, most: int) -> list[list[str]]:
    """The first lines, each split by itself, for text that is not one table."""
    lines = (line[0].decode() for line in islice(_LINE.finditer(decoded(data).encode()), most))
    return [list(map(plain_cell, _split(line, _delimiter(line)))) for line in lines]


def decoded(data: bytes) -> str:
    # Tables are mostly digits and punctuation, which the default threshold takes for noise.
    matches = from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10, preemptive_behaviour=False
    )
    # Not best(): UTF-8 with a few symbols in it can score better as garbled cp1252.
    match = min(matches, key=lambda found: found.encoding == "cp1252", default=None)
    if match is None or "\0" in (text := str(match)) or _MARKUP.match(text):
        raise Refusal(
            "This is not a table. Save or export it as CSV, tab-separated text or an Excel "
            "workbook (.xlsx)."
        )
    # Text from a chat or a README comes between fences. Their lines stay, for the numbering.
    if "```" in text[:200] + text[-200:]:
        text = _FENCE.sub("", text)
    return composed(text)


def _delimiter(line: str) -> str:
    bare = _QUOTED.sub("", line)
    if "\t" in bare:
        return "\t"
    # In `Weight, kg;Height, cm` the commas are punctuation.
    best = max(";,|", key=lambda mark: (bare.count(mark) - bare.count(mark + " "), mark in bare))
    return best if best in bare else _NO_DELIMITER


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter), [])
    except csv.Error:
        return [line]


def _parse(
    text: bytes, delimiter: str, width: int, first_line: int
) -> tuple[list[pa.Array], np.ndarray]:
    """Every row from the header on, and the line on which each starts."""
    quotes = _count(text, b'"')
    if quotes and re.match(rb"[^\r\n]*%b" % re.escape(spaced := f'{delimiter} "'.encode()), text):
        text = text.replace(spaced, f'{delimiter}"'.encode())
    if not text.endswith((b"\r", b"\n")):
        text += b"\n"
    line_count = max(_count(text, b"\n"), _count(text, b"\r"))
    check_row_count(line_count - HEADER_SEARCH_ROWS)
    check_extent(line_count, width, stored=len(text))

    longer: list[int] = []

    def note_longer(row: arrow_csv.InvalidRow) -> str:
        longer.append(row.actual_columns)
        return "skip"

    names = [str(number) for number in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=bool(quotes),
                ignore_empty_lines=False,
                pad_short_rows=True,
                invalid_row_handler=note_longer,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        list(_row_starts(text, delimiter, first_line))
        raise Refusal("This cannot be read as a table. Export it again as CSV.") from None
    if longer:
        return _parse(text, delimiter, max(longer), first_line)

    if quotes and (quotes % 2 or table.num_rows != _exact_line_count(text)):
        lines = np.fromiter(_row_starts(text, delimiter, first_line), dtype=np.int64)
    else:
        lines = np.arange(first_line, first_line + table.num_rows)
    columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
    if b"'" in text:
        guard = f"^'({FORMULA_START})"
        columns = [pc.replace_substring_regex(column, guard, r"\1") for column in columns]
    if not text.isascii() and WIDE_BYTES in text:
        columns = [_plain(column) for column in columns]
    return columns, lines


def _plain(column: pa.Array) -> pa.Array:
    encoded = column.dictionary_encode()
    texts = map(plain_cell, encoded.dictionary.to_pylist())
    return pa.array(texts, pa.string()).take(encoded.indices)


def _count(text: bytes, byte: bytes) -> int:
    """Several times quicker than bytes.count."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(byte))) if byte in text else 0


def _exact_line_count(text: bytes) -> int:
    returns = _count(text, b"\r")
    return _count(text, b"\n") + (returns and returns - text.count(b"\r\n"))


def _row_starts(text: bytes, delimiter: str, first_line: int) -> Iterator[int]:
    """Line numbers where cells hold line breaks. Arrow would let a stray quote swallow rows."""
    reader = csv.reader(io.StringIO(text.decode(), newline=""), delimiter=delimiter, strict=True)
    line = first_line
    try:
        for row in reader:
            following = first_line + reader.line_num
            if following > line + 1 and any(_swallowed(cell, delimiter, len(row)) for cell in row):
                raise Refusal([Problem(_UNCLOSED, line)])
            yield line
            line = following
    except csv.Error:
        raise Refusal([Problem(_UNCLOSED, line)]) from None


def _swallowed(cell: str, delimiter: str, width: int) -> bool:
    """Ditto marks on two rows pair up as quotes, around one row's worth of delimiters."""
    edges = (delimiter, "\r", "\n")
    return cell.startswith(edges) and cell.endswith(edges) and cell.count(delimiter) >= width - 1
