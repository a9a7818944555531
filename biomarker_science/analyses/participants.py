"""A value for each participant and feature, for analyses that take the features one by one."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns, features
from biomarker_science.analyses.classifier import evenness
from biomarker_science.analyses.cohort import Cohort
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import OutcomeSettings
from biomarker_science.formats.table import normalize
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed

SIGNS = {-1: ["<", "≤", "<="], 1: [">", "≥", ">="]}


@dataclass(frozen=True)
class Readings:
    """`bound` is -1 where the truth lies below the value, as for a non-detect, and 1 above it."""

    values: np.ndarray
    bound: np.ndarray

    @property
    def ranked(self) -> np.ndarray:
        """Values beyond a limit tie at that end, wherever their own limit was."""
        return np.where(self.bound == 0, self.values, np.copysign(np.inf, self.bound))


def measurements(cohort: Cohort, settings: OutcomeSettings, named: list[str]) -> features.Features:
    """Even one that parts the groups cleanly: taken one by one, it cannot spoil the others."""
    found = features.select(replace(cohort, case=np.zeros_like(cohort.case)), settings, named)
    if not found.names:
        raise Refusal("The table has no other column of numbers. Name some.", field="features")
    return found


def bounds(data: Dataset, names: list[str]) -> np.ndarray:
    """From each feature's column of qualifiers, if it has one."""
    # Exactly as the portal or a file spells it: a loose match would take miR-432's for miR-432#.
    endings, present = ("_qualifier", normalize("_qualifier")), set(data.table.columns)
    found = [next((n + end for end in endings if n + end in present), None) for n in names]
    places = [place for place, name in enumerate(found) if name]
    cells = pd.Series(data.table[[name for name in found if name]].to_numpy(object).ravel())
    bound = np.zeros((len(data.table), len(names)), dtype=np.int8)
    for side, signs in SIGNS.items():
        bound[:, places] += side * cells.isin(signs).to_numpy().reshape(len(bound), len(places))
    return bound


def one_each(cohort: Cohort, rows: np.ndarray, what: str, way_out: str) -> np.ndarray:
    """Each participant's entry of `rows`, which must be the same in all their rows."""
    first = np.unique(cohort.participant, return_index=True)[1]
    if len(mixed := np.unique(cohort.participant[rows != rows[first][cohort.participant]])):
        assert cohort.participant_column
        ids = columns.texts(cohort.data.table[cohort.participant_column]).iloc[first[mixed]]
        raise Refusal(f"More than one {what} for {listed(ids)}. {way_out}")
    return rows[first]


def groups(cohort: Cohort, *, apart: bool) -> np.ndarray:
    """Each participant's outcome group, or only whether they are among the cases."""
    names = cohort.group if apart else np.where(cohort.case, "Cases", "Controls")
    way_out = "A participant counts once, so keep one visit with a row filter, such as visit=1."
    return one_each(cohort, names, "outcome", way_out)


def combined(cohort: Cohort, rows: Readings) -> tuple[Readings, list[str]]:
    """With what to say of it. A limit is never averaged with a measured value."""
    bound = np.where(np.isnan(rows.values), 0, rows.bound)
    if not cohort.repeated:
        order = np.argsort(cohort.participant)
        return Readings(rows.values[order], bound[order]), []

    def each(cells: np.ndarray, how: str) -> np.ndarray:
        return pd.DataFrame(cells).groupby(cohort.participant).agg(how).to_numpy(float)

    said = [
        f"The {len(cohort.case):,} samples are from {cohort.participants:,} participants, who "
        "each count once."
    ]
    values = rows.values
    if (extra := evenness.surplus(cohort)).any():
        values = np.where(extra[:, None], np.nan, values)
        said.append(
            "Cases and controls differ in their number of samples, and an average of more varies "
            f"less. So everyone gives equally many, and {extra.sum():,} later ones were not used."
        )
    filled = ~np.isnan(values)
    below, above, total = (each(filled & c, "sum") for c in (bound < 0, bound > 0, filled))
    beyond = (below + above == total) & (total > 0)
    side = np.where(beyond, np.where(below >= above, -1, 1), 0)
    alike = np.where(bound == side[cohort.participant], values, np.nan)
    # The mean of equal values can miss them by a bit, which would break a tie.
    least, most = each(alike, "min"), each(alike, "max")
    return Readings(np.where(least == most, least, each(alike, cohort.data.combine)), side), said
