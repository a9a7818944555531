"""Updating a risk model on new people: Vergouwe and others' (2016) closed testing procedure."""

from dataclasses import dataclass

import numpy as np

from biomarker_science.stats import logistic
from biomarker_science.stats.calibration import log_likelihood
from biomarker_science.stats.logistic import Fit, NoFit, Test

NO_FORMULA = "The model is not a logistic formula, so it has no coefficients to estimate again."
ONE_PREDICTOR = "With one predictor, a refit is the same as a recalibration."


@dataclass(frozen=True)
class Closed:
    """`fits` run from "keep" to the fullest update that could be made, and `gaps` explain the rest.

    tests: of each simpler one against that fullest. The first that is not rejected is `chosen`.
    """

    fits: dict[str, Fit]
    gaps: dict[str, str]
    tests: dict[str, Test]
    chosen: str


def closed_test(odds: np.ndarray, x: np.ndarray | None, case: np.ndarray, alpha: float) -> Closed:
    """`odds` are the model's log-odds, and `x` the predictors that they are linear in, if any.

    The hypotheses are nested, so the chance of an update that is fuller than needed is `alpha`.
    """
    fits = {"keep": Fit(np.empty(0), odds, log_likelihood(odds, case.astype(float)))}
    gaps = {}
    designs = {"intercept": np.empty((len(odds), 0)), "recalibrate": odds[:, None]}
    if x is None or x.shape[1] == 1:
        gaps["refit"] = NO_FORMULA if x is None else ONE_PREDICTOR
    elif not x.shape[1]:
        gaps["refit"] = "The model has no predictor."
    else:
        designs["refit"] = x
    for name, design in designs.items():
        try:
            fits[name] = logistic.fit(design, case, odds if name == "intercept" else 0.0)
        except NoFit as why:
            gaps[name] = str(why)
    *simpler, fullest = fits
    tests = {name: logistic.likelihood_ratio(fits[name], fits[fullest]) for name in simpler}
    chosen = next((name for name, test in tests.items() if (test.p or 0) > alpha), fullest)
    return Closed(fits, gaps, tests, chosen)
