"""Fragment analysis exports, with a row per marker (wide) or per peak (long), as one RunFile."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biomarker_science.assay_kind import RunFile
from biomarker_science.formats.cells import EMPTY, MISSING, Cells
from biomarker_science.formats.fragment_columns import (
    DYES,
    EXPECTED,
    Columns,
    find_columns,
    parse_dye,
    parse_flag,
)
from biomarker_science.formats.injections import combine, split_marker_rows, split_peak_rows
from biomarker_science.formats.numbers import COMMA, POINT, decimal_marks, parse_numbers
from biomarker_science.formats.roles import roles
from biomarker_science.formats.table import Table, naming, read_table
from biomarker_science.refusal import Problem, Refusal

FLAGS = ("off_scale", "edited", "truncated")
_REPEATS = re.compile(r"(\d+)[.,](?:([1-9])0*|0+)")


@dataclass(frozen=True)
class _Words:
    """Text as codes into its distinct values, of which the first is always ""."""

    values: pa.Array
    codes: np.ndarray

    @classmethod
    def of(cls, text: pa.Array, places: np.ndarray, length: int) -> "_Words":
        encoded = pa.concat_arrays([pa.array([""]), text]).dictionary_encode()
        codes = np.zeros(length, dtype=np.int32)
        codes[places] = encoded.indices.to_numpy()[1:]
        return cls(encoded.dictionary, codes)

    def text(self, places: np.ndarray) -> pa.Array:
        return self.values.take(self.codes[places])

    def categorical(self, places: np.ndarray | None = None) -> pd.Categorical:
        codes = self.codes if places is None else self.codes.take(places)
        categories = pd.Index(pd.array(self.values, dtype="str"))
        return pd.Categorical.from_codes(codes, categories, validate=False)


@dataclass(frozen=True)
class _Peaks:
    """An entry per peak, and one with no height for each row without peaks, in file order."""

    row: np.ndarray
    label: _Words
    size: np.ndarray
    height: np.ndarray
    data_point: np.ndarray


def read_fragments(data: bytes, name: str) -> RunFile:
    """Read a GeneMapper genotypes or sizing table, a Peak Scanner table or an allele report.

    `arrays` has a row per peak, and a row with NaN height for a table row without peaks:
    reading, marker, dye, label, size, height, data_point, off_scale, edited, truncated.
    """
    with naming(name):
        if data.startswith(b"ABIF"):
            raise Refusal(
                "This is a raw trace (.fsa or .hid). Size it in GeneMapper or Peak Scanner and "
                "export the table of peaks."
            )
        table = read_table(data, name, expected=EXPECTED)
        columns = find_columns(table)
        if not len(table):
            raise Refusal("The table has a header but no rows. Export it with its samples.")
        return _run_file(table, columns)


def _run_file(table: Table, columns: Columns) -> RunFile:
    peaks = _peaks(table, columns)
    marker = _words(table, columns, "marker")
    dye, peak_number = _dyes(table, columns, unnamed=marker.codes == 0)
    sample = {fact: _words(table, columns, fact) for fact in ("source", "name", "run", "well")}
    panel = _words(table, columns, "panel")
    source, name = sample["source"], sample["name"]
    if (nameless := (source.codes == 0) & (name.codes == 0)).any():
        header = table.header(columns.row.get("name") or columns.row["source"])
        message = "This row names no sample. Fill it in, or delete the row."
        raise Refusal(Problem(message, line, header) for line in table.lines[nameless].tolist())

    track = np.where(marker.codes > 0, marker.codes + len(DYES), dye)
    if columns.wide or not track.any():
        _check_placed(table, peaks, track)
    run = combine(*(words.codes for words in (*sample.values(), panel)))
    if columns.wide:
        reading = split_marker_rows(run, track)
    else:
        position = _positions(peaks, peak_number)
        reading = split_peak_rows(run, track, position, table.lines)

    # Readings are numbered as they first appear, so the running maximum steps at each.
    first = np.flatnonzero(np.diff(np.maximum.accumulate(reading), prepend=-1))
    sources = source.text(first)
    names = pc.if_else(name.codes[first] > 0, name.text(first), sources)
    readings = pd.DataFrame(
        {
            "name": pd.array(names, dtype="str"),
            "source": pd.array(sources, dtype="str"),
            "group": pd.array(panel.text(first), dtype="str"),
            "role": pd.array(roles(names, _words(table, columns, "type").text(first)), dtype="str"),
            "line": table.lines[first],
            "plate": pd.array(sample["run"].text(first), dtype="str"),
        }
    )
    arrays = pd.DataFrame(
        {
            "reading": reading.astype(np.int32).take(peaks.row),
            "marker": marker.categorical(peaks.row),
            "dye": _Words(pa.array(DYES), dye).categorical(peaks.row),
            "label": peaks.label.categorical(),
            "size": peaks.size,
            "height": peaks.height,
            "data_point": peaks.data_point,
            **{flag: _flags(table, columns, flag).take(peaks.row) for flag in FLAGS},
        },
        copy=False,
    )
    height_sum = float(np.nansum(peaks.height))
    summary = {
        "layout": columns.layout,
        "samples": len(pc.unique(pc.if_else(source.codes[first] > 0, sources, names))),
        "injections": len(readings),
        "markers": len(marker.values) - 1,
        "peaks": int(np.count_nonzero(~np.isnan(peaks.height))),
        "height_sum": int(height_sum) if height_sum.is_integer() else height_sum,
    }
    return RunFile(columns.layout, readings, arrays, summary)


def _words(table: Table, columns: Columns, fact: str) -> _Words:
    if fact not in columns.row:
        return _Words(pa.array([""]), np.zeros(len(table), dtype=np.int32))
    # A sample may be called NA.
    cells = table.cells(columns.row[fact], missing=EMPTY if fact == "name" else MISSING)
    return _Words.of(cells.text, cells.row, len(table))


def _peaks(table: Table, columns: Columns) -> _Peaks:
    cells = {fact: table.values(*slots.values()) for fact, slots in columns.peak.items()}
    heights = cells["height"]
    numbers = _numbers(cells)
    problems = heights.problems(numbers["height"] < 0, "A peak's height cannot be negative.")

    # Columns are joined on the slot's number, never on their place in the file.
    slots = sorted({slot for found in columns.peak.values() for slot in found})
    places = {
        fact: found.row * len(slots)
        + np.searchsorted(slots, list(columns.peak[fact])).take(found.column)
        for fact, found in cells.items()
    }
    occupied = np.zeros(len(table) * len(slots), dtype=bool)
    occupied[places["height"]] = True
    for fact in ("size", "label"):
        problems += cells[fact].problems(
            ~occupied.take(places[fact]), "This peak has no height. Export the table again in full."
        )
    if problems:
        raise Refusal(problems)
    numbers["data_point"] = numbers["data_point"][kept := occupied[places["data_point"]]]
    places["data_point"] = places["data_point"][kept]

    without_peaks = np.bincount(heights.row, minlength=len(table)) == 0
    occupied[np.flatnonzero(without_peaks) * len(slots)] = True
    taken = np.flatnonzero(occupied)
    entry = np.empty(len(occupied), dtype=np.intp)
    entry[taken] = np.arange(len(taken))

    def spread(fact: str) -> np.ndarray:
        values = np.full(len(taken), np.nan)
        values[entry.take(places[fact])] = numbers[fact]
        return values

    label = _plain_labels(_Words.of(cells["label"].text, entry.take(places["label"]), len(taken)))
    row = taken // len(slots)
    return _Peaks(row, label, spread("size"), spread("height"), spread("data_point"))


def _plain_labels(written: _Words) -> _Words:
    """Without sizes, alleles are matched by label: a spreadsheet's 9,3 and 20.0 are 9.3 and 20."""
    labels = [
        ".".join(filter(None, match.groups())) if (match := _REPEATS.fullmatch(label)) else label
        for label in written.values.to_pylist()
    ]
    plain = pa.array(labels).dictionary_encode()
    return _Words(plain.dictionary, plain.indices.to_numpy().take(written.codes))


def _numbers(cells: dict[str, Cells]) -> dict[str, np.ndarray]:
    """Alleles such as 9.3 are names, and say nothing of how the file writes decimals."""

    def marks_for(fact: str) -> set[str]:
        if marks := decimal_marks(cells["size"]) | decimal_marks(cells["height"]):
            return marks
        # No fragment has thousands of bases; heights and data points are whole numbers.
        seen = {mark for mark in (POINT, COMMA) if any(mark in t for t in cells[fact].distinct[0])}
        if fact == "size":
            return seen
        fractional = any(not t.endswith("000") for t in cells[fact].distinct[0])
        return {POINT, COMMA} - seen if fractional else set()

    numbers, problems = {}, []
    for fact in ("size", "height", "data_point"):
        try:
            numbers[fact] = parse_numbers(cells[fact], partial(marks_for, fact))
        except Refusal as refusal:
            problems += refusal.problems
    if problems:
        raise Refusal(problems)
    return numbers


def _dyes(table: Table, columns: Columns, unnamed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place in DYES, and its peak number."""
    dye, number = np.zeros(len(table), dtype=np.int32), np.full(len(table), np.nan)
    if "dye" in columns.row:
        cells = table.cells(columns.row["dye"])
        texts, codes = cells.distinct
        parsed = [parse_dye(text) for text in texts]
        dye[cells.row] = np.array([DYES.index(letter or "") for letter, _ in parsed])[codes]
        number[cells.row] = np.array([peak for _, peak in parsed])[codes]
        # Only its dye can place a peak that has no marker.
        unplaced = (dye == 0) & unnamed
        message = "This dye is not known. Write its colour: B, G, Y, R, P or O."
        if problems := cells.problems(unplaced[cells.row], message):
            raise Refusal(problems)
    return dye, number


def _check_placed(table: Table, peaks: _Peaks, track: np.ndarray) -> None:
    """Catches a row of totals, too."""
    if track.all():
        return
    rows = np.unique(peaks.row[(track[peaks.row] == 0) & ~np.isnan(peaks.height)])
    message = "These peaks have neither a marker nor a dye. Export the table with Marker and Dye."
    if len(rows):
        raise Refusal(Problem(message, line) for line in table.lines[rows].tolist())


def _positions(peaks: _Peaks, peak_number: np.ndarray) -> np.ndarray:
    """What identifies a peak in a long table: its number, or else its size, or its allele."""
    for position in (peak_number, peaks.size):
        if not np.isnan(position).all():
            return position
    alleles = pd.to_numeric(pd.Series(peaks.label.values.to_pylist()), errors="coerce")
    # In tenths, which keeps 9.2 and 9.3 apart.
    return np.clip(alleles.to_numpy(dtype=float), -1e6, 1e6)[peaks.label.codes] * 10


def _flags(table: Table, columns: Columns, flag: str) -> np.ndarray:
    flags = np.zeros(len(table), dtype=bool)
    if flag in columns.row:
        cells = table.cells(columns.row[flag])
        texts, codes = cells.distinct
        parsed = [parse_flag(text) for text in texts]
        message = "This is not a quality flag. Expected true or false, a number, Pass or Check."
        unknown = {text: message for text, on in zip(texts, parsed, strict=True) if on is None}
        if unknown:
            raise Refusal(cells.problems_by_text(unknown))
        flags[cells.row] = np.array(parsed, dtype=bool).take(codes)
    return flags
