"""Sums of markers whose weights maximize the AUC, two at a time (Yan et al., 2015)."""

from dataclasses import replace

import numpy as np

from biomarker_science.learning.signature import pmle
from biomarker_science.learning.signature.judging import scores_of
from biomarker_science.learning.signature.options import Plan
from biomarker_science.stats.association import areas

_STEPS = np.arange(1, 101) / 100
# A second marker's weight against the first's 1: a, or 1 / a, for a in [-1, 1]. The smallest are
# first, to win a tie.
WEIGHTS = np.r_[0, np.outer(np.r_[_STEPS, 1 / _STEPS[-2::-1]], [1, -1]).ravel()]


def _best_weight(first: np.ndarray, second: np.ndarray, y: np.ndarray) -> float:
    pairs, both = np.c_[np.ones(len(WEIGHTS)), WEIGHTS], np.c_[first, second]
    parts = np.array_split(pairs, min(len(pairs), 1 + len(y) // 2500))  # to bound the memory
    return WEIGHTS[np.concatenate([areas(scores_of(part, both).T, y) for part in parts]).argmax()]


def combined(x: np.ndarray, y: np.ndarray, plan: Plan) -> pmle.Fits:
    """Markers are standardized, turned to rise in cases, and taken from the best AUC down.

    Each is weighed against the best marker alone or, if stepwise, against the standardized sum so
    far. A penalized logistic fit of the sum makes it a probability.
    """
    own = areas(x, y) - 0.5
    factor = np.where(own < 0, -1, 1) / x.std(axis=0, ddof=1)
    z, (anchor, *others) = (x - x.mean(axis=0)) * factor, np.argsort(-abs(own), kind="stable")
    weights, stepwise = np.zeros(x.shape[1]), plan.search == "stepwise"
    weights[anchor] = 1
    for j in others:
        weights[j] = _best_weight(z @ weights if stepwise else z[:, anchor], z[:, j], y)
        if stepwise:
            weights /= (z @ weights).std(ddof=1) or 1
    weights *= factor
    fits = pmle.fit_subsets((x @ weights)[:, None], y, np.ones((1, 1), bool), plan.penalties)
    return replace(fits, coefficients=fits.coefficients * weights)
