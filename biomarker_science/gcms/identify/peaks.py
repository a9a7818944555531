"""The peaks of a PLS-DA model, how they differ between the groups, and where to look at them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import mannwhitneyu

from biomarker_science.analyses.classifier import Gathered, gather
from biomarker_science.analyses.dataset import TRACE, Dataset
from biomarker_science.analyses.settings import ClassifierSettings
from biomarker_science.executor import Executor
from biomarker_science.gcms.features import own_time
from biomarker_science.learning import engine, preparing
from biomarker_science.learning.engine import People
from biomarker_science.learning.models import MODELS, pls_influence
from biomarker_science.refusal import Refusal

MODEL = "pls_da"
MOST_PEAKS, RUNS, ALPHA = 20, 3, 0.05
INCREASE, DECREASE, UNCLEAR = "Increase", "Decrease", "Unclear"


class Sighting(NamedTuple):
    """A peak in one run, by the run's trace number and on its own clock, in seconds."""

    trace: int
    start: float
    apex: float
    end: float


class Change(NamedTuple):
    """The medians over participants, and the share of case-control pairs with the case higher."""

    cases: float
    controls: float
    auc: float
    direction: str


@dataclass(frozen=True)
class Peak:
    feature: str
    second: float
    vip: float
    change: Change
    sightings: list[Sighting]


@dataclass(frozen=True)
class Peaks:
    gathered: Gathered
    components: int
    peaks: list[Peak]


def change(amounts: np.ndarray, y: np.ndarray) -> Change:
    """`amounts` has one value for each participant."""
    cases, controls = float(np.median(amounts[y])), float(np.median(amounts[~y]))
    auc = engine.area(amounts, y)
    agree = (cases - controls) * (auc - 0.5) > 0
    if agree and mannwhitneyu(amounts[y], amounts[~y]).pvalue < ALPHA:
        return Change(cases, controls, auc, INCREASE if cases > controls else DECREASE)
    return Change(cases, controls, auc, UNCLEAR)


def _vip(shared: dict[str, Any], unit: str, rng: np.random.Generator) -> tuple[int, np.ndarray]:
    people = People(**shared["people"])
    state, fit = engine.fit_everyone(unit, people, shared["options"], rng)
    count = int(fit.chosen["Components"])
    return count, pls_influence.influence(preparing.apply(state, people.x), people.y, count).vip


def _strongest(heights: np.ndarray, participant: np.ndarray) -> np.ndarray:
    """One run each of a few people, so that one person's oddity cannot make the spectrum."""
    order = np.argsort(-heights, kind="stable")[: np.isfinite(heights).sum()]
    return order[np.sort(np.unique(participant[order], return_index=True)[1])[:RUNS]]


def find(data: Dataset, settings: ClassifierSettings, executor: Executor) -> Peaks:
    assert data.traced
    state, traces = data.traced.state, data.traced.traces
    gathered, positions = gather(data, settings), data.traced.positions
    people, features, cohort = gathered.people, gathered.features, gathered.cohort
    engine.require_enough(people, settings.resampling())
    shared = {"people": vars(people), "options": settings.options()}
    # The classifier's name for this fit, and so its folds and its peaks.
    name = f"{MODELS[MODEL].title}: fit on everyone"
    ((components, vip),) = executor.map(name, _vip, shared, [MODEL])

    seconds = np.array([positions.get(feature, np.nan) for feature in features.names])
    columns = np.argsort(seconds, kind="stable")[: np.isfinite(seconds).sum()]
    numbers = cohort.data.table[TRACE].to_numpy(int)
    amounts = preparing.apply(preparing.fit(people.x, False), people.x)
    found = []
    for apex, first, last in pls_influence.peaks(vip[columns], MOST_PEAKS):
        if vip[at := columns[apex]] < 1:
            break
        around = seconds[columns[[first, apex, last]]]
        sightings = [
            Sighting(trace, *own_time(state, traces[trace], around).tolist())
            for trace in numbers[_strongest(features.values[:, at], cohort.participant)].tolist()
        ]
        moved = change(amounts[:, columns[first : last + 1]].mean(axis=1), people.y)
        found.append(Peak(features.names[at], seconds[at], vip[at], moved, sightings))
    if not found:
        raise Refusal("The model leans on no part of the chromatogram, so it has no peaks to name.")
    return Peaks(gathered, components, found)
