from functools import cache

import numpy as np
import pytest
from scipy.stats import chi2

from biomarker_science.stats.agreement import kappa_limits


def plain_kappa(a, b, c, d):
    chance = (a + b) * (a + c) + (c + d) * (b + d)
    return (a + d - chance) / (1 - chance)


@pytest.mark.parametrize(
    "counts", [(3, 0, 2, 79), (3, 0, 0, 81), (24, 1, 2, 17), (0, 0, 4, 20), (1, 6, 5, 0)]
)
def test_limits_are_the_extremes_of_a_blind_search(counts):
    counts = np.array(counts, float)
    shares = np.random.default_rng(0).dirichlet(counts * 0.7 + 0.3, 400_000)
    fitted = shares * counts.sum()
    accepted = shares[((counts - fitted) ** 2 / fitted).sum(1) <= chi2.ppf(0.95, 1)]
    found = plain_kappa(*accepted.T)
    low, high = kappa_limits(counts, 0.95)
    assert low - 1e-6 <= found.min() < low + 0.02
    assert high + 1e-6 >= found.max() > high - 0.02


def test_a_large_table_gives_the_large_sample_interval():
    # 10/9/9/56 has kappa 0.387854 with a standard error of 0.118396 (R, psych::cohen.kappa).
    found = kappa_limits(np.array([10.0, 9, 9, 56]) * 10_000, 0.95)
    assert found == pytest.approx(0.387854 + np.array([-1, 1]) * 1.96 * 0.00118396, abs=2e-5)


def test_intervals_cover_the_truth_when_labs_seldom_disagree():
    shares = [0.28, 0.02, 0.02, 0.68]
    limits = cache(lambda counts: kappa_limits(np.array(counts, float), 0.95))
    tables = np.random.default_rng(1).multinomial(40, shares, 300)
    low, high = np.array([limits(tuple(table)) for table in tables]).T
    assert np.mean((low <= plain_kappa(*shares)) & (plain_kappa(*shares) <= high)) >= 0.93
