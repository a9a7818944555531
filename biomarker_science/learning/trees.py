"""Decision trees as plain arrays, and the walk from their roots to their leaves.

The nodes of all trees lie end to end. A tree starts at its entry in `roots`, and a child comes
after its parent, so no walk can go round. A row goes `left` when its `feature`, in single precision
as both libraries keep it, is at most `threshold`. A leaf has -1 for both children, and a `value`.
A split's `gain` is how much it bettered the fit to the training rows.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from biomarker_science.learning.learner import State
from biomarker_science.refusal import Refusal

LEAF = -1
DEEPEST = 200
WALKS_AT_ONCE = 250_000
WHOLE, REAL = ("roots", "left", "right", "feature"), ("threshold", "value", "gain")


class Tree(NamedTuple):
    """Its nodes are numbered from 0."""

    left: ArrayLike
    right: ArrayLike
    feature: ArrayLike
    threshold: ArrayLike
    value: ArrayLike
    gain: ArrayLike


def single(x: np.ndarray) -> np.ndarray:
    """Values beyond single precision stay at its ends, where no library refuses them."""
    largest = np.finfo(np.float32).max
    return np.clip(x, -largest, largest).astype(np.float32)


def joined(trees: Sequence[Tree], columns: int) -> State:
    left, right, feature, threshold, value, gain = map(np.concatenate, zip(*trees, strict=True))
    sizes = np.array([np.size(tree.left) for tree in trees])
    roots = sizes.cumsum() - sizes
    start, splits = roots.repeat(sizes), left != LEAF
    return {
        "columns": columns,
        "roots": roots,
        "left": np.where(splits, left + start, LEAF).astype(np.int32),
        "right": np.where(splits, right + start, LEAF).astype(np.int32),
        "feature": np.where(splits, feature, 0).astype(np.int32),
        "threshold": np.where(splits, threshold, 0).astype(float),
        "value": np.where(splits, 0, value).astype(float),
        "gain": np.where(splits, gain, 0).astype(float),
    }


def first(state: State, count: int) -> State:
    """Only the first so many trees."""
    end = [*state["roots"], None][count]
    nodes = {name: state[name][:end] for name in Tree._fields}
    return state | nodes | {"roots": state["roots"][:count]}


def damaged(cause: str) -> Refusal:
    return Refusal(f"The stored trees are damaged: {cause}. Fit the model again.")


def _array(state: State, name: str) -> np.ndarray:
    kinds, dtype, noun = ("iu", np.int64, "whole") if name in WHOLE else ("iuf", float, "finite")
    try:
        array = np.asarray(state[name])
    except (KeyError, TypeError, ValueError):
        array = np.empty(0)
    if array.ndim != 1 or not array.size or array.dtype.kind not in kinds or not _finite(array):
        raise damaged(f'"{name}" is not a list of {noun} numbers')
    return array.astype(dtype, copy=False)


def _finite(array: np.ndarray) -> bool:
    # Within single precision, so that no sum of leaves overflows.
    return bool((np.abs(array) <= np.finfo(np.float32).max).all())


def checked(state: State) -> State:
    """The same trees as arrays that are safe to walk. A state may have come from storage."""
    trees = {name: _array(state, name) for name in WHOLE + REAL}
    roots, left, right, feature = (trees[name] for name in WHOLE)
    nodes, columns = len(left), state.get("columns")
    if any(len(trees[name]) != nodes for name in Tree._fields):
        raise damaged("their arrays differ in length")
    if not isinstance(columns, int | np.integer) or feature.min() < 0 or feature.max() >= columns:
        raise damaged("a node asks for a feature that the model does not have")
    splits = np.flatnonzero((left != LEAF) | (right != LEAF))
    if (np.minimum(left, right)[splits] <= splits).any():
        raise damaged("a node leads back to itself or to an earlier one")
    reached = np.concatenate([roots, left[splits], right[splits]])
    if not np.array_equal(np.sort(reached), np.arange(nodes)):
        raise damaged("a node is missing, or is not reached exactly once")
    return trees | {"columns": columns}


def _walk(trees: State, x: np.ndarray) -> np.ndarray:
    left, right, count = trees["left"], trees["right"], len(trees["roots"])
    node = np.tile(trees["roots"], len(x))
    walking = np.arange(len(node))
    for _ in range(DEEPEST + 1):
        walking = walking[left[node[walking]] != LEAF]
        if not len(walking):
            return node.reshape(len(x), count)
        at = node[walking]
        is_low = x[walking // count, trees["feature"][at]] <= trees["threshold"][at]
        node[walking] = np.where(is_low, left[at], right[at])
    raise damaged(f"a tree is more than {DEEPEST} levels deep")


def _blocks(trees: State, x: np.ndarray) -> Iterator[np.ndarray]:
    if x.shape[1] != trees["columns"]:
        raise Refusal(f"The model takes {trees['columns']:,} features, and got {x.shape[1]:,}.")
    if np.isnan(x).any():
        raise Refusal("Trees cannot score a row with a missing value.")
    step = max(1, WALKS_AT_ONCE // len(trees["roots"]))
    for start in range(0, max(1, len(x)), step):
        yield _walk(trees, single(x[start : start + step]))


def leaves(state: State, x: np.ndarray) -> np.ndarray:
    """Rows by trees: the node at which the row ends. No two trees share a number."""
    return np.concatenate(list(_blocks(checked(state), x)))


def total(state: State, x: np.ndarray) -> np.ndarray:
    """For each row, the sum of its leaves' values."""
    trees = checked(state)
    return np.concatenate([trees["value"][block].sum(axis=1) for block in _blocks(trees, x)])
