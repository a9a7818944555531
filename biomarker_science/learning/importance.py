"""Permutation importance: how much a model's RMSE rises when one feature is shuffled.

Shuffling a column only hands each row another of that column's values. So every row is scored
once at every value, and a repeat is a look-up: two predictions a row serve a 0/1 marker for any
number of repeats. Whatever `predict` derives from a feature, such as a count, moves with it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Predict = Callable[[np.ndarray], np.ndarray]

REPEATS = 10_000
MOST_SHUFFLED = 10_000_000  # rows x repeats
MOST_SCORED = 200_000  # rows, shared among the features; each is allowed two passes regardless
CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Importance:
    """For each feature, the rise's mean and SD over its repeats. A constant one has 0 of each."""

    rise: np.ndarray
    sd: np.ndarray
    repeats: np.ndarray

    @classmethod
    def of_none(cls, features: int) -> "Importance":
        return cls(np.zeros(features), np.zeros(features), np.zeros(features, dtype=int))

    @property
    def ranked(self) -> np.ndarray:
        """The columns, most important first; ties in the table's order."""
        return np.argsort(-self.rise, kind="stable")


def shuffles(rows: int, repeats: int, rng: np.random.Generator) -> np.ndarray:
    """Rows by repeats: the row that each row's value moves to."""
    repeats = min(repeats, max(1, MOST_SHUFFLED // rows))
    moves = np.tile(np.arange(rows), (repeats, 1))
    return np.ascontiguousarray(rng.permuted(moves, axis=1, out=moves).T)


def importance(
    predict: Predict,
    x: np.ndarray,
    y: np.ndarray,
    moves: np.ndarray,
    most_scored: int = MOST_SCORED,
) -> Importance:
    """`moves` are from `shuffles`.

    A feature with too many values to look up within its share of `most_scored` is shuffled and
    scored outright, for as many repeats as that share allows.
    """
    columns = np.flatnonzero(np.ptp(x, axis=0)).tolist()
    passes = max(2, most_scored // (len(x) * max(1, len(columns))))
    before = np.sqrt(np.mean((predict(x) - y) ** 2))
    found = Importance.of_none(x.shape[1])
    for column in columns:
        values, level = np.unique(x[:, column], return_inverse=True)
        if len(values) <= min(passes, max(2, moves.shape[1])):
            tried = np.broadcast_to(values[:, None], (len(values), len(x)))
            total = _looked_up(_squared_errors(predict, x, y, column, tried), level, moves)
        else:
            tried = x[np.argsort(moves[:, :passes].T, axis=1), column]
            total = _squared_errors(predict, x, y, column, tried).sum(axis=1)
        rise = np.sqrt(np.maximum(total, 0) / len(x)) - before
        # A column that changes no score must tie with the unused ones, whatever the rounding.
        rise[np.abs(rise) < 1e-12] = 0
        found.rise[column], found.sd[column] = rise.mean(), rise.std()
        found.repeats[column] = len(rise)
    return found


def _squared_errors(
    predict: Predict, x: np.ndarray, y: np.ndarray, column: int, tried: np.ndarray
) -> np.ndarray:
    """Of every row, with each row of `tried` in turn in that column's place."""
    step, scores = max(1, CELLS_AT_ONCE // x.size), []
    for start in range(0, len(tried), step):
        part = tried[start : start + step]
        copies = np.tile(x, (len(part), 1))
        copies[:, column] = part.ravel()
        scores.append(predict(copies))
    return (np.concatenate(scores, dtype=float).reshape(tried.shape) - y) ** 2


def _looked_up(errors: np.ndarray, level: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Each repeat's sum of squares: all rows at the commonest value, then the others moved in."""
    commonest = np.bincount(level).argmax()
    extra = errors - errors[commonest]
    total = np.full(moves.shape[1], errors[commonest].sum())
    for row in np.flatnonzero(level != commonest):
        total += extra[level[row]].take(moves[row])
    return total
