"""Columns that tell the outcome too well to be measurements."""

import math

import numpy as np

from biomarker_science.stats.association import areas

NEAR_PERFECT = 0.995
MOST_CODES = 12
# Among many columns and few people, some separate by luck. Such luck must be rarer than this.
LUCK = 0.01


def giveaways(values: np.ndarray, case: np.ndarray, participant: np.ndarray) -> dict[int, str]:
    """How each such column does it, by its place. `values` is NaN where blank."""
    people = [len(np.unique(participant[rows])) for rows in (case, ~case)]
    if not min(people):
        return {}
    blank, found = np.isnan(values), {}
    # Each class's people with a value, in proportion to its rows with one.
    cases, controls = (
        np.rint(n * (~blank[rows]).mean(axis=0)).astype(int)
        for n, rows in zip(people, (case, ~case), strict=True)
    )

    def beyond_luck(first: int, second: int, ways: int) -> bool:
        orders = math.lgamma(first + second + 1) - math.lgamma(first + 1) - math.lgamma(second + 1)
        return math.log(ways * values.shape[1] / LUCK) < orders

    for place in np.flatnonzero(np.abs(areas(values, case) - 0.5) >= NEAR_PERFECT - 0.5):
        if beyond_luck(cases[place], controls[place], 2):
            found[int(place)] = "one cut-off parts all, or almost all, cases from the controls"
    distinct = (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0) + 1
    for place in np.flatnonzero(distinct <= MOST_CODES):
        column = values[:, place]
        shared = np.intersect1d(column[case], column[~case])
        if not len(shared) and beyond_luck(cases[place], controls[place], 2 ** distinct[place]):
            found.setdefault(int(place), "each of its values belongs to cases or to controls alone")
    for rows, name in ((case, "cases"), (~case, "controls")):
        for place in np.flatnonzero(blank[~rows].all(axis=0) & (blank[rows].mean(axis=0) <= 0.5)):
            if beyond_luck(cases[place] + controls[place], people[name == "cases"], 2):
                found[int(place)] = f"only {name} have a value"
    return dict(sorted(found.items()))
