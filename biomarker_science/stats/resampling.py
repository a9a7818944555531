"""The bootstrap over participants: whoever is drawn brings all of their samples."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from biomarker_science.executor import Executor, Work

BLOCK = 50


def resample(
    executor: Executor, name: str, statistic: Work[np.ndarray], shared: Any, resamples: int
) -> np.ndarray:
    """A row for each resample, from `statistic(shared, how_many, rng)` run in blocks."""
    blocks = [min(BLOCK, resamples - start) for start in range(0, resamples, BLOCK)]
    return np.concatenate(executor.map(name, statistic, shared, blocks))


def draws(participants: int, resamples: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """For each resample, how many times each participant was drawn."""
    for _ in range(resamples):
        yield np.bincount(rng.integers(participants, size=participants), minlength=participants)
