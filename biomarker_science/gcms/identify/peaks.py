"""The peaks of a PLS-DA model, how they differ between the groups, and where to look at them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from biomarker_science.analyses import bias
from biomarker_science.analyses.classifier import Gathered, gather
from biomarker_science.analyses.classifier.people import averaged
from biomarker_science.analyses.dataset import TRACE, Dataset
from biomarker_science.analyses.settings import ClassifierSettings
from biomarker_science.executor import Executor
from biomarker_science.gcms.features import own_time
from biomarker_science.gcms.identify import amounts
from biomarker_science.learning import engine, preparing
from biomarker_science.learning.engine import People
from biomarker_science.learning.models import MODELS, pls_influence
from biomarker_science.refusal import Refusal
from biomarker_science.traces import Trace

MODEL = "pls_da"
MOST_PEAKS, RUNS = 20, 3


class Sighting(NamedTuple):
    """A peak in one run, by the run's trace number and on its own clock, in seconds."""

    trace: int
    start: float
    apex: float
    end: float


@dataclass(frozen=True)
class Peak:
    second: float
    extent: list[float]
    vip: float
    change: amounts.Change
    sightings: list[Sighting]


@dataclass(frozen=True)
class Peaks:
    gathered: Gathered
    components: int
    peaks: list[Peak]
    # The audit's finding, if a field could be what the peaks measure.
    bias: str | None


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
    tops = pls_influence.peaks(vip[columns], MOST_PEAKS)
    if not (
        spans := [columns[[p.first, p.apex, p.last]] for p in tops if vip[columns[p.apex]] >= 1]
    ):
        raise Refusal("The model leans on no part of the chromatogram, so it has no peaks to name.")

    table = cohort.data.table
    mean = Trace(np.array([*positions.values()]), table[list(positions)].mean().to_numpy())
    # For each peak: VIP's start, apex and end, and then the whole peak's start and end.
    warped = np.array([[*seconds[span], *amounts.extent(mean, seconds[span[1]])] for span in spans])
    numbers, own, areas = table[TRACE].to_numpy(int).tolist(), [], []
    for trace in map(traces.__getitem__, numbers):
        own.append(own_time(state, trace, warped.ravel()).reshape(warped.shape))
        areas.append(amounts.areas(trace, own[-1][:, 3:]))
    by_person = averaged(np.array(areas), cohort.participant)
    found = []
    for place, (_, at, _) in enumerate(spans):
        rows = _strongest(features.values[:, at], cohort.participant)
        sightings = [Sighting(numbers[row], *own[row][place, :3].tolist()) for row in rows]
        moved = amounts.change(by_person[:, place], people.y)
        found.append(Peak(seconds[at], warped[place, 3:].tolist(), vip[at], moved, sightings))
    audit = bias.audit(cohort, settings, executor, None, features=features)
    return Peaks(gathered, components, found, audit.note if audit.is_grave else None)
