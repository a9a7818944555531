from functools import partial

import numpy as np
import pandas as pd
import pytest

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.analyses.settings import ClassifierSettings
from biomarker_science.learning import importance
from biomarker_science.learning.models import four_stage, xgboost
from biomarker_science.learning.models.four_stage import explaining, outliers, panel, stages
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.refusal import Refusal

CHOSEN = dict(zip([*xgboost.PARAMETERS, xgboost.ROUNDS], [3, 0.5, 0, 1, 1, 0.3, 12], strict=True))


@pytest.fixture
def untuned(monkeypatch):
    """Tuning has tests of its own, and takes most of the time."""
    monkeypatch.setattr(xgboost, "tune", lambda *given, **named: dict(CHOSEN))
    monkeypatch.setattr(outliers, "TREES", 50)
    monkeypatch.setattr(stages, "REPEATS", 500)


def options(**values):
    return ClassifierSettings(case=["cancer"], **values).options()


def markers(seed, lift=(), cases=243, controls=74):
    y = np.arange(cases + controls) < cases
    chance = 0.15 + np.outer(y, np.r_[np.zeros(15 - len(lift)), lift])
    return (np.random.default_rng(seed).random(chance.shape) < chance).astype(float), y


def analysed(x, y, **values):
    table = pd.DataFrame(x).add_prefix("m").assign(outcome=np.where(y, "cancer", "normal"))
    usual = {"model": ["four_stage"], "permutations": 0, "folds": 2, "published_order": True}
    settings = ClassifierSettings(case=["cancer"], **usual | values)
    return ANALYSES["classifier"].run(Dataset(table), settings, LocalExecutor(1))


@pytest.mark.parametrize(
    ("cases", "controls", "printed"), [(65, 2, 18.3), (59, 4, 11.5), (43, 4, 5.85), (27, 2, 3.87)]
)
def test_chi_squared_is_that_of_the_published_table_of_markers(cases, controls, printed):
    calls = np.r_[np.arange(243) < cases, np.arange(74) < controls]
    statistic, *counts = explaining.alone(calls, np.arange(317) < 243)
    assert (float(f"{statistic:.3g}"), counts) == (printed, [cases, controls])


def test_outlyingness_is_breimans_from_the_whole_proximity_matrix(monkeypatch):
    monkeypatch.setattr(outliers, "PAIRS_AT_ONCE", 100)
    rng = np.random.default_rng(0)
    leaves = (rng.integers(3, size=(20, 9)) + 3 * np.arange(9))[rng.integers(20, size=40)]
    proximity = (leaves[:, None] == leaves).mean(axis=2)
    assert outliers.outlyingness(leaves) == pytest.approx(40 / (proximity**2).sum(axis=1))


def test_mislabelled_participants_are_the_outliers_and_a_tiny_class_stays_whole():
    rng, y = np.random.default_rng(0), np.arange(60) < 30
    x = rng.normal(size=(60, 4)) + 6 * y[:, None]
    y[[3, 50]] = False, True
    removed = set(np.flatnonzero(~outliers.inliers(x, y, rng)))
    # A neighbour that shares leaves with one of them may go too.
    assert {3, 50} <= removed
    assert len(removed) <= 4
    few = np.isin(np.arange(33), [0, 30, 31, 32])
    assert outliers.inliers(x[:33], few, rng)[few].all()


def test_only_calls_are_counted_averaged_or_not_and_never_a_covariate():
    x = np.array([[1, 2 / 3, 0.5, 0.37, 2, 1], [0, 0, 1, 0, 0, 1], [1, 1 / 3, 0, 1, 1, 0]])
    whole = panel.Panel.whole(x, options(covariates=["sex"]))
    assert whole.of(x)[:, -1].tolist() == [2, 1, 1]
    assert whole.without(np.array([0, 3])).of(x)[:, -1].tolist() == [1, 1, 0]
    assert panel.Panel.whole(x[:, 3:5], options()).of(x[:, 3:5]).shape == (3, 2)


@pytest.mark.parametrize("lift", [[0.1] * 15, [0.8]])
def test_shuffling_only_what_the_trees_read_changes_no_importance(lift):
    x, y = markers(0, lift, 60, 40)
    state = panel.Panel.whole(x, options()).boost(x, y, CHOSEN, np.random.default_rng(0))
    moves = importance.shuffles(100, 500, np.random.default_rng(1))
    plain = importance.importance(partial(panel.predict, state), x, y, moves)
    found = panel.importances(state, x, y, 500, np.random.default_rng(1))
    assert found.rise == pytest.approx(plain.rise, abs=1e-12)


def test_a_panel_has_the_planted_markers_and_the_covariate_and_reads_no_other(untuned):
    x, y = markers(1, [0.5] * 4)
    x = np.c_[x, np.arange(317) % 2]
    given = options(markers_kept="4", covariates=["sex"])
    state = four_stage.LEARNER.fit(x, y, given, np.random.default_rng(0)).state
    assert state["columns"].tolist() == [11, 12, 13, 14, 15]
    assert state["booster"]["prior"] == 0.5  # up-sampled
    changed = np.c_[1 - x[:, :11], x[:, 11:]]
    assert (panel.predict(state, changed) == panel.predict(state, x)).all()
    with pytest.raises(Refusal, match="damaged"):
        panel.predict(state | {"counted": np.array([-1])}, x)


def test_every_marker_is_kept_when_all_tell_a_little(untuned):
    x, y = markers(2, [0.25] * 15)
    fit = four_stage.LEARNER.fit(x, y, options(folds=2), np.random.default_rng(0))
    assert fit.chosen["Markers kept"] == 15


def test_on_noise_only_the_published_order_finds_a_signal(untuned):
    reports = [analysed(*markers(seed), splits=2, markers_kept="8") for seed in range(4)]
    inside, before = (
        np.mean([report.summary[name] for report in reports])
        for name in ("auc", "published_order_auc")
    )
    assert inside == pytest.approx(0.5, abs=0.06)
    assert before > inside + 0.07
    assert f"{reports[0].summary['auc']:.3f}" in reports[0].answer


def test_the_report_has_stages_and_markers_and_the_published_order_changes_neither(untuned):
    x, y = markers(3, [0.8], 30, 20)
    x[:, 0], x[::7, 1] = np.linspace(0, 9, 50) % 2.3, np.nan
    named = {"splits": 1, "features": [f"m{n}" for n in range(15)], "markers_kept": "6"}
    report, plain = (analysed(x, y, published_order=asked, **named) for asked in (True, False))
    assert (report.answer, report.artifacts) == (plain.answer, plain.artifacts)
    assert report.summary.items() > plain.summary.items()
    tables = {table.title: table.rows for table in report.tables}
    steps = [row[0][:2] for row in tables["Four-stage boosting, stage by stage"]]
    assert steps[1:-1] == ["1.", "2.", "3.", "4.", "4.", "4."]
    ranked = {row[1]: row for row in tables["Markers by importance"]}
    assert ranked["m14"][:3] == [1, "m14", "Yes"]
    assert ranked["m14"][-2:] == [x[y, 14].sum(), x[~y, 14].sum()]
    assert ranked["m0"][-3:] == [None] * 3


def test_the_published_order_says_why_when_it_leaves_too_few(untuned):
    x, y = markers(4, [0.8] * 8, 5, 5)
    x[0], x[-1] = x[-1].copy(), x[0].copy()
    report = analysed(x, y, splits=1, test_share=0.2)
    assert report.summary["published_order_auc"] is None
    assert any("outliers were removed. Too few" in note for note in report.notes)
