"""What a test of known sensitivity and specificity is worth at a prevalence."""

import numpy as np
from scipy.special import entr


def entropy(share: float) -> float:
    """Of a yes-or-no event, in bits."""
    return float((entr(share) + entr(1 - share)) / np.log(2))


def mutual_information(sensitivity: float, specificity: float, prevalence: float) -> float:
    """Between result and outcome, in bits: H(result) - H(result | outcome)."""
    positive = prevalence * sensitivity + (1 - prevalence) * (1 - specificity)
    noise = prevalence * entropy(sensitivity) + (1 - prevalence) * entropy(specificity)
    return max(entropy(positive) - noise, 0.0)


def net_benefit(
    sensitivity: float, specificity: float, prevalence: float, risk: np.ndarray
) -> np.ndarray:
    """True positives a person tested, less false ones weighed by the odds of the `risk` at which
    one would act (Vickers and Elkin).
    """
    return prevalence * sensitivity - (1 - prevalence) * (1 - specificity) * risk / (1 - risk)
