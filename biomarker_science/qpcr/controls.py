"""No-template controls. `calls` holds each sample against them, target by target."""

from collections.abc import Collection, Sequence

import pandas as pd

from biomarker_science.assay_kind import NEGATIVE_CONTROL, Control, Finding
from biomarker_science.qpcr.names import key
from biomarker_science.qpcr.settings import QpcrSettings

COST = ". On its plate this target is flagged, or fails where a sample comes too close"


def with_controls(wells: pd.DataFrame, named: Collection[int] = ()) -> pd.DataFrame:
    """Each well gets its plate's earliest control, so that a sample is called from its own alone.

    `named` are readings that are no-template controls though the export does not say so.
    """
    roles = wells["role"].mask(wells["reading"].isin(named), NEGATIVE_CONTROL)
    in_ntc = wells["cq"].where((roles == NEGATIVE_CONTROL) & ~wells["omitted"])
    earliest = in_ntc.groupby([wells["plate"], wells["key"]]).transform("min")
    return wells.assign(role=roles, ntc_cq=earliest)


def check_controls(
    arrays: pd.DataFrame, controls: Sequence[Control], settings: QpcrSettings, lab: object = None
) -> list[list[Finding]]:
    """What the controls that only a sample sheet names have shown. None rejects its run."""
    seen = arrays[(arrays["cq"] < settings.detection_limit) & ~arrays["omitted"]]
    earliest = seen.groupby(["reading", "key"])["cq"].min().to_dict()

    def finding(control: Control, target: str) -> Finding:
        cq = earliest.get((control.reading, key(target)))
        is_negative = control.role == NEGATIVE_CONTROL
        found = "Not detected" if cq is None else f"Cq {cq:.1f}{COST * is_negative}"
        expected = "Judged target by target" if is_negative else "Any result"
        return Finding(target, expected, found, True, {})

    return [[finding(control, target) for target in control.analytes] for control in controls]
