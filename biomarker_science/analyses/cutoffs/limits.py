"""One marker's limits from its measured ratios."""

import math

import numpy as np
from scipy.special import stdtr

from biomarker_science.analyses.settings import CutoffsSettings

Limits = tuple[float, float]


def needed(settings: CutoffsSettings) -> int:
    """A percentile has to lie within the ratios."""
    if settings.method == "percentile":
        return max(settings.min_pairs, math.ceil(100 / settings.percentile) - 1)
    return settings.min_pairs


def _rank(n: int, settings: CutoffsSettings) -> int:
    """Rounded outwards: between two ratios, the chance of a false positive would not be known."""
    return math.floor(round(settings.percentile / 100 * (n + 1), 9))


def estimate(ratios: np.ndarray, settings: CutoffsSettings, *, left_out: int = 0) -> Limits:
    if settings.method == "percentile":
        rank = _rank(len(ratios) + left_out, settings)
        lower, upper = np.sort(ratios)[[rank - 1, -rank]]
    else:
        on_log = settings.method == "log_sd"
        values = np.log(ratios) if on_log else ratios
        reach = values.mean() + np.array([-1, 1]) * settings.k * values.std(ddof=1)
        lower, upper = np.exp(reach) if on_log else reach
    return float(lower), float(upper)


def without_each(ratios: np.ndarray, settings: CutoffsSettings) -> np.ndarray:
    """For each ratio, the lower and the upper limit that the others give."""
    return np.array(
        [estimate(np.delete(ratios, at), settings, left_out=1) for at in range(len(ratios))]
    )


def chance_outside(n: int, settings: CutoffsSettings) -> float:
    """That a new healthy ratio falls outside limits that were estimated from n.

    Whatever their shape, it is equally likely to fall in each of the n + 1 gaps among them.
    For normal values, (x - mean) / (SD * sqrt(1 + 1/n)) has Student's t with n - 1 df.
    """
    if settings.method == "percentile":
        return 2 * _rank(n, settings) / (n + 1)
    return float(2 * stdtr(n - 1, -settings.k / math.sqrt(1 + 1 / n)))
