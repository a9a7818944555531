"""Penalized logistic regression for many folds at once, by coordinate descent.

Each fold minimizes its mean log loss + lasso * sum(|b|) + ridge * sum(b ** 2) / 2. The intercept is
free.
"""

import math

import numpy as np
from numba import njit
from scipy.special import expit, logit

MOST_STEPS, MOST_SWEEPS = 100, 2000
FLATTEST = 1e-12


@njit(cache=True, fastmath=True)
def _log_loss(eta: float, y: float) -> float:
    return max(eta, 0.0) - y * eta + math.log1p(math.exp(-abs(eta)))


@njit(cache=True, fastmath=True, error_model="numpy")
def _descend(
    features: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    working: np.ndarray,
    beta: np.ndarray,
    eta: np.ndarray,
    lasso: float,
    ridge: float,
    tolerance: float,
) -> None:
    """Newton steps on one fold's `working` features. Updates `beta` and the log odds `eta`."""
    n, size = len(y), len(working)
    curve, residual, moved = np.empty(n), np.empty(n), np.empty(n)
    mean, spread, before = np.empty(size), np.empty(size), np.empty(size)
    for _ in range(MOST_STEPS):
        total = shift = 0.0
        for i in range(n):
            chance = 1 / (1 + math.exp(min(-eta[i], 500.0)))
            curve[i] = weight[i] * max(chance * (1 - chance), FLATTEST)
            residual[i] = weight[i] * (y[i] - chance)
            total += curve[i]
            shift += residual[i]
        shift /= total
        for i in range(n):
            residual[i] -= shift * curve[i]
            moved[i] = shift
        # Centring on the curvature's weights moves the intercept along with each coefficient.
        for k in range(size):
            column = features[working[k]]
            first = second = 0.0
            for i in range(n):
                first += curve[i] * column[i]
                second += curve[i] * column[i] * column[i]
            mean[k], before[k] = first / total, beta[working[k]]
            spread[k] = max(second - first * mean[k], 0.0)
        opening, everyone = 0.0, True
        for sweep in range(MOST_SWEEPS):
            change = 0.0
            for k in range(size):
                j = working[k]
                if not everyone and beta[j] == 0:
                    continue
                column, pull = features[j], spread[k] * beta[j]
                for i in range(n):
                    pull += residual[i] * column[i]
                new = (max(pull - lasso, 0.0) + min(pull + lasso, 0.0)) / (spread[k] + ridge)
                step, centre = new - beta[j], mean[k]
                if step != 0:
                    beta[j] = new
                    change = max(change, abs(step) * (spread[k] + ridge))
                    for i in range(n):
                        residual[i] -= step * curve[i] * (column[i] - centre)
            if sweep == 0:
                opening = max(change, abs(shift) * total)
            settled = change <= max(tolerance, opening / 20)
            if settled and everyone:
                break
            everyone = settled
        for k in range(size):
            column, step, centre = features[working[k]], beta[working[k]] - before[k], mean[k]
            if step != 0:
                for i in range(n):
                    moved[i] += step * (column[i] - centre)
        # A step that moves no log odds by more than 1 cannot overshoot. Halve others that do.
        farthest = 0.0
        for i in range(n):
            farthest = max(farthest, abs(moved[i]) * (weight[i] > 0))
        while farthest > 1:
            rise = 0.0
            for i in range(n):
                rise += weight[i] * (_log_loss(eta[i] + moved[i], y[i]) - _log_loss(eta[i], y[i]))
            for k in range(size):
                new, old = beta[working[k]], before[k]
                rise += lasso * (abs(new) - abs(old)) + ridge * (new * new - old * old) / 2
            if rise <= 0:
                break
            farthest /= 2
            for i in range(n):
                moved[i] /= 2
            for k in range(size):
                beta[working[k]] = (beta[working[k]] + before[k]) / 2
        for i in range(n):
            eta[i] += moved[i]
        if opening <= tolerance:
            break


class Path:
    """Fits that follow a falling penalty, each starting from the last.

    features: a row for each feature. trains: folds by rows, True where a fold trains on a row.
    """

    def __init__(self, features: np.ndarray, y: np.ndarray, trains: np.ndarray) -> None:
        self.features, self.y = features, y.astype(float)
        self.weights = trains / trains.sum(axis=1, keepdims=True)
        self.beta = np.zeros((len(trains), len(features)))
        self.eta = np.repeat(logit(self.weights @ self.y)[:, None], len(y), axis=1)
        self.slope = self._slope()

    def _slope(self) -> np.ndarray:
        slope = (self.weights * (self.y - expit(self.eta))) @ self.features.T
        return np.abs(slope, out=slope)

    def move_to(self, lasso: float, ridge: float, precision: float) -> None:
        """Only features whose slope exceeds `lasso` are worked on, until no other's does."""
        working = (self.slope > lasso) | (self.beta != 0)
        unsettled = np.arange(len(working))
        tolerance = precision * lasso
        while len(unsettled):
            for fold in unsettled:
                weight, beta, eta = self.weights[fold], self.beta[fold], self.eta[fold]
                some = working[fold].nonzero()[0]
                _descend(self.features, self.y, weight, some, beta, eta, lasso, ridge, tolerance)
            self.slope = self._slope()
            missed = (self.slope > lasso * (1 + precision)) & ~working
            working |= missed
            unsettled = missed.any(axis=1).nonzero()[0]

    def left_out(self, ridge: float) -> np.ndarray:
        """Each row's log odds after one Newton step away from it, for a path on all rows."""
        eta, chance = self.eta[0], expit(self.eta[0])
        design = np.vstack([np.ones(len(eta)), self.features[self.beta[0] != 0]])
        curve = chance * (1 - chance)
        penalty = np.diag(np.r_[0, np.full(len(design) - 1, ridge * len(eta))])
        reach = (design * np.linalg.solve(design * curve @ design.T + penalty, design)).sum(axis=0)
        return eta - (self.y - chance) * reach / (1 - curve * reach)
