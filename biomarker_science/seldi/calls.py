"""One result and one trace for each code."""

from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.refusal import Refusal
from biomarker_science.seldi.quality import Quality
from biomarker_science.seldi.settings import SeldiSettings
from biomarker_science.seldi.stored import is_peak_list, processed
from biomarker_science.traces import Trace

SCORE = "spectrum"
USABLE, FAILED = "usable", "failed"
STATUSES = {
    USABLE: "Usable",
    FAILED: "Excluded",
    "qns": "Excluded twice",
    "incomplete": "Incomplete",
}
DETAILS = Quality._fields
OVERRIDDEN, RESTORED = "Excluded in review", "Restored in review"


def _result(points: pd.DataFrame, settings: SeldiSettings) -> dict[str, Any]:
    if is_peak_list(points):
        trace = Trace(points["mz"].to_numpy(), points["intensity"].to_numpy(), peaks_only=True)
        if not trace.y.any():
            return {"status": FAILED, "reason": "Every peak's intensity is 0"}
        return {"value": trace.y.mean(), "trace": trace}
    try:
        done = processed(points, settings)
    except Refusal as refusal:
        return {"status": FAILED, "reason": refusal.problems[0].message.removesuffix(".")}
    trace = Trace(done.mz, done.intensity)
    return {"value": done.ion_current, "trace": trace, **done.quality._asdict()}


def call(
    arrays: pd.DataFrame, uses: pd.DataFrame, settings: SeldiSettings, lab_settings: object = None
) -> pd.DataFrame:
    """Each spectrum by itself. `screening` then holds it against the lab's others."""
    usual = {
        "analyte": SCORE,
        "status": USABLE,
        "trace": None,
        **dict.fromkeys(["qualifier", "reason", "flags"], ""),
        **dict.fromkeys(["value", *DETAILS], np.nan),
    }
    readings = arrays.groupby("reading")
    rows = [
        {"sample": sample, **usual, **_result(readings.get_group(reading), settings)}
        for sample, reading in zip(uses["sample"], uses["reading"], strict=True)
    ]
    results = pd.DataFrame(rows, columns=["sample", *usual])
    # An exclusion blanks `value`, and review may yet bring it back.
    return results.assign(
        positive=pd.array([None] * len(results), dtype="boolean"), ion_current=results["value"]
    )


def excluding(results: pd.DataFrame, chosen: Any, reason: Any) -> pd.DataFrame:
    """The chosen rows keep their quality measures, and lose their value."""
    results = results.copy()
    for column, value in {"status": FAILED, "reason": reason, "value": np.nan}.items():
        results.loc[chosen, column] = value
    return results


def regrade(results: pd.DataFrame, overrides: pd.DataFrame, settings: object) -> pd.DataFrame:
    """A person may exclude a spectrum, or restore one that could be processed."""
    to_exclude, to_restore = (
        results["sample"].isin(overrides.loc[overrides["status"] == status, "sample"])
        for status in (FAILED, USABLE)
    )
    results = excluding(results, to_exclude, OVERRIDDEN)
    to_restore &= results["ion_current"].notna()
    results.loc[to_restore, ["status", "reason"]] = USABLE, RESTORED
    results.loc[to_restore, "value"] = results["ion_current"]
    return results
