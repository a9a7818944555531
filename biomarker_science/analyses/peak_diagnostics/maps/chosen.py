"""Which peaks to show: a frozen model's, or masses that someone names."""

from typing import Any, NamedTuple

import numpy as np

from biomarker_science.analyses import features
from biomarker_science.analyses.cohort import Cohort
from biomarker_science.analyses.dataset import Traced
from biomarker_science.analyses.frozen import scoring
from biomarker_science.analyses.settings.peak_diagnostics import HeatMapsSettings
from biomarker_science.executor import Executor
from biomarker_science.learning import frozen_file, importance
from biomarker_science.learning.models import boosted_logistic
from biomarker_science.refusal import Refusal

# Each of thousands of features is shuffled in turn, so only this many rows are scored.
ROWS = 40


class Chosen(NamedTuple):
    masses: list[float]
    how: str


def _influence(shared: dict[str, Any], unit: int, rng: np.random.Generator) -> np.ndarray:
    """How far shuffling each feature moves the model's own scores. No outcome is read."""
    model = frozen_file.load(shared["model"])
    x = rng.permutation(shared["x"])[:ROWS]
    x = np.where(np.isnan(x), model.preparation["median"], x)
    moves = importance.shuffles(len(x), 20, rng)
    return importance.importance(model.predict, x, model.predict(x), moves, 20_000).rise


def peaks(
    training: Cohort, traced: Traced, settings: HeatMapsSettings, executor: Executor
) -> Chosen:
    if settings.around:
        return Chosen(list(dict.fromkeys(settings.around)), "The masses were named by hand.")
    if not settings.frozen:
        raise Refusal("Name the masses to show, or choose a frozen model.", field="around")
    model = scoring.model_of(training.data, settings.frozen)
    if model.learner == "boosted_logistic":
        order, how = boosted_logistic.entered(model.state), "in their order of entry"
    else:
        shared = {"model": training.data.model, "x": features.matrix(training.data, model.features)}
        [moved] = executor.map("Ranking the peaks", _influence, shared, [0])
        order = np.argsort(-moved, kind="stable")[: np.count_nonzero(moved)].tolist()
        how = (
            f"ranked by how far shuffling one moves its scores of up to {ROWS} training samples "
            "drawn at random"
        )
    positions = traced.positions
    names = dict.fromkeys(model.features[j] for j in order)
    if not (masses := [positions[name] for name in names if name in positions]):
        raise Refusal(f"No peak moves the scores of {model.name}. Name masses.", field="around")
    return Chosen(masses[: settings.best_peaks], f"The peaks are those of {model.name}, {how}.")
