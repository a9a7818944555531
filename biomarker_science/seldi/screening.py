"""Which spectra are degraded: by a model of people's ratings, or else by standing out.

`measures` has a row per spectrum, in the order of `Quality`. All three are positive and skewed,
so their logs are used.
"""

import numpy as np
from pydantic import BaseModel, Field
from scipy.special import expit

from biomarker_science.refusal import Refusal
from biomarker_science.seldi.quality import LABELS
from biomarker_science.stats.calibration import logistic

LEAST_GOOD, LEAST_DEGRADED, LEAST_TO_COMPARE = 15, 5, 10
# Iglewicz and Hoaglin's cut-off for a robust z.
OUTLIER_Z, MAD_TO_SD = 3.5, 1.4826
# Good spectra of different people differ by about this much, however alike a lab's first are.
LEAST_SPREAD = 0.15
# A normal prior with an SD of about 3 on each standardized slope, so that ratings which the
# measures separate fully still give finite ones.
RIDGE = 0.1
FOLDS = 10
MOST_GOOD_EXCLUDED = 0.25


class Degradation(BaseModel):
    """logit(P) = intercept + the sum of slope x ln(measure)."""

    intercept: float
    slopes: dict[str, float]
    good: int = Field(description="Spectra rated good.")
    degraded: int = Field(description="Spectra rated degraded.")
    judged_at: float = Field(description="The probability at which the next two were counted.")
    good_kept: int = Field(description="By cross-validation.")
    degraded_caught: int = Field(description="By cross-validation.")

    def probability(self, measures: np.ndarray) -> np.ndarray:
        return expit(self.intercept + np.log(measures) @ [self.slopes[name] for name in LABELS])


def _logistic(logs: np.ndarray, degraded: np.ndarray) -> np.ndarray:
    """The intercept, then the slopes."""
    centre, spread = logs.mean(axis=0), np.maximum(logs.std(axis=0), LEAST_SPREAD)
    x = np.c_[np.ones(len(logs)), (logs - centre) / spread]
    penalty = np.r_[0, np.full(logs.shape[1], RIDGE)]
    b, _ = logistic(x, degraded.astype(float), ridge=penalty)
    return np.r_[b[0] - b[1:] @ (centre / spread), b[1:] / spread]


def fit(measures: np.ndarray, degraded: np.ndarray, above: float) -> Degradation:
    """Refuses a model that would exclude many of the spectra that people found good."""
    degraded = np.asarray(degraded, bool)
    good, bad = int((~degraded).sum()), int(degraded.sum())
    if good < LEAST_GOOD or bad < LEAST_DEGRADED:
        raise Refusal(
            f"A model needs {LEAST_GOOD} spectra rated good and {LEAST_DEGRADED} rated degraded. "
            f"There are {good} and {bad}. Rate more, or exclude the odd spectrum in review."
        )
    # Sorted, so that folds are balanced and do not depend on the order of rating.
    order = np.lexsort((*measures.T, degraded))
    logs, degraded = np.log(measures[order]), degraded[order]
    folds, excluded = np.arange(len(logs)) % FOLDS, np.zeros(len(logs), bool)
    for held in (folds == fold for fold in range(FOLDS)):
        b = _logistic(logs[~held], degraded[~held])
        excluded[held] = expit(b[0] + logs[held] @ b[1:]) > above
    if (lost := int(excluded[~degraded].sum())) > MOST_GOOD_EXCLUDED * good:
        raise Refusal(
            f"The three measures do not tell these ratings apart: the model would exclude {lost} "
            f"of the {good} spectra rated good. Check the ratings, or rate more."
        )
    intercept, *slopes = _logistic(logs, degraded).tolist()
    return Degradation(
        intercept=intercept,
        slopes=dict(zip(LABELS, slopes, strict=True)),
        good=good,
        degraded=bad,
        judged_at=above,
        good_kept=good - lost,
        degraded_caught=int(excluded[degraded].sum()),
    )


def distances(measures: np.ndarray) -> np.ndarray:
    """Each measure's robust z among these spectra; 0 while they are too few to tell."""
    if len(measures) < LEAST_TO_COMPARE:
        return np.zeros(measures.shape)
    off = np.log(measures) - np.median(np.log(measures), axis=0)
    return off / np.maximum(MAD_TO_SD * np.median(np.abs(off), axis=0), LEAST_SPREAD)


def outlier_flags(measures: np.ndarray) -> list[str]:
    """A flag or "" for each. It holds no number, so that it stays the same as spectra arrive."""
    found = (
        [
            f"{'high' if z > 0 else 'low'} {label}"
            for label, z in zip(LABELS.values(), row, strict=True)
            if abs(z) > OUTLIER_Z
        ]
        for row in distances(measures)
    )
    return [f"Unlike the lab's other spectra: {', '.join(odd)}" if odd else "" for odd in found]
