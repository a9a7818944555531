"""Finding the rows of results among an export's settings, curves and summaries."""

import re
from collections.abc import Set
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biomarker_science.formats.delimited import split_text
from biomarker_science.formats.grid import Grid, filled, strip
from biomarker_science.formats.qpcr import columns, values
from biomarker_science.refusal import Problem, Refusal

_RESULTS = re.compile(rb'\[Results\]"?[\t,; ]*[\r\n]', re.IGNORECASE)
_SECTION = re.compile(rb"\[(Sample Setup|Raw Data|Amplification Data)\]", re.IGNORECASE)
_SDS = re.compile(rb"SDS \d")
_SDS_HEADER = re.compile(rb'[\r\n]"?(# ?|Well)"?[\t,;]', re.IGNORECASE)
_HEADERLESS = re.compile(
    rb'\s*"?\d+"?[\t,;][^\t,;\r\n]*[\t,;]"?[A-P]\d\d?"?[\t,;]"?(Passed|Flagged)', re.IGNORECASE
)
# A first cell that ends the results: settings, a summary, or the top of a second export.
_OTHER_PART = (
    r"(?i)^(\[[a-z ]+\]$|[*#] .*[=:]|summary data|sds \d|experiment: |(analysis type|block type"
    r"|endogenous control|reference sample|plate ?id|file ?name|slope|y-intercept)$)"
)
_CUT_SHORT = (
    "The file stops in the middle of this row, so it was cut short. Copy or export it again."
)


def text_grid(text: bytes, expected: Set[str]) -> Grid:
    """From the header of the results on. It may lie too far down for the usual search."""
    start = 0
    if results := _RESULTS.search(text):
        start = results.end()
        if text[start - 1 : start + 1] == b"\r\n":
            start += 1
    elif _SECTION.search(text):
        raise Refusal(
            "This export has no [Results] section: it was cut short, or exported without one. "
            "Export it again with Results ticked."
        )
    elif _SDS.search(text[:200]) and (header := _SDS_HEADER.search(text)):
        start = header.start() + 1
    elif _HEADERLESS.match(text):
        raise Refusal(
            "This TaqMan card export has no header row, so nothing tells its Ct from a mean or a "
            "difference. Export it again from SDS with its header."
        )
    return split_text(text, expected, start)


def refuse_cut_text(text: bytes, grid: Grid, last_result_line: int) -> None:
    """A last row with no line end and fewer cells than any before it was cut short."""
    if text.endswith((b"\r", b"\n")) or last_result_line != grid.lines[-1] or not grid.delimiter:
        return
    *before, last = [line for line in text.splitlines()[grid.header_line - 1 :] if line.strip()]
    mark = grid.delimiter.encode()
    if last.count(mark) < min(line.count(mark) for line in before[-50:]):
        raise Refusal([Problem(_CUT_SHORT, last_result_line)])


def take_rows(grid: Grid, rows: np.ndarray) -> Grid:
    return replace(
        grid, columns=[c.take(rows) for c in grid.columns], lines=grid.lines[rows], typed=None
    )


def result_rows(grid: Grid, cq: int) -> tuple[Grid, np.ndarray]:
    """Only the results, and for each how many times the header had come again above it."""
    cq_cells = strip(grid.columns[cq]).fill_null("")
    no_number = np.isnan(values.numbers(cq_cells)) & ~values.says_no_cq(cq_cells)
    first = strip(pc.coalesce(*grid.columns[:2])).fill_null("")
    ends = no_number & values.mask(pc.match_substring_regex(first, _OTHER_PART))
    headers = _headers_again(grid, np.flatnonzero(no_number))
    inside = ~_latest(ends, headers) & ~headers
    used = np.logical_or.reduce([filled(column) for column in grid.columns])
    _refuse_stray_results(grid, ~inside & ~no_number, ends)
    rows = np.flatnonzero(inside & used)
    return take_rows(grid, rows), np.cumsum(headers)[rows]


def _headers_again(grid: Grid, rows: np.ndarray) -> np.ndarray:
    """Where joined exports repeat the header. One with other columns would shift the cells."""
    names = pa.array([*columns.NAMES["cq"], "cт"])
    cells = [strip(column.take(rows)).fill_null("") for column in grid.columns]
    named = np.logical_or.reduce([values.mask(pc.is_in(pc.utf8_lower(c), names)) for c in cells])
    same = np.logical_and.reduce(
        [
            values.mask(pc.equal(column, name.strip()))
            for column, name in zip(cells, grid.header, strict=True)
        ]
    )
    found = np.zeros(len(grid.lines), dtype=bool)
    found[rows[same]] = True
    for place in np.flatnonzero(named & ~same)[:100].tolist():
        row = [column[place].as_py() for column in cells]
        if columns.places(row, "well") or columns.places(row, "target"):
            message = "A second table of Cq values, with other columns, starts here. Send it apart."
            raise Refusal([Problem(message, int(grid.lines[rows[place]]))])
    return found


def _refuse_stray_results(grid: Grid, outside: np.ndarray, ends: np.ndarray) -> None:
    """Results right below a note, with no header between, must not be dropped with it."""
    if not outside.any():
        return
    named = [p for role in ("well", "target") for p in columns.places(grid.header, role)[:1]]
    # Another table's rows come after a header of its own, which names the wells or targets.
    names = pa.array([*columns.NAMES["well"], *columns.NAMES["target"]])
    titled = np.logical_or.reduce(
        [values.mask(pc.is_in(pc.utf8_lower(strip(c)), names)) for c in grid.columns[:4]]
    )
    stray = outside & _latest(ends & ~titled, titled)
    stray &= np.logical_and.reduce([filled(grid.columns[place]) for place in named])
    if stray.any():
        message = "A note above this row ended the results. Delete the note, or repeat the header."
        raise Refusal([Problem(message, int(grid.lines[stray][0]))])


def _latest(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """For each row, whether one of `these` rows is nearer above it than any of `those`."""
    places = np.arange(1, len(these) + 1)
    return np.maximum.accumulate(places * these) > np.maximum.accumulate(places * those)
