"""Searching 100,000 simulated spectra for 20 peaks, against scoring them one at a time."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.timing import Row
from biomarker_science.formats import msp
from biomarker_science.gcms.library import Spectrum, cosine, search

ENTRIES, IONS, UNKNOWNS, SCANNED, SAMPLED = 100_000, 80, 20, (30, 450), 1000


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    masses = SCANNED[0] + rng.integers(1, 6, (ENTRIES, IONS)).cumsum(axis=1)
    heights = rng.integers(1, 1000, (ENTRIES, IONS))
    content = msp.write(
        ({"Name": f"Simulated {n}"}, zip(masses[n].tolist(), heights[n].tolist(), strict=True))
        for n in range(ENTRIES)
    )
    spectra = [Spectrum(masses[n], heights[n], SCANNED) for n in range(SAMPLED)]
    unknowns = [s._replace(intensity=s.intensity * rng.lognormal(0, 0.2, IONS)) for s in spectra]

    clock = [time.process_time()]
    library = msp.read(content, "simulated.msp")
    clock.append(time.process_time())
    found = search(library, unknowns[:UNKNOWNS], 3)
    clock.append(time.process_time())
    for spectrum in spectra:
        cosine(unknowns[0], spectrum)
    reading, ours, sampled = np.diff([*clock, time.process_time()])
    yield Row(
        f"Matching {UNKNOWNS} spectra against {ENTRIES:,}",
        f"a pair at a time, from {SAMPLED:,} pairs",
        ours,
        sampled * UNKNOWNS * ENTRIES / SAMPLED,
        faster=20,
        note=f"reading the library's {len(content) / 2**20:.0f} MB took {reading:.1f} s",
        also=all(best.entry.name == f"Simulated {n}" for n, (best, *_) in enumerate(found)),
    )
