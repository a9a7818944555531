"""Logistic regressions by maximum likelihood, and tests between nested ones."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog
from scipy.special import chdtrc

from biomarker_science.stats.calibration import log_likelihood, logistic
from biomarker_science.stats.predictive import NO_CASE, NO_CONTROL

# A fit needs more than this many of the rarer class for each predictor, and is shaky below AMPLE.
FEWEST_EVENTS, AMPLE_EVENTS = 3, 10
SEPARATED = (
    "Some or all of the cases and controls can be told apart without error (separation), so the "
    "coefficients have no finite estimate."
)
REDUNDANT = "A predictor is the same in everyone here, or follows from the others."


class NoFit(Exception):
    """Its text says why."""


@dataclass(frozen=True)
class Fit:
    """`coefficients` start with the intercept. `odds` are each row's fitted log-odds."""

    coefficients: np.ndarray
    odds: np.ndarray
    likelihood: float


@dataclass(frozen=True)
class Test:
    """`why` explains a missing `p`."""

    chi2: float | None = None
    df: int | None = None
    p: float | None = None
    why: str = ""


def _is_separated(design: np.ndarray, case: np.ndarray) -> bool:
    """Whether some direction moves nobody away from their class, and somebody towards it."""
    signed = design * np.where(case, 1, -1)[:, None]
    best = linprog(-signed.sum(axis=0), -signed, np.zeros(len(case)), bounds=(-1, 1))
    return bool(best.success and -best.fun > 1e-6)


def fit(x: np.ndarray, case: np.ndarray, offset: np.ndarray | float = 0.0) -> Fit:
    """With an intercept, which is all that there is if `x` has no columns."""
    if case.all() or not case.any():
        raise NoFit(NO_CONTROL if case.any() else NO_CASE)
    events, predictors = int(min(case.sum(), (~case).sum())), x.shape[1]
    if events <= FEWEST_EVENTS * predictors:
        raise NoFit(
            f"Too few events: it takes more than {FEWEST_EVENTS * predictors:,} cases and as many "
            f"controls ({FEWEST_EVENTS} for each predictor), and the rarer has {events:,}."
        )
    centre, spread = x.mean(axis=0), x.std(axis=0)
    if (spread <= 1e-9 * np.abs(centre)).any():
        raise NoFit(REDUNDANT)
    design = np.column_stack([np.ones(len(case)), (x - centre) / spread])
    if np.linalg.matrix_rank(design, 1e-6 * np.sqrt(len(case))) <= predictors:
        raise NoFit(REDUNDANT)
    if predictors and _is_separated(design, case):
        raise NoFit(SEPARATED)
    # Centred, since Newton's method cannot start where every risk rounds to 0 or 1.
    target, start = case.astype(float), float(np.median(offset))
    found, _ = logistic(design, target, offset - start)
    odds, slopes = design @ found + offset - start, found[1:] / spread
    coefficients = np.r_[found[0] - start - centre @ slopes, slopes]
    return Fit(coefficients, odds, log_likelihood(odds, target))


def likelihood_ratio(smaller: Fit, larger: Fit) -> Test:
    chi2 = max(2 * (larger.likelihood - smaller.likelihood), 0.0)
    df = len(larger.coefficients) - len(smaller.coefficients)
    return Test(chi2, df, float(chdtrc(df, chi2)))
