"""Which thresholds of a curve to draw, label or list, and how to write a point as a threshold."""

import math

import numpy as np

from biomarker_science.stats.bounds import Limits
from biomarker_science.stats.roc import Curve

# Up to here a marker is a count or a grade, and each of its values is a threshold worth showing.
FEW_VALUES = 30
# At a curve's ends one person moves a predictive value most, so thinning keeps every point there.
ENDS = 12


def is_discrete(curve: Curve) -> bool:
    return len(curve.thresholds) - 1 <= FEW_VALUES


def spread(curve: Curve, about: int) -> list[float]:
    """Every value of a discrete marker; else round numbers, spaced along the curve."""
    values = curve.thresholds[1:]
    if is_discrete(curve):
        return values.tolist()
    travelled = (curve.sensitivity + curve.false_positive_rate)[1:] / 2
    found: dict[int, float] = {}
    for middle in (np.arange(about) + 0.5) / about:
        ends = np.searchsorted(travelled, [middle - 0.35 / about, middle + 0.35 / about])
        threshold = roundest(*sorted(values[ends].tolist()))
        found.setdefault(curve.point(threshold), threshold)
    return list(found.values())


def thin(curve: Curve, most: int) -> np.ndarray:
    """About `most` points, evenly spaced in sensitivity and in specificity. A tie stays whole."""
    every = np.arange(len(curve.tp))
    if len(every) <= most:
        return every
    steps = np.linspace(0, 1, most // 2)
    reached = [np.searchsorted(r, steps) for r in (curve.sensitivity, curve.false_positive_rate)]
    leaps = np.flatnonzero(np.diff(curve.tp + curve.fp) > (curve.cases + curve.controls) / most)
    return np.unique(np.concatenate([*reached, leaps, leaps + 1, every[:ENDS], every[-ENDS:]]))


def midway(curve: Curve, point: int, limits: Limits, digits: int = 7) -> float:
    """A threshold for any point but the first: halfway from its last positive to the next value.

    It has `digits` significant digits, or as many more as keep it at that point.
    """
    own, *rest = curve.thresholds[point : point + 2].tolist()
    if not rest:
        return float(own)
    middle = min(max((own + rest[0]) / 2, limits.low), limits.high)
    rounded = (float(f"{middle:.{n}g}") for n in range(digits, 16))
    return next(
        t for t in (*rounded, own) if limits.holds(t) or t == own if curve.point(t) == point
    )


def roundest(low: float, high: float) -> float:
    """The number from `low` to `high` that takes the fewest digits, a final 5 being preferred."""
    if low <= 0 <= high:
        return 0.0
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(top, top - 15, -1):
        for digit in (10, 5, 2, 1):
            multiple = round((low + high) / 2 / (digit * 10.0**exponent))
            if low <= (candidate := float(f"{multiple * digit}e{exponent}")) <= high:
                return candidate
    return low
