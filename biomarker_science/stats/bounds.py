"""Results known only as a bound, such as <5 or >300. No number is made up for them."""

from dataclasses import dataclass

import numpy as np

from biomarker_science.report import display

SIDES = {"": 0, "<": -1, "≤": -1, ">": 1, "≥": 1}
INCLUSIVE = ("≤", "≥")


@dataclass(frozen=True)
class Limits:
    """Between these every result's order is known. Results beyond either one tie with each other.

    `low` is the highest X of any <X, and `high` the lowest of any >X. A measured 3 ties with <5,
    since nobody knows which is the smaller.
    """

    low: float = -np.inf
    high: float = np.inf

    @property
    def under(self) -> float:
        """What stands for all results below `low`: the next float down."""
        return float(np.nextafter(self.low, -np.inf))

    @property
    def over(self) -> float:
        return float(np.nextafter(self.high, np.inf))

    def holds(self, threshold: float) -> bool:
        return self.low <= threshold <= self.high

    def bound(self, threshold: float) -> str | None:
        """How to write a curve's threshold that stands for the tied results at one end."""
        for tied, limit, signs in ((self.under, self.low, "<≤"), (self.over, self.high, ">≥")):
            if threshold == tied:  # of ≤5, it is the limit that is one float off
                written = min(limit, tied, key=lambda number: len(repr(number)))
                return signs[written == tied] + display.number(written)
        return None

    def strict(self, threshold: float, sign: int) -> str | None:
        """The bound, if the threshold makes only the results beyond it positive."""
        return (
            self.bound(threshold) if threshold == (self.over if sign > 0 else self.under) else None
        )

    def text(self, threshold: float) -> str:
        return self.bound(threshold) or display.number(threshold)


def exclusive(value: np.ndarray, side: np.ndarray, inclusive: np.ndarray) -> np.ndarray:
    """≤5 is less than the next float above 5, so every bound can be taken as strict."""
    return np.where(inclusive, np.nextafter(value, np.where(side < 0, np.inf, -np.inf)), value)


def ranked(value: np.ndarray, side: np.ndarray) -> tuple[np.ndarray, Limits]:
    """Values fit for ranks and curves. `side` is -1 for <, 1 for > and 0 for a measured value."""
    limits = Limits(
        float(value[side < 0].max(initial=-np.inf)), float(value[side > 0].min(initial=np.inf))
    )
    under, over = (side < 0) | (value < limits.low), (side > 0) | (value > limits.high)
    if limits.low > limits.high:  # <10 beside >5: the two ties run into one
        over = np.zeros_like(over)
        under = ~np.isnan(value)
    return np.select([under, over], [limits.under, limits.over], value), limits


def called(
    value: np.ndarray, side: np.ndarray, threshold: float, sign: int
) -> tuple[np.ndarray, np.ndarray]:
    """Which results are positive, and which are bounds that could lie on either side."""
    open_ended = side * (threshold - value) > 0
    positive = np.where(side == 0, sign * value >= sign * threshold, side == sign)
    return positive & ~open_ended, open_ended
