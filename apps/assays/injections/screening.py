"""A run's internal standard held against its own lab's. One that is far off fails.

The limits follow the lab's runs as they come and go, so the order of uploads does not matter.
"""

import numpy as np
import pandas as pd

from apps.assays import measurements, selectors
from apps.assays.models import Result, Run, Settlement
from apps.core.bulk import text
from apps.randomization.models import Round
from apps.studies.models import Lab
from biomarker_science.gcms.injections import FAR_OFF, usual_areas
from biomarker_science.gcms.kind import GCMS


def _areas(round: Round, lab: Lab) -> tuple["pd.Series[float]", float, float]:
    """By aliquot, the area in the run that is in force; and the limits that these areas set."""
    runs = round.runs.filter(lab=lab, state=Run.State.ACTIVE)
    noted = dict(runs.values_list(text("pk"), "summary__standard_area"))
    codes = round.aliquots.filter(lab=lab).values_list(text("pk"), flat=True)
    uses = measurements.in_force(measurements.uses_of(list(codes))).values()
    areas = pd.Series({use.sample: noted[use.run] for use in uses}, dtype=float).dropna()
    return areas, *usual_areas(areas, round.method.rules.most_area_fold)


def _overridden(round: Round, lab: Lab, called: pd.DataFrame) -> np.ndarray:
    """A run that a person has failed keeps its call. Else the decision would lapse as the median
    moved, and the run be back in use once it moved again."""
    standing = Settlement.objects.filter(
        aliquot__round=round, aliquot__lab=lab, state=Settlement.State.OVERRIDDEN
    )
    areas = dict(standing.values_list(text("aliquot"), "decision__automatic_value"))
    return np.isclose(called["sample"].map(areas).astype(float), called["value"], 1e-6, 0)


def apply(round: Round, lab: Lab, called: pd.DataFrame) -> pd.DataFrame:
    """`called`, with these failures. The caller holds the round."""
    if round.method.name != GCMS.name or called.empty:
        return called
    _, least, most = _areas(round, lab)
    far = (called["value"] < least) | (called["value"] > most)
    far, called = far & ~_overridden(round, lab, called), called.copy()
    called.loc[far, ["status", "reason"]] = Result.FAILED, FAR_OFF
    called.loc[far, "value"] = np.nan
    return called


def refresh(round: Round, lab: Lab) -> set[str]:
    """After a lab's calls, the codes that the limits as they now stand may judge otherwise."""
    if round.method.name != GCMS.name:
        return set()
    areas, least, most = _areas(round, lab)
    far = set(areas.index[~areas.between(least, most)])
    rows = selectors.current_results(round).filter(aliquot__lab=lab)
    return {
        code
        for code, status, reason in rows.values_list(text("aliquot"), "status", "reason")
        if (code in far) != (reason == FAR_OFF)
        # Whether a failure is the second also turns on the area in an earlier run.
        or status in (Result.FAILED, Result.QNS)
    }
