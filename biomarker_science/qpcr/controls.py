"""Controls that only a sample sheet names. Those that the export names are judged in `calls`."""

from collections.abc import Sequence

import pandas as pd

from biomarker_science.assay_kind import NEGATIVE_CONTROL, Control, Finding
from biomarker_science.qpcr.names import key
from biomarker_science.qpcr.settings import QpcrSettings

CLEAN = "Not detected. Named NTC in the export, it would cost only this target"


def check_controls(
    arrays: pd.DataFrame, controls: Sequence[Control], settings: QpcrSettings, lab: object = None
) -> list[list[Finding]]:
    """Samples were read without knowing of these, so one that amplified rejects its whole run."""
    seen = arrays[(arrays["cq"] < settings.detection_limit) & ~arrays["omitted"]]
    earliest = seen.groupby(["reading", "key"])["cq"].min().to_dict()

    def finding(control: Control, target: str) -> Finding:
        cq = earliest.get((control.reading, key(target)))
        found = "Not detected" if cq is None else f"Cq {cq:.1f}"
        if control.role == NEGATIVE_CONTROL:
            return Finding(target, found if cq is None else CLEAN, found, cq is None, {})
        return Finding(target, "Any result", found, True, {})

    return [[finding(control, target) for target in control.analytes] for control in controls]
