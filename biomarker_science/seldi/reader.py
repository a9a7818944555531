"""Any file of spectra or peaks, told apart by its content."""

import re
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from biomarker_science.assay_kind import RunFile
from biomarker_science.formats import peak_tables, spectrum_columns
from biomarker_science.formats.ciphergen_xml import read_ciphergen_xml
from biomarker_science.formats.delimited import read_delimited
from biomarker_science.formats.mzml import read_mzml
from biomarker_science.formats.mzxml import read_mzxml
from biomarker_science.formats.packed import gunzipped
from biomarker_science.formats.roles import roles
from biomarker_science.formats.safe_xml import is_xml, read_xml, refusal_at
from biomarker_science.formats.spectra import Spectra, check_point_count, check_table_size
from biomarker_science.formats.spectrum_columns import INTENSITY, MASS, first_of
from biomarker_science.formats.spreadsheet import is_workbook, read_workbook
from biomarker_science.formats.table import Table, naming, normalize
from biomarker_science.refusal import Problem, Refusal
from biomarker_science.seldi.stored import prepared

_XML_READERS = {
    "spectrum": read_ciphergen_xml,
    "mzML": read_mzml,
    "indexedmzML": read_mzml,
    "mzXML": read_mzxml,
}
_EXPECTED = (*MASS, *INTENSITY, *peak_tables.SAMPLE, *peak_tables.SPECTRUM)
_COUNTER = re.compile(r"[\d.]+|(\w+=\d+ ?)+")
_EXTENSION = re.compile(r"(\.(csv|tsv|txt|xlsx?|xml|mzml|mzxml))?(\.gz)?$", re.IGNORECASE)


def read_spectra(data: bytes, name: str) -> Spectra:
    """`name` is for messages."""
    with naming(name):
        data = gunzipped(data)
        found = _from_xml(data) if is_xml(data) else _from_table(data, name)
        if not found.spectra:
            raise Refusal("The file holds no spectra. Export it again.")
        return found


def read(data: bytes, name: str, settings: Any = None) -> RunFile:
    """A reading for each spectrum, with `spot`, `scale` and `peaks_only`; `plate` is its chip.

    The arrays are `reading`, `mz`, `intensity` and, where a table numbers its peaks, `peak`.
    With `settings` they are those of `stored.prepared` instead.
    """
    found = read_spectra(data, name)
    spectra = found.spectra
    names = [one.name or _EXTENSION.sub("", name, count=1) for one in spectra]
    readings = pd.DataFrame(
        {
            "name": names,
            "source": _sources([one.source for one in spectra], names),
            "group": "",
            "plate": [one.chip for one in spectra],
            "role": roles(pa.array(names), pa.array([""] * len(names))),
            **{
                key: [getattr(one, key) for one in spectra]
                for key in ("line", "spot", "scale", "peaks_only")
            },
        }
    )
    columns = {"reading": np.repeat(np.arange(len(spectra)), [len(one.mz) for one in spectra])}
    for key in ("mz", "intensity", "peak"):
        if getattr(spectra[0], key) is not None:
            columns[key] = np.concatenate([getattr(one, key) for one in spectra])
    with np.errstate(all="ignore"):
        total = float(columns["intensity"].sum())
    if not np.isfinite(total):
        raise Refusal("The intensities are too large to add up. Export it again.", source=name)
    summary = {
        "layout": found.layout,
        "spectra": len(spectra),
        "points": found.axis_points or len(columns["mz"]),
        "intensity_sum": total,
        "intensity_max": float(columns["intensity"].max()),
        "mz_min": float(columns["mz"].min()),
        "mz_max": float(columns["mz"].max()),
    }
    where_present = {
        "chips": sorted({one.chip for one in spectra} - {""}),
        "spots": sorted({one.spot for one in spectra} - {""}),
        "ignored_columns": found.ignored_columns,
    }
    summary |= {key: values for key, values in where_present.items() if values}
    if not settings:
        return RunFile(found.layout, readings, pd.DataFrame(columns, copy=False), summary)
    del columns  # It is as large as what is made next.
    with naming(name):
        return RunFile(found.layout, readings, prepared(spectra, settings), summary)


def remarks(summary: dict[str, Any]) -> list[str]:
    """A mistyped mass at either end of a wide table would otherwise be lost unseen."""
    unread = summary.get("ignored_columns")
    return [f"Columns that are not read: {', '.join(unread[:20])}."] if unread else []


def _sources(sources: list[str], names: list[str]) -> list[str]:
    """A sample sheet looks these up before the names, so spectrum 3 must not pass for sample 3."""
    taken = {name.casefold() for name in names}
    return [
        f"#{source} of {name}"
        if source != name and (_COUNTER.fullmatch(source) or source.casefold() in taken)
        else source
        for source, name in zip(sources, names, strict=True)
    ]


def _from_xml(data: bytes) -> Spectra:
    root = read_xml(data)
    if root.tag not in _XML_READERS:
        raise refusal_at(root, "This is not Ciphergen XML, mzML or mzXML. Export one of those.")
    return _XML_READERS[root.tag](root)


def _from_table(data: bytes, name: str) -> Spectra:
    check_table_size(data)
    expected = set(map(normalize, _EXPECTED))
    is_text = not is_workbook(data)
    grid = read_delimited(data, expected) if is_text else read_workbook(data, expected, None)
    table = Table(name, peak_tables.with_distinct_masses(grid))
    if not len(table):
        raise Refusal([Problem("There are no rows below the header.", table.header_line)])
    check_point_count(len(table) * (len(table.headers) - 1), table.header_line)
    if is_text:
        _check_ending(table, data)
    mass, intensity = first_of(table, MASS), first_of(table, INTENSITY)
    if len(table.headers) == 2 and table.columns[1].startswith("intensity"):
        intensity = table.headers[1]  # with its unit, which is no sample's name
    if mass and intensity:
        if peak_tables.naming_columns(table):
            return peak_tables.read_long_peaks(table, mass, intensity)
        return spectrum_columns.read_two_columns(table, mass, intensity)
    if mass == table.headers[0] and not peak_tables.naming_columns(table):
        return spectrum_columns.read_column_per_spectrum(table, table.headers[0])
    masses = peak_tables.mass_headers(table)
    # Two columns are a spectrum that lacks its header, and may start below m/z 0.
    if 2 <= len(masses) < len(table.headers):
        return peak_tables.read_wide_peaks(table, masses)
    message = (
        'These are not the headers of spectra or peaks. A spectrum needs "M/Z" and "Intensity" '
        'above its two columns; several spectra need "M/Z" first. A peak table needs "Spectrum" '
        "too, or else a column of names and masses as its other headers."
    )
    raise Refusal([Problem(message, table.header_line, None, ", ".join(table.headers)[:80])])


def _check_ending(table: Table, data: bytes) -> None:
    """Text declares no length. A cut shows as an unended line with a short last cell."""
    if data[-8:].rstrip(b"\0\x1a ").endswith((b"\n", b"\r")):
        return
    *above, last = table.text(table.headers[-1])[-21:].to_pylist()
    if above and len(last) < median_low(map(len, above)):
        message = (
            "The file seems cut short in this row. Copy or export it again. If the row is whole, "
            "add a line break after it."
        )
        raise Refusal([Problem(message, int(table.lines[-1]))])
