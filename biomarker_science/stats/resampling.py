"""The bootstrap over participants: whoever is drawn brings all of their samples."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from biomarker_science.executor import Executor, Work

BLOCK = 50
# With this many rows to a slot, drawing each slot's count is quicker than drawing each row.
CROWDED = 5


def resample(
    executor: Executor,
    name: str,
    statistic: Work[np.ndarray],
    shared: Any,
    resamples: int,
    block: int = BLOCK,
) -> np.ndarray:
    """A row for each resample, from `statistic(shared, how_many, rng)` run in blocks."""
    blocks = [min(block, resamples - start) for start in range(0, resamples, block)]
    return np.concatenate(executor.map(name, statistic, shared, blocks))


def draws(participants: int, resamples: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """For each resample, how many times each participant was drawn."""
    for _ in range(resamples):
        yield np.bincount(rng.integers(participants, size=participants), minlength=participants)


def counting(slot: np.ndarray, slots: int, case: np.ndarray, participant: np.ndarray) -> dict:
    """What `counts` needs to resample rows that each fall in one slot. The rows' order is lost.

    Those who are ever a case and the rest are drawn apart, so that both are in every resample.
    """
    people, person = np.unique(participant, return_inverse=True)
    if len(people) == len(participant):
        return {"slots": slots, "strata": [np.sort(slot[case]), np.sort(slot[~case])]}
    ever = np.bincount(person, case) > 0
    place = np.argsort(np.argsort(~ever, kind="stable"))
    sizes = [int(size) for size in (ever.sum(), (~ever).sum()) if size]
    return {"slots": slots, "slot": slot, "person": place[person], "sizes": sizes}


def counts(plan: dict, resamples: int, rng: np.random.Generator) -> np.ndarray:
    """Resamples × slots. The rows were sorted once; a resample is only a vector of counts."""
    slots = plan["slots"]
    if "person" in plan:
        drawn = np.hstack([list(draws(size, resamples, rng)) for size in plan["sizes"]])
        rows = (times.take(plan["person"]) for times in drawn.astype(float))
        return np.array([np.bincount(plan["slot"], row, slots) for row in rows], dtype=np.int64)
    strata = plan["strata"]
    if sum(map(len, strata)) > CROWDED * slots:
        shares = [np.bincount(rows, minlength=slots) / len(rows) for rows in strata]
        found = np.zeros((resamples, slots), dtype=np.int64)
        for rows, share in zip(strata, shares, strict=True):
            found[:, share > 0] += rng.multinomial(len(rows), share[share > 0], resamples)
        return found
    picked = np.hstack([s.take(rng.integers(len(s), size=(resamples, len(s)))) for s in strata])
    picked += np.arange(resamples)[:, None] * slots
    return np.bincount(picked.ravel(), minlength=resamples * slots).reshape(resamples, slots)


def percentiles(values: np.ndarray, confidence: float, method: Any = "linear") -> np.ndarray:
    """The lower and upper limit down each column. A resample that lost a class is left out."""
    whole = np.isfinite(values).reshape(len(values), -1).all(1)
    tails = [(1 - confidence) / 2, (1 + confidence) / 2]
    return np.quantile(np.sort(values[whole].T), tails, axis=-1, method=method)
