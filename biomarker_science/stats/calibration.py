"""Whether stated probabilities are borne out. Each row is one participant."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, logit

from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.predictive import NO_CASE, NO_CONTROL
from biomarker_science.stats.proportions import limits, normal_quantile

# A forest can say exactly 0 or 1, which has no log-odds.
CERTAIN = 0.001
GROUPS, SMALLEST_GROUP = 10, 10


@dataclass(frozen=True)
class Group:
    predicted: float
    observed: Estimate


@dataclass(frozen=True)
class Calibration:
    """intercept: calibration in the large, with the slope held at 1. Below 0, risks are too high.
    slope: of the outcome's log-odds on the predicted ones. Below 1, risks are too extreme.
    slope_intercept: the intercept that is fitted together with the slope.
    brier_of_guess: the Brier score of giving everyone the share of cases.
    """

    intercept: Estimate
    slope: Estimate
    slope_intercept: Estimate
    brier: Estimate
    brier_of_guess: float
    groups: list[Group]

    def summary(self) -> dict[str, float | None]:
        return (
            self.intercept.named("calibration_intercept")
            | self.slope.named("calibration_slope")
            | {"brier": self.brier.value}
        )


def log_likelihood(odds: np.ndarray, target: np.ndarray) -> float:
    return float(target @ log_expit(odds) + (1 - target) @ log_expit(-odds))


def logistic(
    design: np.ndarray,
    target: np.ndarray,
    offset: np.ndarray | float = 0.0,
    ridge: np.ndarray | float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients and their standard errors, by Newton's method.

    A maximum has to exist, as it always does with a `ridge` penalty, which may be one a column.
    """

    def likelihood(at: np.ndarray) -> float:
        return log_likelihood(design @ at + offset, target) - float((ridge * at) @ at) / 2

    found = np.zeros(design.shape[1])
    for _ in range(200):
        odds = design @ found + offset
        information = (design.T * (expit(odds) * expit(-odds))) @ design
        information += ridge * np.eye(len(found))
        step = np.linalg.solve(information, design.T @ (target - expit(odds)) - ridge * found)
        while likelihood(found + step) < likelihood(found) - 1e-10:
            step /= 2
        found = found + step
        if np.abs(step).max() < 1e-10:
            break
    return found, np.sqrt(np.diag(np.linalg.inv(information)))


def platt(score: np.ndarray, case: np.ndarray) -> tuple[float, float]:
    """The a and b of risk = expit(a + b * score), from held-out scores (Platt, 1999).

    Its targets lie just inside 0 and 1, so it exists even where the classes do not overlap.
    """
    target = np.where(case, (case.sum() + 1) / (case.sum() + 2), 1 / ((~case).sum() + 2))
    if np.ptp(score) == 0:
        return float(logit(target.mean())), 0.0
    (a, b), _ = logistic(np.column_stack([np.ones(len(score)), score]), target)
    return float(a), float(b)


def log_odds(risk: np.ndarray) -> np.ndarray:
    """0 and 1 count as `CERTAIN` short of that, or as the most extreme other risk."""
    odds = logit(risk)
    finite = odds[np.isfinite(odds)]
    return np.clip(odds, finite.min(initial=logit(CERTAIN)), finite.max(initial=-logit(CERTAIN)))


def _groups(risk: np.ndarray, case: np.ndarray, confidence: float) -> list[Group]:
    """Of about equal size. Equal risks stay together, so the order of rows does not matter."""
    size = max(SMALLEST_GROUP, len(risk) // GROUPS)
    order = np.argsort(risk)
    cuts = [0]
    for place in (np.flatnonzero(np.diff(risk[order])) + 1).tolist():
        if min(place - cuts[-1], len(risk) - place) >= size:
            cuts.append(place)
    groups = []
    for rows in np.split(order, cuts[1:]):
        hits, total = int(case[rows].sum()), len(rows)
        low, high = limits(hits / total, total, confidence, "exact")
        observed = Estimate(hits / total, low, high, hits=hits, total=total)
        groups.append(Group(float(risk[rows].mean()), observed))
    return groups


def calibration(risk: np.ndarray, case: np.ndarray, confidence: float = 0.95) -> Calibration:
    """Cox's (1958) intercept and slope, with Wald intervals; and Brier's mean squared error."""
    target, odds, reach = case.astype(float), log_odds(risk), normal_quantile(confidence)

    def fitted(design: np.ndarray, offset: np.ndarray | float = 0.0) -> list[Estimate]:
        pairs = zip(*(part.tolist() for part in logistic(design, target, offset)), strict=True)
        return [Estimate(b, b - reach * error, b + reach * error) for b, error in pairs]

    ones = np.ones((len(risk), 1))
    if case.all() or not case.any():
        intercept = slope = beside = Estimate(why=NO_CONTROL if case.any() else NO_CASE)
    else:
        [intercept] = fitted(ones, odds)
        if np.ptp(odds) < 1e-6:
            slope = beside = Estimate(why="Everyone has the same risk.")
        elif odds[case].min() >= odds[~case].max() or odds[case].max() <= odds[~case].min():
            slope = beside = Estimate(why="Cases and controls do not overlap, so it is unbounded.")
        else:
            beside, slope = fitted(np.column_stack([ones, odds]))
    brier = Estimate(float(np.mean((risk - target) ** 2)))
    groups = _groups(risk, case, confidence)
    return Calibration(intercept, slope, beside, brier, float(target.var()), groups)
