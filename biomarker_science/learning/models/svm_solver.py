"""The linear soft-margin SVM, by an augmented Lagrangian method with Newton steps.

It minimizes |w|^2 / 2 + the sum of cost * max(0, 1 - margin), with a free intercept. A step takes
time in proportion to the rows, and a start near the answer needs only a few. SMO, which libsvm
uses, slows sharply when rows outnumber features and the classes overlap.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.linalg import lapack

# Margins are right to within the first. Features whose scales differ by many powers of ten can
# stall short of it, and the second then does; libsvm stops at 1e-3.
TOLERANCE, PASSABLE = 1e-7, 1e-4
ROUNDS, MOST_STEPS, STIFFEST = 20, 200, 1e11
# Leaving one row out moves few others across the margin: about this many for each column.
NEAR_PER_COLUMN = 12
# A start near the answer can bear a stiff first round, in units of the cost.
WARM = 100
# Binary markers put many rows exactly on the plane. Moved by this much, it calls them controls,
# where rounding would otherwise choose.
OFF_THE_PLANE = 100 * TOLERANCE


class Solution(NamedTuple):
    """`plane` is the weights and then the intercept; `dual` has each row's multiplier."""

    plane: np.ndarray
    dual: np.ndarray
    cost: float

    @property
    def is_limited(self) -> bool:
        """If no multiplier reaches the cost, every higher cost has the same solution."""
        return bool(self.dual.max() >= self.cost)


@njit(cache=True, fastmath=True, error_model="numpy")
def _slide(
    raw: np.ndarray,
    along: np.ndarray,
    costs: np.ndarray,
    plane: np.ndarray,
    direction: np.ndarray,
    stiffness: float,
    pulled: float,
) -> bool:
    """Move `plane` and `raw` to the least value on a line. True if no row changed its side."""
    slope, bend = -pulled, 0.0
    for j in range(len(plane) - 1):
        slope += plane[j] * direction[j]
        bend += direction[j] * direction[j]
    low, high, step, crossed = 0.0, 1e12, 1.0, 0
    for attempt in range(60):
        first, second = slope + step * bend, bend
        for i in range(len(raw)):
            moved, cost = raw[i] - step * stiffness * along[i], costs[i]
            first -= along[i] * min(max(moved, 0.0), cost)
            second += stiffness * along[i] * along[i] * ((moved > 0) & (moved < cost))
            crossed += (cost > 0) & (
                ((moved > 0) != (raw[i] > 0)) | ((moved < cost) != (raw[i] < cost))
            )
        if attempt == 0 and not crossed:
            break
        if first > 0:
            high = step
        else:
            low = step
        better = step - first / second if second > 0 else -1.0
        if first == 0 or abs(better - step) <= 1e-6 * step:
            break
        step = better if low < better < high else min((low + high) / 2, 4 * step)
    for i in range(len(raw)):
        raw[i] -= step * stiffness * along[i]
    for j in range(len(plane)):
        plane[j] += step * direction[j]
    return not crossed


def _solve(
    signed: np.ndarray, costs: np.ndarray, start: Solution, stiffness: float, pull: np.ndarray
) -> Solution:
    """`pull` is the sum of multiplier times row over any rows that are held as they are.

    Each round solves a smoothed problem, stiffer than the last, and updates the multipliers.
    """
    plane, dual = start.plane.copy(), np.minimum(start.dual, costs)
    penalized = np.ones(len(plane))
    penalized[-1] = 0
    for tolerance in [TOLERANCE] * ROUNDS + [PASSABLE] * ROUNDS:
        raw = dual + stiffness * (1 - signed @ plane)
        for _ in range(MOST_STEPS):
            free = signed[(raw > 0) & (raw < costs)]
            downhill = np.minimum(np.maximum(raw, 0), costs) @ signed + pull - penalized * plane
            hessian = free.T @ free
            hessian.flat[:: len(plane) + 1] += (penalized if len(free) else 1) / stiffness
            direction = lapack.dposv(hessian.T, downhill / stiffness, lower=1, overwrite_a=1)[1]
            along = signed @ direction
            kept = _slide(raw, along, costs, plane, direction, stiffness, pull @ direction)
            if (kept and len(free)) or np.abs(along).max() < TOLERANCE / 100:
                break
        before, dual = dual, np.minimum(np.maximum(raw, 0), costs)
        if np.abs(dual - before).max() <= tolerance * stiffness:
            return Solution(plane, dual, start.cost)
        stiffness = min(10 * stiffness, STIFFEST)
    raise ArithmeticError("The support vector machine did not converge.")


class Problem:
    """The rows are centred, and their mean squared length is 1."""

    def __init__(self, rows: np.ndarray, y: np.ndarray) -> None:
        self.y, self.sign = y, np.where(y, 1.0, -1.0)
        self.signed = np.column_stack([rows, np.ones(len(y))]) * self.sign[:, None]
        self.no_pull = np.zeros(self.signed.shape[1])

    def solved(self, cost: float, lower: Solution | None = None) -> Solution:
        """On all rows, starting from the solution at a lower cost if there is one."""
        costs = np.full(len(self.y), cost)
        if lower is None:
            start = Solution(self.no_pull, np.zeros(len(costs)), cost)
            return _solve(self.signed, costs, start, cost, self.no_pull)
        if not lower.is_limited:
            return lower._replace(cost=cost)
        start = Solution(lower.plane, lower.dual * (cost / lower.cost), cost)
        return _solve(self.signed, costs, start, WARM * cost, self.no_pull)

    def solved_without(self, out: np.ndarray, whole: Solution) -> Solution:
        costs = np.full(len(self.y), whole.cost)
        costs[out] = 0
        if len(out) == 1 and len(costs) > 2 * NEAR_PER_COLUMN * len(whole.plane):
            whole = self._nearby(costs, whole)
            shortfall = 1 - self.signed @ whole.plane
            too_light = (shortfall > 2 * TOLERANCE) & (whole.dual < costs)
            too_heavy = (shortfall < -2 * TOLERANCE) & (whole.dual > 0)
            if not (too_light | too_heavy).any():
                return whole
        # Without a whole fold, the answer is no longer near.
        stiffness = whole.cost * (WARM if len(out) == 1 else 1)
        return _solve(self.signed, costs, whole, stiffness, self.no_pull)

    def _nearby(self, costs: np.ndarray, whole: Solution) -> Solution:
        """The solution with only the rows nearest their margin free to change, which is a guess."""
        dual = np.minimum(whole.dual, costs)
        room = np.minimum(dual, costs - dual) / whole.cost
        count = NEAR_PER_COLUMN * len(whole.plane)
        near = np.argpartition(np.abs(self.signed @ whole.plane - 1) - room, count)[:count]
        start, dual[near] = whole._replace(dual=dual[near]), 0
        pull, sign = dual @ self.signed, self.sign[near]
        # The two classes' multipliers must balance. If these rows cannot see to it, all may change.
        if not -costs[near][sign > 0].sum() < pull[-1] < costs[near][sign < 0].sum():
            return _solve(self.signed, costs, whole, WARM * whole.cost, self.no_pull)
        part = _solve(self.signed[near], costs[near], start, WARM * whole.cost, pull)
        dual[near] = part.dual
        return part._replace(dual=dual)

    def _breaks(self, weights: np.ndarray) -> np.ndarray:
        """For each row, the intercept that puts it on its margin."""
        return self.sign * (1 - self.signed[:, :-1] @ weights)

    def boundary(
        self, solution: Solution, out: np.ndarray | None = None
    ) -> tuple[np.ndarray, float]:
        """The weights and the intercept. Where a range of intercepts is as good, its middle.

        Where no direction beats calling everyone the same, the weights are 0, not rounding noise.
        """
        weights = solution.plane[:-1]
        weights = weights * (weights @ weights > (100 * TOLERANCE) ** 2)
        breaks, cases = self._breaks(weights), np.count_nonzero(self.y)
        if out is not None:
            breaks[out], cases = np.inf, cases - np.count_nonzero(self.y[out])
        breaks.partition((cases - 1, cases))
        return weights, (breaks[cases - 1] + breaks[cases]) / 2 - OFF_THE_PLANE * weights.any()

    def is_wrong(self, solution: Solution, out: np.ndarray | None = None) -> np.ndarray:
        """Of the rows that the solution left `out`, or else of all rows."""
        rows = slice(None) if out is None else out
        weights, intercept = self.boundary(solution, out)
        score = self.sign[rows] * (self.signed[rows, :-1] @ weights) + intercept
        return (score > 0) != self.y[rows]

    def supports(self, solution: Solution) -> np.ndarray:
        """The rows that bear weight, and the two that bound the intercept."""
        supports, cases = solution.dual > 0, np.count_nonzero(self.y)
        supports[np.argsort(self._breaks(solution.plane[:-1]))[cases - 1 : cases + 1]] = True
        return supports
