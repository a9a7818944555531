"""Breiman's random forest, of scikit-learn's trees, with its size tuned on out-of-bag error."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from biomarker_science.learning import tree_report, trees
from biomarker_science.learning.learner import Fit, Learner, Options, State

SIZES = (50, 150, 250, 350, 450)


def bags(rows: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Trees by rows: how often the row was drawn for the tree."""
    draws = rng.integers(rows, size=(count, rows)) + rows * np.arange(count)[:, None]
    return np.bincount(draws.ravel(), minlength=count * rows).reshape(count, rows)


def grown(
    x: np.ndarray, y: np.ndarray, drawn: np.ndarray, rng: np.random.Generator
) -> Iterator[DecisionTreeRegressor]:
    """A tree for each bag. It is one estimator fitted again and again, so read it at once.

    On outcomes of 0 and 1 squared error is half of Gini's impurity, so these are the trees of
    RandomForestClassifier, without its checks and copies, which take longer than a small tree.
    """
    x, outcome = np.asfortranarray(x, np.float32), y.astype(float)
    seeds = np.random.RandomState(rng.integers(2**32))
    tree = DecisionTreeRegressor(max_features="sqrt", max_depth=trees.DEEPEST, random_state=seeds)
    for bag in drawn:
        with config_context(skip_parameter_validation=True, assume_finite=True):
            tree.fit(x, outcome, sample_weight=bag.astype(float), check_input=False)
        yield tree


def _tree(estimator: DecisionTreeRegressor) -> trees.Tree:
    tree = estimator.tree_
    left, right = tree.children_left, tree.children_right
    error = tree.impurity * tree.weighted_n_node_samples
    gain = error - error[left] - error[right]
    return trees.Tree(left, right, tree.feature, tree.threshold, tree.value[:, 0, 0], gain)


def _state(x: np.ndarray, y: np.ndarray, drawn: np.ndarray, rng: np.random.Generator) -> State:
    # scikit-learn never splits values within 1e-7 of each other, such as concentrations in mol/L.
    # Lifting them by a power of two changes none of their digits.
    x = trees.single(x)
    lift = np.maximum(0, 20 - np.frexp(np.abs(x).max(axis=0))[1])
    state = trees.joined(list(map(_tree, grown(np.ldexp(x, lift), y, drawn, rng))), x.shape[1])
    return state | {"threshold": np.ldexp(state["threshold"], -lift[state["feature"]])}


def grow(x: np.ndarray, y: np.ndarray, count: int, rng: np.random.Generator) -> State:
    """A forest of that many trees, untuned."""
    return _state(x, y, bags(len(y), count, rng), rng)


def leaves(state: State, x: np.ndarray) -> np.ndarray:
    """Rows by trees. Two rows' proximity is the share of trees in which their leaves are equal."""
    return trees.leaves(state, x)


def out_of_bag_errors(state: State, x: np.ndarray, y: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """Sizes by rows: the squared error of those of the first so many trees that left it out."""
    out, last = drawn == 0, np.array(SIZES) - 1
    votes = (state["value"][leaves(state, x).T] * out).cumsum(axis=0)[last]
    return (votes / np.maximum(1, out.cumsum(axis=0)[last]) - y) ** 2


def best_size(errors: np.ndarray) -> int:
    """More trees never hurt on average, so a smaller forest has to win by a standard error."""
    excess = errors - errors[-1]
    doubt = excess.std(axis=1, ddof=1) / np.sqrt(excess.shape[1])
    return min(zip(excess.mean(axis=1) + doubt, SIZES, strict=True))[1]


def fit(x: np.ndarray, y: np.ndarray, options: Options, rng: np.random.Generator) -> Fit:
    drawn = bags(len(y), SIZES[-1], rng)
    state = _state(x, y, drawn, rng)
    size = best_size(out_of_bag_errors(state, x, y, drawn))
    return Fit(trees.first(state, size), {"Trees": size})


def predict(state: State, x: np.ndarray) -> np.ndarray:
    share = trees.total(state, x) / len(state["roots"])
    if ((share < 0) | (share > 1)).any():
        raise trees.damaged("a leaf's share of cases is not between 0 and 1")
    return share


def method(options: Options) -> str:
    return (
        "The random forest's trees (scikit-learn) were grown in full on bootstrap samples of the "
        "training participants, each split chosen by Gini impurity among a random square root of "
        f"the number of features. Their number ({', '.join(map(str, SIZES))}) was chosen by the "
        "out-of-bag Brier score, which stands in for both k-fold and leave-one-out tuning; a "
        "smaller forest had to beat the largest by a standard error. The score "
        "is the trees' mean vote."
    )


explain = partial(tree_report.explain, "the forest", "fall in Gini impurity")
LEARNER = Learner(fit=fit, predict=predict, method=method, explain=explain)
