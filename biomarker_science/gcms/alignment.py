"""The feature step: one time grid, then warping to a reference, all chosen on the training runs.

The reference, segment and slack are chosen as by Skov and others (2006). No outcome is used.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import count, product
from typing import Any, TypedDict

import numpy as np

from biomarker_science.executor import Executor, run_units
from biomarker_science.gcms.settings import Alignment
from biomarker_science.gcms.traces import Grid, Trace, common_grid, on_grid
from biomarker_science.gcms.warping import can_warp, warp
from biomarker_science.refusal import Refusal

USES_OUTCOMES = False
COARSE_VALUES, STARTS = 5, 3

Pair = tuple[int, int]


class State(TypedDict):
    """Plain data. `tried` has each segment and slack that was searched, with its warping effect."""

    grid: Grid
    reference: list[float]
    reference_run: int
    segment: int
    slack: int
    band: float
    unwarped_effect: float
    tried: list[list[float]]


def simplicity(rows: np.ndarray) -> float:
    """The sum of the fourth powers of the singular values of X / |X|; 1 if all rows are alike."""
    gram = rows @ rows.T
    return float(((gram / np.trace(gram)) ** 2).sum())


def peak_factor(rows: np.ndarray, warped: np.ndarray) -> float:
    """The mean of (1 - c)^2, where c is the relative change in a row's norm, at most 1."""
    change = np.abs(np.linalg.norm(warped, axis=1) / np.linalg.norm(rows, axis=1) - 1)
    return float(((1 - np.minimum(change, 1)) ** 2).mean())


def most_typical(rows: np.ndarray) -> int:
    """The row with the greatest product of absolute correlations with the others."""
    # As logarithms: the product of hundreds underflows.
    likeness = np.maximum(np.abs(np.corrcoef(rows)), np.finfo(float).tiny)
    return int(np.log(likeness).sum(axis=1).argmax())


def fit(
    train: Sequence[Trace], settings: Alignment | None = None, executor: Executor | None = None
) -> State:
    settings = settings or Alignment()
    if len(train) < 2:
        raise Refusal("Alignment is learned from two runs or more.")
    grid = common_grid(train)
    rows = on_grid(grid, train)
    typical = most_typical(rows)
    judged = rows[_spread(0, len(rows) - 1, settings.search_runs)]
    effects = _search(rows[typical], judged, settings, executor)
    segment, slack = _best_first(effects, effects)[0]
    return State(
        grid=grid,
        reference=rows[typical].tolist(),
        reference_run=typical,
        segment=segment,
        slack=slack,
        band=settings.band,
        unwarped_effect=simplicity(judged) + 1,
        tried=[[*pair, effect] for pair, effect in sorted(effects.items())],
    )


def apply(state: State, data: Sequence[Trace]) -> np.ndarray:
    """A row per run, on the reference's times. No run's row depends on another run."""
    rows, reference = on_grid(state["grid"], data), np.array(state["reference"])
    for row in rows:
        row[:] = warp(reference, row, state["segment"], state["slack"], state["band"])
    return rows


def warping_effect(shared: dict[str, Any], pair: Sequence[int], rng: np.random.Generator) -> float:
    rows, (segment, slack) = shared["rows"], pair
    warped = np.array([warp(shared["reference"], r, segment, slack, shared["band"]) for r in rows])
    return simplicity(warped) + peak_factor(rows, warped)


def _spread(low: int, high: int, most: int) -> list[int]:
    return np.unique(np.linspace(low, high, min(most, high - low + 1)).round()).astype(int).tolist()


def _best_first(pairs: Iterable[Pair], effects: dict[Pair, float]) -> list[Pair]:
    """Of equals, the most rigid: the least slack, then the longest segment."""
    return sorted(pairs, key=lambda pair: (-round(effects[pair], 12), pair[1], -pair[0]))


def _search(
    reference: np.ndarray, rows: np.ndarray, settings: Alignment, executor: Executor | None
) -> dict[Pair, float]:
    """A coarse grid, then a climb from its best few in steps that halve down to one point."""
    shared = {"reference": reference, "rows": rows, "band": settings.band}
    run = executor.map if executor else partial(run_units, 0)
    shortest, longest = settings.segment[0], min(settings.segment[1], (len(reference) + 1) // 2)
    least, most = settings.slack
    effects: dict[Pair, float] = {}
    rounds = count()

    def allowed(pairs: Iterable[Pair]) -> list[Pair]:
        inside = (p for p in pairs if shortest <= p[0] <= longest and least <= p[1] <= most)
        return [pair for pair in inside if can_warp(len(reference), *pair)]

    def measure(pairs: Iterable[Pair]) -> None:
        if new := sorted(set(pairs) - effects.keys()):
            found = run(f"warping {next(rounds)}", warping_effect, shared, new)
            effects.update(zip(new, found, strict=True))

    segments = _spread(min(shortest, longest), longest, COARSE_VALUES)
    measure(allowed(product(segments, _spread(least, most, COARSE_VALUES))))
    if not effects:
        raise Refusal(
            f"Runs of {len(reference):,} scans are too short for any segment and slack in the "
            "ranges given. Allow shorter segments or less slack."
        )
    climbers = _best_first(effects, effects)[:STARTS]
    stride = max(1, (longest - shortest) // (2 * (COARSE_VALUES - 1)))
    while stride:
        steps = (0, 0), (stride, 0), (-stride, 0), (0, 1), (0, -1)
        around = [allowed((m + dm, t + dt) for dm, dt in steps) for m, t in climbers]
        measure(pair for pairs in around for pair in pairs)
        moved = [_best_first(pairs, effects)[0] for pairs in around]
        if moved == climbers:
            stride //= 2
        climbers = moved
    return effects
