"""Passing and Bablok's line through two labs' numbers, in memory that grows only as n."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.stats import kendalltau, rankdata

from biomarker_science.stats.clustering import effective_size
from biomarker_science.stats.concordance import why_not
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.proportions import normal_quantile

LISTED_UP_TO = 1000
DIGITS = 10
BINS = 512
NOT_RISING = "The labs' numbers do not rise together, which this line assumes."
NO_INTERVAL = "There are too few distinct samples for an interval."
AROUND_ZERO = "Its interval holds only for numbers on one side of zero."


def passing_bablok(
    x: np.ndarray, y: np.ndarray, person: np.ndarray, confidence: float
) -> tuple[Estimate, Estimate]:
    """The slope and the intercept of y on x, with rank intervals.

    The slope is the median of those between all pairs of points. Identical points and slopes of -1
    are left out, and slopes under -1 count as steeper than any other.
    """
    why = why_not(np.column_stack([x, y]), person)
    if why or not kendalltau(x, y).statistic > 0:
        return (Estimate(why=why or NOT_RISING),) * 2
    n = len(x)
    # Rounded, or 0.1 + 0.2 would differ from 0.3 + 0.
    sums = np.round(x + y, DIGITS + 2 - math.ceil(math.log10(np.abs([x, y]).max())))
    kept = math.comb(n, 2) - _ties(sums)
    finite = math.comb(n, 2) - _ties(x)
    minus_one = _ties(sums) - _ties(x + 1j * sums)
    skipped = round(_falling(x, sums, finite) + minus_one / 2)
    select = _listed(x, y) if n <= LISTED_UP_TO else _searched(x, y, finite)

    def ranked(rank: int) -> float | None:
        within = 1 <= rank <= finite - skipped
        return float(f"{select(skipped + rank):.{DIGITS}g}") if within else None

    def intercept(slope: float) -> float:
        return float(np.median(y - slope * x))

    below, above = ranked((kept + 1) // 2), ranked(kept // 2 + 1)
    if below is None or above is None:
        return (Estimate(why="Too many samples share one number to fit a line."),) * 2
    slope = (below + above) / 2
    variance = _variance(sums, y - slope * x, person, confidence)
    reach = normal_quantile(confidence) * math.sqrt(variance)
    first = round((kept - reach) / 2)
    low, high = ranked(first), ranked(kept - first + 1)
    if low is None or high is None:
        return Estimate(slope, why=NO_INTERVAL), Estimate(intercept(slope), why=NO_INTERVAL)
    if np.quantile(x, 0.05) < 0 < np.quantile(x, 0.95):
        return Estimate(slope, low, high), Estimate(intercept(slope), why=AROUND_ZERO)
    ends = [intercept(b) for b in (slope, low, high)]
    return Estimate(slope, low, high), Estimate(ends[0], min(ends), max(ends))


def _variance(
    along: np.ndarray, across: np.ndarray, person: np.ndarray, confidence: float
) -> float:
    """Of Kendall's S between a point's place along the line and its distance from it.

    The classical n(n - 1)(2n + 5) / 18 takes the scatter as even. It is too small where scatter
    grows with the level, so the estimate from each point's own share of S stands if it is larger.
    """
    n, bins = len(along), min(len(along), BINS)
    i, j = ((rankdata(v, "min").astype(int) - 1) * bins // n for v in (along, across))
    signs = np.bincount(i * bins + j, minlength=bins**2).reshape(bins, bins)
    for axis in (0, 1):  # those before, less those after
        signs = 2 * signs.cumsum(axis) - signs - signs.sum(axis, keepdims=True)
    shares = signs[i, j].astype(float)
    variance = max(n * (n - 1) * (2 * n + 5) / 18, shares @ shares - math.comb(n, 2))
    return variance * n / effective_size(shares, person, confidence)


def _ties(values: np.ndarray) -> int:
    each = np.unique(values, return_counts=True)[1]
    return int(each @ (each - 1)) // 2


def _falling(x: np.ndarray, y: np.ndarray, finite: int) -> float:
    """Of the `finite` pairs that differ in x, how many fall; a level one counts as a half."""
    unequal = math.comb(len(y), 2) - _ties(y)
    excess = round(kendalltau(x, y).statistic * math.sqrt(finite * unequal)) if unequal else 0
    return (finite - excess) / 2


def _listed(x: np.ndarray, y: np.ndarray) -> Callable[[int], float]:
    i, j = np.nonzero(x[:, None] < x)
    slopes = np.sort((y[j] - y[i]) / (x[j] - x[i]))
    return lambda rank: slopes[rank - 1]


def _searched(x: np.ndarray, y: np.ndarray, finite: int) -> Callable[[int], float]:
    """Slopes under b are the pairs in which y - bx falls, which Kendall's tau counts in n log n."""
    seen: dict[float, float] = {}

    def under(slope: float) -> float:
        if slope not in seen:
            seen[slope] = _falling(x, y - slope * x, finite)
        return seen[slope]

    @cache
    def select(rank: int) -> float:
        # Counts go in halves, so this is crossed at the slope sought and never met.
        target, step = rank - 0.75, float(y.std() / x.std())
        while not (under(-step) < target < under(step)):
            step *= 4
        low = max(slope for slope, count in seen.items() if count < target)
        high = min(slope for slope, count in seen.items() if count > target)
        return brentq(lambda b: under(b) - target, low, high, xtol=1e-16, rtol=1e-12, maxiter=500)

    return select
