"""Classifiers of one marker and one threshold, for many markers at once.

`x` has a row for each participant and a column for each marker, with NaN for a blank. An error is
balanced: the mean of the shares of cases and of controls called wrongly, so chance is 0.5.
"""

from typing import NamedTuple

import numpy as np


class Rules(NamedTuple):
    """A case is called where sign * value > sign * threshold."""

    sign: np.ndarray
    threshold: np.ndarray

    def only(self, columns: np.ndarray) -> "Rules":
        return Rules(self.sign[columns], self.threshold[columns])


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def directions(x: np.ndarray, case: np.ndarray) -> np.ndarray:
    """1 where the cases' mean is the higher, -1 the lower, 0 neither; NaN if a group has no value.

    `case` may have a row for each of many labellings.
    """
    known = ~np.isnan(x)
    # From one of its own values, so that a constant marker differs by exactly nothing.
    filled = np.where(known, x - np.fmin.reduce(x, axis=0), 0)
    cases, controls = (
        _ratio(group.astype(float) @ filled, group.astype(float) @ known) for group in (case, ~case)
    )
    return np.sign(np.where(np.isclose(cases, controls, rtol=1e-12, atol=0), 0, cases - controls))


def _best_threshold(values: np.ndarray, case: np.ndarray) -> float:
    """Midway between two neighbours, for cases above it. Of equally good ones, the middle one."""
    levels, level = np.unique(values, return_inverse=True)
    if len(levels) < 2:
        return np.nan
    cases, controls = (
        np.bincount(level[group], minlength=len(levels)).cumsum() for group in (case, ~case)
    )
    # In whole numbers, so that equal errors are equal.
    wrong = (cases * controls[-1] + (controls[-1] - controls) * cases[-1])[:-1]
    best = np.flatnonzero(wrong == wrong.min())
    below = best[len(best) // 2]
    return float(levels[below : below + 2].mean())


def fit(x: np.ndarray, case: np.ndarray) -> Rules:
    """The direction of the means, then the threshold of least error: NaN without a direction."""
    sign, threshold = directions(x, case), np.full(x.shape[1], np.nan)
    for j in np.flatnonzero(np.abs(sign) == 1):
        known = ~np.isnan(x[:, j])
        threshold[j] = sign[j] * _best_threshold(sign[j] * x[known, j], case[known])
    return Rules(sign, threshold)


def errors(rules: Rules, x: np.ndarray, case: np.ndarray) -> np.ndarray:
    """Among those who have a value. NaN where a group has none, or there is no rule."""
    known = ~np.isnan(x) & ~np.isnan(rules.threshold)
    wrong = known & ((rules.sign * x > rules.sign * rules.threshold) != case[:, None])
    cases, controls = known[case].sum(axis=0), known[~case].sum(axis=0)
    weighed = wrong[case].sum(axis=0) * controls + wrong[~case].sum(axis=0) * cases
    return _ratio(weighed, 2 * cases * controls)
