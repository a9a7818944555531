"""Ridge logistic fits of many subsets along a grid of penalties, by Newton's method.

Each maximizes logL - penalty * sum(b ** 2) / 2, with a free intercept.
"""

import math

import numpy as np
from numba import njit

MOST_STEPS = 60
# A fit ends when no coefficient would move by more than this. That last step is still taken.
SMALLEST_STEP = 1e-6
# A pivot this small a share of its diagonal means that the information is singular.
SINGULAR = 1e-10
# Just above a row's log-likelihood at a margin of 0.
EVEN = math.log(0.5) + 1e-9
# Not "ninf" or "nnan": a fit that does not exist is marked by NaN.
_compiled = njit(cache=True, fastmath={"reassoc", "contract", "nsz", "arcp"}, error_model="numpy")


@njit(inline="always")
def _exp_of_minus(a: float) -> float:
    """To 1e-13 for a in [0, 40], where it stops falling. Unlike libm's, it runs on vectors."""
    t = (a if a < 40.0 else 40.0) * (-1 / 256)
    e = 1 / 120 + t * (1 / 720 + t * (1 / 5040 + t * (1 / 40320 + t * (1 / 362880))))
    e = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * e))))
    for _ in range(8):
        e *= e
    return e


@_compiled
def _evaluate(
    z: np.ndarray,
    size: int,
    beta: np.ndarray,
    rows: np.ndarray,
    slope: np.ndarray,
    information: np.ndarray,
) -> tuple[float, float]:
    """Fills logL's slope and the lower information. Returns logL and the sum of wrong margins.

    A row of `z` is a predictor, negated for controls, so that its sum with `beta` is a margin.
    """
    n = z.shape[1]
    for i in range(n):
        rows[0, i] = 0.0
    for j in range(size):
        b = beta[j]
        for i in range(n):
            rows[0, i] += b * z[j, i]
    margin, miss, weight = rows[0], rows[1], rows[2]
    wrong = 0.0
    for i in range(n):
        m = margin[i]
        e = _exp_of_minus(abs(m))
        larger = 1 / (1 + e)
        wrong += m if m < 0 else 0.0
        miss[i] = larger if m < 0 else e * larger
        weight[i] = e * larger * larger
        margin[i] = larger
    # Each factor is at least a half, so 1,000 of them can share one logarithm.
    likelihood = wrong
    for start in range(0, n, 1000):
        part, product = margin[start : start + 1000], 1.0
        for i in range(len(part)):
            product *= part[i]
        likelihood += math.log(product)
    for j in range(size):
        total = 0.0
        for i in range(n):
            total += miss[i] * z[j, i]
        slope[j] = total
        # Two entries a pass. An odd one out spills above the diagonal, or into a spare column.
        for k in range(0, j + 1, 2):
            first = second = 0.0
            for i in range(n):
                weighed = weight[i] * z[j, i]
                first += weighed * z[k, i]
                second += weighed * z[k + 1, i]
            information[j, k], information[j, k + 1] = first, second
    return likelihood, wrong


@_compiled
def _solve(
    information: np.ndarray, size: int, penalty: float, factor: np.ndarray, step: np.ndarray
) -> bool:
    """Turns the penalized slope in `step` into Newton's step, unless the matrix is singular.

    `factor` becomes the Cholesky factor, with its diagonal inverted.
    """
    for j in range(size):
        diagonal = information[j, j] + (penalty if j else 0.0)
        pivot, rest = diagonal, step[j]
        for k in range(j):
            entry = information[j, k]
            for m in range(k):
                entry -= factor[j, m] * factor[k, m]
            entry *= factor[k, k]
            factor[j, k] = entry
            pivot -= entry * entry
            rest -= entry * step[k]
        if not pivot > SINGULAR * diagonal:
            return False
        factor[j, j] = 1 / math.sqrt(pivot)
        step[j] = rest * factor[j, j]
    for j in range(size - 1, -1, -1):
        step[j] *= factor[j, j]
        for k in range(j):
            step[k] -= factor[j, k] * step[j]
    return True


@_compiled
def _variances(factor: np.ndarray, size: int, column: np.ndarray) -> float:
    """The inverse's trace, without the intercept's entry."""
    total = 0.0
    for j in range(1, size):
        for k in range(j, size):
            entry = 1.0 if k == j else 0.0
            for m in range(j, k):
                entry -= factor[k, m] * column[m]
            column[k] = entry * factor[k, k]
            total += column[k] * column[k]
    return total


@_compiled
def _paths(
    signed: np.ndarray,
    members: np.ndarray,
    penalties: np.ndarray,
    null: float,
    z: np.ndarray,
    rows: np.ndarray,
    vectors: np.ndarray,
    information: np.ndarray,
    factor: np.ndarray,
    found: np.ndarray,
) -> None:
    beta, slope, step = vectors[0], vectors[1], vectors[2]
    for subset in range(len(members)):
        size = 0
        for j in range(len(signed)):
            if members[subset, j]:
                for i in range(signed.shape[1]):
                    z[size, i] = signed[j, i]
                beta[size] = 0.0 if size else null
                size += 1
        likelihood, wrong = _evaluate(z, size, beta, rows, slope, information)
        # From the largest penalty down. Each first step reuses the last fit's information.
        for at in range(len(penalties) - 1, -1, -1):
            penalty, reached, settled = penalties[at], -np.inf, False
            for _ in range(MOST_STEPS):
                height = likelihood
                for j in range(1, size):
                    height -= penalty * beta[j] * beta[j] / 2
                if height < reached - 1e-9 * (1 - reached):  # overshot: go half the way back
                    for j in range(size):
                        step[j] /= 2
                        beta[j] -= step[j]
                else:
                    reached = height
                    for j in range(size):
                        step[j] = slope[j] - (penalty * beta[j] if j else 0.0)
                    if not _solve(information, size, penalty, factor, step):
                        break
                    settled = True
                    for j in range(size):
                        settled &= abs(step[j]) < SMALLEST_STEP
                    # No margin is wrong at a start of all zeros either, where none is right.
                    is_separated = wrong == 0 and likelihood > EVEN * signed.shape[1]
                    if settled or (penalty == 0 and is_separated):
                        break
                    for j in range(size):
                        beta[j] += step[j]
                likelihood, wrong = _evaluate(z, size, beta, rows, slope, information)
            if not settled:
                break
            place, last = 0, likelihood
            for j in range(len(signed)):
                if members[subset, j]:
                    found[subset, at, 2 + j] = beta[place] + step[place]
                    last += slope[place] * step[place]
                    place += 1
            found[subset, at, 0] = last
            found[subset, at, 1] = size - 1 - penalty * _variances(factor, size, step)


def paths(
    z: np.ndarray, y: np.ndarray, members: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By subset and penalty: the likelihood ratio, effective df, and intercept and coefficients.

    `z` has standardized columns, a row of `members` marks a subset of them, and `penalties` rise.
    The first two are NaN where there is no finite fit, or no single one.
    """
    n, size, cases = len(y), z.shape[1] + 1, int(y.sum())
    signed = np.ascontiguousarray(np.vstack([np.ones(n), z.T]) * np.where(y, 1.0, -1.0))
    found = np.zeros((len(members), len(penalties), size + 2))
    found[..., :2] = np.nan
    _paths(
        signed,
        np.ascontiguousarray(np.column_stack([np.ones(len(members), bool), members])),
        penalties,
        math.log(cases / (n - cases)),
        np.zeros((size + 1, n)),
        np.zeros((3, n)),
        np.zeros((3, size)),
        np.zeros((size, size + 1)),
        np.zeros((size, size)),
        found,
    )
    null = sum(count * math.log(count / n) for count in (cases, n - cases))
    return 2 * (found[..., 0] - null), found[..., 1], found[..., 2:]
