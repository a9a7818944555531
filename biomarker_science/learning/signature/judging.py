"""A fitted signature, and the filter that it must pass."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import mannwhitneyu

from biomarker_science.learning.signature.options import ALPHA, EVENTS_PER_VARIABLE
from biomarker_science.learning.signature.pmle import Fits


@dataclass(frozen=True)
class Signature:
    """The log odds are intercept + x[:, columns] @ coefficients.

    auc, p: apparent, on the rows that chose and fitted it, so both flatter it. p is Mann-Whitney's.
    events_per_variable: the smaller class's size over the predictors; None with no predictor.
    df, aic_c: None where the coefficients are not those of a penalized fit of these columns.
    r_square: in an R-square reduction, the share of the full model's score that it keeps.
    """

    columns: list[int]
    coefficients: list[float]
    intercept: float
    penalty: float
    auc: float
    p: float
    events_per_variable: float | None
    enough_events: bool
    significant: bool
    finite_shrinkage: bool
    df: float | None = None
    aic_c: float | None = None
    r_square: float | None = None

    @property
    def passes(self) -> bool:
        return self.enough_events and self.significant and self.finite_shrinkage


def scores_of(coefficients: np.ndarray, x: np.ndarray) -> np.ndarray:
    """A row for each row of coefficients. Rounded, so that equal rows of `x` tie exactly."""
    return (coefficients @ (x - x[0]).T).round(10)


class Judged:
    """The filter on many fits at once. Rows of `members` mark their predictors."""

    def __init__(self, x: np.ndarray, y: np.ndarray, members: np.ndarray, fits: Fits) -> None:
        self.members, self.fits = members, fits
        scores = scores_of(fits.coefficients, x)
        cases, controls = scores[:, y], scores[:, ~y]
        with np.errstate(invalid="ignore", divide="ignore"):  # a constant score has no spread
            test = mannwhitneyu(cases, controls, axis=1, method="asymptotic")
        self.auc = test.statistic / (cases.shape[1] * controls.shape[1])
        self.p = np.nan_to_num(test.pvalue, nan=1)
        self.events = min(cases.shape[1], controls.shape[1])
        self.enough_events = self.events > EVENTS_PER_VARIABLE * members.sum(axis=1)
        self.significant = (self.p < ALPHA) & (self.auc > 0.5)
        self.passes = self.enough_events & self.significant & fits.finite_shrinkage

    def signature(self, row: int, columns: np.ndarray) -> Signature:
        """`columns` says where the columns of `x` are in the whole table."""
        own, fits = self.members[row], self.fits
        return Signature(
            columns=columns[own].tolist(),
            coefficients=fits.coefficients[row, own].tolist(),
            intercept=float(fits.intercept[row]),
            penalty=float(fits.penalty[row]),
            auc=float(self.auc[row]),
            p=float(self.p[row]),
            events_per_variable=self.events / int(own.sum()) if own.any() else None,
            enough_events=bool(self.enough_events[row]),
            significant=bool(self.significant[row]),
            finite_shrinkage=bool(fits.finite_shrinkage[row]),
            df=float(fits.df[row]),
            aic_c=float(fits.aic_c[row]),
        )
