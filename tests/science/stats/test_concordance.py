from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from biomarker_science.stats import passing_bablok as line
from biomarker_science.stats import precision
from biomarker_science.stats.concordance import bland_altman, icc, lin
from biomarker_science.stats.fleiss import fleiss_kappa

RATINGS = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float
)
TRIALS = 300


def three(estimate):
    return estimate.value, estimate.low, estimate.high


def assert_nominal(trials, truths):
    """95% less three standard errors of the simulation, and not so wide as never to miss."""
    hits = [[e.low <= t <= e.high for e, t in zip(row, truths, strict=True)] for row in trials]
    coverage = np.mean(hits, axis=0)
    assert (coverage > 0.95 - 3 * np.sqrt(0.95 * 0.05 / len(trials))).all(), coverage
    assert (coverage < 0.995).all(), coverage


def test_against_r():
    """psych::ICC, epiR::epi.ccc, t.test and the non-central qt."""
    who, first, last = np.arange(6), RATINGS[:, 0], RATINGS[:, 3]
    assert three(icc(RATINGS, who, 0.95)) == pytest.approx(
        (0.2897637795, 0.0187865134, 0.7610843697)
    )
    assert three(lin(first, last, who, 0.95)) == pytest.approx(
        (0.6052631579, -0.0539421703, 0.8970328703)
    )
    found = bland_altman(first - last, who, 0.95)
    assert three(found.mean)[1:] == pytest.approx((-0.7560417006, 2.7560417006))
    assert three(found.upper)[1:] == pytest.approx((2.658554271, 9.552138224))
    assert found.lower.low == pytest.approx(2 - found.upper.high)


def test_fleiss_kappa_is_that_of_counting_every_pair_of_labs():
    rng = np.random.default_rng(0)
    calls = rng.random((40, 5)) < rng.random((40, 1))
    observed = np.mean([calls[:, i] == calls[:, j] for i, j in combinations(range(5), 2)])
    chance = calls.mean() ** 2 + (1 - calls.mean()) ** 2
    found = fleiss_kappa(calls.sum(1), np.full(40, 5), np.arange(40), 0.95)
    assert found.value == pytest.approx((observed - chance) / (1 - chance))
    perfect = fleiss_kappa(np.array([3] * 4 + [0] * 8), np.full(12, 3), np.arange(12), 0.95)
    assert perfect.low < 0.7 < perfect.value == perfect.high == 1


def shifted_median(x, y):
    """The definition, in exact arithmetic."""
    points = [(Fraction(str(a)), Fraction(str(b))) for a, b in zip(x, y, strict=True)]
    slopes = sorted(
        (d - b) / (c - a) if a != c else np.inf * (d - b)
        for (a, b), (c, d) in combinations(points, 2)
        if a + b != c + d
    )
    n, under = len(slopes), sum(slope < -1 for slope in slopes)
    return float(slopes[(n - 1) // 2 + under] + slopes[n // 2 + under]) / 2


@pytest.mark.parametrize("decimals", [0, 1, 6])
@pytest.mark.parametrize("n", [41, 60])
def test_passing_bablok_is_the_shifted_median_whether_listed_or_searched(n, decimals, monkeypatch):
    rng = np.random.default_rng(n)
    x, y = (rng.uniform(3, 12, n) * [[1], [1.3]] + rng.normal(0, 1, (2, n))).round(decimals)
    listed = line.passing_bablok(x, y, np.arange(n), 0.95)
    assert listed[0].value == pytest.approx(shifted_median(x, y), abs=1e-8)
    assert listed[1].value == pytest.approx(np.median(y - shifted_median(x, y) * x), abs=1e-7)
    monkeypatch.setattr(line, "LISTED_UP_TO", 0)
    for one, other in zip(listed, line.passing_bablok(x, y, np.arange(n), 0.95), strict=True):
        assert three(one) == pytest.approx(three(other), abs=1e-7)


@pytest.mark.parametrize("visits", [1, 3])
def test_coverage_of_the_intervals_for_numbers(visits):
    """Samples have variance 25 and errors 4, of which 3 recurs at a person's every visit."""
    rng, who, trials = np.random.default_rng(visits), np.repeat(np.arange(40), visits), []
    for _ in range(TRIALS):
        own = rng.normal(50, 5, 40) + rng.normal(0, np.sqrt(3), (2, 40))
        x, y = own[:, who] + rng.normal(0, 1, (2, len(who))) + [[0], [0.5]]
        found = bland_altman(x - y, who, 0.95)
        coefficients = lin(x, y, who, 0.95), icc(np.column_stack([x, y]), who, 0.95)
        fitted = line.passing_bablok(x, y, who, 0.95)
        trials.append([found.mean, found.lower, found.upper, *coefficients, *fitted])
    reach, share = 1.96 * np.sqrt(8), 25 / (29 + 0.5**2 / 2)
    assert_nominal(trials, [-0.5, -0.5 - reach, -0.5 + reach, share, share, 1, 0.5])


def test_coverage_of_the_line_where_scatter_grows_with_the_level():
    rng = np.random.default_rng(0)
    data = rng.lognormal(2, 1, (600, 1, 60)) * rng.lognormal(0, 0.1, (600, 2, 60))
    assert_nominal([line.passing_bablok(x, y, np.arange(60), 0.95) for x, y in data], [1, 0])


@pytest.mark.parametrize(("n", "labs", "rate", "error"), [(30, 3, 0.5, 0.1), (84, 6, 0.05, 0.02)])
def test_coverage_of_fleiss_kappa(n, labs, rate, error):
    rng = np.random.default_rng(n)
    counts = rng.binomial(labs, np.where(rng.random((200, n)) < rate, 1 - error, error))
    called = rate + error - 2 * rate * error
    trials = [[fleiss_kappa(yes, np.full(n, labs), np.arange(n), 0.95)] for yes in counts]
    assert_nominal(trials, [1 - error * (1 - error) / (called * (1 - called))])


def test_coverage_of_the_cvs():
    rng, trials = np.random.default_rng(0), []
    sample, lab = np.divmod(np.arange(45), 3)
    for _ in range(150):
        logs = rng.normal(0, 0.12, (45, 1)) + rng.normal(0, 0.1, (45, 2)) + sample[:, None]
        cells = pd.DataFrame({"sample": sample, "participant": sample, "lab": lab, "n": 2})
        cells = cells.assign(log_mean=logs.mean(1), log_squares=logs.var(1, ddof=1))
        trials.append([precision.within_lab(cells, 0.95), *precision.between_labs(cells, 0.95)])
    assert_nominal(trials, np.sqrt(np.expm1([0.01, 0.0244, 0.0144])))
