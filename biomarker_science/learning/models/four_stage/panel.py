"""A boosted model on some of the columns, and on the count of positive markers among them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from biomarker_science.learning import importance, trees
from biomarker_science.learning.learner import Options, State
from biomarker_science.learning.models import xgboost

MOST_COUNTED = 200
# The mean of up to six 0/1 calls, and a median of such means, is a whole number of these parts.
PARTS = 120
SCORED_FOR_A_REPEAT = 6  # rows


def are_calls(x: np.ndarray) -> np.ndarray:
    """Which columns hold 0/1 calls, perhaps averaged over replicates or filled in."""
    parts = np.clip(x, 0, 1) * PARTS
    is_share = (x >= 0) & (x <= 1) & (np.abs(parts - parts.round()) < 1e-9)
    return is_share.all(axis=0) & ((x == 0) | (x == 1)).any(axis=0)


def is_positive(calls: np.ndarray) -> np.ndarray:
    """In most of a participant's samples."""
    return calls > 0.5


@dataclass(frozen=True)
class Panel:
    """`columns` are the model's features and `counted` the markers in its count, both by place."""

    columns: np.ndarray
    counted: np.ndarray

    @classmethod
    def whole(cls, x: np.ndarray, options: Options) -> "Panel":
        calls = np.flatnonzero(are_calls(x[:, : markers_of(x, options)]))
        return cls(np.arange(x.shape[1]), calls if 1 < len(calls) <= MOST_COUNTED else calls[:0])

    def without(self, dropped: np.ndarray) -> "Panel":
        """The count loses them too, so that a smaller panel needs only its own markers."""
        return Panel(np.setdiff1d(self.columns, dropped), np.setdiff1d(self.counted, dropped))

    def of(self, x: np.ndarray) -> np.ndarray:
        if not len(self.counted):
            return x[:, self.columns]
        return np.column_stack([x[:, self.columns], is_positive(x[:, self.counted]).sum(axis=1)])

    def boost(
        self,
        x: np.ndarray,
        y: np.ndarray,
        chosen: Mapping[str, float],
        rng: np.random.Generator,
        upsample: bool = True,
    ) -> State:
        booster = xgboost.boost(self.of(x), y, chosen, rng, upsample)
        return {**vars(self), "booster": booster}


def markers_of(x: np.ndarray, options: Options) -> int:
    """Clinical covariates come last. They are never counted or dropped."""
    return x.shape[1] - len(options.get("covariates", ()))


def predict(state: State, x: np.ndarray) -> np.ndarray:
    places = [np.asarray(state.get(name)) for name in ("columns", "counted")]
    for place in places:
        is_whole = place.ndim == 1 and (not place.size or place.dtype.kind in "iu")
        if not is_whole or ((place < 0) | (place >= x.shape[1])).any():
            raise trees.damaged("their panel names a feature that the model does not have")
    return xgboost.predict(state["booster"], Panel(*(p.astype(int) for p in places)).of(x))


def importances(
    state: State, x: np.ndarray, y: np.ndarray, repeats: int, rng: np.random.Generator
) -> importance.Importance:
    """For each column of `x`. Only those that the model reads are copied and shuffled."""
    booster, columns, counted = state["booster"], state["columns"], state["counted"]
    asked = np.unique(booster["feature"][booster["left"] != trees.LEAF])
    split_on = columns[asked[asked < len(columns)]]
    if len(split_on) == len(asked):
        counted = counted[:0]
    read = np.union1d(split_on, counted)
    whole = importance.Importance.of_none(x.shape[1])
    if len(read):
        renumbered = {"columns": len(asked), "feature": asked.searchsorted(booster["feature"])}
        narrow = {
            "booster": booster | renumbered,
            "columns": read.searchsorted(split_on),
            "counted": read.searchsorted(counted),
        }
        moves = importance.shuffles(len(y), repeats, rng)
        found = importance.importance(
            partial(predict, narrow), x[:, read], y, moves, SCORED_FOR_A_REPEAT * repeats
        )
        whole.rise[read], whole.sd[read], whole.repeats[read] = found.rise, found.sd, found.repeats
    return whole
