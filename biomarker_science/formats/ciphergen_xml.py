"""The XML of Ciphergen's ProteinChip software: one spot's counts against time of flight."""

from xml.etree.ElementTree import Element

import numpy as np

from biomarker_science.formats.safe_xml import child, line_of, number, refusal_at
from biomarker_science.formats.spectra import Spectra, Spectrum, check_point_count

_AS_CSV = "Export the spectrum as CSV, which holds the software's own m/z."


def read_ciphergen_xml(root: Element) -> Spectra:
    tof = child(root, "tofData")
    counts = _counts(tof)
    start, step = number(child(tof, "tofDataTimeZero")), _positive(tof, "tofDataTimeDelta")
    calibration = child(child(root, "processingParameters"), "massCalibration")
    with np.errstate(all="ignore"):
        mz = _calibrated(start + step * np.arange(len(counts)), calibration)
    if not np.isfinite(mz).all():
        raise refusal_at(calibration, "It gives no finite m/z. Calibrate the spectrum again.")
    spectrum = Spectrum(
        mz,
        counts,
        line_of(root),
        name=root.findtext("sampleProps/sampleName", "").strip(),
        source=root.findtext("spectrumName", "").strip(),
        chip=root.findtext("sampleProps/arrayBarcode", "").strip(),
        spot=root.findtext("sampleProps/spotName", "").strip(),
        scale=_positive(tof, "tofDataMultiplier"),
    )
    return Spectra("Ciphergen XML", [spectrum])


def _counts(tof: Element) -> np.ndarray:
    samples = child(tof, "tofDataSamples")
    declared = int(_positive(tof, "tofDataNumSamples"))
    check_point_count(declared, line_of(samples))
    words = (samples.text or "").split(maxsplit=declared)
    if len(words) != declared or not words:
        found = "more" if len(words) > declared else f"{len(words):,}"
        message = f"The file declares {declared:,} points and holds {found}. Export it again."
        raise refusal_at(samples, message)
    try:
        return np.fromiter(map(int, words), np.int64, declared).astype(np.float64)
    except (ValueError, OverflowError):
        raise refusal_at(samples, "Not all of these are whole counts. Export it again.") from None


def _calibrated(seconds: np.ndarray, calibration: Element) -> np.ndarray:
    """m/z = U (A (t - T0) |t - T0| + B), which keeps rising through t = T0."""
    equation = child(calibration, "massCalibrationEquation")
    if (equation.text or "").strip().lower() != "quadratic":
        raise refusal_at(equation, f"Only Quadratic is read. {_AS_CSV}", equation.text)
    if calibration.findtext("spotCorrectionEnabled", "").strip().lower() in ("true", "1"):
        # Other readers disagree on what the factor does, and a guess would shift every mass.
        factor = child(calibration, "spotCorrectionFactor")
        if number(factor) != 1:
            raise refusal_at(factor, f"Spot correction is not read. {_AS_CSV}", factor.text)
    u, a = (_positive(calibration, f"massCalibration{name}") for name in ("U", "A"))
    b, t0 = (number(child(calibration, f"massCalibration{name}")) for name in ("B", "T0"))
    flight = seconds - t0
    return u * (a * flight * np.abs(flight) + b)


def _positive(parent: Element, tag: str) -> float:
    element = child(parent, tag)
    if (value := number(element)) <= 0:
        raise refusal_at(element, "This must be above 0. Export the file again.", element.text)
    return value
