"""How far cases lie above controls, for each of many features. A row is one person."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from biomarker_science.stats.association import areas

CELLS_AT_ONCE = 4_000_000
# The rows of a stratum's cases, and of its controls.
Sides = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Shifts:
    """NaN where there is no pair. An end is infinite where the data do not bound it.

    is_rough: the estimate would change with what lies beyond a limit of detection.
    """

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    is_rough: np.ndarray


def sides(case: np.ndarray, stratum: np.ndarray | None) -> list[Sides]:
    """Of the strata that have both."""
    stratum = np.zeros(len(case)) if stratum is None else stratum
    each = (stratum == name for name in np.unique(stratum))
    found = [(np.flatnonzero(rows & case), np.flatnonzero(rows & ~case)) for rows in each]
    return [pair for pair in found if all(map(len, pair))]


def pairs(strata: list[Sides]) -> int:
    return sum(len(cases) * len(controls) for cases, controls in strata)


def _sizes(values: np.ndarray, strata: list[Sides]) -> np.ndarray:
    """Cases and controls × strata × features."""
    filled = ~np.isnan(values)
    return np.array([[filled[pair[side]].sum(axis=0) for pair in strata] for side in (0, 1)], float)


def pooled_areas(values: np.ndarray, strata: list[Sides]) -> np.ndarray:
    """The AUC among the pairs of a case and a control that share a stratum."""
    weights = _sizes(values, strata).prod(axis=0)
    each = [
        areas(values[np.r_[cases, controls]], np.arange(len(cases) + len(controls)) < len(cases))
        for cases, controls in strata
    ]
    with np.errstate(invalid="ignore"):
        return np.nansum(weights * each, axis=0) / weights.sum(axis=0)


def hodges_lehmann(
    values: np.ndarray, bound: np.ndarray, strata: list[Sides], confidence: float
) -> Shifts:
    """The median of case minus control over those pairs, with Moses's interval.

    `bound` is -1 where the truth lies below the value, and 1 where above. The estimate takes such
    a value as it stands, while the interval allows for anything beyond it.
    """
    cases, controls = _sizes(values, strata)
    count = (cases * controls).sum(axis=0)
    error = np.sqrt((cases * controls * (cases + controls + 1)).sum(axis=0) / 12)
    outside = np.floor(count / 2 - ndtri((1 + confidence) / 2) * error + 0.5)
    places = np.array([(count - 1) // 2, count // 2, outside - 1, count - outside], dtype=int)
    found = _ordered(values, values, strata, places)
    value, low, high = found[:2].mean(axis=0), found[2], found[3]
    is_rough = np.zeros(len(value), dtype=bool)
    if (some := bound.any(axis=0)).any():
        least = np.where(bound < 0, -np.inf, values)[:, some]
        most = np.where(bound > 0, np.inf, values)[:, some]
        lower = _ordered(least, most, strata, places[:, some])
        upper = _ordered(most, least, strata, places[:, some])
        low[some], high[some] = lower[2], upper[3]
        is_rough[some] = (lower[:2] != upper[:2]).any(axis=0)
    low[outside < 1], high[outside < 1] = -np.inf, np.inf
    return Shifts(value, low, high, is_rough & (count > 0))


def _ordered(
    of_cases: np.ndarray, of_controls: np.ndarray, strata: list[Sides], places: np.ndarray
) -> np.ndarray:
    """The differences at these places, counted from each feature's smallest."""
    found, total = np.empty(places.shape), pairs(strata)
    step = max(CELLS_AT_ONCE // total, 1)
    for start in range(0, places.shape[1], step):
        part = slice(start, start + step)
        one, other = of_cases[:, part].T, of_controls[:, part].T
        differences = np.hstack(
            [(one[:, a, None] - other[:, None, b]).reshape(len(one), -1) for a, b in strata]
        )
        differences.sort(axis=1)
        wanted = places[:, part].T.clip(0, total - 1)
        found[:, part] = np.take_along_axis(differences, wanted, axis=1).T
    return found
