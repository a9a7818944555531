import numpy as np
import pytest
from sklearn.inspection import permutation_importance
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

from biomarker_science.learning import importance


def with_count(x):
    return np.c_[x, (x[:, :4] == 1).sum(axis=1)]


@pytest.fixture
def fitted():
    """Four markers, a feature with three values, a continuous one and a constant."""
    rng = np.random.default_rng(0)
    x = np.c_[rng.random((50, 4)) < [0.2, 0.4, 0.6, 0.9], rng.integers(3, size=50)]
    x = np.c_[x, rng.normal(size=50), np.ones(50)]
    y = with_count(x)[:, -1] + x[:, 4] + x[:, 5] + rng.normal(size=50) > 3
    tree = DecisionTreeRegressor(min_samples_leaf=2, random_state=0)
    model = make_pipeline(FunctionTransformer(with_count), tree).fit(x, y)
    assert 7 in tree.tree_.feature  # the count
    return model, x, y


@pytest.mark.parametrize(("most_scored", "of_continuous"), [(10**6, 60), (50 * 6 * 7, 7)])
def test_it_equals_scikit_learns_on_the_same_shuffles(fitted, most_scored, of_continuous):
    model, x, y = fitted
    # Shuffling the rows' own numbers shows which shuffles scikit-learn makes from this seed.
    seen = []
    numbers, same = np.arange(50)[:, None], {"n_repeats": 60, "random_state": 3}

    def watch(_, rows, __):
        seen.append(rows[:, 0].copy())
        return 0

    permutation_importance(model, numbers, y, scoring=watch, **same)
    theirs = permutation_importance(model, x, y, scoring="neg_root_mean_squared_error", **same)

    moves = np.argsort(seen[1:], axis=1).T
    ours = importance.importance(model.predict, x, y, moves, most_scored)
    assert ours.repeats.tolist() == [60] * 5 + [of_continuous, 0]
    rises = [
        row[: done or None] for row, done in zip(theirs.importances, ours.repeats, strict=True)
    ]
    assert ours.rise == pytest.approx([row.mean() for row in rises], abs=1e-12)
    assert ours.sd == pytest.approx([row.std() for row in rises], abs=1e-12)


def test_ten_thousand_repeats_score_two_rows_for_each_row_and_marker():
    rng, scored = np.random.default_rng(1), []
    x = (rng.random((80, 15)) < 0.3).astype(float)

    def predict(rows):
        scored.append(len(rows))
        return rows[:, 3]

    moves = importance.shuffles(80, importance.REPEATS, rng)
    found = importance.importance(predict, x, x[:, 3] == 1, moves)
    assert sum(scored) == 80 * (1 + 2 * 15)
    assert set(found.repeats) == {10_000}
    # A shuffled row is wrong with probability 2p(1 - p).
    share = x[:, 3].mean()
    assert found.rise[3] == pytest.approx(np.sqrt(2 * share * (1 - share)), abs=0.003)
    assert not np.delete(found.rise, 3).any()
    assert found.ranked[:3].tolist() == [3, 0, 1]


def test_many_rows_get_fewer_shuffles(monkeypatch):
    monkeypatch.setattr(importance, "MOST_SHUFFLED", 1_000)
    moves = importance.shuffles(200, 10_000, np.random.default_rng(0))
    assert moves.shape == (200, 5)
    assert np.sort(moves, axis=0).T.tolist() == [list(range(200))] * 5
