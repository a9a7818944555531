"""From Cq to -dCq, on matrices with a row per sample. A failed target is NaN and not detected."""

import re

import numpy as np

_SMALL_RNA = re.compile(
    r"(?<![a-z])(rnu\d|(mamm)?u\d{1,2}(?![\d])|snor[ad-]?\d|snorna|snrna|rrna|rpl21|z30|hy3)", re.I
)
_SPIKE_IN = re.compile(r"(?<![a-z])((cel|ath|osa)[-_ ]?(mir|lin|let)|unisp|spike)", re.I)
_MIRNA = re.compile(r"(?<![a-z])(hsa|mmu|rno)?[-_ ]?(mir|let)[-_ ]?\d", re.I)


def is_small_rna(name: str) -> bool:
    """U6, RNU44, SNORD48 and the like, which cards carry as controls."""
    return bool(_SMALL_RNA.search(name)) and not _MIRNA.search(name)


def is_spike_in(name: str) -> bool:
    """Synthetic, or of a worm or a plant."""
    return bool(_SPIKE_IN.search(name))


def is_mirna(name: str) -> bool:
    return bool(_MIRNA.search(name)) and not is_spike_in(name)


def mean_of_detected(cq: np.ndarray, detected: np.ndarray, least: int = 1) -> np.ndarray:
    """Each sample's mean Cq of what it has detected (Mestdagh 2009); NaN with under `least`."""
    count = detected.sum(axis=1)
    total = np.where(detected, cq, 0).sum(axis=1)
    return np.where(count >= max(least, 1), total / np.maximum(count, 1), np.nan)


def relative(cq: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """-dCq, the log2 of the amount against the reference. Of a detection limit, an upper bound."""
    return np.asarray(reference[:, None] - cq)


def floors(values: np.ndarray, undetected: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """For each miRNA, the highest bound among its non-detects; -inf if it has none.

    max(-dCq, floor) is then known in every sample, detected or not, so it cannot depend on how
    much was loaded. A sample whose reference lies beyond Tukey's upper fence (at least a cycle
    past the quartile) sets no floor, since it would flatten everyone else.
    """
    low, high = np.quantile(reference, [0.25, 0.75])
    usual = reference <= high + max(1.5 * (high - low), 1)
    return np.asarray(np.where(undetected & usual[:, None], values, -np.inf).max(axis=0))
