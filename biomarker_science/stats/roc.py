"""The sensitivity-specificity and predictive-value ROC curves, and the area under the first."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from biomarker_science.executor import Executor
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.predictive import NO_CASE, NO_CONTROL, posterior
from biomarker_science.stats.proportions import normal_quantile
from biomarker_science.stats.resampling import counting, counts, percentiles, resample

Direction = Literal["higher", "lower"]

TOO_FEW = "An interval needs two participants in each class."


def sign_of(direction: Direction) -> int:
    return 1 if direction == "higher" else -1


@dataclass(frozen=True)
class Curve:
    """A point for each threshold, from the strictest (nobody is positive) to the most lenient.

    A result at or beyond a threshold is positive. The first threshold is infinite; the others are
    the values observed. `fewest` is the number of participants in a point's emptiest cell.
    """

    sign: int
    thresholds: np.ndarray
    tp: np.ndarray
    fp: np.ndarray
    fewest: np.ndarray

    @property
    def cases(self) -> int:
        return int(self.tp[-1])

    @property
    def controls(self) -> int:
        return int(self.fp[-1])

    @property
    def sensitivity(self) -> np.ndarray:
        return self.tp / self.cases

    @property
    def false_positive_rate(self) -> np.ndarray:
        return self.fp / self.controls

    def ppv(self, prevalence: float) -> np.ndarray:
        """NaN where nobody is positive."""
        return posterior(prevalence, self.sensitivity, self.false_positive_rate)

    def npv(self, prevalence: float) -> np.ndarray:
        """NaN where nobody is negative."""
        return posterior(1 - prevalence, 1 - self.false_positive_rate, 1 - self.sensitivity)

    def point(self, threshold: float) -> int:
        """The point that any threshold gives, observed or not."""
        return int(np.count_nonzero(self.sign * self.thresholds >= self.sign * threshold)) - 1


def curve(
    value: np.ndarray, case: np.ndarray, participant: np.ndarray, direction: Direction
) -> Curve:
    """Needs a case and a control. `participant` holds whole numbers from 0."""
    sign = sign_of(direction)
    ordered, level = np.unique(-sign * value, return_inverse=True)
    points = len(ordered) + 1

    def reached(levels: np.ndarray) -> np.ndarray:
        return np.bincount(levels + 1, minlength=points).cumsum()

    people = []
    for rows in (case, ~case):
        # A person is among the positives from their first level, and the negatives to their last.
        first = np.full(participant.max() + 1, points)
        last = np.full(participant.max() + 1, -1)
        np.minimum.at(first, participant[rows], level[rows])
        np.maximum.at(last, participant[rows], level[rows])
        present = last >= 0
        people += [reached(first[present]), present.sum() - reached(last[present])]
    return Curve(
        sign,
        thresholds=np.concatenate([[sign * np.inf], -sign * ordered]),
        tp=reached(level[case]),
        fp=reached(level[~case]),
        fewest=np.min(people, axis=0),
    )


def auc(
    score: np.ndarray,
    case: np.ndarray,
    participant: np.ndarray,
    *,
    confidence: float,
    resamples: int,
    executor: Executor,
    name: str,
) -> Estimate:
    """The chance that a case scores above a control, a tie counting half.

    The interval is DeLong's, or the percentiles of resampled participants if any has several rows.
    """
    if not case.any() or case.all():
        return Estimate(why=NO_CONTROL if case.any() else NO_CASE)
    place = placements(score, case)
    area = float(place[case].mean())

    if too_few(case, participant):
        return Estimate(area, why=TOO_FEW)
    if score.min() == score.max():
        return Estimate(area, why="Every result is the same, so there is no interval.")
    if area in (0, 1):
        why = "Cases and controls do not overlap, which leaves no variance to give an interval."
        return Estimate(area, why=why)

    if len(np.unique(participant)) < len(participant):
        areas = resampled_areas([score], case, participant, executor, name, resamples)
        low, high = percentiles(areas[:, 0], confidence)
        if low == high:
            return Estimate(area, why="Too few participants differ to give an interval.")
        return Estimate(area, float(low), float(high))

    reach = normal_quantile(confidence) * delong_error(place, case)
    return Estimate(area, max(area - reach, 0.0), min(area + reach, 1.0))


def too_few(case: np.ndarray, participant: np.ndarray) -> bool:
    return min(len(np.unique(participant[rows])) for rows in (case, ~case)) < 2


def placements(score: np.ndarray, case: np.ndarray) -> np.ndarray:
    """Each sample's share of its pairs with the other class in which the case scores higher."""
    levels, level = np.unique(score, return_inverse=True)
    cases, controls = (np.bincount(level[rows], minlength=len(levels)) for rows in (case, ~case))
    beaten, beating = _below(controls) / controls.sum(), 1 - _below(cases) / cases.sum()
    return np.where(case, beaten[level], beating[level])


def delong_error(place: np.ndarray, case: np.ndarray) -> float:
    """The standard error of an AUC from its placements, or of a difference from theirs."""
    return math.sqrt(sum(place[rows].var(ddof=1) / rows.sum() for rows in (case, ~case)))


def resampled_areas(
    scores: list[np.ndarray],
    case: np.ndarray,
    participant: np.ndarray,
    executor: Executor,
    name: str,
    resamples: int,
) -> np.ndarray:
    """Resamples × scores, NaN where a resample lost a class.

    If anyone has several rows, all scores get the same resamples; otherwise give only one.
    """
    plans = []
    for score in scores:
        level = _runs(np.unique(score, return_inverse=True)[1], case)
        levels = int(level.max()) + 1
        plans.append(counting(level + levels * ~case, 2 * levels, case, participant))
    if len(plans) > 1 and "person" not in plans[0]:
        raise ValueError("independent rows are paired by DeLong's placements, not by resampling")
    return resample(executor, name, _resampled_areas, plans, resamples)


def _runs(level: np.ndarray, case: np.ndarray) -> np.ndarray:
    """Neighbouring levels that hold only one and the same class become one: no pair changes."""
    share = np.bincount(level, case) / np.bincount(level)
    same = (share[1:] == share[:-1]) & np.isin(share[1:], (0, 1))
    return np.r_[0, np.cumsum(~same)][level]


def _below(tallied: np.ndarray) -> np.ndarray:
    return tallied.cumsum(-1) - tallied / 2


def _resampled_areas(plans: list[dict], resamples: int, rng: np.random.Generator) -> np.ndarray:
    start, areas = rng.bit_generator.state, []
    for plan in plans:
        rng.bit_generator.state = start
        cases, controls = np.split(counts(plan, resamples, rng), 2, axis=1)
        with np.errstate(invalid="ignore"):
            areas.append((cases * _below(controls)).sum(1) / (cases.sum(1) * controls.sum(1)))
    return np.column_stack(areas)
