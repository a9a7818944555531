import numpy as np
import pytest
from scipy.stats import binom, binomtest

from biomarker_science.local_executor import LocalExecutor
from biomarker_science.stats.predictive import CELLS, performance
from biomarker_science.stats.proportions import limits
from biomarker_science.stats.tally import Tally, tally


def two_by_two(tp, fn, fp, tn, method="exact"):
    return Tally(np.array([[tp, fn, 0, fp, tn, 0]]), None, 0.95, method)


def share_of_hits(participant, hit, seed=1):
    options = {"confidence": 0.95, "method": "exact", "resamples": 200, "name": "test"}
    table = tally(participant, hit.astype(int), CELLS, executor=LocalExecutor(seed), **options)
    return table.proportion([1], [0], "")


@pytest.mark.parametrize("method", ["exact", "wilson"])
@pytest.mark.parametrize(("hits", "size"), [(0, 1), (1, 1), (0, 30), (30, 30), (7, 9), (1, 5000)])
@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_limits_match_scipy(method, hits, size, confidence):
    expected = binomtest(hits, size).proportion_ci(confidence, method)
    assert limits(hits / size, size, confidence, method) == pytest.approx(expected, abs=1e-9)


def test_predictive_values_follow_bayes_rule():
    # Of 1,000 people at 10% prevalence, 90 cases and 180 controls test positive.
    found = performance(two_by_two(45, 5, 20, 80), 0.1)
    assert found.ppv.value == pytest.approx(90 / 270)
    assert found.npv.value == pytest.approx(720 / 730)


def test_predictive_limits_near_the_logit_interval_in_a_large_study():
    found = performance(two_by_two(900, 100, 400, 1600, "wilson"), 0.05).ppv
    error = np.sqrt(0.1 / 900 + 0.8 / 400)
    odds = 0.05 / 0.95 * 4.5 * np.exp([-1.96 * error, 1.96 * error])
    assert [found.low, found.high] == pytest.approx(odds / (1 + odds), abs=2e-4)


def test_no_false_positive_does_not_make_the_ppv_certain():
    found = performance(two_by_two(40, 10, 0, 50), 0.01).ppv
    assert found.value == found.high == 1
    # The false-positive rate may be 7%, where the PPV is about a tenth.
    assert 0.08 < found.low < 0.12


@pytest.mark.parametrize(("sensitivity", "specificity"), [(0.6, 0.9), (0.95, 0.98)])
def test_predictive_intervals_cover_the_truth(sensitivity, specificity):
    truth = 0.05 * sensitivity / (0.05 * sensitivity + 0.95 * (1 - specificity))
    covered = 0
    for tp in range(1, 41):
        for fp in range(21):
            ppv = performance(two_by_two(tp, 40 - tp, fp, 60 - fp), 0.05).ppv
            if ppv.low <= truth <= ppv.high:
                covered += binom.pmf(tp, 40, sensitivity) * binom.pmf(fp, 60, 1 - specificity)
    assert 0.95 <= covered < 0.995


@pytest.mark.parametrize("hits", [30, 40])
def test_copies_of_a_sample_add_no_certainty(hits):
    people, hit = np.arange(40), np.arange(40) < hits
    copied = share_of_hits(people.repeat(5), hit.repeat(5))
    expected = binomtest(hits, 40).proportion_ci()
    assert (copied.low, copied.high) == pytest.approx(expected, abs=0.015)


def test_intervals_cover_the_truth_when_a_persons_samples_are_alike():
    rng = np.random.default_rng(5)
    covered = []
    for seed in range(200):
        person = np.arange(30).repeat(rng.integers(1, 9, 30))
        found = share_of_hits(
            person, rng.random(len(person)) < rng.beta(1.6, 0.4, 30)[person], seed
        )
        covered.append(found.low <= 0.8 <= found.high)
    assert 0.93 <= np.mean(covered) < 1
