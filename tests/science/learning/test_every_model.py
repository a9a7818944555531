"""One suite of checks over every model, from a table of samples to its held-out scores."""

import numpy as np
import pandas as pd
import pytest

from biomarker_science.analyses.classifier import gather
from biomarker_science.analyses.classifier.findings import find
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import ClassifierSettings
from biomarker_science.learning.models import MODELS
from biomarker_science.local_executor import LocalExecutor

every_model = pytest.mark.parametrize("model", MODELS)


def gathered(x, y, copies=1):
    """`copies` are a participant's replicates, which are all but equal."""
    x = x.repeat(copies, axis=0)
    x = x + np.random.default_rng(0).normal(0, 0.01, x.shape) * (copies > 1)
    about = {"participant": np.arange(len(y)).repeat(copies), "outcome": y.repeat(copies) * 1}
    table = pd.concat([pd.DataFrame(about), pd.DataFrame(x).add_prefix("m")], axis=1)
    return gather(Dataset(table), ClassifierSettings(case=["1"]))


def judged(people, model, executor=None, **more):
    given = {"splits": 1, "permutations": 0, "folds": 2, "test_share": 0.5} | more
    settings = ClassifierSettings(case=["1"], model=[model], **given)
    return find(people, settings, executor or LocalExecutor(settings.seed, workers=1)).first


@pytest.fixture(scope="module", params=[(15, 1), (15, 3), (5000, 1)], ids=["few", "x3", "5000"])
def noise(request):
    (features, copies), y = request.param, np.arange(160) < 80
    return [
        gathered(np.random.default_rng([seed, copies]).normal(size=(len(y), features)), y, copies)
        for seed in (0, 1)
    ]


@every_model
def test_noise_gives_an_auc_near_a_half(noise, model):
    """With 40 of each class tested, chance has an SD of 0.065; in the mean of two, 0.046."""
    found = [judged(people, model).evaluation.mean_auc for people in noise]
    assert np.mean(found) == pytest.approx(0.5, abs=0.12)


@every_model
def test_planted_markers_are_found_despite_blanks_and_a_constant(model):
    """Two markers of 2 SD each allow an AUC of 0.977."""
    rng, y = np.random.default_rng(2), np.arange(240) < 100
    x = rng.normal(size=(len(y), 12))
    x[:, [3, 7]] += np.outer(y, [2, -2])
    x[:, 0] = 5
    x[rng.random(x.shape) < 0.03] = np.nan
    found = judged(gathered(x, y), model)
    assert found.measures["auc"].mean > 0.88
    assert found.measures["accuracy"].mean > 0.78


@every_model
def test_the_smallest_design_runs_on_features_that_most_training_parts_find_constant(model):
    y, x = np.arange(10) < 5, np.zeros((10, 2))
    x[0, 0] = x[9, 1] = 1
    found = judged(gathered(x, y), model, splits=2, test_share=0.2, tuning="loo")
    assert np.isfinite(found.evaluation.scores).sum(axis=1).tolist() == [2, 2]


@every_model
def test_two_workers_give_the_numbers_of_one(model):
    y = np.arange(30) < 14
    x = np.random.default_rng(3).normal(size=(len(y), 4))
    one, two = (
        judged(gathered(x, y), model, executor, splits=2, permutations=1).evaluation
        for executor in (LocalExecutor(1, workers=1), LocalExecutor(1, workers=2, pool_after=0))
    )
    np.testing.assert_array_equal(one.scores, two.scores)
    np.testing.assert_array_equal(one.shuffled, two.shuffled)
    assert one.chosen == two.chosen
