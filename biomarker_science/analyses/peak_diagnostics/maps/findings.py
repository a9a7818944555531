"""Each participant's spectrum near each peak, in order of collection within their group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from biomarker_science.analyses import handling
from biomarker_science.analyses.cohort import Cohort
from biomarker_science.analyses.dataset import TRACE
from biomarker_science.refusal import Refusal
from biomarker_science.traces import Trace

CELLS = 81
# A peak's height is the highest point within this share of its mass.
WINDOW = 0.002
FEWEST_DATED = 10


@dataclass(frozen=True)
class Group:
    """A row for each participant, from the earliest collected; those with no date come last.

    cells: participants by peaks by `CELLS`. heights: participants by peaks. NaN for no signal.
    """

    name: str
    dates: pd.Series
    cells: np.ndarray
    heights: np.ndarray


@dataclass(frozen=True)
class Trend:
    """One peak's height against collection date in one group. `why` says why there is no test."""

    round: str
    mass: float
    group: str
    people: int
    earlier: float | None = None
    later: float | None = None
    rho: float | None = None
    p: float | None = None
    why: str = ""


def edges(mass: float, span: float) -> np.ndarray:
    return np.linspace(mass * (1 - span / 100), mass * (1 + span / 100), CELLS + 1)


def centres(bounds: np.ndarray) -> np.ndarray:
    return (bounds[:-1] + bounds[1:]) / 2


def highest(trace: Trace, bounds: np.ndarray) -> np.ndarray:
    """Between each two bounds, so that a coarse cell misses no peak. NaN beyond the trace."""
    found = np.full(len(bounds) - 1, np.nan)
    inside = (bounds[0] <= trace.x) & (trace.x < bounds[-1])
    np.fmax.at(found, np.digitize(trace.x[inside], bounds) - 1, trace.y[inside])
    if trace.peaks_only:
        return found
    between = np.interp(centres(bounds), trace.x, trace.y, left=np.nan, right=np.nan)
    return np.where(np.isnan(found), between, found)


def _near(trace: Trace, mass: float, span: float) -> np.ndarray:
    window = mass * np.array([1 - WINDOW, 1 + WINDOW])
    return np.append(highest(trace, edges(mass, span)), highest(trace, window))


def groups(found: Cohort, traces: Sequence[Trace], masses: list[float], span: float) -> list[Group]:
    """Cases first."""
    table = found.data.table
    if not (has := table[TRACE].notna().to_numpy()).any():
        raise Refusal("None of these cases and controls has a usable spectrum.")
    each = (traces[int(number)] for number in table[TRACE][has])
    near = np.array([[_near(trace, mass, span) for mass in masses] for trace in each])
    person = found.participant[has]
    once = pd.DataFrame(near.reshape(len(near), -1)).groupby(person)
    near = once.agg(found.data.combine).to_numpy().reshape(-1, *near.shape[1:])
    dates = pd.Series(pd.NaT, table.index, "datetime64[us]")
    for name in (n for n in handling.COLLECTED if n in table):
        dates = dates.fillna(handling.moments(table[name]))
    about = pd.DataFrame({"control": ~found.case, "group": found.group, "date": dates.to_numpy()})
    about = about[has].groupby(person).min().reset_index(drop=True)
    return [
        Group(str(name), own["date"], near[own.index, :, :-1], near[own.index, :, -1])
        for (_, name), own in about.sort_values("date", kind="stable").groupby(["control", "group"])
    ]


def trend(round: str, group: Group, peak: int, mass: float) -> Trend:
    known = group.dates.notna().to_numpy() & ~np.isnan(group.heights[:, peak])
    day, height = group.dates[known].rank().to_numpy(), group.heights[known, peak]
    about = round, mass, group.name, len(day)
    if len(day) < FEWEST_DATED:
        return Trend(*about, why=f"fewer than {FEWEST_DATED} have both a date and a height")
    if not np.ptp(day) or not np.ptp(height):
        return Trend(*about, why="the dates, or the heights, are all the same")
    # A tie in dates stays on one side.
    is_early = day <= day.mean()
    earlier, later = (float(np.median(height[half])) for half in (is_early, ~is_early))
    rho, p = spearmanr(day, height)
    return Trend(*about, earlier, later, float(rho), float(p))
