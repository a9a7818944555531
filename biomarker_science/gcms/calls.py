"""A code's result: its internal standard's area, and its chromatogram divided by that area."""

from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.gcms.settings import GcmsSettings
from biomarker_science.gcms.standard import find_standard
from biomarker_science.refusal import Refusal
from biomarker_science.traces import Trace

CHROMATOGRAM = "chromatogram"
STATUSES = {
    "measured": "Usable",
    "failed": "Failed",
    "incomplete": "Incomplete",
    "qns": "Failed twice",
}
DETAILS = ["standard_second", "standard_from", "standard_to"]


def _result(scans: pd.DataFrame, settings: GcmsSettings) -> dict[str, Any]:
    times = scans["time"].to_numpy()
    try:
        if times[-1] < 60 * settings.least_minutes:
            raise Refusal(f"The run ends before {settings.least_minutes:g} minutes")
        peak = find_standard(scans, settings)
    except Refusal as refusal:
        blank = dict.fromkeys(["value", *DETAILS], np.nan)
        return {**blank, "status": "failed", "reason": str(refusal), "trace": None}
    return {
        **dict(zip(DETAILS, (peak.second, peak.start, peak.end), strict=True)),
        "value": peak.area,
        "status": "measured",
        "reason": "",
        "trace": Trace(times, scans["total"].to_numpy() / peak.area),
    }


def call(
    arrays: pd.DataFrame, uses: pd.DataFrame, settings: GcmsSettings, lab_settings: object = None
) -> pd.DataFrame:
    rows = arrays.groupby("reading").indices
    results = [_result(arrays.iloc[rows[reading]], settings) for reading in uses["reading"]]
    table = pd.DataFrame(results, columns=["value", "status", "reason", *DETAILS, "trace"])
    return table.assign(
        sample=uses["sample"].to_numpy(),
        analyte=CHROMATOGRAM,
        qualifier="",
        flags="",
        positive=pd.array([None] * len(table), dtype="boolean"),
    )
