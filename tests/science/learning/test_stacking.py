import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.svm import OneClassSVM

from biomarker_science.analyses.settings import ClassifierSettings
from biomarker_science.learning.models import one_class, stacking

OPTIONS = ClassifierSettings(case=["cancer"], folds=3).options()


def test_a_one_class_score_is_scikit_learns_over_the_sum_of_its_weights():
    x, fresh = np.random.default_rng(0).normal(size=(2, 40, 3))
    expected = OneClassSVM(gamma=0.4, nu=0.2).fit(x).decision_function(fresh) / (0.2 * 40)
    assert one_class.score(one_class.fit(x, 0.4), fresh) == pytest.approx(expected, abs=1e-12)


def test_the_stack_finds_cases_that_differ_only_in_their_spread():
    rng, y = np.random.default_rng(1), np.arange(400) % 2 == 0
    x = rng.normal(size=(400, 30)) * np.where(y, 1.5, 1)[:, None]
    state = stacking.fit(x[:60], y[:60], OPTIONS, rng).state
    trees_alone = stacking.panel.predict(state["members"]["boosted"], x[60:])
    assert roc_auc_score(y[60:], trees_alone) < 0.85
    assert roc_auc_score(y[60:], stacking.predict(state, x[60:])) > 0.95


def test_the_combiner_sees_only_scores_of_rows_that_the_members_had_not_seen():
    """On their own training rows, any of the three would tell these random outcomes."""
    rng, y = np.random.default_rng(2), np.arange(100) < 50
    fit = stacking.fit(rng.normal(size=(100, 40)), y, OPTIONS, rng)
    [table] = stacking.explain(None, None, fit, OPTIONS)
    assert [row[2] for row in table.rows] == pytest.approx([0.5] * 3, abs=0.15)
