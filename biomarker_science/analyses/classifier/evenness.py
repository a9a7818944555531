"""How much was measured of someone must not tell a model their outcome."""

import numpy as np
import pandas as pd
from scipy.stats import hypergeom, mannwhitneyu

from biomarker_science.analyses import columns, handling
from biomarker_science.analyses.cohort import Cohort

ALPHA = 0.05
# A refusal by luck costs more than a sample or a feature left out by luck.
ALPHA_TO_REFUSE = 0.01


def differs(amount: np.ndarray, y: np.ndarray, alpha: float = ALPHA) -> bool:
    """Whether an amount for each participant goes with outcome. NaN is passed over."""
    known = ~np.isnan(amount)
    cases, controls = amount[known & y], amount[known & ~y]
    if not (len(cases) and len(controls) and np.ptp(amount[known])):
        return False
    return bool(mannwhitneyu(cases, controls, method="asymptotic").pvalue < alpha)


def outcomes(cohort: Cohort) -> np.ndarray:
    return cohort.case[np.unique(cohort.participant, return_index=True)[1]]


def in_time(cohort: Cohort) -> np.ndarray:
    """The rows' places by date, visit number and replicate, and then as the table has them."""
    data = cohort.data
    keys = [
        pd.to_numeric(data.table[name], "coerce")
        for name in columns.present(data, ("visit", "replicate"))
    ]
    if dated := handling.fullest(data, handling.COLLECTED):
        keys.insert(0, handling.moments(data.table[dated]))
    ranks = [key.rank(na_option="bottom").to_numpy(float) for key in reversed(keys)]
    return np.lexsort([np.arange(len(cohort.case)), *ranks])


def surplus(cohort: Cohort) -> np.ndarray:
    """The rows to do without, if one class has more. A mean of more rows varies less."""
    rows, extra = np.bincount(cohort.participant), np.zeros(len(cohort.case), dtype=bool)
    if differs(rows, outcomes(cohort)):
        order = in_time(cohort)
        person = pd.Series(cohort.participant[order])
        extra[order] = person.groupby(person).cumcount() >= rows.min()
    return extra


def unevenly_filled(values: np.ndarray, cohort: Cohort) -> np.ndarray:
    """The features whose means would rest on more values in one class, for blanks in the other."""
    blank = np.isnan(values)
    uneven = np.zeros(values.shape[1], dtype=bool)
    if not (cohort.repeated and len(gaps := np.flatnonzero(blank.any(axis=0)))):
        return uneven
    filled = pd.DataFrame(~blank[:, gaps]).groupby(cohort.participant).sum()
    filled, y = filled.where(filled > 0), outcomes(cohort)
    uneven[gaps] = differs(filled.mean(axis=1).to_numpy(), y) or [
        differs(column, y, ALPHA / len(gaps)) for column in filled.to_numpy(float).T
    ]
    return uneven


def first_only(values: np.ndarray, cohort: Cohort, which: np.ndarray) -> np.ndarray:
    """With only each participant's first value of these features."""
    order, values = in_time(cohort), values.copy()
    cells = np.ix_(order, np.flatnonzero(which))
    so_far = pd.DataFrame(~np.isnan(values[cells])).groupby(cohort.participant[order]).cumsum()
    values[cells] = np.where(so_far > 1, np.nan, values[cells])
    return values


def telling(blank: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The features blank more often in one class: Fisher's test, with Bonferroni's correction."""
    total, of_cases = blank.sum(axis=0), blank[y].sum(axis=0)
    found = (total > 0) & (total < len(y))
    if tests := int(found.sum()):
        luck, seen = hypergeom(len(y), total[found], y.sum()), of_cases[found]
        found[found.copy()] = 2 * np.minimum(luck.cdf(seen), luck.sf(seen - 1)) < ALPHA / tests
    return found
