"""Searching a spectral library by a weighted cosine, at whole masses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from biomarker_science.formats.msp import Entry, Library

# Hydrogen makes most ions a little heavier than their whole mass, so the cut is above the half.
ROUNDS_UP_FROM = 0.65
# An ion weighs m/z times the root of its intensity: heavy ions tell compounds apart best.
MZ_POWER, INTENSITY_POWER = 1.0, 0.5
LEAST_SCORE, FEWEST_IONS = 0.8, 3


class Spectrum(NamedTuple):
    """Rising whole masses, their intensities, and the range of masses that was scanned."""

    mz: np.ndarray
    intensity: np.ndarray
    scanned: tuple[int, int]


class Match(NamedTuple):
    """`spectrum` is the entry's, within the masses that were compared."""

    entry: Entry
    score: float
    shared_ions: int
    spectrum: Spectrum

    @property
    def is_good(self) -> bool:
        return self.score >= LEAST_SCORE and self.shared_ions >= FEWEST_IONS


def whole_masses(mz: np.ndarray) -> np.ndarray:
    # The nudge keeps a stated 43.65 on the same side in single and double precision.
    return np.floor(mz + (1 - ROUNDS_UP_FROM + 1e-4)).astype(np.int32)


def _weights(mz: np.ndarray, intensity: np.ndarray) -> np.ndarray:
    return mz**MZ_POWER * intensity.astype(float) ** INTENSITY_POWER


def search(library: Library, unknowns: Sequence[Spectrum], most: int) -> list[list[Match]]:
    """For each unknown, the best entries that share an ion with it, one to a name."""
    masses = whole_masses(library.mz)
    width = 1 + max([int(masses.max()), *(unknown.scanned[1] for unknown in unknowns)])
    shape = (len(library.entries), width)
    table = sparse.csr_array((library.intensity.copy(), masses, library.starts.copy()), shape)
    table.sum_duplicates()
    table.eliminate_zeros()
    weights = _weights(table.indices, table.data)
    weighted, squared = (
        sparse.csr_array((values, table.indices, table.indptr), shape)
        for values in (weights, np.square(weights))
    )
    found = []
    for unknown in unknowns:
        query, seen = np.zeros(width), np.zeros(width)
        query[unknown.mz] = _weights(unknown.mz, unknown.intensity)
        seen[unknown.scanned[0] : unknown.scanned[1] + 1] = 1
        products = weighted @ query
        sharing = np.flatnonzero(products)
        norms = np.sqrt(squared @ seen)[sharing] * np.linalg.norm(query)
        scores = np.minimum(products[sharing] / norms, 1)
        best: dict[str, Match] = {}
        for at in np.argsort(-scores, kind="stable"):
            entry = library.entries[row := sharing[at]]
            if entry.name.casefold() in best:
                continue
            span = slice(*table.indptr[row : row + 2])
            mz, intensity = table.indices[span], table.data[span].astype(float)
            own = Spectrum(mz[seen[mz] > 0], intensity[seen[mz] > 0], unknown.scanned)
            shared = int(np.count_nonzero(query[mz]))
            best[entry.name.casefold()] = Match(entry, float(scores[at]), shared, own)
            if len(best) == most:
                break
        found.append(list(best.values()))
    return found


def cosine(first: Spectrum, second: Spectrum) -> float:
    """The same score, between two measured spectra."""
    a, b = (_weights(spectrum.mz, spectrum.intensity) for spectrum in (first, second))
    _, in_first, in_second = np.intersect1d(first.mz, second.mz, return_indices=True)
    if not len(in_first):
        return 0.0
    return min(1.0, float(a[in_first] @ b[in_second] / np.linalg.norm(a) / np.linalg.norm(b)))
