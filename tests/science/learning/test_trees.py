"""Trees as arrays: the walk, and what it does with a state that cannot be trusted."""

import numpy as np
import pytest

from biomarker_science.learning import tree_report, trees
from biomarker_science.learning.models import random_forest, xgboost
from biomarker_science.refusal import Refusal

X = np.array([[0.0, 0], [1, 0], [1.5, 0], [1.5, 9], [1e300, -1e300]])


def two_trees():
    forked = trees.Tree(
        left=[1, -1, 3, -1, -1],
        right=[2, -1, 4, -1, -1],
        feature=[0, -2, 1, -2, -2],
        threshold=[1, 0, 5, 0, 0],
        value=[0, 0.1, 0, 0.2, 0.4],
        gain=[3, 0, 1, 0, 0],
    )
    bare = trees.Tree([-1], [-1], [-2], [0], [0.5], [0])
    return trees.joined([forked, bare], 2) | {"prior": 0.5}


def test_a_walk_by_hand(monkeypatch):
    monkeypatch.setattr(trees, "WALKS_AT_ONCE", 4)
    assert trees.leaves(two_trees(), X).tolist() == [[1, 5], [1, 5], [3, 5], [4, 5], [3, 5]]
    assert trees.total(two_trees(), X) == pytest.approx([0.6, 0.6, 0.7, 0.9, 0.7])
    assert trees.total(trees.first(two_trees(), 1), X) == pytest.approx([0.1, 0.1, 0.2, 0.4, 0.2])
    assert trees.total(two_trees(), X[:0]).shape == (0,)
    assert tree_report.gain_shares(two_trees()).tolist() == [0.75, 0.25]


@pytest.mark.parametrize("model", [random_forest, xgboost])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"left": [0, -1, 3, -1, -1, -1]}, "leads back"),
        ({"left": [1, -1, 0, -1, -1, -1]}, "leads back"),
        ({"right": [2, -1, -1, -1, -1, -1]}, "leads back"),
        ({"right": [2, -1, -2, -1, -1, -1]}, "leads back"),
        ({"right": [2, -1, 6, -1, -1, -1]}, "exactly once"),
        ({"right": [2, -1, 5, -1, -1, -1]}, "exactly once"),
        ({"roots": [0, -1]}, "exactly once"),
        ({"roots": [0] * 1000}, "exactly once"),
        ({"roots": []}, "roots"),
        ({"feature": [2, 0, 1, 0, 0, 0]}, "a feature"),
        ({"feature": [-1, 0, 1, 0, 0, 0]}, "a feature"),
        ({"feature": [0.5, 0, 1, 0, 0, 0]}, "whole numbers"),
        ({"feature": [10**30, 0, 1, 0, 0, 0]}, "whole numbers"),
        ({"columns": "2"}, "a feature"),
        ({"threshold": [np.nan] * 6}, "finite"),
        ({"threshold": [[1], [1, 2]]}, "finite"),
        ({"value": [1e308] * 6}, "finite"),
        ({"value": None}, "finite"),
        ({"value": [0.5]}, "length"),
    ],
)
def test_a_damaged_state_is_refused(model, change, cause):
    with pytest.raises(Refusal, match=f"damaged.*{cause}"):
        model.predict(two_trees() | change, X)


@pytest.mark.parametrize(
    ("model", "state"),
    [
        (random_forest, two_trees() | {"value": [7.0] * 6}),
        (random_forest, {}),
        (xgboost, two_trees() | {"prior": 1.0}),
        (xgboost, []),
    ],
)
def test_a_state_that_gives_no_probability_is_refused(model, state):
    with pytest.raises(Refusal, match="damaged"):
        model.predict(state, X)


def test_an_endless_chain_is_refused():
    node = np.arange(100_001)
    splits = (node % 2 == 0) & (node < node[-1])
    left, right = (np.where(splits, node + step, -1) for step in (2, 1))
    chain = trees.joined([trees.Tree(left, right, *[0 * node] * 4)], 2)
    with pytest.raises(Refusal, match="levels deep"):
        trees.total(chain, X)


def test_rows_that_do_not_fit_are_refused():
    with pytest.raises(Refusal, match="takes 2 features, and got 1"):
        trees.total(two_trees(), X[:, :1])
    with pytest.raises(Refusal, match="missing value"):
        trees.total(two_trees(), X * np.nan)
