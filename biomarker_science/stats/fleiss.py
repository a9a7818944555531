"""Fleiss' kappa: the agreement of several labs at once."""

import numpy as np

from biomarker_science.stats import agreement
from biomarker_science.stats.clustering import least_size, total_variance
from biomarker_science.stats.estimate import Estimate


def fleiss_kappa(
    positive: np.ndarray, called: np.ndarray, person: np.ndarray, confidence: float
) -> Estimate:
    """From each sample's numbers of positive calls and of calls. Every sample weighs the same.

    It equals Cohen's kappa of the 2×2 table of two labs drawn at random for each sample, and so
    takes that interval, at the size that its sandwich variance over participants implies.
    """
    shared = called > 1
    if not shared.any():
        return Estimate(why="No sample has a call from two labs.")
    yes, no, person = positive[shared], (called - positive)[shared], person[shared]
    if not (yes.any() and no.any()):
        return Estimate(why="Every call was the same, so chance explains it all.")
    draws = (yes + no) * (yes + no - 1)
    cells = np.array([yes * (yes - 1), yes * no, yes * no, no * (no - 1)]) / draws
    shares, n = cells.mean(axis=1), len(yes)
    influence = agreement.kappa_gradient(shares) @ cells / n
    size = least_size(person)
    if (variance := total_variance(influence, person, confidence)) > 1e-24:
        # r labs make r(r - 1) / 2 pairs, but only r - 1 independent comparisons.
        most = (yes + no - 1).sum()
        size = float(np.clip(agreement.kappa_variance(shares) / variance, size, most))
    limits = agreement.kappa_limits(shares * size, confidence)
    return Estimate(float(agreement.kappa(shares)), *limits, total=n)
