"""From a table of features to one signature: screening, then the search that was asked for."""

from dataclasses import dataclass, replace

import numpy as np

from biomarker_science.executor import Executor
from biomarker_science.learning.learner import Options
from biomarker_science.learning.signature import combining, pmle, reducing, subsets
from biomarker_science.learning.signature.judging import Judged, Signature
from biomarker_science.learning.signature.options import Plan
from biomarker_science.stats.association import areas


@dataclass(frozen=True)
class Found:
    """`ranked` starts with the chosen signature, which may fail the filter if nothing passes.

    ranked: of all subsets, the best: those that pass the filter, then those with enough events,
        then the rest, each by corrected AIC. Of a reduction, its steps, back to the full model.
    candidates: the columns that screening kept, best first, without those that are always in.
    tried, passed: how many signatures were put to the filter, and how many passed it.
    """

    ranked: list[Signature]
    candidates: list[int]
    tried: int
    passed: int

    @property
    def best(self) -> Signature:
        return self.ranked[0]


def screen(x: np.ndarray, y: np.ndarray, plan: Plan) -> tuple[list[int], list[int]]:
    """The columns that are always in, and the candidates. A constant column is neither."""
    varies = np.ptp(x, axis=0) > 0
    always = [j for j in dict.fromkeys(plan.always) if varies[j]]
    varies[always] = False
    free = np.flatnonzero(varies)
    if plan.search != "fixed" and len(free):
        strength = abs(areas(x[:, free], y) - 0.5).round(12)
        free = free[np.argsort(-strength, kind="stable")[: plan.candidates]]
    return always, free.tolist()


def _steps(
    x: np.ndarray, y: np.ndarray, columns: np.ndarray, always: int, plan: Plan
) -> list[Signature]:
    """Any search but that of all subsets, whose last step is its answer."""

    def signatures(members: np.ndarray, fits: pmle.Fits) -> list[Signature]:
        judged = Judged(x, y, members, fits)
        return [judged.signature(row, columns) for row in range(len(members))]

    if plan.search == "fixed" or always == len(columns):
        members = np.ones((1, len(columns)), bool)
        return signatures(members, pmle.fit_subsets(x, y, members, plan.penalties))
    if plan.search == "backward":
        return signatures(*reducing.backward(x, y, always, plan))
    if plan.search == "r_square":
        members, fits, shares = reducing.by_r_square(x, y, always, plan)
        return [
            replace(step, df=None, aic_c=None, r_square=share)
            for step, share in zip(signatures(members, fits), shares, strict=True)
        ]
    if plan.largest:
        x, columns = x[:, : always + plan.largest], columns[: always + plan.largest]
    fits = combining.combined(x, y, plan)
    (only,) = signatures((fits.coefficients != 0) | (np.arange(len(columns)) < always), fits)
    return [replace(only, df=None, aic_c=None)]


def search(
    x: np.ndarray,
    y: np.ndarray,
    options: Options,
    executor: Executor | None = None,
    name: str = "Subsets",
) -> Found:
    """`options` are those of `Plan`. An executor shares out all subsets, as the map `name`."""
    (x, y), plan = pmle.checked(x, y), Plan.of(options)
    plan.require_feasible(x.shape[1])
    always, candidates = screen(x, y, plan)
    columns = np.array(always + candidates, dtype=int)
    if plan.search == "all_subsets" and candidates:
        members = subsets.every_subset(len(always), len(candidates), plan.largest or len(columns))
        shared = {"x": x[:, columns], "y": y, "columns": columns, "penalties": plan.penalties}
        ranked, passed = subsets.ranked(shared, members, executor, name)
        return Found(ranked, candidates, len(members), passed)
    steps = _steps(x[:, columns], y, columns, len(always), plan)
    return Found(steps[::-1], candidates, len(steps), sum(step.passes for step in steps))
