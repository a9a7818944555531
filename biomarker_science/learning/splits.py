"""Who trains and who is tested. A row is a participant, so nobody can be on both sides."""

from collections.abc import Mapping
from typing import Any

import numpy as np

# Of each class. Tuning leaves some out again, and has to keep two.
FEWEST_TO_TRAIN = 4


def tested_of(size: int, share: float) -> int:
    return max(1, round(size * share))


def stratified_test(y: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """A mask with that share of each class."""
    test = np.zeros(len(y), dtype=bool)
    for members in (np.flatnonzero(y), np.flatnonzero(~y)):
        test[rng.permutation(members)[: tested_of(len(members), share)]] = True
    return test


def test_part(y: np.ndarray, share: float, seed: int, labelling: int, split: int) -> np.ndarray:
    """It depends on no model, so that models are compared on the same splits."""
    return stratified_test(y, share, np.random.default_rng([seed, 1, labelling, split]))


def stratified_folds(y: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. There are no more folds than the smaller class has members."""
    order = rng.permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    fold = np.empty(len(y), dtype=int)
    fold[order] = np.arange(len(y)) % min(folds, y.sum(), (~y).sum())
    return fold


def test_fold(y: np.ndarray, folds: int, seed: int, labelling: int, split: int) -> np.ndarray:
    """Each run of `folds` splits tests everyone once."""
    repeat, fold = divmod(split, folds)
    return stratified_folds(y, folds, np.random.default_rng([seed, 2, labelling, repeat])) == fold


def tuning_folds(y: np.ndarray, options: Mapping[str, Any], rng: np.random.Generator) -> np.ndarray:
    if options["tuning"] == "loo":
        return np.arange(len(y))
    return stratified_folds(y, options["folds"], rng)


def shuffled_within(y: np.ndarray, site: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each site keeps its own number of cases, so that a site's signature is no signal."""
    shuffled = np.empty_like(y)
    shuffled[np.argsort(site, kind="stable")] = y[np.lexsort((rng.random(len(y)), site))]
    return shuffled


def can_be_shuffled(y: np.ndarray, site: np.ndarray) -> bool:
    return not set(site[y].tolist()).isdisjoint(site[~y].tolist())
