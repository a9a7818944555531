"""Simulated SELDI-TOF spectra of serum, written as the instrument's software would write them.

A serum is the height of each protein at `MASSES`. An `Instrument` turns it into counts against
time of flight, and `ciphergen_xml` or `two_columns` turns those into a file.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self
from xml.sax.saxutils import escape

import numpy as np

POINTS = 13_000
REFERENCE_MASSES = (5910.0, 7773.0, 9297.0)
# For each mass, the change in the log of its height for a year in the freezer.
STORAGE_EFFECTS = {7773.0: -0.085, 5945.0: -0.075, 9297.0: -0.04, 3250.0: 0.06, 3450.0: 0.05}
DISEASE_MASSES = (4475.0, 8145.0)
PERSON_SD, SPOT_SD = 0.28, 0.08
# An 8-bit digitizer summed over 192 shots, and shown on a scale of 0 to 100.
CEILING = 255 * 192
MULTIPLIER = 100 / CEILING
_FIRST_MZ, _LAST_MZ, _RESOLUTION = 400.0, 20_200.0, 620
_U, _A = 20_000.0, 2.6e8


def _proteins() -> tuple[np.ndarray, np.ndarray]:
    named = {5910: 24, 7773: 34, 9297: 30, 5945: 7, 3250: 6, 3450: 5, 4475: 6, 8145: 5}
    rng = np.random.default_rng(0)
    masses = np.geomspace(1700, 18_000, 70) * rng.uniform(0.992, 1.008, 70)
    masses = masses[np.abs(np.log(masses[:, None] / list(named))).min(axis=1) > 0.02].round()
    heights = rng.lognormal(1.1, 0.6, len(masses)) * np.minimum(1, 7000 / masses)
    masses, heights = np.r_[masses, list(named)], np.r_[heights, list(named.values())]
    order = masses.argsort()
    return masses[order], heights[order]


# POOLED is the reference serum: the typical person's, fresh.
MASSES, POOLED = _proteins()


def serum(rng: np.random.Generator, *, stored_years: float = 0, disease: float = 0) -> np.ndarray:
    """One person's. `disease` raises the peaks at `DISEASE_MASSES` by that many SDs."""
    change = rng.normal(0, PERSON_SD, len(MASSES))
    change[np.searchsorted(MASSES, DISEASE_MASSES)] += disease * PERSON_SD
    for mass, yearly in STORAGE_EFFECTS.items():
        change[np.searchsorted(MASSES, mass)] += yearly * stored_years
    return POOLED * np.exp(change)


class Spot(NamedTuple):
    """Counts at `start + i * step` seconds. m/z = U A (t - t0)², by the lab's own `a` and `t0`."""

    counts: np.ndarray
    start: float
    step: float
    a: float
    t0: float

    @property
    def mz(self) -> np.ndarray:
        seconds = self.start + self.step * np.arange(len(self.counts))
        return _U * self.a * (seconds - self.t0) ** 2


@dataclass(frozen=True)
class Instrument:
    """`mass_error` is the share by which its calibration overstates every mass.

    `tilt` favours heavy proteins over light ones, as the power of their mass.
    """

    points: int = POINTS
    a: float = _A
    t0: float = 0.0
    mass_error: float = 0.0
    gain: float = 1.0
    tilt: float = 0.0
    noise: float = 0.08

    @classmethod
    def of_a_lab(cls, rng: np.random.Generator, points: int = POINTS) -> Self:
        return cls(
            points,
            a=_A * rng.uniform(0.97, 1.03),
            t0=rng.uniform(-3e-7, 3e-7),
            mass_error=rng.uniform(-5e-4, 5e-4),
            gain=rng.uniform(0.8, 1.25),
            tilt=rng.uniform(-0.06, 0.06),
            noise=rng.uniform(0.06, 0.1),
        )

    def run(self, heights: np.ndarray, rng: np.random.Generator, *, degraded: bool = False) -> Spot:
        """A degraded spot has lost most of its signal, and is noisy."""
        first, last = self.t0 + np.sqrt(np.array([_FIRST_MZ, _LAST_MZ]) / (_U * self.a))
        step = (last - first) / (self.points - 1)
        spot = Spot(np.zeros(self.points), float(first), float(step), self.a, self.t0)
        mz = spot.mz
        heights = heights * rng.lognormal(0, SPOT_SD, len(MASSES)) * (MASSES / 6000) ** self.tilt
        matrix = 140 * np.exp(-(((mz - 450) / 330) ** 2))
        baseline = 2 + rng.uniform(7, 10) * np.exp(-mz / 3500)
        peaks = _peaks(mz, MASSES * (1 + self.mass_error + rng.normal(0, 1e-4)), heights)
        strength, noise = self.gain * rng.lognormal(0, 0.1), self.noise
        if degraded:
            peaks, noise = peaks * rng.uniform(0.03, 0.12), noise * rng.uniform(12, 18)
        signal = strength * (matrix + baseline + peaks) + rng.normal(0, noise, self.points)
        return spot._replace(counts=np.clip(signal / MULTIPLIER, 0, CEILING).astype(np.int64))


def _peaks(mz: np.ndarray, centres: np.ndarray, heights: np.ndarray) -> np.ndarray:
    # However few the points, a peak is at least two of them wide at half its height.
    widths = np.maximum(centres / _RESOLUTION, 2 * np.interp(centres, mz[1:], np.diff(mz))) / 2.355
    starts, ends = np.searchsorted(mz, [centres - 6 * widths, centres + 6 * widths])
    total = np.zeros(len(mz))
    for start, end, centre, width, height in zip(
        starts, ends, centres, widths, heights, strict=True
    ):
        total[start:end] += height * np.exp(-0.5 * ((mz[start:end] - centre) / width) ** 2)
    return total


def two_columns(spot: Spot) -> bytes:
    """It holds no name, so the file's name must hold the code."""
    rows = map("{:.3f},{:.4f}".format, spot.mz.tolist(), (spot.counts * MULTIPLIER).tolist())
    return "\r\n".join(["M/Z,Intensity", *rows, ""]).encode()


def ciphergen_xml(spot: Spot, name: str, chip: str = "", place: str = "") -> bytes:
    return f"""<?xml version="1.0"?>
<spectrum>
<fileVersion>1.27</fileVersion>
<spectrumName>Simulated {escape(chip)} {escape(place)}</spectrumName>
<sampleProps>
<arrayBarcode>{escape(chip)}</arrayBarcode>
<spotName>{escape(place)}</spotName>
<sampleName>{escape(name)}</sampleName>
</sampleProps>
<processingParameters><massCalibration>
<massCalibrationEquation>Quadratic</massCalibrationEquation>
<massCalibrationA>{spot.a!r}</massCalibrationA>
<massCalibrationB>0</massCalibrationB>
<massCalibrationT0>{spot.t0!r}</massCalibrationT0>
<massCalibrationU>{_U!r}</massCalibrationU>
</massCalibration></processingParameters>
<tofData>
<tofDataNumSamples>{len(spot.counts)}</tofDataNumSamples>
<tofDataMultiplier>{MULTIPLIER!r}</tofDataMultiplier>
<tofDataTimeZero>{spot.start!r}</tofDataTimeZero>
<tofDataTimeDelta>{spot.step!r}</tofDataTimeDelta>
<tofDataSamples>{" ".join(map(str, spot.counts.tolist()))}</tofDataSamples>
</tofData>
</spectrum>
""".encode()
