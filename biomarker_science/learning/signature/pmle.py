"""Penalized maximum likelihood for logistic regression, as `pentrace` of R's rms does it.

It maximizes logL - penalty * sum((b * SD) ** 2) / 2. With I the information and V the inverse of
the penalized information, the effective df is the trace of I V without the intercept's entry. The
penalty with the largest corrected AIC, LR - 2 df (1 + (df + 1) / (n - df - 1)), is chosen
(Harrell, Regression Modeling Strategies, 2015; Hurvich and Tsai, 1989).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biomarker_science.learning import preparing
from biomarker_science.learning.signature import newton
from biomarker_science.learning.signature.options import PENALTIES
from biomarker_science.refusal import Refusal


@dataclass(frozen=True)
class Trace:
    """The last axis is the penalty. NaN where it has no fit: 0, under separation or collinearity.

    Larger criteria are better. `aic_c` is also NaN where df leaves no residual degree of freedom.
    """

    penalty: np.ndarray
    likelihood_ratio: np.ndarray
    df: np.ndarray
    n: int

    @property
    def aic(self) -> np.ndarray:
        return self.likelihood_ratio - 2 * self.df

    @property
    def bic(self) -> np.ndarray:
        return self.likelihood_ratio - self.df * np.log(self.n)

    @property
    def aic_c(self) -> np.ndarray:
        left = self.n - self.df - 1
        return self.likelihood_ratio - 2 * self.df * self.n / np.where(left > 0, left, np.nan)


@dataclass(frozen=True)
class Fits:
    """A row for each subset, at its best penalty. Coefficients are on the columns' own scales.

    finite_shrinkage: whether that penalty is under the grid's largest.
    """

    coefficients: np.ndarray
    intercept: np.ndarray
    penalty: np.ndarray
    df: np.ndarray
    aic_c: np.ndarray
    finite_shrinkage: np.ndarray
    trace: Trace


@dataclass(frozen=True)
class Penalized:
    """One row of `Fits`."""

    coefficients: np.ndarray
    intercept: float
    penalty: float
    df: float
    aic_c: float
    finite_shrinkage: bool
    trace: Trace


def checked(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=bool)
    if y.all() or not y.any():
        raise Refusal("A signature needs both cases and controls.")
    if not np.isfinite(x).all():
        raise Refusal("A signature cannot be fitted to blank or infinite values.")
    return x, y


def fit_subsets(
    x: np.ndarray, y: np.ndarray, members: np.ndarray, penalties: Sequence[float] = PENALTIES
) -> Fits:
    """A row of `members` marks the columns of one model. A constant column gets 0.

    0 joins the penalties, and a tie goes to the smaller one.
    """
    x, y = checked(x, y)
    grid = np.unique(np.array([0, *penalties], dtype=float))
    if grid[0] < 0 or not np.isfinite(grid[-1]):
        raise Refusal("A penalty must be a number, 0 or more.")
    scaling = preparing.fit(x, scale=True, gaps=slice(0))
    ratio, df, betas = newton.paths(
        preparing.apply(scaling, x), y, members & (scaling["factor"] > 0), grid
    )
    trace = Trace(grid, ratio, df, len(y))
    aic_c = trace.aic_c
    if np.isnan(aic_c).all(axis=1).any():
        raise Refusal(
            "No penalty gives a fit: the predictors separate the classes, repeat one another or "
            "are too many. Allow larger penalties."
        )
    best = np.nanargmax(aic_c, axis=1)
    at = np.arange(len(members)), best
    coefficients = betas[at][:, 1:] * scaling["factor"]
    return Fits(
        coefficients,
        betas[at][:, 0] - coefficients @ scaling["centre"],
        grid[best],
        df[at],
        aic_c[at],
        (best < len(grid) - 1) | (best == 0),
        trace,
    )


def fit(x: np.ndarray, y: np.ndarray, penalties: Sequence[float] = PENALTIES) -> Penalized:
    """One model of all the columns. `y` is True for a case."""
    fits = fit_subsets(x, y, np.ones((1, x.shape[1]), bool), penalties)
    trace = fits.trace
    return Penalized(
        fits.coefficients[0],
        float(fits.intercept[0]),
        float(fits.penalty[0]),
        float(fits.df[0]),
        float(fits.aic_c[0]),
        bool(fits.finite_shrinkage[0]),
        Trace(trace.penalty, trace.likelihood_ratio[0], trace.df[0], trace.n),
    )
