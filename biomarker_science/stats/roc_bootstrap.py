"""What resampling a ROC curve gives: areas, a band, and thresholds with their optimism.

The observed curve and its resamples go through the same code, as rows of one array.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biomarker_science.executor import Executor
from biomarker_science.stats import thresholds
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.resampling import BLOCK, counting, counts, percentiles, resample
from biomarker_science.stats.roc import Curve

# A longer curve is resampled at this many of its points, a thousandth of a class apart.
MOST_POINTS = 2000
# Resampled rows in one block: enough to spread NumPy's overhead, few enough to stay in cache.
BLOCK_ROWS = 60_000
BAND = np.r_[0, 0.01, np.linspace(0.02, 1, 50)]
RULES = ("youden", "at_sensitivity", "at_specificity")
# 0.9 * 70 must count as 63, whichever way the product rounds.
SLACK = 1e-9


@dataclass(frozen=True)
class Aims:
    """`partial_from` is the specificity at which the partial AUC starts; it runs to 1."""

    sensitivity: float = 0.9
    specificity: float = 0.9
    partial_from: float = 0.8


class Curves:
    """A curve a row, from the cases and the controls that turn positive at each point."""

    def __init__(self, cases: np.ndarray, controls: np.ndarray) -> None:
        self.new_cases, self.new_controls = cases, controls
        self.tp, self.fp = cases.cumsum(1), controls.cumsum(1)
        self.cases, self.controls = self.tp[:, -1:], self.fp[:, -1:]
        self._rows = np.arange(len(cases))[:, None]
        self._step = self._rows * (int(max(self.cases.max(), self.controls.max())) + 2)

    @cached_property
    def _in_line(self) -> dict[str, np.ndarray]:
        """The rows end to end and still rising, so that one search serves them all."""
        return {"tp": (self.tp + self._step).ravel(), "fp": (self.fp + self._step).ravel()}

    def first(self, cell: str, count: np.ndarray) -> np.ndarray:
        """The first point with at least `count` in that cell; one past the last if none has."""
        found = self._in_line[cell].searchsorted(count.astype(np.int64) + self._step)
        return found - self._rows * self.tp.shape[1]

    def at(self, values: np.ndarray, points: np.ndarray) -> np.ndarray:
        return values.take(points + self._rows * values.shape[1])

    def rates(self, points: np.ndarray) -> np.ndarray:
        """Sensitivity and specificity, along the last axis."""
        tp, fp = self.at(self.tp, points), self.at(self.fp, points)
        return np.stack([tp / self.cases, 1 - fp / self.controls], axis=-1)

    def _cut(self, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At these false positive rates: the last point passed, controls since, and the height."""
        fp = rates * self.controls
        point = self.first("fp", fp + 1 + SLACK) - 1
        after = np.minimum(point + 1, self.tp.shape[1] - 1)
        further = np.maximum(fp - self.at(self.fp, point), 0)
        slope = self.at(self.new_cases, after) / np.maximum(self.at(self.new_controls, after), 1)
        return point, further, self.at(self.tp, point) + slope * further

    def sensitivity(self, rates: np.ndarray) -> np.ndarray:
        return self._cut(rates)[2] / self.cases

    def area(self, up_to: float = 1) -> np.ndarray:
        """By trapezoids, from a false positive rate of 0."""
        widths, rest = self.new_controls, np.zeros(1)
        if up_to < 1:
            point, further, height = self._cut(np.array([up_to]))
            end = point.max() + 1
            widths = widths[:, :end] * (np.arange(end) <= point)
            rest = (further * (self.at(self.tp, point) + height) / 2)[:, 0]
        top, rise = (
            np.einsum("ij,ij->i", widths, values[:, : widths.shape[1]])
            for values in (self.tp, self.new_cases)
        )
        return (top - rise / 2 + rest) / (self.cases * self.controls)[:, 0]

    def choose(self, aims: Aims) -> np.ndarray:
        """The point that each of RULES picks: the best, and the strictest of equals."""
        youden = (self.tp * self.controls - self.fp * self.cases).argmax(1)[:, None]
        enough = self.first("tp", np.ceil(aims.sensitivity * self.cases - SLACK))
        for_free = self.first("fp", self.at(self.fp, enough) + 1) - 1
        allowed = self.first("fp", (1 - aims.specificity) * self.controls + 1 + SLACK) - 1
        best = self.at(self.tp, np.hstack([for_free, allowed]))
        return np.hstack([youden, self.first("tp", best)])

    def next_point(self, points: np.ndarray) -> np.ndarray:
        """Where someone next turns positive."""
        cells = (("tp", self.tp), ("fp", self.fp))
        return np.minimum(*(self.first(name, self.at(cell, points) + 1) for name, cell in cells))


@dataclass(frozen=True)
class Choice:
    """A point that a rule picked, and by how much picking it flatters each measure."""

    point: int
    sensitivity_optimism: float
    specificity_optimism: float


@dataclass(frozen=True)
class Resampled:
    """`band` is the lower and upper sensitivity at each false positive rate of BAND."""

    auc: Estimate
    partial_auc: Estimate
    band: np.ndarray
    choices: dict[str, Choice]


def observed(curve: Curve, points: np.ndarray | slice = slice(None)) -> Curves:
    return Curves(*(np.diff(cell[points], prepend=0)[None] for cell in (curve.tp, curve.fp)))


def slots(curve: Curve, value: np.ndarray, case: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points to resample, and each row's slot: its first positive point, cases first."""
    points = thresholds.thin(curve, MOST_POINTS)
    first = np.searchsorted(-curve.sign * curve.thresholds[points], -curve.sign * value)
    return points, first + len(points) * ~case


def bootstrap(
    curve: Curve,
    value: np.ndarray,
    case: np.ndarray,
    participant: np.ndarray,
    aims: Aims,
    *,
    confidence: float,
    resamples: int,
    executor: Executor,
    name: str,
) -> Resampled:
    """Percentile intervals, and Efron's optimism: each resample picks its own threshold, which is
    then tried on the observed curve. Needs two participants in each class.
    """
    points, slot = slots(curve, value, case)
    shared = {
        "plan": counting(slot, 2 * len(points), case, participant),
        "aims": [aims.sensitivity, aims.specificity, aims.partial_from],
        "order": np.r_[-curve.sign * curve.thresholds[points], np.inf],
        "rates": np.column_stack([curve.sensitivity, 1 - curve.false_positive_rate])[points],
    }
    found = resample(
        executor, name, _statistics, shared, resamples, max(BLOCK, BLOCK_ROWS // len(case))
    )
    found = found[np.isfinite(found).all(1)]
    measures, optimism = np.split(found, [2 + len(BAND)], axis=1)
    limits = percentiles(measures, confidence)
    whole = observed(curve)
    picks = zip(RULES, whole.choose(aims)[0], optimism.mean(0).reshape(-1, 2), strict=True)
    return Resampled(
        auc=_estimate(whole.area()[0], *limits[:, 0]),
        partial_auc=_estimate(whole.area(1 - aims.partial_from)[0], *limits[:, 1]),
        band=limits[:, 2:],
        choices={rule: Choice(int(point), *by.tolist()) for rule, point, by in picks},
    )


def _estimate(value: float, low: float, high: float) -> Estimate:
    if high - low < SLACK:
        return Estimate(float(value), why="The resamples do not differ, so there is no interval.")
    return Estimate(float(value), float(low), float(high))


def _statistics(shared: dict, resamples: int, rng: np.random.Generator) -> np.ndarray:
    curves = Curves(*np.split(counts(shared["plan"], resamples, rng), 2, axis=1))
    aims, order = Aims(*shared["aims"]), shared["order"]
    picked = curves.choose(aims)
    with np.errstate(invalid="ignore", divide="ignore"):
        # As for the observed curve, the threshold lies midway to the resample's next value.
        following = curves.next_point(picked)
        midway = (order[picked] + order[following]) / 2
        tried = order[:-1].searchsorted(midway, "right") - 1
        tried = np.where(picked == 0, 0, np.minimum(tried, following - 1))
        optimism = curves.rates(picked) - shared["rates"][tried]
        areas = curves.area(), curves.area(1 - aims.partial_from)
        return np.column_stack([*areas, curves.sensitivity(BAND), optimism.reshape(resamples, -1)])
