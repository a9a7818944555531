"""Small peak tables and assays, written out."""

import numpy as np
import pandas as pd

from biomarker_science.msa.kind import MSA
from biomarker_science.msa.settings import MsaLabSettings, MsaSettings, default_panel

PANEL = {marker.name: marker for marker in default_panel()}
LAB = MsaLabSettings()
BLANK = {
    "reading": 0,
    "marker": "",
    "dye": "",
    "label": "",
    "size": np.nan,
    "height": np.nan,
    "data_point": np.nan,
    "off_scale": False,
    "edited": False,
    "truncated": False,
}


def assay(*names, **rules):
    least = {"min_called": 1, "min_informative": 1, "mismatch_markers": len(names)}
    return MsaSettings(markers=[PANEL[name] for name in names], **least | rules)


def arrays_of(rows):
    return pd.DataFrame([BLANK | row for row in rows] or [BLANK]).head(len(rows))


def peak_rows(reading, marker, peaks, **columns):
    """`peaks` maps a size, or an allele's label, to a height."""
    shared = {"reading": reading, "marker": marker, **columns}
    return [
        {"label" if isinstance(at, str) else "size": at, "height": float(height), **shared}
        for at, height in peaks.items()
    ] or [shared]


def uses_of(pairs, markers):
    """`pairs` maps a sample to its blood's and its urine's reading, or None."""
    rows = [
        (sample, tube, marker, reading)
        for sample, readings in pairs.items()
        for tube, reading in zip("BU", readings, strict=True)
        for marker in markers
        if reading is not None
    ]
    return pd.DataFrame(rows, columns=["sample", "tube", "analyte", "reading"])


def call_locus(marker, blood, urine, *, more=(), lab=LAB, rules=None, **urine_columns):
    rows = [*peak_rows(0, marker, blood), *peak_rows(1, marker, urine, **urine_columns), *more]
    settings = assay(marker, "D4S243", **rules or {})
    return MSA.call(arrays_of(rows), uses_of({"s": (0, 1)}, [marker]), settings, lab).iloc[0]
