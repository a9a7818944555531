"""Penalized fits and the searches over them, against R's values and slow, obvious versions."""

import json
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_expit
from scipy.stats import mannwhitneyu
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

from biomarker_science.learning import frozen, preparing
from biomarker_science.learning.models import signature
from biomarker_science.learning.signature import pmle, subsets
from biomarker_science.learning.signature.options import SEARCHES, Plan
from biomarker_science.learning.signature.search import search
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.refusal import Refusal

every_search = pytest.mark.parametrize("how", SEARCHES)


def simulated(effects, n=120, cases=50, seed=0):
    """Correlated markers, each in a unit of its own."""
    rng, y = np.random.default_rng(seed), np.arange(n) < cases
    x = rng.normal(size=(n, len(effects))) + 0.4 * rng.normal(size=(n, 1)) + np.outer(y, effects)
    return (x + 20) * rng.uniform(0.1, 10, len(effects)), y


def slowly(x, y, penalty):
    """Intercept and coefficients, df and corrected AIC, from scikit-learn and the formulas."""
    n, spread = len(y), x.std(axis=0, ddof=1)
    model = LogisticRegression(C=1 / (penalty or 1e-300), solver="newton-cholesky", tol=1e-12)
    model.fit((x - x.mean(axis=0)) / spread, y)
    slopes = model.coef_[0] / spread
    beta, design = np.r_[model.intercept_ - slopes @ x.mean(axis=0), slopes], np.c_[np.ones(n), x]
    eta = design @ beta
    information = design.T * (expit(eta) * expit(-eta)) @ design
    inverse = np.linalg.inv(information + penalty * np.diag(np.r_[0, spread**2]))
    df = np.diag(information @ inverse)[1:].sum()
    ratio = 2 * (log_expit(np.where(y, eta, -eta)) - np.log(np.where(y, y.mean(), 1 - y.mean())))
    return beta, df, ratio.sum() - 2 * df * (1 + (df + 1) / (n - df - 1))


def log_odds(found, x):
    return found.intercept + x[:, found.columns] @ found.coefficients


@pytest.mark.public_data
def test_the_trace_and_the_model_are_those_of_rms(public_data):
    r = json.loads((public_data / "reference/values.json").read_text())["pmle_asah"]
    asah = pd.read_csv(public_data / "data/cohorts/asah.csv")
    x = asah[list(r["coefficients"])[1:]].to_numpy()
    fit = pmle.fit(x, asah["outcome"] == "Poor", [1, 2, 4, 8])
    for name, column in pd.DataFrame(r["trace"]).items():
        assert getattr(fit.trace, name.replace(".", "_")) == pytest.approx(list(column), abs=1e-5)
    assert fit.penalty == r["best_penalty"]
    expected = list(r["coefficients"].values())
    assert [fit.intercept, *fit.coefficients] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("n", "cases", "outlier"), [(40, 9, 1), (2500, 60, 1), (90, 45, 50)])
def test_every_penalty_gives_the_slow_fit(n, cases, outlier):
    x, y = simulated([1, -0.7, 0, 0.3], n, cases)
    x[-1, 0] *= outlier
    fit = pmle.fit(x, y)
    betas, df, aic_c = zip(*(slowly(x, y, penalty) for penalty in pmle.PENALTIES), strict=True)
    assert fit.trace.df == pytest.approx(df, abs=1e-5)
    assert fit.trace.aic_c == pytest.approx(aic_c, abs=1e-5)
    assert np.r_[fit.intercept, fit.coefficients] == pytest.approx(betas[np.argmax(aic_c)])


@pytest.mark.parametrize("trouble", ["separated", "all but separated", "collinear", "wide"])
def test_where_no_single_finite_fit_exists_only_a_penalty_gives_one(trouble):
    x, y = simulated([1, 0.5, 0] * (5 if trouble == "wide" else 1), n=14, cases=7)
    x[:, 2] = {
        "separated": y + np.arange(14) / 100,
        "all but separated": np.arange(14) < 2,
        "collinear": x[:, 0] - 2 * x[:, 1],
    }.get(trouble, x[:, 2])
    fit = pmle.fit(x, y)
    assert np.isnan(fit.trace.df).tolist() == [True] + [False] * 18
    assert np.r_[fit.intercept, fit.coefficients] == pytest.approx(slowly(x, y, fit.penalty)[0])
    with pytest.raises(Refusal, match="No penalty gives a fit"):
        pmle.fit(x, y, [0])


def test_a_constant_column_changes_nothing():
    x, y = simulated([1, 0.5])
    with_it, without = pmle.fit(np.c_[x, np.full(len(y), 0.1)], y), pmle.fit(x, y)
    assert with_it.coefficients == pytest.approx([*without.coefficients, 0])
    assert with_it.trace.aic_c == pytest.approx(without.trace.aic_c)


def test_what_cannot_be_fitted_is_refused():
    x, y = simulated([1])
    for arguments, cause in [
        ((x, y | True), "both cases and controls"),
        ((x * np.nan, y), "blank or infinite"),
        ((x, y, [-1]), "0 or more"),
    ]:
        with pytest.raises(Refusal, match=cause):
            pmle.fit(*arguments)


def test_all_subsets_are_filtered_and_ranked_as_one_by_one():
    """Twelve cases allow three predictors, but not four."""
    x, y = simulated([1.5, -1.2, 1, 0, 0], n=60, cases=12)
    expected = []
    for own in (list(c) for size in range(1, 6) for c in combinations(range(5), size)):
        fit = pmle.fit(x[:, own], y)
        score = x[:, own] @ fit.coefficients
        p, enough = mannwhitneyu(score[y], score[~y]).pvalue, len(own) < 4
        passes = enough and p < 0.05 and fit.penalty < 4096
        expected.append((passes, enough, fit.aic_c, own, roc_auc_score(y, score), p))
    passes, enough, aic_c, columns, auc, p = zip(*sorted(expected, reverse=True), strict=True)
    found = search(x, y, {})
    assert [sorted(one.columns) for one in found.ranked] == list(columns)
    assert [(s.passes, s.enough_events) for s in found.ranked] == [
        *zip(passes, enough, strict=True)
    ]
    ours = np.array([(one.aic_c, one.auc, one.p) for one in found.ranked])
    assert ours == pytest.approx(np.c_[aic_c, auc, p])
    assert (found.tried, found.passed) == (31, sum(passes))
    assert 0 < sum(passes) < sum(enough)


def test_units_on_an_executor_give_the_same_ranking(monkeypatch):
    x, y = simulated([1, 0.5, 0.3, 0, 0, 0, 0])
    whole = search(x, y, {})
    monkeypatch.setattr(subsets, "SUBSETS_A_UNIT", 20)
    parted = search(x, y, {}, LocalExecutor(1, workers=1))
    assert [one.columns for one in parted.ranked] == [one.columns for one in whole.ranked]
    assert (parted.tried, parted.passed) == (127, whole.passed)


def test_when_nothing_passes_the_best_is_marked_and_still_scores():
    x, y = np.tile(np.arange(10.0), 3)[:, None], np.arange(30) < 10
    found = search(x, y, {})
    assert (found.passed, found.best.passes, found.best.significant) == (0, False, False)
    assert not found.best.finite_shrinkage
    assert expit(log_odds(found.best, x)) == pytest.approx(1 / 3)


def test_screening_keeps_the_strongest_in_either_direction():
    x, y = simulated([0, 0, -3, 0, 2, 0, 0, 1.2])
    assert search(x, y, {"candidates": 3}).candidates == [2, 4, 7]


@pytest.mark.parametrize("how", [name for name in SEARCHES if name != "fixed"])
def test_the_largest_size_and_the_columns_that_are_always_in_hold(how):
    x, y = simulated([0, 1.5, -1.5, 1.5, 1.5])
    found = search(x, y, {"search": how, "always": [0], "largest": 2})
    assert found.best.columns[0] == 0
    assert len(found.best.columns) == 3
    assert sorted(found.candidates) == [1, 2, 3, 4]


def test_the_r_square_reduction_is_least_squares_on_the_full_models_log_odds():
    x, y = simulated([1.5, -1, 0.3, 0, 0, 0])
    full = pmle.fit(x, y)
    target, kept = full.intercept + x @ full.coefficients, list(range(6))

    def share(own):
        return LinearRegression().fit(x[:, own], target).score(x[:, own], target)

    while share(fewer := list(max(combinations(kept, len(kept) - 1), key=share))) >= 0.9:
        kept = fewer
    best = search(x, y, {"search": "r_square", "r_square": 0.9}).best
    assert sorted(best.columns) == kept != list(range(6))
    assert best.r_square == pytest.approx(share(kept))
    expected = LinearRegression().fit(x[:, kept], target).predict(x[:, kept])
    assert log_odds(best, x) == pytest.approx(expected)


def test_backward_elimination_ends_where_any_removal_does_harm():
    x, y = simulated([1.5, -1, 0.3, 0, 0, 0])
    kept = list(range(6))

    def merit(own):
        return pmle.fit(x[:, own], y).aic_c

    while merit(fewer := list(max(combinations(kept, len(kept) - 1), key=merit))) >= merit(kept):
        kept = fewer
    assert sorted(search(x, y, {"search": "backward"}).best.columns) == kept != list(range(6))


@pytest.mark.parametrize("how", ["pairwise", "stepwise"])
def test_each_weight_of_a_combination_has_the_best_auc_on_the_grid(how):
    x, y = simulated([-1.6, 1, 0.6])
    best = search(x, y, {"search": how}).best
    assert best.columns == [0, 1, 2]
    terms = x * best.coefficients

    def auc(score):
        return (score[y, None] > score[~y]).mean()

    for j in (1, 2):
        before = terms[:, :j].sum(axis=1) if how == "stepwise" else terms[:, 0]
        one, other = before / before.std(), x[:, j] / x[:, j].std()
        grid = [(1, a) for a in np.linspace(-1, 1, 201)]
        grid += [(a, sign) for a in np.linspace(0.01, 1, 100) for sign in (1, -1)]
        assert auc(before + terms[:, j]) == max(auc(a * one + b * other) for a, b in grid)
    assert expit(log_odds(best, x)).mean() == pytest.approx(y.mean())


@every_search
@pytest.mark.parametrize(
    "x",
    [np.ones((4, 2)), np.eye(4), np.eye(2), np.c_[[1, 1, 0, 0], [1, 1, 0, 0], [5, 5, 5, 5]]],
    ids=["constant", "square", "two rows", "twins"],
)
def test_the_least_data_still_give_probabilities(how, x):
    y = np.arange(len(x)) < len(x) / 2
    fit = signature.fit(x, y, {"search": how}, None)
    risk = signature.predict(fit.state, x)
    assert ((risk > 0) & (risk < 1)).all()
    assert risk.mean() == pytest.approx(0.5, abs=0.01)
    assert not fit.chosen["Passed the filter"]


@every_search
def test_the_learner_finds_planted_markers_in_any_unit(how):
    x, y = simulated([0, 1.5, 0, -1.5, 0], n=400, cases=200)
    fit = signature.fit(x[::2], y[::2], {"search": how}, None)
    risk = signature.predict(fit.state, x[1::2])
    assert {1, 3} <= set(fit.entered)
    assert roc_auc_score(y[1::2], risk) > 0.88
    moved = x * [1e6, 1e-6, -1, 3, 1] + 1
    again = signature.fit(moved[::2], y[::2], {"search": how}, None)
    assert signature.predict(again.state, moved[1::2]) == pytest.approx(risk, abs=1e-5)
    assert "{" not in signature.method({"search": how})


@every_search
def test_the_penalties_that_are_asked_for_are_the_ones_tried(how):
    options = {"search": how, "penalties": [0.7, 0.9]}
    found = search(*simulated([0.6, 0.5, 0]), options)
    assert {one.penalty for one in found.ranked} <= {0.7, 0.9}
    assert "3 values from 0 to 0.9" in signature.method(options)


def test_only_a_signatures_own_features_count_as_used():
    x, _ = simulated([0, 0, 0])
    used = frozen.used("signature", preparing.fit(x, False), {"columns": np.array([2, 0])})
    assert used.tolist() == [True, False, True]


def test_too_many_subsets_are_refused_before_any_work():
    assert Plan(candidates=15).subsets(300) == 32_767
    assert Plan(candidates=30, largest=2).subsets(300) == 30 + 435
    Plan(candidates=18).require_feasible(300)
    Plan(candidates=50).require_feasible(12)
    with pytest.raises(Refusal, match=r"19 candidates make 524,287 subsets.* limit is 262,143"):
        search(*simulated([0] * 19), {"candidates": 19})
    with pytest.raises(Refusal, match="51 predictors"):
        Plan(search="fixed").require_feasible(51)


def test_the_limits_can_be_asked_without_numba():
    code = f"import sys, {Plan.__module__}; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_equal_classes_are_fitted_with_no_penalty():
    """Their fit starts with every margin at 0, which is no separation."""
    x, y = simulated([1.0, 0.5], n=60, cases=30)
    found = pmle.fit(x, y, [0])
    assert np.r_[found.intercept, found.coefficients] == pytest.approx(slowly(x, y, 0)[0], rel=1e-6)
