"""A test's 2×2 table, and its predictive values at any prevalence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.proportions import ratio_floor
from biomarker_science.stats.tally import Tally

CELLS = 6
TP, FN, INDETERMINATE_CASE, FP, TN, INDETERMINATE_CONTROL = range(CELLS)

NO_CASE = "No case has a result."
NO_CONTROL = "No control has a result."
NO_POSITIVE = "No result is positive."
NO_NEGATIVE = "No result is negative."


@dataclass(frozen=True)
class Performance:
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate


def cell_of(case: np.ndarray, positive: np.ndarray, indeterminate: np.ndarray) -> np.ndarray:
    return np.where(
        case,
        np.select([indeterminate, positive], [INDETERMINATE_CASE, TP], FN),
        np.select([indeterminate, positive], [INDETERMINATE_CONTROL, FP], TN),
    )


def performance(table: Tally, prevalence: float | None, *, worst_case: bool = False) -> Performance:
    """Indeterminate results are left out or, in the worst case, all counted as errors."""
    fn: Sequence[int] = [FN, INDETERMINATE_CASE] if worst_case else [FN]
    fp: Sequence[int] = [FP, INDETERMINATE_CONTROL] if worst_case else [FP]
    sensitivity = table.proportion([TP], fn, NO_CASE)
    specificity = table.proportion([TN], fp, NO_CONTROL)
    if why := sensitivity.why or specificity.why:
        # With one class a predictive value is 0 or 1 whatever the test does.
        return Performance(sensitivity, specificity, Estimate(why=why), Estimate(why=why))
    ppv = table.proportion([TP], fp, NO_POSITIVE)
    npv = table.proportion([TN], fn, NO_NEGATIVE)
    in_sample = Performance(sensitivity, specificity, ppv, npv)
    return in_sample if prevalence is None else at_prevalence(in_sample, prevalence)


def at_prevalence(found: Performance, prevalence: float) -> Performance:
    """The same test in another population. Needs a sensitivity and a specificity."""
    sensitivity, specificity = found.sensitivity, found.specificity
    ppv = _predictive(sensitivity, _complement(specificity), prevalence, NO_POSITIVE)
    npv = _predictive(specificity, _complement(sensitivity), 1 - prevalence, NO_NEGATIVE)
    return Performance(sensitivity, specificity, ppv, npv)


def likelihood_ratios(found: Performance) -> tuple[Estimate, Estimate]:
    """Of a positive result and of a negative one. An infinite limit is None."""
    if why := found.sensitivity.why or found.specificity.why:
        return Estimate(why=why), Estimate(why=why)
    return (
        _ratio(found.sensitivity, _complement(found.specificity), "positive"),
        _ratio(_complement(found.sensitivity), found.specificity, "negative"),
    )


def _complement(share: Estimate) -> Estimate:
    value, low, high = (None if v is None else 1 - v for v in (share.value, share.high, share.low))
    return Estimate(value, low, high)


def _ratio(cases: Estimate, controls: Estimate, result: str) -> Estimate:
    assert cases.value is not None
    if not cases.value and not controls.value:
        return Estimate(why=f"No result is {result}.")
    low = ratio_floor(cases, controls)
    if not controls.value:
        return Estimate(low=low, why=f"No control is {result}, so it has only a lower limit.")
    inverse = ratio_floor(controls, cases)
    return Estimate(cases.value / controls.value, low, 1 / inverse if inverse else None)


def posterior(prior: float, if_so: np.ndarray | float, if_not: np.ndarray | float) -> np.ndarray:
    """Bayes' rule, from how often a result occurs in each class. NaN where it never does."""
    with np.errstate(invalid="ignore"):
        return np.divide(prior * if_so, prior * if_so + (1 - prior) * if_not)


def _predictive(right: Estimate, wrong: Estimate, prior: float, why: str) -> Estimate:
    """It rises with the likelihood ratio right / wrong, so that ratio's limits give its own."""
    assert right.value is not None
    assert wrong.value is not None
    if right.value == wrong.value == 0:
        return Estimate(why=why)
    return Estimate(
        float(posterior(prior, right.value, wrong.value)),
        float(posterior(prior, ratio_floor(right, wrong), 1)),
        float(posterior(prior, 1, ratio_floor(wrong, right))),
    )
