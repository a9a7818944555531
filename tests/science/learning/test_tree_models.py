import json
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBClassifier

from biomarker_science.learning.engine import People
from biomarker_science.learning.models import random_forest, xgboost
from biomarker_science.refusal import Refusal
from biomarker_science.report.model import plain

KFOLD = {"tuning": "kfold", "folds": 3}
CHOSEN = dict(zip(xgboost.PARAMETERS, [5, 0.3, 1, 0.8, 0.6, 0.2], strict=True))
rng = np.random.default_rng


def planted(rows, columns, seed=0):
    """A quarter are cases, who are higher in the last column."""
    y = np.arange(rows) % 4 == 0
    x = rng(seed).normal(size=(rows, columns))
    x[:, -1] += 2 * y
    return x, y


def stored(state):
    return json.loads(json.dumps(plain(state)))


def on_the_edges(state, x):
    """The rows, and rows that lie on thresholds and just above them."""
    splits = np.flatnonzero(state["left"] >= 0)
    edge = np.resize(x, (len(splits), x.shape[1]))
    edge[np.arange(len(splits)), state["feature"][splits]] = state["threshold"][splits]
    return np.r_[x, edge, np.nextafter(edge.astype(np.float32), np.float32(np.inf))]


def test_a_stored_forest_predicts_as_its_scikit_learn_trees():
    x, y = planted(80, 9)
    x[:40] = x[:40].round() * (np.arange(9) == 8)  # equal rows of both classes make mixed leaves
    state = random_forest.grow(x, y, 20, rng(1))
    rows, same = on_the_edges(state, planted(50, 9, 1)[0]), rng(1)
    grown = random_forest.grown(x, y, random_forest.bags(80, 20, same), same)
    votes, leaves = zip(*((tree.predict(rows), tree.apply(rows)) for tree in grown), strict=True)
    assert random_forest.predict(stored(state), rows) == pytest.approx(np.mean(votes, 0), abs=1e-12)
    assert np.array_equal(random_forest.leaves(state, rows) - state["roots"], np.transpose(leaves))


def test_the_forest_scores_like_scikit_learns_own():
    (x, y), (rows, _) = planted(80, 9), planted(300, 9, 1)
    theirs = RandomForestClassifier(300, random_state=0).fit(x, y).predict_proba(rows)[:, 1]
    ours = random_forest.predict(random_forest.grow(x, y, 300, rng(0)), rows)
    # Two forests of 300 differ by chance with an SD of at most 0.041.
    assert np.sqrt(np.mean((ours - theirs) ** 2)) < 0.041


def test_the_forests_size_follows_its_out_of_bag_errors():
    (x, y), same = planted(24, 4), rng(3)
    drawn = random_forest.bags(24, 450, same)
    votes, errors = [[] for _ in y], []
    for number, tree in enumerate(random_forest.grown(x, y, drawn, same)):
        for row, vote in enumerate(tree.predict(x)):
            if not drawn[number, row]:
                votes[row].append(vote)
        if number + 1 in (50, 150, 250, 350, 450):
            errors.append((np.array([np.mean(v) for v in votes]) - y) ** 2)
    whole = random_forest.grow(x, y, 450, rng(3))
    assert random_forest.out_of_bag_errors(whole, x, y, drawn) == pytest.approx(np.array(errors))
    fit = random_forest.fit(x, y, KFOLD, rng(3))
    assert (
        fit.chosen["Trees"] == len(fit.state["roots"]) == random_forest.best_size(np.array(errors))
    )


def test_a_smaller_forest_has_to_win_by_more_than_chance():
    errors = np.full((5, 4), 0.3)
    errors[3] += 0.01
    errors[:3] = [0.1, 0.45, 0.1, 0.45]  # better by 0.025, with a standard error of 0.1
    assert random_forest.best_size(errors) == 450
    errors[1] = [0.28, 0.29, 0.28, 0.29]
    assert random_forest.best_size(errors) == 150


@pytest.mark.parametrize("unit", [2.0**-40, 2.0**40])
def test_the_unit_of_measurement_changes_nothing(unit):
    x, y = planted(60, 4)

    def scores(x):
        forest = random_forest.grow(x, y, 10, rng(0))
        booster = xgboost.boost(x, y, CHOSEN | {xgboost.ROUNDS: 10}, rng(0))
        return np.r_[random_forest.predict(forest, x), xgboost.predict(booster, x)]

    assert scores(x * unit) == pytest.approx(scores(x))


@pytest.mark.parametrize("columns", [6, 300])
def test_stored_boosted_trees_predict_as_xgboost(columns):
    x, y = planted(120, columns)
    state = xgboost.boost(x, y, CHOSEN | {xgboost.ROUNDS: 30}, rng(0))
    kept, rows = xgboost.screened(x, y), on_the_edges(state, planted(50, columns, 1)[0])
    theirs = XGBClassifier(
        n_estimators=30,
        max_depth=5,
        min_child_weight=0.3,
        gamma=1,
        subsample=0.8,
        colsample_bylevel=0.6,
        learning_rate=0.2,
        tree_method="exact",
        base_score=0.25,
        n_jobs=1,
        random_state=int(rng(0).integers(2**31)),
    ).fit(x[:, kept], y)
    expected = theirs.predict_proba(rows[:, kept])[:, 1]
    assert xgboost.predict(stored(state), rows) == pytest.approx(expected, abs=1e-6)
    gains = np.bincount(state["feature"], state["gain"], columns)
    for name, gain in theirs.get_booster().get_score(importance_type="total_gain").items():
        assert gains[kept[int(name[1:])]] == pytest.approx(gain, rel=1e-4)


def test_screening_keeps_the_features_with_the_best_stumps(monkeypatch):
    monkeypatch.setattr(xgboost, "FEWEST_SCREENED", 1)
    x, y = planted(20, 50)
    x[:, :25], x[:, 0] = x[:, :25].round(), 3
    stump = DecisionTreeRegressor(max_depth=1)
    fits = np.array([stump.fit(x[:, [j]], y).score(x[:, [j]], y) for j in range(50)])
    assert np.sort(fits[xgboost.screened(x, y)]) == pytest.approx(np.sort(fits)[-20:])


@pytest.mark.parametrize("tuning", ["kfold", "loo"])
def test_no_copy_of_a_left_out_row_is_trained_on(monkeypatch, tuning):
    x, y = np.arange(12.0)[:, None], np.arange(12) < 4
    seen, as_matrix = {}, xgboost.Boosting.as_matrix

    def watched(part, x, y=None):
        seen.setdefault(part, []).append(x[:, 0])
        return as_matrix(part, x, y)

    monkeypatch.setattr(xgboost.Boosting, "as_matrix", watched)
    xgboost.tune(x, y, KFOLD | {"tuning": tuning}, rng(0), upsample=True)
    assert len(seen) == {"kfold": 3, "loo": 12}[tuning]
    for trained, left_out in seen.values():
        assert sorted([*set(trained), *left_out]) == list(range(12))
        assert (trained < 4).mean() == 0.5


def test_leave_one_out_past_its_limit_is_refused():
    with pytest.raises(Refusal, match=r"1,000 training participants.*k-fold"):
        xgboost.tune(*planted(1000, 16), {"tuning": "loo"}, rng(0))


def explained(model, x, y):
    names = [f"<m{column}>" for column in range(x.shape[1])]
    fit, judged = model.fit(x, y, KFOLD, rng(0)), SimpleNamespace(mean_auc=0.9)
    return model.LEARNER.explain(People(x, y, 0 * y, names), judged, fit, KFOLD), fit


@pytest.mark.parametrize("model", [random_forest, xgboost])
def test_the_planted_marker_is_named_first(model):
    (figure, table), _ = explained(model, *planted(80, 8))
    assert table.rows[0][0] == "<m7>"
    assert sum(share for _, share in table.rows) == pytest.approx(1)
    assert figure.plotly["layout"]["yaxis"]["ticktext"][0] == "&lt;m7&gt;"


@pytest.mark.parametrize("model", [random_forest, xgboost])
def test_constant_features_give_the_share_of_cases_and_say_so(model):
    x, y = np.ones((40, 2)), np.arange(40) < 10
    (table,), fit = explained(model, x, y)
    assert "No feature was used" in table.note
    assert model.predict(fit.state, x) == pytest.approx(np.full(40, 0.25), abs=0.04)
