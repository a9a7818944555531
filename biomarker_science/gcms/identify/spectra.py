"""A peak's mass spectrum, less its background, from the runs' own files."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from biomarker_science.formats.andi import LIGHTEST_MZ
from biomarker_science.formats.msp import HEAVIEST_MZ
from biomarker_science.gcms.identify.peaks import Sighting
from biomarker_science.gcms.library import Spectrum, cosine, whole_masses
from biomarker_science.gcms.standard import MAD_TO_SD

BASE_PEAK, FAINTEST = 999, 5
# The background is looked for this far to each side: in the peak's own widths, seconds and scans.
WIDTHS, LEAST_SECONDS, LEAST_SCANS = 3, 8, 6
SCANS_AVERAGED, SIGNAL_TO_NOISE = 3, 4


class Taken(NamedTuple):
    """`spectrum` is None if no ion rose above the background. `is_top`: the run has a peak."""

    run: str
    second: float
    spectrum: Spectrum | None
    is_top: bool


@dataclass(frozen=True)
class Measured:
    """`spectrum` is the runs' median, and `agreement` the least score between two of theirs."""

    taken: list[Taken]
    spectrum: Spectrum | None
    agreement: float | None

    @property
    def is_flank(self) -> bool:
        return not any(one.is_top for one in self.taken)


class Scans:
    """One run's points, as `formats.andi.read` gives them."""

    def __init__(self, name: str, arrays: pd.DataFrame) -> None:
        scan, mz = arrays["scan"].to_numpy(), arrays["mz"].to_numpy()
        self.name, self.times = name, np.empty(scan[-1] + 1)
        self.times[scan] = arrays["time"].to_numpy()
        real = (mz >= 2 * LIGHTEST_MZ) & (mz <= HEAVIEST_MZ)
        self.scan, self.mz = scan[real], whole_masses(mz[real])
        self.intensity = arrays["intensity"].to_numpy()[real]
        self.scanned = (int(self.mz.min()), int(self.mz.max())) if real.any() else (0, 0)

    def _dense(self, first: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """The masses in these scans, and a row of intensities for each scan."""
        points = slice(*np.searchsorted(self.scan, [first, stop]))
        masses, column = np.unique(self.mz[points], return_inverse=True)
        cells = np.zeros((stop - first, len(masses)))
        np.add.at(cells, (self.scan[points] - first, column), self.intensity[points])
        return masses, cells

    def take(self, start: float, apex: float, end: float) -> Taken:
        """The scans at `apex`, less the line between the quietest scans to either side."""
        times, reach = self.times, max(WIDTHS * (end - start), LEAST_SECONDS)
        at = int(np.abs(times - apex).argmin())
        first, stop = np.searchsorted(times, [apex - reach, apex + reach]).tolist()
        first = max(0, min(first, at - LEAST_SCANS))
        stop = min(len(times), max(stop, at + LEAST_SCANS + 1))
        masses, cells = self._dense(first, stop)
        times, at, half = times[first:stop], at - first, SCANS_AVERAGED // 2
        smooth = pd.DataFrame(cells).rolling(SCANS_AVERAGED, 1, center=True).mean().to_numpy()
        totals, places = smooth.sum(axis=1), np.arange(len(times))
        sides = [places[places < at - half][::-1], places[places > at + half]]
        feet = [int(side[totals[side].argmin()]) for side in sides if len(side)]
        if not (feet and len(masses)):
            return Taken(self.name, float(times[at]), None, False)
        share = (at - feet[0]) / (feet[-1] - feet[0]) if len(feet) == 2 else 0
        net = smooth[at] - (1 - share) * smooth[feet[0]] - share * smooth[feet[-1]]
        # Steps between scans, of which the quieter half lie off the peak.
        quiet = np.maximum(totals[1:], totals[:-1])
        steps = np.diff(cells, axis=0)[quiet <= np.median(quiet)]
        noise = MAD_TO_SD * np.median(np.abs(steps), axis=0) / np.sqrt(SCANS_AVERAGED)
        # A running mean leaves rounding errors where an ion is flat.
        net[net <= SIGNAL_TO_NOISE * noise + 1e-9 * np.abs(cells).max()] = 0
        lowest, highest = np.searchsorted(times, [start, end]).tolist()
        near = places[max(0, min(lowest, at) - 2) : max(highest, at) + 3]
        is_top = near[0] < near[totals[near].argmax()] < near[-1]
        return Taken(self.name, float(times[at]), _scaled(masses, net, self.scanned), bool(is_top))


def _scaled(mz: np.ndarray, intensity: np.ndarray, scanned: tuple[int, int]) -> Spectrum | None:
    if not (intensity > 0).any():
        return None
    shares = np.rint(BASE_PEAK * intensity / intensity.max())
    return Spectrum(mz[shares >= FAINTEST], shares[shares >= FAINTEST], scanned)


def combined(taken: list[Taken]) -> Measured:
    spectra = [one.spectrum for one in taken if one.spectrum]
    if not spectra:
        return Measured(taken, None, None)
    # A file holds only the masses that it saw, so the widest range is nearest to what was scanned.
    scanned = min(s.scanned[0] for s in spectra), max(s.scanned[1] for s in spectra)
    table = pd.DataFrame([pd.Series(s.intensity, s.mz) for s in spectra]).sort_index(axis=1)
    middle = _scaled(table.columns.to_numpy(int), table.fillna(0).median().to_numpy(), scanned)
    scores = [cosine(a, b) for at, a in enumerate(spectra) for b in spectra[:at]]
    return Measured(taken, middle, min(scores, default=None))


def measure(
    peaks: Sequence[Sequence[Sighting]], open_run: Callable[[int], Scans]
) -> list[Measured]:
    """`open_run` takes a trace's number. Each run is opened once, and one at a time."""
    wanted: dict[int, set[Sighting]] = defaultdict(set)
    for sightings in peaks:
        for sighting in sightings:
            wanted[sighting.trace].add(sighting)
    taken: dict[Sighting, Taken] = {}
    for trace, seen in wanted.items():
        scans = open_run(trace)
        taken |= {sighting: scans.take(*sighting[1:]) for sighting in seen}
        del scans
    return [combined([taken[sighting] for sighting in sightings]) for sightings in peaks]
