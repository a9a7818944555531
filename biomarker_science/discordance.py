"""When two results of one sample conflict, and how narrowly. Light enough for a web process."""

import numpy as np
import pandas as pd

from biomarker_science.assay_kind import Method
from biomarker_science.msa.settings import MsaSettings

HOMOZYGOUS = "non_informative"
CALL, GENOTYPE, NUMBER = "call", "genotype", "number"
SIDES = {"<": -1, "": 0, ">": 1}


def quantities(method: Method) -> list[str]:
    """The analytes whose numbers labs should reproduce. A count of markers is not one, nor is the
    size of a trace.
    """
    if method.features:
        return []
    return [n for n, m in method.measured.items() if method.stands_alone and not m.qualitative]


def are_close(values: np.ndarray, sides: np.ndarray, tolerance: float) -> np.ndarray:
    """Each has a row per sample and two columns. A side is -1 for <, 1 for > and 0 for neither.

    A bound stands for any number beyond it, so it is as close as it could be.
    """
    low = np.where(sides < 0, -np.inf, values).max(axis=1)
    high = np.where(sides > 0, np.inf, values).min(axis=1)
    return low - high <= tolerance * np.abs(values).mean(axis=1) * (1 + 1e-12)


def conflicts(pairs: pd.DataFrame, method: Method, tolerance: float) -> np.ndarray:
    """What differs in each row, or "". Numbers count only where there is no threshold to call by.

    `pairs` has analyte, and positive, status, value and qualifier, each ending in _1 and _2.
    """

    def both(name: str) -> pd.DataFrame:
        return pairs[[f"{name}_1", f"{name}_2"]]

    calls, values = (both(name).astype(float).to_numpy() for name in ("positive", "value"))
    homozygous = (both("status") == HOMOZYGOUS).any(axis=1)
    uncalled = [name for name in quantities(method) if method.measured[name].threshold is None]
    measured = pairs["analyte"].isin(uncalled) & np.isfinite(values).all(axis=1)
    sides = both("qualifier").map(SIDES.__getitem__).to_numpy(int)
    rules = {
        CALL: calls.sum(axis=1) == 1,
        GENOTYPE: homozygous & np.isfinite(calls).any(axis=1),
        NUMBER: measured & ~are_close(values, sides, tolerance),
    }
    return np.select(list(rules.values()), list(rules), "")


def nearest_cutoff(method: Method, analyte: str, value: float) -> float | None:
    """A threshold or, for a ratio, the limit that is nearer by ratio."""
    if isinstance(method.rules, MsaSettings):
        marker = next((m for m in method.rules.markers if m.name == analyte), None)
        if marker:
            return marker.lower if value**2 < marker.lower * marker.upper else marker.upper
    return method.measured[analyte].threshold if analyte in quantities(method) else None
