"""The elastic net, PLS-DA and the SVM, against scikit-learn and R."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from biomarker_science.learning import splits
from biomarker_science.learning.engine import People
from biomarker_science.learning.models import elastic_net, learner, linear, pls_da, svm
from biomarker_science.learning.models.pls_components import components
from biomarker_science.learning.models.pls_influence import Peak, influence, peaks
from biomarker_science.learning.models.svm_solver import Problem

KFOLD, LOO = {"tuning": "kfold", "folds": 4}, {"tuning": "loo", "folds": 4}
MODELS = ["elastic_net", "pls_da", "svm"]
tunings = pytest.mark.parametrize("options", [KFOLD, LOO], ids=["kfold", "loo"])
# Rows, columns and rank.
shapes = pytest.mark.parametrize(
    "shape", [(30, 6, 6), (24, 60, 60), (30, 9, 4), (24, 60, 5)], ids=str
)


def rng():
    return np.random.default_rng(3)


def table(rows, columns, rank, signal=1.0):
    random = np.random.default_rng(rows + columns + rank)
    y = random.permutation(rows) < 0.4 * rows
    x = random.normal(size=(rows, rank))
    x[:, :2] += signal * y[:, None]
    if rank < columns:
        x = x @ random.normal(size=(rank, columns)) / np.sqrt(rank)
    return x + 3, y


def without_each_fold(fold, predict):
    """`predict(train, test)` gives a row for each tested row."""
    parts = [predict(fold != number, fold == number) for number in range(fold.max() + 1)]
    return np.concatenate(parts)[np.argsort(np.argsort(fold, kind="stable"))]


def pls_predictions(x, y, tested, count):
    model = PLSRegression(count, scale=False).fit(x, y * 1.0)
    return y.mean() + (model.transform(tested) * model.y_loadings_).cumsum(axis=1)


@shapes
@tunings
def test_pls_da_is_scikit_learns_in_every_fold_and_in_the_end(shape, options):
    x, y = table(*shape)
    fold, count = splits.tuning_folds(y, options, rng()), min(shape[2], 12)
    expected = without_each_fold(fold, lambda a, b: pls_predictions(x[a], y[a], x[b], count))
    found = components(linear.narrowed(linear.centred(x)[0])[0], y, fold, 20).held_out
    assert found[:, :count] == pytest.approx(expected, abs=1e-9)
    if count == shape[2]:  # there is nothing more to find
        assert found[:, -1] == pytest.approx(expected[:, -1], abs=1e-9)
    fit, new = pls_da.fit(x, y, options, rng()), rng().normal(size=(5, shape[1]))
    chosen = fit.chosen["Components"]
    assert chosen == 1 + np.square(found - y[:, None]).sum(axis=0).round(7).argmin()
    assert linear.score(fit.state, new) == pytest.approx(pls_predictions(x, y, new, chosen)[:, -1])


@pytest.mark.public_data
def test_pls_da_matches_r_on_the_serum_mirna_cohort(public_data):
    expected = json.loads((public_data / "reference/values.json").read_text())["pls_da_elias"]
    cohort = pd.read_csv(public_data / "data/cohorts/elias2017_serum_mirna_seq.csv")
    x, y = cohort.iloc[:, 2:].to_numpy(), (cohort["Class"] == "Cancer").to_numpy()
    found = components(linear.narrowed(linear.centred(x)[0])[0], y, np.arange(len(y)), 20).held_out
    assert ((found > 0.5) != y[:, None]).sum(axis=0).tolist() == expected["errors_by_components"]
    press = np.square(found - y[:, None]).sum(axis=0)
    assert press == pytest.approx(expected["press_by_components"], rel=1e-8)
    assert pls_da.fit(x, y, LOO, rng()).chosen == {"Components": 3}


@shapes
def test_loadings_and_vip_follow_from_scikit_learns_model(shape):
    x, y = table(*shape)
    model, found = PLSRegression(3, scale=False).fit(x, y * 1.0), influence(x, y, 3)
    assert found.loadings == pytest.approx(model.x_loadings_ * np.sign(model.y_loadings_))
    explained = np.square(model.x_scores_ * model.y_loadings_).sum(axis=0)
    squares = shape[1] * np.average(model.x_weights_**2, axis=1, weights=explained)
    assert found.vip == pytest.approx(np.sqrt(squares))


def test_a_shoulder_is_no_peak_and_a_peak_may_touch_the_end():
    vip = np.array([3, 1, 0, 5, 8, 6, 7, 2, 0, 0, 4, 4.0])
    assert peaks(vip, 9) == [Peak(4, 3, 6), Peak(10, 10, 11), Peak(0, 0, 0)]


def explained(name, x, y, names):
    fit = learner(name).fit(x, y, KFOLD, rng())
    return learner(name).explain(People(x, y, np.zeros(len(y)), names), None, fit, KFOLD)


def test_the_figure_of_a_long_trace_is_small_and_keeps_the_planted_peak():
    heights, y = table(40, 12, 12, signal=0)
    heights[:, 7] += 4 * y
    centres = 300 + 650 * np.arange(12)
    x = heights @ np.exp(-0.5 * ((np.arange(8400) - centres[:, None]) / 6) ** 2)
    figure, listed = explained("pls_da", x, y, [f"scan {j}" for j in range(8400)])
    assert listed.rows[0][:5] == ["1", "scan 4850", "scan 4843", "scan 4857", "Cases"]
    vip = figure.plotly["data"][0]
    assert vip["customdata"][np.argmax(vip["y"])] == "scan 4850"
    assert len(figure.model_dump_json()) < 80_000


@pytest.mark.parametrize("name", MODELS)
def test_a_planted_marker_heads_the_table_and_its_name_stays_text(name):
    x, y = table(80, 5, 5, signal=0)
    x[:, 3] += 3 * y
    *figures, listed = explained(name, x, y, ["a", "b", "c", "<b>d", "e"])
    assert listed.rows[0][0] == "<b>d"
    assert not any("<b>" in figure.model_dump_json() for figure in figures)


@shapes
@tunings
def test_the_svm_is_scikit_learns_grid_search(shape, options):
    x, y = table(*shape)
    fold, new = splits.tuning_folds(y, options, rng()), rng().normal(size=(5, shape[1])) + 3
    x, new = x - x.mean(axis=0), new - x.mean(axis=0)  # libsvm's kernel is in single precision

    def peer(cost, rows):
        return SVC(kernel="linear", C=cost, tol=1e-7).fit(x[rows], y[rows])

    expected = [
        without_each_fold(fold, lambda a, b, cost=cost: peer(cost, a).predict(x[b]) != y[b])
        for cost in svm.COSTS
    ]
    wrong, _ = svm.tuning_errors(Problem(linear.narrowed(x)[0], y), fold, np.array(svm.COSTS))
    assert wrong.tolist() == np.array(expected).tolist()
    fit, best = svm.fit(x, y, options, rng()), svm.COSTS[np.sum(expected, axis=1).argmin()]
    assert fit.chosen == {"Cost": best}
    scores = peer(best, slice(None)).decision_function(new)
    assert linear.score(fit.state, new) == pytest.approx(scores, abs=1e-3)


def test_a_row_on_the_plane_is_a_control_whatever_the_rounding():
    """Two markers that a case has both of and a control neither: one alone is exactly between."""
    y = np.arange(14) < 5
    for seed in range(20):
        offsets = np.random.default_rng(seed).normal(size=2)
        state = svm.fit(np.column_stack([y, y]) + offsets, y, KFOLD, rng()).state
        between = linear.score(state, np.eye(2) + offsets)
        assert between == pytest.approx([0, 0], abs=1e-4)
        assert (between < 0).all()


def test_on_a_tall_table_refitting_near_the_margin_is_refitting_everyone():
    x, y = table(300, 3, 3)
    x -= x.mean(axis=0)
    problem = Problem(x, y)
    whole = problem.solved(1.0)
    for out in np.flatnonzero(whole.dual)[:12, None]:
        weights, intercept = problem.boundary(problem.solved_without(out, whole), out)
        peer = SVC(kernel="linear", tol=1e-7).fit(np.delete(x, out, 0), np.delete(y, out))
        assert x @ weights + intercept == pytest.approx(peer.decision_function(x), abs=1e-3)


def test_in_huge_units_the_svm_reaches_the_least_hinge_loss():
    x, y = table(120, 4, 4)
    sign = np.where(y, 1, -1)
    margins = np.column_stack([x, np.ones(120)]) * sign[:, None]
    least = linprog(
        np.r_[np.zeros(5), np.ones(120)],
        A_ub=-np.hstack([margins, np.eye(120)]),
        b_ub=-np.ones(120),
        bounds=[(None, None)] * 5 + [(0, None)] * 120,
    )
    score = linear.score(svm.fit(x * 1e9, y, KFOLD, rng()).state, x * 1e9)
    assert np.maximum(1 - sign * score, 0).sum() == pytest.approx(least.fun, rel=1e-5)


def logistic(x, y, penalty, mixing):
    return LogisticRegression(
        C=1 / (penalty * len(y)),
        l1_ratio=mixing,
        solver="saga",
        tol=1e-9,
        max_iter=20_000,
        random_state=0,
    ).fit(x, y)


@shapes
@tunings
def test_the_elastic_net_is_scikit_learns_at_the_chosen_penalty(shape, options):
    x, y = table(*shape)
    fit = elastic_net.fit(x, y, options, rng())
    seen = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1).max()
    peer = logistic(seen, y, fit.chosen["Penalty"], fit.chosen["Lasso share"])
    assert elastic_net.predict(fit.state, x) == pytest.approx(
        peer.predict_proba(seen)[:, 1], abs=1e-5
    )
    assert fit.chosen["Features kept"] == np.count_nonzero(peer.coef_)


@pytest.mark.parametrize(
    ("shape", "options"), [((24, 60, 60), KFOLD), ((20, 6, 4), LOO), ((210, 4, 3), LOO)], ids=str
)
def test_the_elastic_nets_held_out_scores_are_those_of_refits(shape, options):
    x, y = table(*shape)
    x, fold = x - x.mean(axis=0), splits.tuning_folds(y, options, rng())
    *_, found = elastic_net.held_out(x.T.copy(), y, fold, np.array([0.1, 0.05, 0.02]), 0.5)
    for number in range(min(fold.max() + 1, 15)):
        out = fold == number
        expected = logistic(x[~out], y[~out], 0.04, 0.5).predict_proba(x[out])[:, 1]
        assert expit(found[out]) == pytest.approx(expected, abs=2e-3 if len(y) > 200 else 0.01)


@pytest.mark.parametrize("name", ["elastic_net", "pls_da"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_of_the_features_changes_nothing(name, unit):
    x, y = table(24, 60, 60)
    model = learner(name)
    plain, scaled = (model.predict(model.fit(z, y, KFOLD, rng()).state, z) for z in (x, x * unit))
    assert scaled == pytest.approx(plain, abs=1e-5)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("columns", [1, 30])
@tunings
def test_constant_features_give_everyone_the_larger_class(name, columns, options):
    x, y, model = np.full((11, columns), 0.1), np.arange(11) < 4, learner(name)
    score = model.predict(model.fit(x, y, options, rng()).state, rng().normal(size=(3, columns)))
    assert score == pytest.approx([-1 if name == "svm" else 4 / 11] * 3)
    (listed,) = explained(name, x, y, ["flat"] * columns)
    assert not listed.rows
