"""The one feature whose weighted logistic fit is best, for several weightings at once.

A fit maximizes  sum(w log-likelihood) - ridge b² / 2,  where w sums to 1 and b is the slope per SD.
Its gain over the intercept alone has an upper bound that costs only matrix products. Just the
features whose bound reaches a known gain are fitted, so the answer is that of fitting them all.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from biomarker_science.learning.models.linear import centred

# Over the number of rows. It keeps a slope finite when a feature separates the classes.
RIDGE = 0.1
# In SDs. Any value gives a true bound; this one keeps it tight for skewed intensities.
CLIP = 2.5
MOST_STEPS, CONVERGED, ROUNDING, CELLS_AT_ONCE = 200, 1e-15, 1e-12, 100_000


class Terms(NamedTuple):
    """For each weighting: the log odds are intercept + slope * the feature in SDs."""

    feature: np.ndarray
    intercept: np.ndarray
    slope: np.ndarray


class Search:
    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.y, self.ridge = y.astype(float), RIDGE / len(y)
        z, self.centre = centred(x)
        spread = np.sqrt(np.einsum("ij,ij->j", z, z) / len(y))
        self.spread = np.where(spread > 0, spread, 1)
        z /= self.spread
        u = z.clip(-CLIP, CLIP)
        self.z, self.u, self.uu, self.uz = z, u, u * u, u * z
        self.least, self.most = u.min(axis=0), u.max(axis=0)

    def best(self, weights: np.ndarray) -> Terms:
        """`weights` has a row for each weighting. Of equally good features, the first wins."""
        each = np.arange(len(weights))
        bound, promise = self.bounds(weights)
        known, _, _ = self.fitted(weights, each, promise.argmax(axis=1))
        contends = bound >= known[:, None] - ROUNDING
        contends[each, promise.argmax(axis=1)] = True
        row, feature = np.nonzero(contends)
        gain, intercept, slope = self.fitted(weights, row, feature)
        gains = np.full(bound.shape, -np.inf)
        gains[row, feature] = gain
        winner = (gains >= gains.max(axis=1, keepdims=True) - ROUNDING).argmax(axis=1)
        won = feature == winner[row]
        return Terms(winner, intercept[won], slope[won])

    def bounds(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The most that each feature can gain, and a guess at which gains most.

        By duality, any probabilities q with the cases' weighted share p as their mean give
        gain <= sum(w KL(q, p)) + sum(w (y - q) z)² / (2 ridge). Here q is a line in the clipped
        feature u, as steep as cancels the second term or as stays within 0 and 1. KL(q, p) over
        (q - p)² is convex in q, so it is greatest at 0 or at 1.
        """
        share = (weights @ self.y)[:, None]
        mean_z, pull = np.split(np.vstack([weights, weights * (self.y - share)]) @ self.z, 2)
        mean_u = weights @ self.u
        variance = np.maximum(weights @ self.uu - mean_u**2, 0) + ROUNDING
        covariance = np.maximum(weights @ self.uz - mean_u * mean_z, ROUNDING)
        up, down = self.most - mean_u, mean_u - self.least
        rises, pull = pull > 0, np.abs(pull)
        reach = np.maximum(
            np.where(rises, up, down) / (1 - share), np.where(rises, down, up) / share
        )
        steepness = np.minimum(pull / covariance, 1 / (reach + ROUNDING))
        curvature = np.maximum(-np.log(share) / (1 - share) ** 2, -np.log1p(-share) / share**2)
        left = pull - steepness * covariance
        bound = curvature * steepness**2 * variance + left**2 / (2 * self.ridge)
        return bound, pull**2 / (covariance + self.ridge)

    def fitted(self, weights: np.ndarray, row: np.ndarray, feature: np.ndarray) -> np.ndarray:
        """The gains, intercepts and slopes of these pairs of a weighting and a feature."""
        size = max(1, CELLS_AT_ONCE // len(self.y))
        parts = (slice(start, start + size) for start in range(0, len(row), size))
        return np.hstack([self._newton(weights[row[at]], self.z.T[feature[at]]) for at in parts])

    def _newton(self, w: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Row by row, halving any step that loses."""
        share = w @ self.y
        start = np.array([logit(share), np.zeros(len(w))])
        null, step, promised = self._step(w, z, start)
        point, value = start, null.copy()
        for _ in range(MOST_STEPS):
            if not len(going := np.flatnonzero(promised > CONVERGED)):
                break
            tried = point[:, going] + step[:, going]
            reached, onward, more = self._step(w[going], z[going], tried)
            gained = reached >= value[going] - CONVERGED
            on, back = going[gained], going[~gained]
            point[:, on], value[on] = tried[:, gained], reached[gained]
            step[:, on], promised[on] = onward[:, gained], more[gained]
            step[:, back] /= 2
            promised[back] /= 2
        return np.vstack([value - null, point])

    def _step(
        self, w: np.ndarray, z: np.ndarray, point: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The objective at `point`, Newton's step from it, and the rise that the step promises."""
        a, b = point
        odds = a[:, None] + b[:, None] * z
        tail = np.exp(-np.abs(odds))
        surer = 1 / (1 + tail)
        value = np.vecdot(w, np.log(surer) + self.y * odds - np.maximum(odds, 0))
        residual = w * (self.y - 0.5 - np.copysign(surer - 0.5, odds))
        curved = w * tail * surer**2
        total = curved.sum(axis=1) + np.finfo(float).tiny ** 0.5
        middle = np.vecdot(curved, z) / total
        off = z - middle[:, None]
        by_a, by_b = residual.sum(axis=1), np.vecdot(residual, off) - self.ridge * b
        along_b = by_b / (np.vecdot(curved * off, off) + self.ridge)
        step = np.array([by_a / total - middle * along_b, along_b])
        return value - self.ridge * b**2 / 2, step, by_a**2 / total + by_b * along_b
