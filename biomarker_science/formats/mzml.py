"""mzML: each spectrum holds two little-endian arrays, described by PSI-MS terms."""

from xml.etree.ElementTree import Element

import numpy as np

from biomarker_science.formats.packed import binary_array
from biomarker_science.formats.safe_xml import child, count, line_of, refusal_at
from biomarker_science.formats.spectra import (
    FRAGMENTS,
    Spectra,
    Spectrum,
    check_ascending,
    check_point_count,
)

_ARRAYS = {"m/z": "MS:1000514", "intensity": "MS:1000515"}
_DTYPES = {"MS:1000521": "<f4", "MS:1000523": "<f8", "MS:1000519": "<i4", "MS:1000522": "<i8"}
_ZLIB, _UNCOMPRESSED = "MS:1000574", "MS:1000576"
_NUMPRESS = {"MS:1002312", "MS:1002313", "MS:1002314"}
_LEVEL, _CENTROID = "MS:1000511", "MS:1000127"
_USED = {*_ARRAYS.values(), *_DTYPES, *_NUMPRESS, _ZLIB, _UNCOMPRESSED, _LEVEL, _CENTROID}

Terms = dict[str, str]


def read_mzml(root: Element) -> Spectra:
    if root.tag == "indexedmzML":
        root = child(root, "mzML")
    listed = child(child(root, "run"), "spectrumList")
    found = listed.findall("spectrum")
    if (declared := count(listed, "count")) != len(found):
        message = f"It declares {declared:,} spectra and holds {len(found):,}. Export it again."
        raise refusal_at(listed, message)
    check_point_count(sum(count(one, "defaultArrayLength") for one in found), line_of(listed))
    groups = {g.get("id", ""): _terms(g, {}) for g in root.iter("referenceableParamGroup")}
    samples = {sample.get("id"): sample.get("name", "") for sample in root.iter("sample")}
    name = samples.get(child(root, "run").get("sampleRef", ""), "")
    return Spectra("mzML", [_spectrum(one, groups, name) for one in found])


def _terms(element: Element, groups: dict[str, Terms]) -> Terms:
    """Values by accession, with those of the groups that the element refers to."""
    terms: Terms = {}
    for reference in element.findall("referenceableParamGroupRef"):
        terms |= groups.get(reference.get("ref", ""), {})
    for term in element.findall("cvParam"):
        if (accession := term.get("accession", "")) in _USED:
            terms[accession] = term.get("value", "")
    return terms


def _spectrum(element: Element, groups: dict[str, Terms], name: str) -> Spectrum:
    terms = _terms(element, groups)
    if terms.get(_LEVEL, "1") != "1":
        raise refusal_at(element, FRAGMENTS)
    mz, intensity = (_array(element, kind, groups) for kind in _ARRAYS)
    check_ascending(mz, line_of(element))
    return Spectrum(
        mz,
        intensity,
        line_of(element),
        name=name,
        source=element.get("id", ""),
        spot=element.get("spotID", ""),
        peaks_only=_CENTROID in terms,
    )


def _array(spectrum: Element, kind: str, groups: dict[str, Terms]) -> np.ndarray:
    for array in spectrum.findall("binaryDataArrayList/binaryDataArray"):
        if _ARRAYS[kind] not in (terms := _terms(array, groups)):
            continue
        dtypes = [_DTYPES[term] for term in terms if term in _DTYPES]
        if len(dtypes) != 1 or _NUMPRESS & set(terms) or not {_ZLIB, _UNCOMPRESSED} & set(terms):
            message = "Export it as 32- or 64-bit numbers, with zlib or no compression."
            raise refusal_at(array, f"This encoding is not read. {message}")
        length = count(spectrum, "defaultArrayLength")
        return binary_array(child(array, "binary"), dtypes[0], length, compressed=_ZLIB in terms)
    raise refusal_at(spectrum, f"It has no {kind} array. Export it again.")
