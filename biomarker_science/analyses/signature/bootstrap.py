"""Harrell's optimism of the apparent AUC, for predictors that were fixed beforehand."""

from typing import Any

import numpy as np

from biomarker_science.executor import Executor
from biomarker_science.learning import engine, frozen
from biomarker_science.learning.learner import Options


def _one(shared: dict[str, Any], unit: int, rng: np.random.Generator) -> float:
    """Each class is drawn by itself, so that no resample lacks one."""
    x, y, name = shared["x"], shared["y"], shared["model"]
    rows = np.concatenate([rng.choice(np.flatnonzero(side), side.sum()) for side in (y, ~y)])
    drawn = engine.People(x[rows], y[rows], np.zeros(len(y), int), [])
    preparation, fit = engine.fit_everyone(name, drawn, shared["options"], rng)
    score = frozen.predict(name, preparation, fit.state, x)
    return engine.area(score[rows], y[rows]) - engine.area(score, y)


def optimism(
    name: str, people: engine.People, options: Options, resamples: int, executor: Executor
) -> float:
    """By how much a resample's model does better on that resample than on everyone, on average."""
    shared = {"x": people.x, "y": people.y, "model": name, "options": dict(options)}
    return float(np.mean(executor.map("Bootstrap", _one, shared, list(range(resamples)))))
