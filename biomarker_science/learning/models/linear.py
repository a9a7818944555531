"""What the linear models share: a score that is a weighted sum, and fewer columns to fit it in."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack, solve_triangular

from biomarker_science.learning.learner import Options, State


def score(state: State, x: np.ndarray) -> np.ndarray:
    return x @ np.asarray(state["coefficients"], dtype=float) + state["intercept"]


def state_of(coefficients: np.ndarray, at_centre: float, centre: np.ndarray) -> State:
    return {"coefficients": coefficients, "intercept": float(at_centre - centre @ coefficients)}


def centred(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows less their mean, and the mean. A constant feature becomes exactly 0."""
    rows = np.subtract(x, x[0], dtype=float, order="C")
    mean = np.full(len(x), 1 / len(x)) @ rows
    rows -= mean
    return rows, x[0] + mean


def narrowed(x: np.ndarray) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """Rows with the same inner products, in no more columns than rows; and the way back.

    They are the Gram matrix's pivoted Cholesky factor. The way back takes weights of the new
    columns to weights of the features.
    """
    if x.shape[1] <= len(x):
        return x, lambda weights: weights
    factor, order, rank, _ = lapack.dpstrf(x @ x.T, lower=1)
    if not rank:
        return np.zeros((len(x), 1)), lambda weights: x[:1].T @ weights
    factor, order = np.tril(factor[:, :rank]), order - 1

    def widened(weights: np.ndarray) -> np.ndarray:
        of_rows = np.zeros((len(x), *weights.shape[1:]))
        of_rows[order[:rank]] = solve_triangular(
            factor[:rank], weights, trans="T", lower=True, check_finite=False
        )
        return x.T @ of_rows

    return factor[np.argsort(order)], widened


def tuning_words(options: Options) -> str:
    kind = "leave-one-out" if options["tuning"] == "loo" else f"{options['folds']}-fold"
    return f"{kind} cross-validation"
