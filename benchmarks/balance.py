"""Balanced batches, beside the best of 1,000 random layouts (the method of Omixer)."""

from collections.abc import Iterator
from functools import partial
from statistics import mean

import numpy as np
import pandas as pd

from benchmarks.timing import Row, seconds, typical
from biomarker_science.design.batches import Indices, assign_batches
from biomarker_science.design.layouts import LAYOUTS, BatchDesign, lay_out

DRAWS = 1000
PEER = "best of 1,000 random layouts, scored together in NumPy"


def simulated_factors(samples: int, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    is_case = np.arange(samples) % 2
    return pd.DataFrame(
        {
            "outcome": np.where(is_case, "case", "control"),
            "site": rng.choice(list("ABCD"), samples, p=[0.4, 0.3, 0.2, 0.1]),
            "age": rng.normal(60 + 5 * is_case, 9),
            "sex": rng.choice(["female", "male"], samples, p=[0.3, 0.7]),
            "freeze_thaws": rng.poisson(1, samples).astype(float),
        }
    )


def _standardized(factors: pd.DataFrame, replicates: int) -> np.ndarray:
    """A column for each measurement and category, scaled so that every factor counts the same."""
    parts = []
    for _, column in factors.items():
        values = column.to_numpy()
        part = values[:, None] if values.dtype.kind == "f" else values[:, None] == pd.unique(values)
        part = np.asarray(part, float)
        parts.append((part - part.mean(axis=0)) / part.std(axis=0) / np.sqrt(part.shape[1]))
    return np.hstack(parts).repeat(replicates, axis=0)


def imbalance(factors: pd.DataFrame, batch: Indices) -> float:
    """The share of variance between batches, averaged over the factors."""
    columns = pd.DataFrame(_standardized(factors, batch.shape[1]))
    means = columns.groupby(batch.ravel()).transform("mean")
    return float((means**2).mean().sum() / factors.shape[1])


def best_of_random(
    factors: pd.DataFrame, replicates: int, capacity: int, rng: np.random.Generator
) -> Indices:
    """It is spared the rule that replicates go to different batches."""
    columns = _standardized(factors, replicates)
    batches = -(-len(columns) // capacity)
    labels = np.arange(len(columns)) % batches
    layouts = rng.permuted(np.tile(labels, (DRAWS, 1)), axis=1)
    cells = (layouts + batches * np.arange(DRAWS)[:, None]).ravel()
    squares = sum(np.bincount(cells, np.tile(column, DRAWS)) ** 2 for column in columns.T)
    scores = (np.reshape(squares, (DRAWS, batches)) / np.bincount(labels)).sum(axis=1)
    return layouts[scores.argmin()].reshape(-1, replicates)


def _compare(job: str, samples: int, replicates: int, capacity: int, runs: int) -> Row:
    factors, rng = simulated_factors(samples), np.random.default_rng(1)
    times, scores = [], []
    for method in (assign_batches, best_of_random):
        work = partial(method, factors, replicates, capacity, rng)
        times.append(typical([seconds(work) for _ in range(runs)]))
        scores.append(mean(imbalance(factors, work()) for _ in range(runs)))
    if scores[0] >= scores[1]:
        raise AssertionError(f"{job}: the peer's batches are better balanced: {scores}")
    note = f"variance between batches: ours {scores[0]:.3%}, the peer's {scores[1]:.3%}"
    return Row(job, PEER, times[0], times[1], faster=1, note=note)


def rows() -> Iterator[Row]:
    yield _compare("Balance 84 samples x 3 on 36 chips, 5 factors", 84, 3, 7, runs=11)
    yield _compare("Balance 500 pairs on 11 plates, 5 factors", 500, 1, 47, runs=11)
    factors, rng = simulated_factors(5000), np.random.default_rng(1)
    design = BatchDesign(LAYOUTS["plate_96"], 2, ["positive_control", "negative_control"])
    ours = typical([seconds(lambda: lay_out(factors, 2, design, rng)) for _ in range(4)])
    theirs = seconds(lambda: best_of_random(factors, 2, design.capacity, rng))
    job = "Lay out 10,000 aliquots on 213 plates, with wells and controls"
    yield Row(job, f"{PEER}, batches only", ours, theirs, faster=1)
