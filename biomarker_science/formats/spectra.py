"""What every reader of mass spectra gives."""

import os
from dataclasses import dataclass, field

import numpy as np

from biomarker_science.refusal import Problem, Refusal

FRAGMENTS = "This is a spectrum of fragments (MS/MS). Export the MS1 spectra alone."
BYTES_A_POINT = 12


@dataclass(frozen=True)
class Spectrum:
    """One spot's values as the file holds them.

    name: the sample's name, or "" where only the file's name tells.
    line: where it starts in the file.
    source: the file's own name or number for the spectrum, or "".
    scale: what takes `intensity` to the instrument's own scale.
    peaks_only: a list of peaks, not a continuous trace.
    peak: for each value, the table's number for its peak, where it has them.
    """

    mz: np.ndarray
    intensity: np.ndarray
    line: int
    name: str = ""
    source: str = ""
    chip: str = ""
    spot: str = ""
    scale: float = 1.0
    peaks_only: bool = False
    peak: np.ndarray | None = None


@dataclass(frozen=True)
class Spectra:
    """axis_points: the length of the m/z axis, where the layout gives all its spectra one."""

    layout: str
    spectra: list[Spectrum]
    axis_points: int | None = None
    ignored_columns: list[str] = field(default_factory=list)


def _most_points() -> int:
    return int(os.environ.get("MAX_SPECTRUM_POINTS") or 4_000_000)


def check_table_size(data: bytes) -> None:
    """A table declares no count of points, and parsing it takes several times its size."""
    if len(data) > (most := BYTES_A_POINT * _most_points()):
        raise Refusal(
            f"The table is larger than {most:,} bytes ({BYTES_A_POINT} for each point of the limit "
            "MAX_SPECTRUM_POINTS). Export fewer spectra to a file."
        )


def check_point_count(points: int, line: int) -> None:
    """Called with what a file declares, or a table's cells, before numbers are made of them."""
    if points > (most := _most_points()):
        message = (
            f"The file holds more than {most:,} points (the limit MAX_SPECTRUM_POINTS). "
            "Export fewer spectra to a file."
        )
        raise Refusal([Problem(message, line)])


def check_ascending(mz: np.ndarray, lines: np.ndarray | int) -> None:
    """`lines` is each point's line, or the line of the whole array."""
    if len(falls := np.flatnonzero(mz[1:] < mz[:-1])):
        at = falls[0] + 1
        message = (
            f"The m/z falls here, from {mz[at - 1]:.10g} to {mz[at]:.10g}. A spectrum runs from "
            "low to high m/z. Export each one again, unsorted and by itself."
        )
        raise Refusal([Problem(message, int(np.broadcast_to(lines, len(mz))[at]))])
