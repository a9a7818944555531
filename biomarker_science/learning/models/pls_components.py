"""Partial least squares with one response, for every fold at once.

PLS with k components is k steps of conjugate gradients on X'X b = X'y, and its weights are the
successive residuals. A fold's X'X is everyone's less its own rows' part, so the folds share one
matrix product for each component, and leaving one out costs no more than a row's length squared.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

# Folds advance in blocks whose weights fit in the processor's cache.
BLOCK = 32
# A fold has no further component once its covariance with the response has shrunk this far.
EXHAUSTED = 1e-12


class Components(NamedTuple):
    """A column for each component, or for each number of components.

    held_out: each row's prediction by the model without its fold, less the mean of y.
    weights, steps: of the model on all rows. Its coefficients are the running sum of the steps.
    Components that the data do not have are zero.
    """

    held_out: np.ndarray
    weights: np.ndarray
    steps: np.ndarray


@njit(cache=True, fastmath=True, error_model="numpy")
def _advance(
    x: np.ndarray,
    starts: np.ndarray,
    component: int,
    product: np.ndarray,
    direction: np.ndarray,
    residual: np.ndarray,
    mean: np.ndarray,
    weights: np.ndarray,
    floors: np.ndarray,
    added: np.ndarray,
    steps: np.ndarray,
) -> None:
    """One more component for each fold of a block. `product` is `direction` times everyone's X'X."""
    n, width = x.shape
    for fold in range(len(direction)):
        u, r, s, m, w = product[fold], direction[fold], residual[fold], mean[fold], weights[fold]
        first, last = starts[fold], starts[fold + 1]
        size = length = centre = 0.0
        for j in range(width):
            size += s[j] * s[j]
            length += r[j] * r[j]
            centre += m[j] * r[j]
        if size <= floors[0]:
            continue
        for i in range(first, last):
            along = 0.0
            for j in range(width):
                along += x[i, j] * r[j]
            for j in range(width):
                u[j] -= along * x[i, j]
            added[i, component] = along - centre
        variance = 0.0
        for j in range(width):
            u[j] -= (n - last + first) * centre * m[j]
            variance += u[j] * r[j]
        if variance <= floors[1] * length:
            for i in range(first, last):
                added[i, component] = 0
            for j in range(width):
                s[j] = 0
            continue
        step, shrink = size / variance, 1 / np.sqrt(size)
        for i in range(first, last):
            added[i, component] *= step
        for j in range(width):
            w[component, j] = s[j] * shrink
            s[j] -= step * u[j]
        if first == last:
            for j in range(width):
                steps[j, component] = step * r[j]
        # Rounding would otherwise let earlier components creep back in.
        for earlier in range(component + 1):
            overlap = 0.0
            for j in range(width):
                overlap += w[earlier, j] * s[j]
            for j in range(width):
                s[j] -= overlap * w[earlier, j]
        left = 0.0
        for j in range(width):
            left += s[j] * s[j]
        for j in range(width):
            r[j] = s[j] + left / size * r[j]


def components(x: np.ndarray, y: np.ndarray, fold: np.ndarray, count: int) -> Components:
    """`x` is centred. Each fold is centred again on its own training rows."""
    order = np.argsort(fold, kind="stable")
    x, y, (n, width) = x[order], y[order] - y.mean(), x.shape
    # The last fold leaves nobody out.
    starts = np.searchsorted(fold[order], np.arange(fold.max() + 3))
    trained = (n - np.diff(starts))[:, None]

    def left_out(values: np.ndarray) -> np.ndarray:
        sums = values if len(trained) > n else np.add.reduceat(values, starts[:-2])
        return np.vstack([sums, np.zeros(values.shape[1])])

    means, y_means = -left_out(x) / trained, -left_out(y[:, None]) / trained
    residuals = y @ x - left_out(x * y[:, None]) - trained * y_means * means
    scatter = x.T @ x
    floors = np.trace(scatter) * np.array([EXHAUSTED**2 * (y @ y), 1e-15])
    added, steps = np.zeros((n, count)), np.zeros((width, count))
    for first in range(0, len(trained), BLOCK):
        residual, mean = residuals[first : first + BLOCK], means[first : first + BLOCK]
        direction, weights = residual.copy(), np.zeros((len(residual), count, width))
        for component in range(count):
            _advance(
                *(x, starts[first:], component, direction @ scatter, direction, residual, mean),
                *(weights, floors, added, steps),
            )
    held_out = np.empty_like(added)
    held_out[order] = added.cumsum(axis=1)
    return Components(held_out + y_means[fold], weights[-1].T, steps)
