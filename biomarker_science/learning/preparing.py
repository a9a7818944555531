"""Filling in and scaling features, by what the training rows alone say."""

import warnings

import numpy as np

from biomarker_science.learning.learner import State


def fit(x: np.ndarray, scale: bool) -> State:
    """A blank becomes the median. A feature that is constant, or all blank, becomes 0."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        median = np.nanmedian(x, axis=0) if np.isnan(x).any() else np.median(x, axis=0)
    median = np.nan_to_num(median)
    filled = np.where(np.isnan(x), median, x)
    varies = np.ptp(filled, axis=0) > 0
    spread = np.where(varies, filled.std(axis=0, ddof=1), 1) if scale else 1
    centre = filled.mean(axis=0) if scale else np.zeros(len(median))
    return {"median": median, "centre": centre, "factor": varies / spread}


def apply(state: State, x: np.ndarray) -> np.ndarray:
    return (np.where(np.isnan(x), state["median"], x) - state["centre"]) * state["factor"]


def rotated(x: np.ndarray) -> np.ndarray:
    """The centred rows in no more columns than there are rows, with the same inner products."""
    centred = x - x.mean(axis=0)
    return np.ascontiguousarray(np.linalg.qr(centred.T, mode="r").T)
