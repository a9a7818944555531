"""Which thresholds of a curve to label or list. These are for display, never a cut-off."""

import math

import numpy as np

from biomarker_science.stats.roc import Curve

# Up to here a marker is a count or a grade, and each of its values is a threshold worth showing.
FEW_VALUES = 30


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
