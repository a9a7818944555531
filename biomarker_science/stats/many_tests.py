"""A rank test between groups for each of many features. A row is one person; NaN is blank.

Minus infinity stands for a non-detect, so that all of those tie for the lowest rank.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.stats import false_discovery_control, mannwhitneyu

from biomarker_science.stats.association import ENOUGH_HITS, SMOOTH, ranks
from biomarker_science.stats.heterogeneity import FEWEST
from biomarker_science.stats.rank_tests import EXACT_BELOW

FEWEST_IN_GROUP = 3
# With fewer untied values to be expected in a group, chi-squared finds too much in its far tail.
LEAST_UNTIED = 10
PERMUTATIONS = (10_000, 200_000)
SHUFFLED_CELLS, CELLS_AT_ONCE = 20_000_000, 2_000_000


@dataclass(frozen=True)
class Tests:
    """An entry for each feature. `p` is NaN for one that cannot be tested."""

    p: np.ndarray
    permuted: np.ndarray

    @property
    def q(self) -> np.ndarray:
        """Benjamini and Hochberg's adjusted p-values, among the features that were tested."""
        q, tested = self.p.copy(), ~np.isnan(self.p)
        q[tested] = false_discovery_control(self.p[tested])
        return q


def between_groups(
    values: np.ndarray, group: np.ndarray, stratum: np.ndarray | None = None, *, seed: int
) -> Tests:
    """Mann and Whitney's test, or Kruskal and Wallis's. `group` holds whole numbers from 0.

    With strata, ranks are taken within each and weighted by 1 / (n + 1), after van Elteren.
    """
    member = np.eye(group.max() + 1)[group]
    strata = [np.arange(len(group))]
    if stratum is not None:
        strata = [np.flatnonzero(stratum == name) for name in np.unique(stratum)]
    present, scores = ~np.isnan(values), np.zeros(values.shape)
    groups, features = member.shape[1], values.shape[1]
    covariance, untied = np.zeros((features, groups, groups)), np.zeros(features)
    sizes, spreads = np.zeros((features, groups)), np.zeros(features)
    for rows in strata:
        size = present[rows].T @ member[rows]
        people = size.sum(axis=1)
        # A stratum with one group says nothing, and must not pass for evidence of size.
        counts = (size > 0).sum(axis=1) > 1
        present[rows] &= counts
        scores[rows] = np.where(present[rows], ranks(values[rows]) / (people + 1) - 0.5, 0)
        squares = (scores[rows] ** 2).sum(axis=0)
        shared = size[:, :, None] * size[:, None, :] / people.clip(min=1)[:, None, None]
        spread = squares / (people - 1).clip(min=1)
        covariance += spread[:, None, None] * (size[:, :, None] * np.eye(groups) - shared)
        sizes += size * counts[:, None]
        spreads += squares
        untied += counts * people * (people - 1) / (people + 1) / 12

    totals, people = scores.T @ member, sizes.sum(axis=1)
    is_plain = groups == 2 and len(strata) == 1
    if is_plain:  # The continuity correction.
        totals = np.sign(totals) * (np.abs(totals) - 0.5 / (people[:, None] + 1)).clip(min=0)
    variances, axes = np.linalg.eigh(covariance)
    free = variances > 1e-9
    parts = np.einsum("fg,fgk->fk", totals, axes) ** 2 / np.where(free, variances, np.inf)
    testable = free.any(axis=1) & ((sizes >= FEWEST_IN_GROUP).sum(axis=1) > 1)
    p = np.where(testable, special.chdtrc(free.sum(axis=1).clip(min=1), parts.sum(axis=1)), np.nan)

    # The sum of squared ranks falls short of its untied value by the cubed shares of the ties.
    lost = 1 - spreads / np.where(untied > 0, untied, 1)
    tied, smallest = np.cbrt(lost), np.where(sizes > 0, sizes, np.inf).min(axis=1)
    exact = testable & is_plain & (lost < 1e-9) & (sizes.max(axis=1) < EXACT_BELOW)
    sparse = (tied > SMOOTH) & ((1 - tied) < LEAST_UNTIED / smallest)
    permuted = testable & ~exact & (sparse | (smallest < FEWEST))
    if exact.any():
        p[exact] = _exact(values[:, exact], group, sizes[exact].astype(int))
    if permuted.any():
        rng = np.random.default_rng(seed)
        p[permuted] = _permuted(scores[:, permuted], present[:, permuted], group, strata, rng)
    return Tests(p, permuted)


def _exact(values: np.ndarray, group: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    p = np.empty(len(sizes))
    first, second = (np.sort(values[group == level], axis=0) for level in (0, 1))  # blanks last
    for size in np.unique(sizes, axis=0):
        alike = (sizes == size).all(axis=1)
        pair = first[: size[0], alike], second[: size[1], alike]
        p[alike] = mannwhitneyu(*pair, method="exact").pvalue
    return p


def _between(scores: np.ndarray, present: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Arrangements × features: the scores' sum of squares between groups."""
    total = np.zeros((len(labels), scores.shape[1]))
    for level in range(labels.max() + 1):
        member = (labels == level).astype(float)
        total += (member @ scores) ** 2 / (member @ present).clip(min=1)
    return total


def _permuted(
    scores: np.ndarray,
    present: np.ndarray,
    group: np.ndarray,
    strata: list[np.ndarray],
    rng: np.random.Generator,
) -> np.ndarray:
    """Groups are shuffled within strata until chance has matched a feature often enough."""
    observed = _between(scores, present, group[None])[0] - 1e-9
    most = np.clip(SHUFFLED_CELLS // len(group), *PERMUTATIONS)
    hits, done = np.zeros((2, len(observed)))
    while len(going := np.flatnonzero((hits < ENOUGH_HITS) & (done < most))):
        step = int(np.clip(CELLS_AT_ONCE // max(len(group), len(going)), 1, 200 + done.max()))
        labels = np.tile(group, (step, 1))
        for rows in strata:
            labels[:, rows] = rng.permuted(labels[:, rows], axis=1)
        filled = present[:, :1] if present.all() else present[:, going]
        hits[going] += (_between(scores[:, going], filled, labels) >= observed[going]).sum(axis=0)
        done[going] += step
    return (hits + 1) / (done + 1)
