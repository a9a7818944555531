"""Spectra as columns: m/z beside an intensity, or beside a column for each spectrum."""

from collections.abc import Iterable

import numpy as np

from biomarker_science.formats.numbers import parse_numbers
from biomarker_science.formats.spectra import Spectra, Spectrum, check_ascending
from biomarker_science.formats.table import Table
from biomarker_science.refusal import Problem, Refusal

MASS = ("M/Z", "MZ", "Mass/Charge", "Substance Mass", "Mass")
INTENSITY = ("Intensity", "TOF Intensity")


def first_of(table: Table, names: Iterable[str]) -> str | None:
    """The header of the first of these columns that the table has."""
    return next((table.header(name) for name in names if name in table), None)


def complete_numbers(table: Table, column: str) -> np.ndarray:
    cells = table.values(column)
    if len(cells) < len(table):
        message = "This has no value. Fill it in, or export the file again."
        lines = np.delete(table.lines, cells.row).tolist()
        raise Refusal(Problem(message, line, column) for line in lines)
    return parse_numbers(cells, lambda: table.marks_for(cells))


def read_two_columns(table: Table, mass: str, intensity: str) -> Spectra:
    spectrum = Spectrum(_axis(table, mass), complete_numbers(table, intensity), int(table.lines[0]))
    ignored = [header for header in table.headers if header not in (mass, intensity)]
    return Spectra("two columns", [spectrum], ignored_columns=ignored)


def read_column_per_spectrum(table: Table, mass: str) -> Spectra:
    mz = _axis(table, mass)
    spectra = [
        Spectrum(mz, complete_numbers(table, header), int(table.lines[0]), name=header)
        for header in table.headers
        if header != mass
    ]
    return Spectra("a column per spectrum", spectra, axis_points=len(mz))


def _axis(table: Table, mass: str) -> np.ndarray:
    mz = complete_numbers(table, mass)
    check_ascending(mz, table.lines)
    return mz
