"""An uploaded run: a row per scan, and what the charts of drift and carry-over need of it."""

from dataclasses import replace
from typing import Any

from biomarker_science.assay_kind import RunFile
from biomarker_science.design.layouts import BLANK
from biomarker_science.formats import andi
from biomarker_science.gcms.settings import InternalStandard
from biomarker_science.gcms.standard import find_standard, other_signal
from biomarker_science.gcms.traces import by_scan
from biomarker_science.refusal import Refusal


def read(data: bytes, name: str, settings: InternalStandard | None = None) -> RunFile:
    run = andi.read(data, name)
    if settings is None:
        return run
    scans = by_scan(run.arrays, settings.mz, settings.tolerance)
    found: dict[str, Any] = {"other_signal": other_signal(scans, settings)}
    try:
        peak = find_standard(scans, settings)
        found |= {"standard_area": peak.area, "standard_second": peak.second}
    except Refusal as refusal:
        # A fibre blank holds no standard, and a file without masses has its remark already.
        if run.summary["role"] != BLANK and scans["ion"].notna().any():
            found["remarks"] = [*run.summary["remarks"], f"{refusal}."]
    return replace(run, arrays=scans, summary=run.summary | found)
