"""Filling in and scaling features, by what the training rows alone say."""

import numpy as np

from biomarker_science.learning.learner import State


def _medians(x: np.ndarray) -> np.ndarray:
    """As `np.nanmedian`, which takes many times as long; 0 where all is blank."""
    ordered, count = np.sort(x, axis=0), (~np.isnan(x)).sum(axis=0)
    middle = np.take_along_axis(ordered, np.stack([(count - 1) // 2, count // 2]), axis=0)
    return np.nan_to_num(middle.mean(axis=0))


def fit(x: np.ndarray, scale: bool, gaps: np.ndarray | slice = slice(None)) -> State:
    """A blank becomes the median. A feature that is constant, or all blank, becomes 0.

    `gaps` saves time where only some columns can ever have a blank.
    """
    median = np.zeros(x.shape[1])
    median[gaps] = _medians(x[:, gaps])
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
    return np.ascontiguousarray(np.transpose(np.linalg.qr(centred.T, mode="r")))
