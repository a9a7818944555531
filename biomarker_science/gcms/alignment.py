"""One time grid, then warping to a reference, all chosen on the training runs.

The reference, segment and slack are chosen as by Skov and others (2006). No outcome is used.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import count, product
from typing import Any

import numpy as np

from biomarker_science.executor import Executor, run_units
from biomarker_science.gcms.placing import place
from biomarker_science.gcms.settings import Alignment
from biomarker_science.gcms.traces import common_grid, grid_times, on_grid
from biomarker_science.gcms.warping import can_warp, cuts, warp
from biomarker_science.refusal import Refusal
from biomarker_science.traces import State, Trace

COARSE_VALUES, STARTS = 5, 3

Pair = tuple[int, int]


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
    """Plain data. `tried` has each segment and slack that was searched, with its warping effect."""
    settings, train = settings or Alignment(), list(train)
    grid = common_grid(train)
    rows, faults = on_grid(grid, train)
    rows = rows[[not fault for fault in faults]]
    if len(rows) < 2:
        raise Refusal(f"Alignment is learned from two runs or more, and {len(rows)} can be used.")
    typical = rows[most_typical(rows)]
    judged = rows[spread(0, len(rows) - 1, settings.search_runs)]
    effects = _search(typical, judged, settings, executor)
    segment, slack = _best_first(effects, effects)[0]
    # A frozen model can be downloaded, so its reference must not be one participant's run.
    total = sum(warp(typical, row, segment, slack, settings.warping_band) for row in rows)
    return {
        "grid": grid,
        "reference": np.divide(total, len(rows)).tolist(),
        "runs": len(rows),
        "segment": segment,
        "slack": slack,
        "band": settings.warping_band,
        "unwarped_effect": simplicity(judged) + 1,
        "tried": [[*pair, effect] for pair, effect in sorted(effects.items())],
    }


def warped(state: State, rows: np.ndarray) -> np.ndarray:
    """Rows on the grid, warped to the reference. A blank row stays blank."""
    reference, result = np.array(state["reference"]), rows.copy()
    for row in result:
        if not np.isnan(row[0]):
            row[:] = place(state, reference, row).warped
    return result


def apply(state: State, data: Sequence[Trace]) -> np.ndarray:
    """A row per run, on the reference's times; all NaN for one short, flat or out of line.

    No run's row depends on another run.
    """
    return warped(state, on_grid(state["grid"], data)[0])


def own_time(state: State, trace: Trace, seconds: float | np.ndarray) -> np.ndarray:
    (row,), (fault,) = on_grid(state["grid"], [trace])
    if fault:
        return np.full(np.shape(seconds), np.nan)
    times = grid_times(state["grid"])
    late, row, _ = place(state, np.array(state["reference"]), row)
    fixed, moved = cuts(state["reference"], row, state["segment"], state["slack"], state["band"])
    return np.asarray(np.interp(seconds, times[fixed], times[moved] + late * (times[1] - times[0])))


def warping_effect(shared: dict[str, Any], pair: Sequence[int], rng: np.random.Generator) -> float:
    rows, (segment, slack) = shared["rows"], pair
    moved = np.array([warp(shared["reference"], r, segment, slack, shared["band"]) for r in rows])
    return simplicity(moved) + peak_factor(rows, moved)


def spread(low: int, high: int, most: int) -> list[int]:
    return np.unique(np.linspace(low, high, min(most, high - low + 1)).round()).astype(int).tolist()


def _best_first(pairs: Iterable[Pair], effects: dict[Pair, float]) -> list[Pair]:
    """Of equals, the most rigid: the least slack, then the longest segment."""
    return sorted(pairs, key=lambda pair: (-round(effects[pair], 12), pair[1], -pair[0]))


def _search(
    reference: np.ndarray, rows: np.ndarray, settings: Alignment, executor: Executor | None
) -> dict[Pair, float]:
    """A coarse grid, then a climb from its best few in steps that halve down to one point."""
    shared = {"reference": reference, "rows": rows, "band": settings.warping_band}
    run = executor.map if executor else partial(run_units, 0)
    shortest, longest = (
        settings.shortest_segment,
        min(settings.longest_segment, (len(reference) + 1) // 2),
    )
    least, most = settings.least_slack, settings.most_slack
    effects: dict[Pair, float] = {}
    rounds = count()

    def allowed(pairs: Iterable[Pair]) -> list[Pair]:
        inside = (p for p in pairs if shortest <= p[0] <= longest and least <= p[1] <= most)
        return [pair for pair in inside if can_warp(len(reference), *pair)]

    def measure(pairs: Iterable[Pair]) -> None:
        if new := sorted(set(pairs) - effects.keys()):
            found = run(f"warping {next(rounds)}", warping_effect, shared, new)
            effects.update(zip(new, found, strict=True))

    segments = spread(min(shortest, longest), longest, COARSE_VALUES)
    measure(allowed(product(segments, spread(least, most, COARSE_VALUES))))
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
