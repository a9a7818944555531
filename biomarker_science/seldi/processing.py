"""Trim, subtract the baseline, normalize. Nothing is learned from other spectra or outcomes."""

from dataclasses import dataclass

import numpy as np

from biomarker_science.formats.spectra import Spectrum
from biomarker_science.refusal import Refusal
from biomarker_science.seldi.quality import Quality, quality, require_signal
from biomarker_science.seldi.settings import Processing

# An instrument set to stop at 20,000 stops a few points before it.
RANGE_SLACK = 0.01
# A signal this small beside the raw values is rounding.
NO_SIGNAL = 1e-12


@dataclass(frozen=True)
class Processed:
    """`raw` and `baseline` are on the instrument's scale.

    ion_current: the mean of raw - baseline. intensity: raw - baseline over that; its mean is 1.
    quality: that of `intensity`, so that it depends on neither the file's scale nor the gain.
    """

    mz: np.ndarray
    raw: np.ndarray
    baseline: np.ndarray
    intensity: np.ndarray
    ion_current: float
    quality: Quality


def process(spectrum: Spectrum, settings: Processing) -> Processed:
    # Not at the top, as a web process imports this module and must not load numba.
    from biomarker_science.seldi.baseline import snip

    mz, raw = trim(spectrum, settings)
    return normalize(mz, raw, snip(raw, settings.baseline_points))


def normalize(mz: np.ndarray, raw: np.ndarray, baseline: np.ndarray) -> Processed:
    require_signal(raw)
    signal = raw - baseline
    # The total per point, so that the digitizer's rate does not set the scale.
    current = float(signal.mean())
    if current <= NO_SIGNAL * np.abs(raw).max():
        raise Refusal("The spectrum has no signal above its baseline. Run the spot again.")
    intensity = signal / current
    return Processed(mz, raw, baseline, intensity, current, quality(intensity))


def trim(spectrum: Spectrum, settings: Processing) -> tuple[np.ndarray, np.ndarray]:
    """The m/z and scaled intensities within the range, both ends included."""
    if spectrum.peaks_only:
        raise Refusal("This is a list of peaks. A baseline needs the whole spectrum.")
    mz, low, high = spectrum.mz, settings.mz_from, settings.mz_to
    # Ion currents over different ranges would not be comparable.
    if mz[0] > low * (1 + RANGE_SLACK) or mz[-1] < high * (1 - RANGE_SLACK):
        raise Refusal(
            f"The spectrum runs from m/z {mz[0]:,.0f} to {mz[-1]:,.0f}, and must cover {low:,.0f} "
            f"to {high:,.0f}. Export all of it, or narrow the range for every spectrum."
        )
    kept = slice(np.searchsorted(mz, low, "left"), np.searchsorted(mz, high, "right"))
    if (points := len(mz[kept])) <= 2 * settings.baseline_points:
        raise Refusal(
            f"The spectrum has {points:,} points in the range, too few for a baseline half-window "
            f"of {settings.baseline_points:,}. Widen the range or narrow the window."
        )
    return mz[kept], spectrum.intensity[kept] * spectrum.scale
