"""mzXML: each scan holds big-endian pairs of m/z and intensity."""

from xml.etree.ElementTree import Element

from biomarker_science.formats.packed import binary_array
from biomarker_science.formats.safe_xml import child, count, line_of, refusal_at
from biomarker_science.formats.spectra import (
    FRAGMENTS,
    Spectra,
    Spectrum,
    check_ascending,
    check_point_count,
)

# The values that are read. The first is what a file means by leaving the attribute out.
_ENCODINGS = {
    "precision": ("32", "64"),
    "byteOrder": ("network",),
    "pairOrder": ("m/z-int",),
    "contentType": ("m/z-int",),
    "compressionType": ("none", "zlib"),
}


def read_mzxml(root: Element) -> Spectra:
    run = child(root, "msRun")
    scans = list(run.iter("scan"))
    check_point_count(sum(count(scan, "peaksCount") for scan in scans), line_of(run))
    centroided = any(_is_centroided(step, False) for step in run.findall("dataProcessing"))
    return Spectra("mzXML", [_spectrum(scan, centroided) for scan in scans])


def _is_centroided(element: Element, otherwise: bool) -> bool:
    said = element.get("centroided")
    return otherwise if said is None else said in ("1", "true")


def _spectrum(scan: Element, centroided: bool) -> Spectrum:
    if scan.get("msLevel", "1") != "1":
        raise refusal_at(scan, FRAGMENTS)
    peaks = child(scan, "peaks")
    for attribute, known in _ENCODINGS.items():
        if (said := peaks.get(attribute, known[0])) not in known:
            message = f"Export it with {' or '.join(known)} as its {attribute}."
            raise refusal_at(peaks, message, said)
    pairs = binary_array(
        peaks,
        ">f8" if peaks.get("precision") == "64" else ">f4",
        2 * count(scan, "peaksCount"),
        compressed=peaks.get("compressionType") == "zlib",
    )
    mz, intensity = pairs.reshape(-1, 2).T.copy()
    check_ascending(mz, line_of(peaks))
    return Spectrum(
        mz,
        intensity,
        line_of(scan),
        source=scan.get("num", ""),
        peaks_only=_is_centroided(scan, centroided),
    )
