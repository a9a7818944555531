"""A one-class SVM with a radial kernel: how typical a row is of one class."""

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import OneClassSVM

from biomarker_science.learning.learner import State

# At most this share of the class is left outside its boundary.
NU = 0.2


def width_for(x: np.ndarray) -> float:
    """The kernel's gamma: one over the total variance."""
    return float(1 / (x.var(axis=0).sum() or 1))


def fit(x: np.ndarray, gamma: float) -> State:
    """The weights sum to 1, so that fits on more rows or fewer score on one scale."""
    svm = OneClassSVM(gamma=gamma, nu=NU).fit(x)
    total = svm.dual_coef_.sum()
    return {
        "gamma": gamma,
        "support": svm.support_vectors_,
        "weights": svm.dual_coef_[0] / total,
        "boundary": float(svm.offset_[0] / total),
    }


def score(state: State, x: np.ndarray) -> np.ndarray:
    """Above 0 inside the class's boundary."""
    kernel = rbf_kernel(x, state["support"], gamma=state["gamma"])
    return kernel @ state["weights"] - state["boundary"]
