"""From the model of all candidates down, one predictor at a time.

The first `always` columns stay, and so does one predictor at least. Each function gives its steps,
the full model first: the predictors of each, and their fits.
"""

from dataclasses import replace

import numpy as np

from biomarker_science.learning.signature import pmle
from biomarker_science.learning.signature.options import Plan


def _one_fewer(kept: np.ndarray, always: int) -> np.ndarray:
    """A row for each predictor that may leave. The last candidate comes first, to go in a tie."""
    leaving = np.flatnonzero(kept[always:])[::-1] + always if kept.sum() > 1 else np.arange(0)
    return kept & (np.arange(len(kept)) != leaving[:, None])


def _is_small(kept: np.ndarray, always: int, plan: Plan) -> bool:
    return not plan.largest or kept[always:].sum() <= plan.largest


def backward(x: np.ndarray, y: np.ndarray, always: int, plan: Plan) -> tuple[np.ndarray, pmle.Fits]:
    """Drops the predictor whose loss leaves the best corrected AIC, while that does not fall."""
    steps, reached = [np.ones(x.shape[1], bool)], pmle.fit(x, y, plan.penalties).aic_c
    while len(smaller := _one_fewer(steps[-1], always)):
        aic_c = pmle.fit_subsets(x, y, smaller, plan.penalties).aic_c
        if aic_c.max() < reached and _is_small(steps[-1], always, plan):
            break
        reached = aic_c.max()
        steps.append(smaller[aic_c.argmax()])
    return np.array(steps), pmle.fit_subsets(x, y, np.array(steps), plan.penalties)


def by_r_square(
    x: np.ndarray, y: np.ndarray, always: int, plan: Plan
) -> tuple[np.ndarray, pmle.Fits, list[float]]:
    """Least squares on the full model's log odds (Moons et al., 2004); also each step's R-square.

    Nothing is refitted to the outcome, so each step inherits the full model's shrinkage.
    """
    full, centre, spread = pmle.fit(x, y, plan.penalties), x.mean(axis=0), x.std(axis=0)
    z = (x - centre) / spread
    gram, target = z.T @ z, full.coefficients * spread
    whole = target @ gram @ target

    def approximation(kept: np.ndarray) -> tuple[float, np.ndarray]:
        weights = np.zeros(len(kept))
        weights[kept] = np.linalg.lstsq(gram[np.ix_(kept, kept)], gram[kept] @ target)[0]
        lost = (target - weights) @ gram @ (target - weights)
        return round(float(1 - lost / whole), 12) if whole > 0 else 1.0, weights / spread

    steps, shares, rows = [np.ones(x.shape[1], bool)], [1.0], [full.coefficients]
    while len(smaller := _one_fewer(steps[-1], always)):
        tried = [approximation(kept) for kept in smaller]
        best = int(np.argmax([share for share, _ in tried]))
        if tried[best][0] < plan.r_square and _is_small(steps[-1], always, plan):
            break
        steps.append(smaller[best])
        shares.append(tried[best][0])
        rows.append(tried[best][1])
    fits = replace(
        pmle.fit_subsets(x, y, np.tile(steps[0], (len(steps), 1)), plan.penalties),
        coefficients=np.array(rows),
        intercept=full.intercept + (full.coefficients - np.array(rows)) @ centre,
    )
    return np.array(steps), fits, shares
