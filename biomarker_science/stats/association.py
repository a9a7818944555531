"""Rank tests of one field against many markers at once. Each row is one person; NaN is blank."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from biomarker_science.design.differences import LEAST_UNTIED

LEAST_PEOPLE = 6
# Ranks with no commoner value than this have light tails, so chi-squared errs on the safe side.
SMOOTH = 0.25
WORTH_PERMUTING = 0.1
PERMUTATIONS, ENOUGH_HITS = 9_999, 30
MOST_PERMUTED_PEOPLE = 2_000
CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Associations:
    """An entry for each marker; `p` and `strength` are NaN for one that cannot be tested.

    strength: the rank correlation or, for a category, the root of the share of the ranks'
        variance that it explains beyond chance.
    p: fit for Bonferroni's correction. For markers that were permuted together, it is the
        p-value against their largest statistic (Westfall and Young), divided by their number.
    """

    people: np.ndarray
    strength: np.ndarray
    p: np.ndarray
    permuted: np.ndarray


def ranks(values: np.ndarray) -> np.ndarray:
    """Down each column, with ties averaged and blanks kept."""
    return pd.DataFrame(values).rank().to_numpy().reshape(values.shape)


def areas(values: np.ndarray, case: np.ndarray) -> np.ndarray:
    """Each column's AUC, from its rank sum. NaN where a class has no value."""
    ranked = ranks(values)
    cases, controls = ((~np.isnan(values[rows])).sum(axis=0) for rows in (case, ~case))
    with np.errstate(invalid="ignore"):
        return (np.nansum(ranked[case], axis=0) - cases * (cases + 1) / 2) / (cases * controls)


@dataclass(frozen=True)
class _Ranked:
    """Centred ranks, 0 where blank. `present` is one column if no marker has a blank."""

    centred: np.ndarray
    present: np.ndarray
    people: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "_Ranked":
        present = ~np.isnan(values)
        people = present.sum(axis=0)
        centred = np.where(present, ranks(values) - (people + 1) / 2, 0)
        present = present[:, :1] if present.all() else present
        return cls(centred, present.astype(float), people, (centred**2).sum(axis=0))

    def explained(self, fields: np.ndarray, levels: int) -> tuple[np.ndarray, np.ndarray]:
        """The signed root of each marker's explained share, and its degrees of freedom.

        `fields` has a row for each arrangement of the people: level numbers or, if `levels` is
        0, ranks.
        """
        with np.errstate(invalid="ignore", divide="ignore"):
            if not levels:
                spread = fields**2 @ self.present - (fields @ self.present) ** 2 / self.people
                spread = np.where(spread > 1e-6, spread, np.nan)
                root = fields @ self.centred / np.sqrt(spread * self.squares)
                return root, np.ones_like(root)
            between, filled = np.zeros((2, len(fields), self.centred.shape[1]))
            for level in range(levels):
                member = (fields == level).astype(float)
                size = member @ self.present
                between += (member @ self.centred) ** 2 / size.clip(min=1)
                filled += size > 0
            return np.sqrt(between / self.squares), np.where(filled > 1, filled - 1, np.nan)

    def statistic(self, fields: np.ndarray, levels: int) -> np.ndarray:
        """Standardized, so that markers with different degrees of freedom can be compared."""
        root, freedom = self.explained(fields, levels)
        return np.nan_to_num(((self.people - 1) * root**2 - freedom) / np.sqrt(freedom), nan=-1e9)


def associations(
    field: np.ndarray, values: np.ndarray, *, is_category: bool, rng: np.random.Generator
) -> Associations:
    """Spearman's test, or Kruskal and Wallis's for a category. `field` has no blank.

    Both refer (n - 1) times the explained share of the ranks' variance to chi-squared. That
    raises false alarms where field and marker are both much tied, as with one thawed tube and a
    rare call, so a small p-value is then replaced by one from permutations.
    """
    codes = pd.factorize(field, sort=True)[0]
    sizes = np.bincount(codes)
    levels = len(sizes) if is_category else 0
    scores = codes if is_category else ranks(codes.astype(float)) - (len(codes) + 1) / 2
    ranked = _Ranked.of(values)
    root, freedom = (found[0] for found in ranked.explained(scores[None], levels))
    spare = ranked.people - 1 - freedom
    testable = (ranked.people >= LEAST_PEOPLE) & (spare > 0) & np.isfinite(root)
    root = np.where(testable, root, np.nan)
    p = special.chdtrc(freedom, (ranked.people - 1) * root**2)
    if is_category:
        root = np.sqrt((1 - (1 - root**2) * (ranked.people - 1) / spare.clip(min=1)).clip(min=0))

    # The sum of squared ranks falls short of its untied value by the cubed shares of the ties.
    with np.errstate(invalid="ignore", divide="ignore"):
        tied = np.cbrt(1 - 12 * ranked.squares / ranked.people.astype(float) ** 3)
    rarest = sizes.min() if is_category else len(codes) - sizes.max()
    coarse = is_category or sizes.max() > SMOOTH * len(codes)
    expected = (1 - tied) * rarest * ranked.people / len(codes)
    permuted = testable & coarse & (tied > SMOOTH) & (expected < LEAST_UNTIED)
    if permuted.any() and p[permuted].min() * permuted.sum() < WORTH_PERMUTING:
        # In a crowd, those with the field's commonest values are thinned out.
        turn = pd.Series(codes).groupby(codes).cumcount().to_numpy()
        kept = np.argsort(turn, kind="stable")[:MOST_PERMUTED_PEOPLE]
        sparse = _Ranked.of(values[np.ix_(kept, permuted)])
        p[permuted] = _against_largest(sparse, scores[kept], levels, rng) / permuted.sum()
    else:
        permuted[:] = False
    return Associations(ranked.people, root, p, permuted)


def _against_largest(
    ranked: _Ranked, scores: np.ndarray, levels: int, rng: np.random.Generator
) -> np.ndarray:
    observed = ranked.statistic(scores[None], levels)[0] - 1e-9
    step = int(np.clip(CELLS_AT_ONCE // max(ranked.centred.shape), 1, 303))
    hits, done = np.zeros(len(observed)), 0
    while done < PERMUTATIONS and hits.min() < ENOUGH_HITS:
        shuffled = rng.permuted(np.tile(scores, (step, 1)), axis=1)
        largest = ranked.statistic(shuffled, levels).max(axis=1)
        hits += (largest[:, None] >= observed).sum(axis=0)
        done += step
    return (hits + 1) / (done + 1)
