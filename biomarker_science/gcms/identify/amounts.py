"""How much of a peak each participant has, and whether cases have more.

Warping can leave a peak a scan early in one group, and stretches it. So an amount is the whole
peak's area in the unwarped run, and never the feature that the model leans on.
"""

from typing import NamedTuple

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.stats import mannwhitneyu

from biomarker_science.learning.engine import area
from biomarker_science.traces import Trace

ALPHA = 0.05
INCREASE, DECREASE, UNCLEAR = "Increase", "Decrease", "Unclear"
# A peak ends within this many seconds of its top: where it has lost all but a share of its height,
# or at a valley after which the signal regains another share.
REACH, LEFT, REGAINED = 30, 0.005, 0.1


class Change(NamedTuple):
    """The medians over participants, and the share of case-control pairs with the case higher."""

    cases: float
    controls: float
    auc: float
    direction: str


def _foot(side: np.ndarray) -> int:
    """How many points from the top, `side[0]`, the peak ends."""
    rises = side - np.minimum.accumulate(side) > REGAINED * (side[0] - side.min())
    side = side[: rises.argmax()] if rises.any() else side
    return int(np.argmax(side - side.min() <= LEFT * (side[0] - side.min())))


def extent(mean: Trace, second: float) -> tuple[float, float]:
    """The start and end of the peak of the mean chromatogram on which this time lies."""
    x, y = mean.x, mean.y
    top = int(np.abs(x - second).argmin())
    while (near := max(top - 1, 0) + int(y[max(top - 1, 0) : top + 2].argmax())) != top:
        top = near
    first, stop = np.searchsorted(x, [x[top] - REACH, x[top] + REACH])
    start, end = top - _foot(y[first : top + 1][::-1]), top + _foot(y[top:stop])
    return min(x[max(min(start, top - 1), 0)], second), max(
        x[min(max(end, top + 1), len(x) - 1)], second
    )


def areas(trace: Trace, bounds: np.ndarray) -> np.ndarray:
    """Between each row's start and end, above the lower of the signal at those two times."""
    so_far = np.interp(bounds, trace.x, cumulative_trapezoid(trace.y, trace.x, initial=0))
    floor = np.interp(bounds, trace.x, trace.y).min(axis=1)
    return np.diff(so_far)[:, 0] - floor * np.diff(bounds)[:, 0]


def change(amounts: np.ndarray, y: np.ndarray) -> Change:
    """`amounts` has one value for each participant, or NaN."""
    amounts, y = amounts[~np.isnan(amounts)], y[~np.isnan(amounts)]
    cases, controls = float(np.median(amounts[y])), float(np.median(amounts[~y]))
    auc = area(amounts, y)
    agree = (cases - controls) * (auc - 0.5) > 0
    if agree and mannwhitneyu(amounts[y], amounts[~y]).pvalue < ALPHA:
        return Change(cases, controls, auc, INCREASE if cases > controls else DECREASE)
    return Change(cases, controls, auc, UNCLEAR)
