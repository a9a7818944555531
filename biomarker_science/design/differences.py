"""Two groups compared on one field: the size of the difference, and a test of it.

Banks hold much tied and sparse data (one tube at -20 °C among hundreds at -80), on which
large-sample tests raise false alarms. There the p-value comes from permutations.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

MOST_LEVELS = 200
LEAST_EXPECTED = 5
LEAST_UNTIED = 20
PERMUTATIONS = (999, 19_999)
# With this many permutations as extreme, the p-value is too large to need refining.
ENOUGH_HITS = 100


@dataclass(frozen=True)
class Difference:
    """`standardized` is None where the groups differ and neither varies within itself."""

    standardized: float | None
    test: str
    p: float


def _standardized(gap: float, first_variance: float, second_variance: float) -> float | None:
    spread = np.sqrt((first_variance + second_variance) / 2)
    return float(gap / spread) if spread else None


def _permuted(counts: np.ndarray, statistic: Callable[[np.ndarray], np.ndarray]) -> float:
    """Shuffling the group labels draws the first row of `counts` from a hypergeometric."""
    rng, observed = np.random.default_rng(0), statistic(counts[0])
    for size in PERMUTATIONS:
        drawn = rng.multivariate_hypergeometric(counts.sum(axis=0), counts[0].sum(), size)
        hits = int((statistic(drawn) >= observed * (1 - 1e-9)).sum())
        if hits >= ENOUGH_HITS:
            break
    return (hits + 1) / (size + 1)


def _counts(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A row for each group, and a column for each value in rising order."""
    levels, codes = np.unique(np.concatenate([first, second]), return_inverse=True)
    parts = np.split(codes, [len(first)])
    return np.array([np.bincount(part, minlength=len(levels)) for part in parts])


def of_numbers(first: np.ndarray, second: np.ndarray) -> Difference:
    """(mean 1 - mean 2) / sqrt((variance 1 + variance 2) / 2), and Wilcoxon's rank-sum test."""
    from scipy import stats

    variances = [values.var(ddof=1) if np.ptp(values) else 0 for values in (first, second)]
    size = _standardized(first.mean() - second.mean(), *variances)
    counts = _counts(first, second)
    untied = 1 - counts.sum(axis=0).max() / counts.sum()
    if untied * min(len(first), len(second)) >= LEAST_UNTIED:
        p = stats.mannwhitneyu(first, second, method="asymptotic").pvalue
        return Difference(size, "Rank-sum", float(p))
    if counts.shape[1] > MOST_LEVELS:
        ranks = stats.rankdata(np.concatenate([first, second]))
        counts = _counts(*np.split(np.ceil(ranks / len(ranks) * MOST_LEVELS), [len(first)]))
    totals = counts.sum(axis=0)
    centred_ranks = totals.cumsum() - totals / 2 - totals.sum() / 2
    p = _permuted(counts, lambda drawn: np.abs(drawn @ centred_ranks))
    return Difference(size, "Rank-sum, permuted", p)


def of_categories(first: np.ndarray, second: np.ndarray) -> Difference:
    """The standardized difference is that of the share of the value which differs most."""
    from scipy import stats

    counts = _counts(first, second)
    shares = counts / counts.sum(axis=1, keepdims=True)
    sizes = [_standardized(abs(a - b), a * (1 - a), b * (1 - b)) for a, b in shares.T]
    size = None if None in sizes else max(filter(None, sizes), default=0.0)
    if counts.shape[1] == 2:
        return Difference(size, "Fisher's exact", float(stats.fisher_exact(counts).pvalue))
    expected = stats.contingency.expected_freq(counts)
    if expected.min() >= LEAST_EXPECTED:
        return Difference(size, "Chi-squared", float(stats.chi2_contingency(counts).pvalue))
    # With both margins fixed, Pearson's statistic is a multiple of its first row's part.
    p = _permuted(counts, lambda drawn: ((drawn - expected[0]) ** 2 / expected[0]).sum(axis=-1))
    return Difference(size, "Chi-squared, permuted", p)


def holm(p: Sequence[float]) -> np.ndarray:
    """The k-th smallest of m p-values times (m - k + 1), and never less than the one before."""
    order, corrected = np.argsort(p), np.empty(len(p))
    corrected[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return corrected.clip(max=1)
