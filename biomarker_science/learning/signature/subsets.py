"""Every subset of the candidates, fitted, filtered and ranked."""

from itertools import combinations
from typing import Any

import numpy as np

from biomarker_science.executor import Executor
from biomarker_science.learning.signature import pmle
from biomarker_science.learning.signature.judging import Judged, Signature

MOST_RANKED = 50
# A unit of work holds this many subsets, or fewer where their scores would pass that many cells.
SUBSETS_A_UNIT, CELLS_A_UNIT = 1024, 1_000_000


def every_subset(always: int, candidates: int, largest: int) -> np.ndarray:
    """A row marks a subset, smallest first. The first `always` columns are in each."""
    blocks = []
    for size in range(1, min(candidates, largest) + 1):
        chosen = np.array(list(combinations(range(always, always + candidates), size)))
        blocks.append(np.zeros((len(chosen), always + candidates), bool))
        np.put_along_axis(blocks[-1], chosen, True, axis=1)
    members = np.vstack(blocks)
    members[:, :always] = True
    return members


def _order(passes: Any, enough_events: Any, aic_c: Any) -> np.ndarray:
    """Best first. It is stable, so a tie goes to the smaller subset."""
    return np.lexsort(-np.array([aic_c, enough_events, passes], dtype=float))[:MOST_RANKED]


def _best_of(shared: dict[str, Any], members: np.ndarray, rng: object) -> dict[str, Any]:
    x, y = shared["x"], shared["y"]
    judged = Judged(x, y, members, pmle.fit_subsets(x, y, members, shared["penalties"]))
    best = _order(judged.passes, judged.enough_events, judged.fits.aic_c)
    return {
        "best": [vars(judged.signature(row, shared["columns"])) for row in best],
        "passed": int(judged.passes.sum()),
    }


def ranked(
    shared: dict[str, Any], members: np.ndarray, executor: Executor | None, name: str
) -> tuple[list[Signature], int]:
    """The best subsets by `shared`'s x, y, columns and penalties, and how many of all passed."""
    size = max(1, min(SUBSETS_A_UNIT, CELLS_A_UNIT // len(shared["y"])))
    units = [members[start : start + size] for start in range(0, len(members), size)]
    if executor:
        parts = executor.map(name, _best_of, shared, units)
    else:
        parts = [_best_of(shared, unit, None) for unit in units]
    best = [Signature(**one) for part in parts for one in part["best"]]
    order = _order(*zip(*((s.passes, s.enough_events, s.aic_c) for s in best), strict=True))
    return [best[at] for at in order], sum(part["passed"] for part in parts)
