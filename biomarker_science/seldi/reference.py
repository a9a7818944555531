"""How an instrument shows the pooled reference's known peaks (Semmes and others, 2005)."""

from collections.abc import Mapping, Sequence

import numpy as np

from biomarker_science.seldi.peak_shapes import peaks
from biomarker_science.seldi.processing import Processed
from biomarker_science.seldi.settings import ReferencePeak, SeldiSettings

MASS_ERROR, SIGNAL_TO_NOISE = "Mass error (%)", "Signal to noise"
RESOLUTION, HEIGHT = "Resolution", "Normalized height"
MEASURES = (MASS_ERROR, SIGNAL_TO_NOISE, RESOLUTION, HEIGHT)
# Wider than the limit, so that a peak which is off is measured as off and not as absent.
SEARCH = 2.5
LEAST_FOR_CV = 3
Values = Mapping[str, float]


def measure(done: Processed, settings: SeldiSettings) -> dict[str, dict[str, float]]:
    """By reference peak, the measures of the tallest peak near it. One with none is left out."""
    found, measured = peaks(done.mz, done.intensity), {}
    for known in settings.reference_peaks:
        errors = {peak: 100 * (peak.mz / known.mz - 1) for peak in found}
        near = [peak for peak in found if abs(errors[peak]) <= SEARCH * settings.most_mass_error]
        if near:
            best = max(near, key=lambda peak: peak.height)
            values = errors[best], best.signal_to_noise, best.resolution, best.height
            measured[known.label] = dict(zip(MEASURES, values, strict=True))
    return measured


def limits(known: ReferencePeak, settings: SeldiSettings) -> dict[str, list[float]]:
    """By measure: its least value and, if it has one, its greatest."""
    return {
        MASS_ERROR: [-settings.most_mass_error, settings.most_mass_error],
        SIGNAL_TO_NOISE: [known.least_signal_to_noise],
        RESOLUTION: [known.least_resolution],
    }


def faults(values: Values | None, known: ReferencePeak, settings: SeldiSettings) -> list[str]:
    """The measures that are out of limits."""
    if values is None:
        inside = settings.mz_from < known.mz < settings.mz_to
        return ["No peak found" if inside else "Outside the assay's m/z range"]
    return [
        name
        for name, (least, *most) in limits(known, settings).items()
        if not least <= values[name] <= min(most, default=np.inf)
    ]


def intensity_cv(spots: Sequence[Values]) -> float | None:
    """In percent. None for too few spots."""
    if len(spots) < LEAST_FOR_CV:
        return None
    heights = np.array([values[HEIGHT] for values in spots])
    return float(100 * heights.std(ddof=1) / heights.mean())
