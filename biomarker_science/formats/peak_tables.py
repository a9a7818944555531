"""Peaks that other software picked: a row per peak (long), or a row per spectrum (wide)."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from biomarker_science.formats.cells import Cells
from biomarker_science.formats.grid import Grid, normalize
from biomarker_science.formats.margins import SUMMARIES, SUMS_UP
from biomarker_science.formats.numbers import parse_numbers
from biomarker_science.formats.spectra import Spectra, Spectrum
from biomarker_science.formats.spectrum_columns import complete_numbers, first_of
from biomarker_science.formats.table import Table
from biomarker_science.refusal import Problem, Refusal

SAMPLE = ("Code", "Sample Name", "Sample Tag", "Sample ID", "Sample")
SPECTRUM = ("Spectrum", "Spectrum Name", "Spectrum Tag")
# R puts an X before a header that is a number. X1 and M2 are too small to be masses.
_MASS_HEADER = re.compile(
    r"(?:(?:x|m|m[/.]?z)[ _]?(?=\d{3}))?(\d[\d\W]*?(?:e[-+]?\d+)?)(?: ?da)?", re.IGNORECASE
)
_PLAIN_MASS = re.compile(r"(\D*\d+)(?:\.(\d+))?( ?da)?", re.IGNORECASE)
LEAST_ALIKE = 3


def with_distinct_masses(grid: Grid) -> Grid:
    """A table ignores points in headers, so 2009.1 and 20091 are given equal decimals."""
    plain = {
        header: match
        for header in grid.header
        if _MASS_HEADER.fullmatch(header.strip())
        and (match := _PLAIN_MASS.fullmatch(header.strip()))
    }
    if len(set(map(normalize, plain))) == len(plain):
        return grid
    decimals = max(len(match[2] or "") for match in plain.values())
    even = {h: f"{m[1]}.{m[2] or '':0<{decimals}}{m[3] or ''}" for h, m in plain.items()}
    return replace(grid, header=[even.get(header, header) for header in grid.header])


def naming_columns(table: Table) -> list[str]:
    """Those that together tell one spectrum from another, the best name for its sample first."""
    return [table.header(name) for name in (*SAMPLE, *reversed(SPECTRUM)) if name in table]


def mass_headers(table: Table) -> dict[str, str]:
    """The headers that are masses, each with its number's text."""
    return {h: match[1] for h in table.headers if (match := _MASS_HEADER.fullmatch(h))}


def read_long_peaks(table: Table, mass: str, intensity: str) -> Spectra:
    names, source = naming_columns(table), first_of(table, SPECTRUM)
    table.text_columns |= {table.columns[table.headers.index(name)] for name in names}
    mz, height = complete_numbers(table, mass), complete_numbers(table, intensity)
    peak_header = first_of(table, ("Peak", "Cluster"))
    peak = complete_numbers(table, peak_header) if peak_header else None
    keys = pd.DataFrame({name: table.text(name).to_pandas() for name in names})
    _check_names(table, names)
    which = keys.groupby(names, sort=False).ngroup().to_numpy()
    _refuse_rows(
        table,
        pd.MultiIndex.from_arrays([which, mz if peak is None else peak]).duplicated(),
        peak_header or mass,
        "Its spectrum already has this peak. Delete the row, or number replicates in a column "
        'called "Spectrum".',
    )
    _check_last_rows(table, which, mz if peak is None else peak)
    order = np.argsort(which, kind="stable")
    text = {name: keys[name].to_numpy() for name in names}
    spectra = [
        Spectrum(
            mz[rows],
            height[rows],
            int(table.lines[rows[0]]),
            name=text[names[0]][rows[0]],
            source=text[source][rows[0]] if source else "",
            peaks_only=True,
            peak=None if peak is None else peak[rows],
        )
        for rows in np.split(order, np.flatnonzero(np.diff(which[order])) + 1)
    ]
    used = {mass, intensity, peak_header, *names}
    ignored = [header for header in table.headers if header not in used]
    return Spectra("long peak table", spectra, ignored_columns=ignored)


def _check_last_rows(table: Table, which: np.ndarray, peak: np.ndarray) -> None:
    """Rows that list the same peaks for every spectrum show a cut as a last block that is short.

    The blocks are spectra or peaks, whichever the table is sorted by.
    """
    for outer, inner in ((which, peak), (peak, which)):
        *whole, last = np.split(inner, np.flatnonzero(outer[1:] != outer[:-1]) + 1)
        if (
            len(whole) >= LEAST_ALIKE
            and len(last) < len(whole[0])
            and all(np.array_equal(block, whole[0]) for block in whole)
            and np.array_equal(last, whole[0][: len(last)])
        ):
            message = (
                f"The table seems cut short after this row: its last block has {len(last):,} of "
                f"the {len(whole[0]):,} rows that every other has. Copy or export it again. If it "
                "is whole, move that block to the top."
            )
            raise Refusal([Problem(message, int(table.lines[-1]))])


def read_wide_peaks(table: Table, masses: dict[str, str]) -> Spectra:
    """An empty cell is a peak that was not measured, and is left out. A 0 is kept."""
    others = [header for header in table.headers if header not in masses]
    name = (naming_columns(table) or others)[0]
    names = table.text(name).to_pylist()
    _check_names(table, [name])
    if not naming_columns(table):
        message = 'If this column names the samples, call it "Sample". Else add one that does.'
        _refuse_rows(table, pd.Index(names).duplicated(), name, f"This name recurs. {message}")
    first, *_, last = masses
    among = table.headers[table.headers.index(first) : table.headers.index(last)]
    if strays := [header for header in among if header not in masses]:
        message = "This stands among the masses and is not one. Correct it, or move its column."
        raise Refusal(Problem(message, table.header_line, header) for header in strays)
    mz = _masses(table, masses)
    cells = table.values(*masses)
    heights = np.full((len(table), len(mz)), np.nan)
    heights[cells.row, cells.column] = parse_numbers(cells, lambda: table.marks_for(cells))
    measured = ~np.isnan(heights)
    _refuse_rows(table, ~measured.any(axis=1), name, "This row has no intensities. Delete it.")
    spectra = [
        Spectrum(mz[kept], row[kept], line, name=text, peaks_only=True)
        for text, line, row, kept in zip(
            names, table.lines.tolist(), heights, measured, strict=True
        )
    ]
    return Spectra("wide peak table", spectra, len(mz), [h for h in others if h != name])


def _masses(table: Table, masses: dict[str, str]) -> np.ndarray:
    zeros = np.zeros(len(masses), dtype=np.intp)
    cells = Cells(
        pa.array(list(masses.values())),
        row=zeros,
        column=np.arange(len(masses)),
        typed=zeros.astype(bool),
        lines=np.array([table.header_line]),
        headers=list(masses),
    )
    mz = parse_numbers(cells, lambda: table.marks_for(cells))
    if problems := cells.problems(pd.Index(mz).duplicated(), "Two columns have this mass."):
        raise Refusal(problems)
    return mz


def _check_names(table: Table, columns: list[str]) -> None:
    names = pd.DataFrame({column: table.text(column).to_pandas().str.lower() for column in columns})
    _refuse_rows(table, names.eq("").all(axis=1).to_numpy(), columns[0], "Name this spectrum.")
    totals = names.isin(SUMMARIES).any(axis=1).to_numpy()
    _refuse_rows(table, totals, columns[0], SUMS_UP)


def _refuse_rows(table: Table, bad: np.ndarray, column: str, message: str) -> None:
    if bad.any():
        raise Refusal(Problem(message, line, column) for line in table.lines[bad].tolist())
