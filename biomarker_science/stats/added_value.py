"""What one more predictor adds to existing ones, with both models fitted to the same people."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from biomarker_science.executor import Executor
from biomarker_science.stats import logistic, roc, usefulness
from biomarker_science.stats.calibration import logistic as newton
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.resampling import percentiles, resample

# A resample can be separated where the data are not. This keeps its fit finite, and no more.
RIDGE = 1e-3


@dataclass(frozen=True)
class Gain:
    """A measure without and with the new predictor. All but `apparent` are less their optimism."""

    without: float
    both: float
    change: Estimate
    apparent: tuple[float, float]


@dataclass(frozen=True)
class Added:
    """`benefit` has the net benefit at each of the risks that were asked for."""

    test: logistic.Test
    coefficient: float
    auc: Gain
    benefit: list[Gain]


def _measures(odds: np.ndarray, case: np.ndarray, shared: dict[str, Any]) -> np.ndarray:
    """The AUC, then each net benefit. Bayes' rule moves the risks to the prevalence."""
    risks, prevalence = shared["risks"], shared["prevalence"]
    acted = (odds + logit(prevalence) - logit(case.mean()))[:, None] >= logit(risks)
    sensitivity, specificity = acted[case].mean(axis=0), 1 - acted[~case].mean(axis=0)
    benefit = usefulness.net_benefit(sensitivity, specificity, prevalence, risks)
    return np.r_[roc.placements(odds, case)[case].mean(), benefit]


def _resampled(shared: dict[str, Any], resamples: int, rng: np.random.Generator) -> np.ndarray:
    """Resamples × kind × (without, with) × measures.

    The kinds are the resample's fit on itself and on everyone, and everyone's fit on the resample.
    """
    design, case = shared["design"], shared["case"]
    classes = [np.flatnonzero(case), np.flatnonzero(~case)]
    found = np.empty((resamples, 3, 2, 1 + len(shared["risks"])))
    for one in found:
        rows = np.concatenate([rng.choice(members, len(members)) for members in classes])
        for model, x in enumerate((design[:, :-1], design)):
            odds = x @ newton(x[rows], case[rows].astype(float), ridge=RIDGE)[0]
            one[0, model] = _measures(odds[rows], case[rows], shared)
            one[1, model] = _measures(odds, case, shared)
            one[2, model] = _measures(shared["odds"][model][rows], case[rows], shared)
    return found


def added_value(
    existing: np.ndarray,
    new: np.ndarray,
    case: np.ndarray,
    *,
    risks: np.ndarray,
    prevalence: float,
    confidence: float,
    resamples: int,
    executor: Executor,
) -> Added:
    """Raises `NoFit`. Both models are fitted anew to each resample, which gives Harrell's optimism.

    A change's interval is the percentiles of its apparent value, shifted by that optimism. DeLong's
    test would not hold between nested fits, so the likelihood ratio is the only test.
    """
    x = np.column_stack([existing, new])
    both, without = logistic.fit(x, case), logistic.fit(existing, case)
    design = np.column_stack([np.ones(len(x)), (x - x.mean(axis=0)) / x.std(axis=0)])
    shared: dict[str, Any] = {
        "design": design,
        "case": case,
        "risks": risks,
        "prevalence": prevalence,
    }
    shared["odds"] = [without.odds, both.odds]
    apparent = np.array([_measures(fit.odds, case, shared) for fit in (without, both)])
    drawn = resample(executor, "Resampling the added value", _resampled, shared, resamples)
    # The second term has a mean of 0, and takes out the luck of the draw.
    optimism = ((drawn[:, 0] - drawn[:, 1]) - (drawn[:, 2] - apparent)).mean(axis=0)
    limits = percentiles(drawn[:, 0, 1] - drawn[:, 0, 0], confidence) - (optimism[1] - optimism[0])
    measures = np.vstack([apparent - optimism, limits, apparent]).T.tolist()
    auc, *benefit = (
        Gain(old, now, Estimate(now - old, low, high), (seen_old, seen_now))
        for old, now, low, high, seen_old, seen_now in measures
    )
    test = logistic.likelihood_ratio(without, both)
    return Added(test, float(both.coefficients[-1]), auc, benefit)
