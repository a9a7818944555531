"""Intervals for one proportion and for the ratio of two."""

import math
from typing import Literal

from scipy.special import betaincinv, ndtri

from biomarker_science.stats.estimate import Estimate

Method = Literal["exact", "wilson"]


def normal_quantile(confidence: float) -> float:
    return float(ndtri((1 + confidence) / 2))


def limits(share: float, size: float, confidence: float, method: Method) -> tuple[float, float]:
    """Two-sided limits for `share` of `size`, which may be an effective size and so fractional.

    exact: Clopper and Pearson's, as quantiles of the beta distribution.
    wilson: the shares that a score test accepts, without continuity correction.
    """
    if method == "exact":
        hits, misses, tail = share * size, (1 - share) * size, (1 - confidence) / 2
        low, high = betaincinv(hits, misses + 1, tail), betaincinv(hits + 1, misses, 1 - tail)
    else:
        pull = normal_quantile(confidence) ** 2 / size
        reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = ((share + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
    return 0.0 if share == 0 else float(low), 1.0 if share == 1 else float(high)


def ratio_floor(top: Estimate, bottom: Estimate) -> float:
    """The lower limit of top / bottom, two independent proportions, from their own limits (MOVER).

    It is the r at which top - r * bottom reaches zero, with each variance recovered from the
    distance to the limit on that side. Unlike a log interval it holds when a count is zero.
    """
    if top.value is None or top.low is None or bottom.value is None or bottom.high is None:
        raise ValueError("both proportions need their limits")
    if top.low == 0:
        return 0.0
    constant = top.low * (2 * top.value - top.low)
    square = bottom.high * (2 * bottom.value - bottom.high)
    cross = top.value * bottom.value
    return constant / (cross + math.sqrt(max(cross**2 - constant * square, 0)))
