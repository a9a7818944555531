"""How many independent samples a statistic rests on when some people gave several."""

import numpy as np
from scipy.special import stdtrit

from biomarker_science.stats.proportions import normal_quantile


def least_size(person: np.ndarray) -> float:
    """What the samples are worth if each person's are copies of one."""
    each = np.unique(person, return_counts=True)[1].astype(float)
    return float(each.sum() ** 2 / (each**2).sum())


def total_variance(influence: np.ndarray, person: np.ndarray, confidence: float) -> float:
    """The sandwich variance of the sum of `influence`, times (t / z)² for being an estimate."""
    sums = np.bincount(np.unique(person, return_inverse=True)[1], influence - influence.mean())
    if (df := len(sums) - 1) == 0:
        return 0.0
    doubt = stdtrit(df, (1 + confidence) / 2) / normal_quantile(confidence)
    return float(sums @ sums * (df + 1) / df * doubt**2)


def effective_size(influence: np.ndarray, person: np.ndarray, confidence: float) -> float:
    """n over the design effect. `influence` is each sample's pull on the statistic, in any unit."""
    n, least = len(person), least_size(person)
    if least == n:
        return least
    clustered = total_variance(influence, person, confidence)
    if np.ptp(influence) == 0 or clustered == 0:
        return least
    return float(np.clip(n * n * influence.var(ddof=1) / clustered, least, n))
