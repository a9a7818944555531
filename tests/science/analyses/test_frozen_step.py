"""A feature step inside a frozen model, on simulated spectra."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from biomarker_science.analyses.classifier import gather
from biomarker_science.analyses.classifier.findings import find
from biomarker_science.analyses.dataset import NO_TRACE, TRACE, Dataset, Traced
from biomarker_science.analyses.frozen import scoring
from biomarker_science.analyses.frozen.freezing import freeze
from biomarker_science.analyses.frozen.kinds import Order
from biomarker_science.analyses.settings import ClassifierSettings, Settings
from biomarker_science.analyses.settings.verdict import SCORE
from biomarker_science.learning import frozen_file
from biomarker_science.learning.models import boosted_logistic
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report
from biomarker_science.seldi.features import STEP
from biomarker_science.traces import Trace

MASSES = [3000, 5000, 7000]
SETTINGS = ClassifierSettings(case=["cancer"], model=["pls_da"], splits=1, permutations=0, folds=2)
EXECUTOR = LocalExecutor(1, workers=1)


def measured(heights, **columns):
    x = np.arange(2000.0, 8000, 2)
    traces = [Trace(x, np.exp(-(((x[:, None] - MASSES) / 8) ** 2)) @ row) for row in heights]
    state = STEP.fit(traces, STEP.settings(peaks="given", masses=MASSES), EXECUTOR)
    table = pd.DataFrame(STEP.apply(state, traces), columns=list(STEP.positions(state)))
    table = table.assign(**columns, **{TRACE: range(len(table))})
    return Dataset(table, traced=Traced("seldi", state, traces))


@pytest.fixture(scope="module")
def training():
    """Triplicates, of which the last is wild."""
    person = np.repeat(np.arange(12), 3)
    heights = np.random.default_rng(0).normal(10, 1, (12, 3)) + np.outer(range(12), [1, 0, 0])
    wild = heights[person] * np.tile([1, 1, 9], 12)[:, None]
    outcome = np.where(person >= 6, "cancer", "healthy")
    return heights, measured(wild, participant=person.astype(str), outcome=outcome, weight=person)


def frozen(data, learner):
    settings = SETTINGS.model_copy(update={"model": [learner]})
    areas = find(gather(data, settings), settings, EXECUTOR).first.splits["auc"]
    judged = {"models": {learner: {"auc": areas, "permutation_p": None}}}
    report = Report(title="", answer="", artifacts=judged)
    return freeze(data, settings, report, Order("Model 1", learner, ""), EXECUTOR)[0]


@pytest.fixture(scope="module")
def model(training):
    return frozen(training[1], "pls_da")


def test_training_takes_the_median_of_the_features_alone(training):
    heights, data = training
    gathered = gather(data, SETTINGS)
    assert gathered.features.names == ["mz_3000.0", "mz_5000.0", "mz_7000.0"]
    assert gathered.people.x == pytest.approx(heights[list(map(int, gathered.ids))])
    with pytest.raises(Refusal, match="no measurement"):
        gather(data, SETTINGS.model_copy(update={"features": [TRACE]}))
    with pytest.raises(Refusal, match="whole names such as mz_5000"):
        gather(data, SETTINGS.model_copy(update={"features": ["3000"]}))


def test_a_samples_replicates_at_one_lab_are_scored_together(training, model):
    heights = np.array([[1, 9, 5], [2, 7, 50], [30, 8, 4], [20, 3, 3], [6, 6, 6], [1, 1, 1]], float)
    about = {"participant": [*"AAAAAB"], "lab": [*"xxxyxx"], "visit": [*"111121"], "run": range(6)}
    data = replace(measured(heights, **about), traced=training[1].traced)
    data.table.loc[5, model.features], data.table[NO_TRACE] = np.nan, [None] * 5 + ["Degraded"]
    table = scoring.scored(model, data).table
    expected = model.predict(np.array([[2, 8, 5]] * 3 + [[20, 3, 3], [6, 6, 6]], float))
    assert table[SCORE][:5].tolist() == pytest.approx(expected)
    assert table[f"{SCORE}_reason"].tolist() == [""] * 5 + ["Degraded"]
    without = scoring.scored(model, data, Settings(where=["run!=2"])).table
    assert without[SCORE][0] == pytest.approx(model.predict(np.array([[1.5, 8, 27.5]]))[0])


def test_features_of_another_fit_are_refused_whatever_their_names(training, model):
    other = measured(np.ones((2, 3)), participant=["A", "B"])
    for data in (other, Dataset(training[1].table)):
        with pytest.raises(Refusal, match="measures its own features"):
            scoring.scored(model, data)


def test_a_sample_that_lacks_the_peak_that_entered_gets_no_score(training):
    model = frozen(training[1], "boosted_logistic")
    first = model.features[boosted_logistic.entered(model.state)[0]]
    data = replace(measured(np.ones((2, 3)), participant=["A", "B"]), traced=training[1].traced)
    data.table.loc[0, first] = np.nan
    assert first == "mz_3000.0"
    assert scoring.scored(model, data).table[SCORE].isna().tolist() == [True, False]
    assert model.used.sum() == len(boosted_logistic.entered(model.state)) < 3
    assert dict(model.card.tables[0].rows)["Of those, it reads only"].startswith(first)


def test_the_step_is_checked_at_load(model):
    [step] = frozen_file.load(frozen_file.dump(model)).steps
    assert (step.kind, step.state["masses"].tolist()) == ("seldi", MASSES)
    for change, cause in [
        ({"state": step.state | {"masses": step.state["masses"] + 100}}, "check rows"),
        ({"kind": "general"}, "cannot read"),
    ]:
        changed = model.model_copy(update={"steps": [step.model_copy(update=change)]})
        with pytest.raises(Refusal, match=cause):
            frozen_file.load(frozen_file.dump(changed))


def test_ranks_are_refused_when_one_class_has_the_blanks():
    """Without its tallest peak, every other peak of a case moves up a place."""
    masses, heights = np.arange(1.0, 11) * 1000, np.arange(1.0, 11)
    noise = np.random.default_rng(0).normal(0, 0.3, (24, 10))
    ends = [9] * 12 + [10] * 12
    traces = [Trace(masses[:n], (heights + e)[:n], True) for n, e in zip(ends, noise, strict=True)]
    state = STEP.fit(traces, STEP.settings(peak_values="rank"), EXECUTOR)
    table = pd.DataFrame(STEP.apply(state, traces), columns=list(STEP.positions(state)))
    table = table.assign(participant=range(24), outcome=np.repeat(["cancer", "healthy"], 12))
    data = Dataset(table, traced=Traced("seldi", state, traces))
    for named in ([], ["mz_2000.0", "mz_3000.0"]):
        with pytest.raises(Refusal, match=r"in mz_10000\.0, which moves the ranks"):
            gather(data, SETTINGS.model_copy(update={"features": named}))
    kept = gather(data, SETTINGS.model_copy(update={"keep_uneven_blanks": True}))
    assert "Ranks were kept as asked" in kept.notes[0]
    mixed = replace(data, table=table.assign(outcome=["cancer", "healthy"] * 12))
    assert gather(mixed, SETTINGS).notes == ()
