"""Signs that rows which count as different people are one person's."""

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns, handling
from biomarker_science.analyses.cohort import Cohort
from biomarker_science.analyses.features import HANDLING, Features
from biomarker_science.refusal import Refusal
from biomarker_science.stats.leakage import MOST_CODES

LUCK = 0.001
MOST_ROWS_EACH = 5
# A row's nearest neighbour is set against this one, who is hardly the same person.
STRANGER = 10
PROBES = 300
FEWEST_DIMENSIONS = 3
TWINNED = 0.25


def refuse(cohort: Cohort, measured: Features) -> None:
    if name := _repeating_id(cohort, measured):
        sign = f'"{cohort.data.label(name)}" looks like an ID that several rows share'
    elif _has_twins(measured.values, cohort.case):
        sign = "many rows are nearly identical to another"
    else:
        return
    raise Refusal(
        f"Each row would count as a person, but {sign}. A model that is tested on someone whom it "
        "was trained on looks too good. Name the column that says whose each row is. If every row "
        "is a different person's, name a column with an ID for each row.",
        field="participant",
    )


def _repeating_id(cohort: Cohort, measured: Features) -> str | None:
    """A column of codes, each on a few rows that share their outcome more than luck allows."""
    data, rows = cohort.data, len(cohort.case)
    known = {*columns.present(data, [*HANDLING, *handling.NAMED["Batch"]])}
    known.update(name for name in measured.names if not name.casefold().endswith("id"))
    alike = cohort.case.mean() ** 2 + (~cohort.case).mean() ** 2
    for name in (name for name in data.table.columns if name not in known):
        text = columns.texts(data.table[name])
        distinct = text.nunique()
        if (
            distinct * MOST_ROWS_EACH >= rows
            and alike ** (rows - distinct) < LUCK
            and text.str.fullmatch(r"[\w-]*\d[\w-]*").all()
            and handling.moments(text).isna().all()
            and len(set(zip(text, cohort.case, strict=True))) == distinct
        ):
            return name
    return None


def _has_twins(values: np.ndarray, case: np.ndarray) -> bool:
    """Whether many rows have a neighbour of their class far closer than strangers come."""
    distinct = (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0) + 1
    usable = (distinct > MOST_CODES) & (np.isnan(values).mean(axis=0) <= 0.1)
    if usable.sum() < FEWEST_DIMENSIONS:
        return False
    ranks = pd.DataFrame(values[:, usable]).rank(pct=True).to_numpy()
    x = np.nan_to_num(ranks - np.nanmean(ranks, axis=0))
    probes = np.arange(0, len(x), len(x) // PROBES + 1)
    inner, length = x[probes] @ x.T, (x**2).sum(axis=1)
    # Correlated features count as fewer, and in few dimensions strangers do come close.
    dimensions = length[probes].sum() ** 2 / (inner[:, probes] ** 2).sum()
    if dimensions < FEWEST_DIMENSIONS:
        return False
    distance = np.sqrt((length[probes, None] + length - 2 * inner).clip(0))
    distance[np.arange(len(probes)), probes] = np.inf
    stranger = np.partition(distance, STRANGER - 1, axis=1)[:, STRANGER - 1]
    close = distance.min(axis=1) < min(LUCK ** (1 / dimensions), 0.5) * stranger
    return bool((close & (case[distance.argmin(axis=1)] == case[probes])).mean() > TWINNED)
