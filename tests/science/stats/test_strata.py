"""Tests between strata keep their size, and their intervals cover."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from biomarker_science.executor import run_units
from biomarker_science.stats.heterogeneity import of_proportions
from biomarker_science.stats.joint import Joint
from biomarker_science.stats.lead_time import median
from biomarker_science.stats.rank_tests import rank_tests
from biomarker_science.stats.resampling import draws
from biomarker_science.stats.strata import Comparer, Split, Stratum

SHIFT = 1.2
TRUE_AUC = stats.norm.cdf(SHIFT / 2**0.5)


class Serial:
    def map(self, name, function, shared, units):
        return run_units(1, name, function, shared, units)


def simulate(rng, visits, side, within, people=120):
    """Three unequal strata of one accuracy. `within`: a person's visits fall in different ones."""
    person = np.repeat(np.arange(people), rng.integers(1, visits + 1, people))
    case = person % 2 == 0
    score = SHIFT * case + 0.8 * rng.normal(size=people)[person] + 0.6 * rng.normal(size=len(case))
    level = rng.choice(3, len(person), p=[0.2, 0.3, 0.5])
    level = level if within else level[:people][person]
    strata = [
        Stratum(
            str(k),
            np.flatnonzero(case & (level == k)),
            np.flatnonzero(~case & ((level == k) | (side == "cases"))),
        )
        for k in range(3)
    ]
    judge = Comparer(score, score >= 0.6, person, 0.95, "exact", 200, 1, Serial())
    (found,) = judge.compare([Split("level", side, strata)], "strata")
    groups = [stratum.cases for stratum in strata]
    (ranks,) = rank_tests(score, person, [groups], resamples=200, executor=Serial(), name="ranks")
    area = found.estimates["auc"][2]
    tests = (found.tests["auc"], found.tests["sensitivity"], ranks)
    return [*(test.p < 0.05 for test in tests), area.low <= TRUE_AUC <= area.high]


@pytest.mark.parametrize(
    ("visits", "side", "within"), [(1, "both", False), (6, "both", False), (6, "cases", True)]
)
def test_size_and_coverage(visits, side, within):
    rng = np.random.default_rng(visits)
    *alarms, covered = np.mean([simulate(rng, visits, side, within) for _ in range(400)], axis=0)
    # 400 runs put 5% between 1.5% and 9%, 999 times in 1,000.
    assert all(0.015 < rate < 0.09 for rate in alarms)
    assert covered > 0.92


def test_a_resample_is_its_participants_rows_repeated():
    rng = np.random.default_rng(2)
    person = np.repeat(np.arange(20), 3)
    score, case = rng.integers(0, 6, 60).astype(float), rng.random(60) < 0.5
    joint = Joint(person)
    joint.area(score, np.flatnonzero(case), np.flatnonzero(~case))
    joint.mean(np.flatnonzero(case), score[case])

    class Seeded:
        def map(self, name, function, shared, units):
            return [function(shared, unit, np.random.default_rng(9)) for unit in units]

    expected = draws(20, 5, np.random.default_rng(9))
    for found, drawn in zip(joint.run(Seeded(), "both", 5), expected, strict=True):
        rows = np.repeat(np.arange(60), drawn[person].astype(int))
        assert found == pytest.approx(
            [roc_auc_score(case[rows], score[rows]), score[rows][case[rows]].mean()]
        )


def test_sparse_proportions_are_near_fishers_test():
    groups = [np.repeat([1.0, 0.0], counts) for counts in ([7, 1], [2, 6])]
    assert of_proportions(groups, 1).p == pytest.approx(
        stats.fisher_exact([[7, 1], [2, 6]])[1], abs=0.005
    )


def test_a_medians_limits_are_the_tabled_order_statistics():
    found = median(np.arange(1.0, 21), 0.95)
    assert (found.value, found.low, found.high) == (10.5, 6, 15)
    assert median(np.arange(5.0), 0.95).low is None
