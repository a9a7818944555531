"""Which features a PLS-DA model leans on: loadings, VIP and, along a trace, their peaks."""

from typing import NamedTuple

import numpy as np

from biomarker_science.learning.models import linear
from biomarker_science.learning.models.pls_components import components


class Influence(NamedTuple):
    """`loadings` has a row for each feature, and a column for each component that the data have.

    Every component is higher in cases.
    """

    loadings: np.ndarray
    vip: np.ndarray


class Peak(NamedTuple):
    """Positions among the features. From `first` to `last`, VIP is at least half the apex's."""

    apex: int
    first: int
    last: int


def influence(x: np.ndarray, y: np.ndarray, count: int) -> Influence:
    """VIP is the root of a feature's squared weights, averaged over the components by the outcome's
    variance that each explains, and scaled to a mean square of 1.
    """
    centred, _ = linear.centred(x)
    rows, widened = linear.narrowed(centred)
    found = components(rows, y, np.arange(len(y)) % 2, count)
    real = found.steps.any(axis=0)
    weights, fitted = widened(found.weights[:, real]), rows @ found.steps[:, real]
    explained, loadings = np.square(fitted).sum(axis=0), centred.T @ fitted
    return Influence(
        loadings / (loadings * weights).sum(axis=0),
        np.sqrt(len(weights) * np.square(weights) @ (explained / explained.sum())),
    )


def is_trace(x: np.ndarray) -> bool:
    """Whether the features are points along a curve: many, and mostly moving with the next one."""
    centred, _ = linear.centred(x)
    spread = np.linalg.norm(centred, axis=0)
    together = np.einsum("ij,ij->", centred[:, 1:], centred[:, :-1])
    return len(spread) >= 100 and bool(together > 0.8 * (spread[1:] @ spread[:-1]) > 0)


def peaks(vip: np.ndarray, most: int) -> list[Peak]:
    """Highest first. A top is only a shoulder if VIP rises above it before falling to half."""
    found: list[Peak] = []
    around = np.r_[0, vip, 0]
    tops = np.flatnonzero((vip > around[:-2]) & (vip >= around[2:]))
    for apex in tops[np.argsort(-vip[tops], kind="stable")].tolist():
        low = np.flatnonzero(around < vip[apex] / 2) - 1
        after = np.searchsorted(low, apex)
        first, last = int(low[after - 1]) + 1, int(low[after]) - 1
        if first + vip[first : last + 1].argmax() == apex:
            found.append(Peak(apex, first, last))
        if len(found) == most:
            break
    return found
