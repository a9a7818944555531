"""Controls that only a sample sheet names. Those that the export names are judged in `calls`."""

from collections.abc import Sequence

import pandas as pd

from biomarker_science.assay_kind import NEGATIVE_CONTROL, Control, Finding
from biomarker_science.matching import SAMPLE
from biomarker_science.qpcr.names import key
from biomarker_science.qpcr.settings import QpcrSettings

REMEDY = ". Named NTC in the export, it would cost only this target"


def check_controls(
    arrays: pd.DataFrame, controls: Sequence[Control], settings: QpcrSettings, lab: object = None
) -> list[list[Finding]]:
    """Samples were read without knowing of these, so one that comes close rejects its whole run."""
    seen = arrays[(arrays["cq"] < settings.detection_limit) & ~arrays["omitted"]]
    earliest = seen.groupby(["reading", "key"])["cq"].min().to_dict()
    samples = seen[(seen["role"] == SAMPLE) & ~seen["reading"].isin([c.reading for c in controls])]
    means = samples.groupby(["plate", "key", "reading"])["cq"].mean()
    latest = means.groupby(["plate", "key"]).max().to_dict()
    plate_of = arrays.groupby("reading")["plate"].first().to_dict()
    expected = f"Not detected, or {settings.ntc_margin:g} cycles after every sample"

    def finding(control: Control, target: str) -> Finding:
        cq = earliest.get((control.reading, key(target)))
        found = "Not detected" if cq is None else f"Cq {cq:.1f}"
        if control.role != NEGATIVE_CONTROL:
            return Finding(target, "Any result", found, True, {})
        last = latest.get((plate_of[control.reading], key(target)))
        close = cq is not None and last is not None and round(cq - last, 10) < settings.ntc_margin
        return Finding(target, expected, found + REMEDY * close, not close, {})

    return [[finding(control, target) for target in control.analytes] for control in controls]
