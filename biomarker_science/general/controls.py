"""The controls that a table has. A general assay need not have any."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.assay_kind import POSITIVE_CONTROL, Control, Finding
from biomarker_science.general.calls import STATUSES, combine
from biomarker_science.general.settings import Analyte, GeneralSettings


def _expectation(role: str, analyte: Analyte, result: Any) -> tuple[str, bool]:
    low, high = analyte.control_low, analyte.control_high
    if role == POSITIVE_CONTROL and (low, high) != (None, None):
        limits = [f"{w} {x:g}" for w, x in (("at least", low), ("at most", high)) if x is not None]
        enough = low is None or (result.value >= low and result.qualifier != "<")
        within = high is None or (result.value <= high and result.qualifier != ">")
        return ", ".join(limits).capitalize(), bool(enough and within)
    # Where disease lowers a value, a blank is on the positive side and proves nothing by it.
    if analyte.positive_from is not None and analyte.direction == "higher":
        wanted = "positive" if role == POSITIVE_CONTROL else "negative"
        return STATUSES[wanted], result.status == wanted
    return "Any value", not np.isnan(result.value)


def _finding(role: str, analyte: Analyte, result: Any) -> Finding:
    expected, passed = _expectation(role, analyte, result)
    if analyte.is_qualitative or np.isnan(result.value):
        return Finding(analyte.name, expected, STATUSES[result.status], passed, {})
    found = f"{result.qualifier}{result.value:g} {analyte.unit}".strip()
    charted = role == POSITIVE_CONTROL and not result.qualifier
    values = {analyte.unit or "Value": float(result.value)} if charted else {}
    return Finding(analyte.name, expected, found, passed, values)


def check_controls(
    arrays: pd.DataFrame, controls: Sequence[Control], settings: GeneralSettings, lab: object = None
) -> list[list[Finding]]:
    if not controls:
        return []
    results = combine(arrays[arrays["reading"].isin([c.reading for c in controls])], settings)
    return [
        [_finding(role, settings.by_name[name], results.loc[reading]) for name in analytes]
        for reading, role, analytes in controls
    ]
