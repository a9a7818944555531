"""Participants whom a random forest seldom puts in a leaf with others of their own class."""

import numpy as np
from scipy import sparse

from biomarker_science.learning.models import random_forest
from biomarker_science.learning.splits import FEWEST_TO_TRAIN

TREES = 200
PAIRS_AT_ONCE = 2_000_000


def outlyingness(leaves: np.ndarray) -> np.ndarray:
    """Breiman's measure for the rows of one class: their number over a row's squared proximities.

    `leaves` is rows by trees. Two rows' proximity is the share of trees in which they share a leaf.
    """
    # Rows with the same 0/1 pattern end in the same leaves, and are compared once.
    distinct, row, copies = np.unique(leaves, axis=0, return_inverse=True, return_counts=True)
    count, trees = distinct.shape
    member = sparse.csr_array(
        (np.ones(distinct.size), distinct.ravel(), trees * np.arange(count + 1))
    )
    step = max(1, PAIRS_AT_ONCE // count)
    near = [(member[at : at + step] @ member.T).power(2) @ copies for at in range(0, count, step)]
    return len(leaves) * trees**2 / np.concatenate(near)[row]


def inliers(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A mask of the rows no more than one SD above their class's mean. Enough to tune on stay."""
    leaves = random_forest.leaves(random_forest.grow(x, y, TREES, rng), x)
    kept = np.empty(len(y), dtype=bool)
    for members in (y, ~y):
        far = outlyingness(leaves[members])
        kept[members] = far <= max(far.mean() + far.std(ddof=1), *np.sort(far)[:FEWEST_TO_TRAIN])
    return kept
