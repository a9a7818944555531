"""A tuned learner beside one of scikit-learn's searches, on simulated tables.

Every side is timed in CPU time on one core, from the training rows to the test rows' scores. The
AUCs are taken on many fresh rows, because a test part of twenty cannot resolve 0.01.
"""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.timing import Row
from biomarker_science.learning.models import learner

FOLDS, FRESH, AUC_SLACK = 5, 2000, 0.01
OPTIONS = {"tuning": "kfold", "folds": FOLDS}

Simulation = Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray]]
Scorer = Callable[[np.ndarray, np.ndarray, int], Callable[[np.ndarray], np.ndarray]]


class Measured(NamedTuple):
    seconds: float
    auc: float


def markers(rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Fifteen binary markers and their count, with 243 cases in 317."""
    y = rng.permutation(rows) < rows * 243 / 317
    lift = np.r_[0.35, 0.3, 0.25, 0.2, 0.15, 0.1, np.zeros(9)]
    x = rng.random((rows, 15)) < 0.12 + y[:, None] * lift
    return np.c_[x, x.sum(axis=1)].astype(float), y


def chromatograms(rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """8,400 points in 280 peaks, of which twelve are higher in cases."""
    y = rng.permutation(rows) < rows / 2
    heights = np.exp(0.4 * (rng.normal(size=(rows, 280)) + 0.9 * np.outer(y, np.arange(280) < 12)))
    peaks = np.kron(heights, np.exp(-0.5 * np.linspace(-3, 3, 30) ** 2))
    return peaks + rng.normal(0, 0.05, peaks.shape), y


def ours(name: str) -> Scorer:
    model = learner(name)

    def scorer(x: np.ndarray, y: np.ndarray, seed: int) -> Callable[[np.ndarray], np.ndarray]:
        state = model.fit(x, y, OPTIONS, np.random.default_rng(seed)).state
        return lambda rows: model.predict(state, rows)

    return scorer


def theirs(search: Callable[[int], Any]) -> Scorer:
    def scorer(x: np.ndarray, y: np.ndarray, seed: int) -> Callable[[np.ndarray], np.ndarray]:
        fitted = search(seed).fit(x, y)
        return lambda rows: fitted.predict_proba(rows)[:, 1]

    return scorer


def measure(scorers: list[Scorer], simulate: Simulation, size: int, runs: int) -> list[Measured]:
    """The means over splits that train on four fifths. The sides take turns."""
    found = np.empty((runs, len(scorers), 2))
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        (x, y), (test, _) = simulate(round(size * 0.8), rng), simulate(round(size * 0.2), rng)
        fresh, truth = simulate(FRESH, rng)
        for side, scorer in enumerate(scorers):
            with threadpool_limits(1):
                start = time.process_time()
                score = scorer(x, y, seed)
                score(test)
                found[seed, side] = time.process_time() - start, roc_auc_score(truth, score(fresh))
    return [Measured(*means.tolist()) for means in found.mean(axis=0)]


def compared(job: str, peer: str, we: Measured, they: Measured, faster: float, runs: int) -> Row:
    note = f"Means of {runs} splits. AUC {we.auc:.3f} against {they.auc:.3f}."
    as_good = we.auc >= they.auc - AUC_SLACK
    return Row(job, peer, we.seconds, they.seconds, faster=faster, note=note, also=as_good)
