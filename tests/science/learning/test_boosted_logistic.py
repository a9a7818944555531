import numpy as np
import pytest
from scipy.special import log_expit, xlogy
from sklearn.linear_model import LogisticRegression

from biomarker_science.analyses.settings import ClassifierSettings
from biomarker_science.learning import engine, splits
from biomarker_science.learning.design import Design
from biomarker_science.learning.models import boosted_logistic as model
from biomarker_science.learning.models.boosted_logistic_search import Search
from biomarker_science.local_executor import LocalExecutor

rng = np.random.default_rng


def options(rounds):
    return ClassifierSettings(case=["1"], most_rounds=rounds).options()


def one_feature(z, y, w):
    """Scikit-learn's fit, as (penalized gain over the intercept alone, intercept, slope)."""
    found = LogisticRegression(C=10, solver="newton-cholesky", tol=1e-12)
    found.fit(z[:, None], y, sample_weight=w * len(y))
    a, b, p = found.intercept_[0], found.coef_[0, 0], w @ y
    likelihood = w @ log_expit(np.where(y, 1, -1) * (a + b * z))
    return likelihood - b**2 / (20 * len(y)) - xlogy(p, p) - xlogy(1 - p, 1 - p), a, b


def slow_boost(x, y, train, rounds):
    """Each round's feature, and everyone's score after it."""
    z, w = (x - x.mean(axis=0)) / x.std(axis=0), train / train.sum()
    peaks, terms = [], []
    for _ in range(rounds):
        fits = np.array([one_feature(column, y, w) for column in z.T])
        peaks.append(fits[:, 0].argmax())
        _, a, b = fits[peaks[-1]]
        terms.append((a + b * z[:, peaks[-1]]) / 2)
        w = w * np.exp(-np.where(y, 1, -1) * terms[-1])
        w /= w.sum()
    return peaks, np.cumsum(terms, axis=0)


def test_rounds_errors_and_scores_equal_those_of_a_slow_version():
    y = np.arange(63) < 26
    x = np.exp(0.6 * (rng(3).normal(size=(len(y), 4)) + np.outer(y, [0, 1.3, -1.5, 1.4])))
    x *= [1, 1e4, 1e-3, 5]
    fit, fold = model.fit(x, y, options(5), rng(0)), splits.stratified_folds(y, 10, rng(0))
    errors = np.mean(
        [
            ((slow_boost(x, y, fold != k, 5)[1] > 0) != y)[:, fold == k].mean(axis=1)
            for k in range(10)
        ],
        axis=0,
    )
    peaks, scores = slow_boost(x, y, fold >= 0, errors.argmin() + 1)
    assert len(peaks) > 1
    assert fit.state["errors"] == pytest.approx(errors)
    assert fit.state["peaks"].tolist() == peaks
    assert model.predict(fit.state, x) == pytest.approx(scores[-1], abs=1e-5)


@pytest.mark.parametrize("people", [9, 40, 200])
def test_the_bound_never_hides_the_best_feature(people):
    """Skewed, sparse and separating features, under weights from even to very uneven."""
    draw, y = rng(people), np.arange(people) % 3 == 0
    x = draw.normal(size=(people, 120))
    x[:, 30:60] = np.exp(2 * x[:, 30:60])
    x[:, 60:90] *= x[:, 60:90] > 1.3
    x[:, 90:] += np.outer(y, np.linspace(-1, 9 if people == 40 else 1, 30))
    weights = np.exp(draw.normal(size=(6, people)) * np.arange(6)[:, None])
    weights /= weights.sum(axis=1, keepdims=True)
    search = Search(x, y)
    gains = search.fitted(weights, *np.indices((6, 120)).reshape(2, -1))[0].reshape(6, 120)
    assert (search.bounds(weights)[0] >= gains - 1e-12).all()
    assert gains[range(6), search.best(weights).feature] == pytest.approx(gains.max(axis=1))
    for j in (0, 31, 45, 119):
        assert gains[2, j] == pytest.approx(one_feature(search.z[:, j], y, weights[2])[0], abs=1e-9)


@pytest.mark.parametrize("cases", [4, 15])
def test_a_feature_that_separates_the_classes_is_enough_and_stays_finite(cases):
    y = np.arange(30) < cases
    x = rng(2).normal(size=(len(y), 5))
    x[:, 3] += 50 * y
    fit = model.fit(x, y, options(200), rng(0))
    assert fit.state["peaks"].tolist() == [3]
    assert not fit.state["errors"].any()
    score = model.predict(fit.state, x)
    assert ((score > 0) == y).all()
    assert np.abs(score).max() < 10


def test_constant_features_give_everyone_half_the_log_odds_of_a_case():
    y, x = np.arange(20) < 4, np.full((20, 3), 0.1)
    fit = model.fit(x, y, options(3), rng(0))
    assert model.entered(fit.state) == []
    assert model.predict(fit.state, x) == pytest.approx(np.log(4 / 16) / 2)


def test_the_report_lists_planted_peaks_strongest_first_with_a_score_that_can_be_recomputed():
    y = np.arange(300) < 150
    x = rng(3).normal(10, 1, size=(len(y), 60))
    x[:, [41, 7]] += np.outer(y, [-2, 1.3])
    people = engine.People(x, y, np.zeros(len(y), dtype=int), [f"mz_{j}" for j in range(60)])
    given, design = options(5), Design(splits=4, permutations=0, test_share=0.3, seed=1)
    judged = engine.evaluate("boosted_logistic", people, design, given, LocalExecutor(1, workers=1))
    fit = model.fit(x, y, given, rng(0))
    _, entries, steadiness = model.LEARNER.explain(people, judged, fit, given)
    assert model.entered(fit.state)[:2] == [41, 7]
    assert [row[1:3] for row in entries.rows[:2]] == [["mz_41", "Control"], ["mz_7", "Case"]]
    by_hand = sum(row[3] + row[4] * x[:, people.features.index(row[1])] for row in entries.rows)
    assert by_hand == pytest.approx(model.predict(fit.state, x), abs=1e-3)
    assert steadiness.rows[:2] == [["mz_41", 1, 1], ["mz_7", 1, 0]]
