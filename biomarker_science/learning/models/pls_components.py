"""Partial least squares with one response, for every fold at once.

PLS with k components is k steps of conjugate gradients on X'X b = X'y, and its weights are the
successive residuals. A fold's X'X is everyone's less its own rows' part. The columns are turned
once so that everyone's is tridiagonal; after that no step needs a matrix product.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.linalg import lapack

# A fold has no further component once its covariance with the response, or the variance along
# the next direction, is this small a share of what it could be.
NO_COVARIANCE, NO_VARIANCE = 1e-12, 1e-15


class Components(NamedTuple):
    """A column for each component. Components that the data do not have are zero.

    held_out: each row's prediction without its fold, by the components up to this one.
    weights, steps: of the model on all rows. Its coefficients are the running sum of the steps.
    """

    held_out: np.ndarray
    weights: np.ndarray
    steps: np.ndarray


@njit(cache=True, fastmath=True, error_model="numpy")
def _folds(
    x: np.ndarray,
    y: np.ndarray,
    starts: np.ndarray,
    covariance: np.ndarray,
    diagonal: np.ndarray,
    beside: np.ndarray,
    floors: np.ndarray,
    added: np.ndarray,
    weights: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Fills `added` with the intercept's and then each component's part of each prediction.

    `x` and `y` are centred and in order of fold. `weights` and `steps` end as the last fold's.
    """
    (n, width), count = x.shape, len(steps)
    s, u, mean, padded = np.empty(width), np.empty(width), np.empty(width), np.zeros(width + 2)
    r = padded[1:-1]
    for fold in range(len(starts) - 1):
        first, last = starts[fold], starts[fold + 1]
        trained, y_mean, size = n - last + first, 0.0, 0.0
        for j in range(width):
            mean[j], s[j] = 0, covariance[j]
        for i in range(first, last):
            y_mean -= y[i] / trained
            for j in range(width):
                mean[j] -= x[i, j] / trained
                s[j] -= x[i, j] * y[i]
        for i in range(first, last):
            added[i, 0] = y_mean
        for j in range(width):
            r[j] = s[j] = s[j] - trained * y_mean * mean[j]
            size += s[j] * s[j]
        weights.fill(0)
        # s is the residual, r the direction, and u the fold's X'X times r.
        for k in range(count):
            length = centre = variance = left = 0.0
            for j in range(width):
                length += r[j] * r[j]
                centre += mean[j] * r[j]
                u[j] = beside[j] * padded[j] + diagonal[j] * r[j] + beside[j + 1] * padded[j + 2]
            for i in range(first, last):
                along = 0.0
                for j in range(width):
                    along += x[i, j] * r[j]
                for j in range(width):
                    u[j] -= along * x[i, j]
                added[i, k + 1] = along - centre
            for j in range(width):
                u[j] -= trained * centre * mean[j]
                variance += u[j] * r[j]
            step = size / variance if size > floors[0] and variance > floors[1] * length else 0.0
            for i in range(first, last):
                added[i, k + 1] *= step
            if step == 0:
                break
            shrink = 1 / np.sqrt(size)
            for j in range(width):
                weights[k, j] = s[j] * shrink
                s[j] -= step * u[j]
            if first == last:
                for j in range(width):
                    steps[k, j] = step * r[j]
            # Rounding would let earlier components creep back. Four at a time is twice as fast.
            for e in range(0, k + 1, 4):
                w0, w1, w2, w3 = weights[e], weights[e + 1], weights[e + 2], weights[e + 3]
                a = b = c = d = 0.0
                for j in range(width):
                    a += w0[j] * s[j]
                    b += w1[j] * s[j]
                    c += w2[j] * s[j]
                    d += w3[j] * s[j]
                for j in range(width):
                    s[j] -= a * w0[j] + b * w1[j] + c * w2[j] + d * w3[j]
            for j in range(width):
                left += s[j] * s[j]
            for j in range(width):
                r[j] = s[j] + left / size * r[j]
            size = left


def _tridiagonal(scatter: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A rotation, and the diagonal and off-diagonal (between zeros) of the rotated matrix."""
    turn, beside = np.eye(len(scatter)), np.zeros(len(scatter) + 1)
    if len(scatter) == 1:
        return turn, scatter[0], beside
    room = 32 * len(scatter)
    packed, diagonal, beside[1:-1], tau, _ = lapack.dsytrd(scatter.T, lower=1, lwork=room)
    turn[1:, 1:] = lapack.dorgqr(packed[1:, :-1], tau, lwork=room)[0]
    return turn, diagonal, beside


def components(x: np.ndarray, y: np.ndarray, fold: np.ndarray, count: int) -> Components:
    """`x` is centred. Each fold is centred again on its own training rows."""
    turn, diagonal, beside = _tridiagonal(x.T @ x)
    order, share = np.argsort(fold, kind="stable"), np.count_nonzero(y) / len(y)
    x, y = x[order] @ turn, y[order] - share
    # One more fold leaves nobody out.
    starts = np.searchsorted(fold[order], np.arange(fold.max() + 3))
    floors = diagonal.sum() * np.array([NO_COVARIANCE**2 * (y @ y), NO_VARIANCE])
    added, held_out = np.zeros((len(y), count + 1)), np.empty((len(y), count))
    weights, steps = np.empty((count + 3, len(turn))), np.zeros((count, len(turn)))
    _folds(x, y, starts, y @ x, diagonal, beside, floors, added, weights, steps)
    held_out[order] = share + added.cumsum(axis=1)[:, 1:]
    return Components(held_out, turn @ weights[:count].T, turn @ steps.T)
