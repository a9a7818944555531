"""The fast resampling against slow, obvious versions; and the intervals against planted truths."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr, ndtri
from scipy.stats import binomtest
from threadpoolctl import threadpool_limits

from biomarker_science.analyses.accuracy.operating import along
from biomarker_science.analyses.accuracy.scored import Scored
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.stats import bounds, paired, resampling, roc, roc_bootstrap, thresholds
from biomarker_science.stats.predictive import at_prevalence, likelihood_ratios, performance
from biomarker_science.stats.roc_bootstrap import BAND, Aims, Curves
from biomarker_science.stats.tally import tally

SHIFT = 1.2  # cases are N(SHIFT, 1), controls N(0, 1)
COUNTS = st.lists(st.tuples(*[st.integers(0, 4)] * 4), min_size=1, max_size=12).filter(
    lambda rows: np.sum(rows, axis=0).all()
)


def scored(value, case, person=None, seed=1, resamples=200):
    person = np.arange(len(value)) if person is None else person
    return Scored(value, case, person, LocalExecutor(seed, workers=1), resamples=resamples)


def height(se, fpr, at):
    last = np.flatnonzero(fpr <= at + 1e-12)[-1]
    return se[last] if last == len(se) - 1 else np.interp(at, fpr[last:][:2], se[last:][:2])


@given(COUNTS, st.sampled_from([0.5, 0.75, 0.9, 1]))
def test_each_row_of_curves_is_what_plain_geometry_gives(rows, aim):
    cases, controls = np.array([(0, 0, 0, 0), *rows]).T.reshape(2, 2, -1)
    curves = Curves(cases, controls)
    for row, (tp, fp) in enumerate(zip(cases.cumsum(1), controls.cumsum(1), strict=True)):
        se, fpr = tp / tp[-1], fp / fp[-1]
        assert curves.area()[row] == pytest.approx(np.trapezoid(se, fpr))
        assert curves.sensitivity(BAND)[row] == pytest.approx([height(se, fpr, x) for x in BAND])
        inside = fpr <= 0.3
        part = np.trapezoid([*se[inside], height(se, fpr, 0.3)], [*fpr[inside], 0.3])
        assert curves.area(0.3)[row] == pytest.approx(part)
        points = range(len(se))
        assert curves.choose(Aims(aim, aim))[row].tolist() == [
            max(points, key=lambda i: round(se[i] - fpr[i], 9)),
            max((i for i in points if se[i] >= aim), key=lambda i: (-fpr[i], se[i])),
            max((i for i in points if 1 - fpr[i] >= aim - 1e-9), key=lambda i: (se[i], -fpr[i])),
        ]


@pytest.mark.parametrize(("rows", "visits"), [(12, 1), (1200, 1), (1200, 3)])
def test_resampled_counts_have_the_mean_and_variance_of_drawing_people(rows, visits):
    person = np.arange(rows) // visits
    case, high = person % 2 == 0, person % 4 < 2
    plan = resampling.counting(2 * ~case + high, 4, case, person)
    drawn = resampling.counts(plan, 2000, np.random.default_rng(0))
    assert (drawn[:, :2].sum(1) == rows / 2).all()
    assert drawn.mean(0) == pytest.approx([rows / 4] * 4, rel=0.03)
    assert drawn.var(0) == pytest.approx([visits * rows / 8] * 4, rel=0.1)


def test_a_long_curve_is_thinned_without_moving_its_interval():
    case = np.arange(20_000) < 2000
    long = scored(np.random.default_rng(0).normal(case * SHIFT), case, resamples=1000)
    found = along(long, Aims()).resampled.auc
    delong = roc.auc(long.value, case, long.participant, **long.options("AUC"))
    assert found.value == pytest.approx(delong.value, abs=1e-12)
    assert (found.low, found.high) == pytest.approx((delong.low, delong.high), abs=0.0015)


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from([-1, 0, 0, 1])), min_size=1))
def test_bounds_never_claim_an_order_or_a_call_that_is_not_known(rows):
    value, side = np.array(rows, float).T
    least = np.where(side < 0, -np.inf, value + 0.01 * side)
    most = np.where(side > 0, np.inf, value + 0.01 * side)
    ranked, _ = bounds.ranked(value, side)
    assert (most[:, None] < least)[ranked[:, None] < ranked].all()
    for threshold in np.arange(-0.5, 10, 0.5):
        for sign in (1, -1):
            positive, unsettled = bounds.called(value, side, threshold, sign)
            ends = np.array([sign * end >= sign * threshold for end in (least, most)])
            assert (positive == ends.all(0)).all()
            assert (unsettled == (ends[0] != ends[1])).all()


@given(st.lists(st.floats(-1e9, 1e9), min_size=2, max_size=8), st.sampled_from(["higher", "lower"]))
def test_a_midway_threshold_gives_its_own_point(values, direction):
    rows = np.arange(len(values))
    curve = roc.curve(np.array(values), rows % 2 == 0, rows, direction)
    for point in range(1, len(curve.tp)):
        assert curve.point(thresholds.midway(curve, point, bounds.Limits())) == point


@pytest.mark.parametrize(("first", "second"), [(0, 0), (6, 0), (5, 5), (13, 43), (2, 5)])
def test_mcnemars_test_is_the_exact_binomial(first, second):
    cell = np.repeat(range(4), [30, second, first, 20])
    options = scored(cell, cell > 0).options("cells")
    found = paired.mcnemar(tally(np.arange(len(cell)), cell, 4, method="exact", **options))
    assert found.p == pytest.approx(binomtest(first, first + second).pvalue if first else 1)
    assert found.estimate.value == pytest.approx((first - second) / len(cell))


def simulated_study(seed, visits):
    """Each interval with its truth. A person's visits correlate at 0.64."""
    rng = np.random.default_rng(seed)
    person = np.arange(150).repeat(visits)
    case = person < 60
    noise = 0.8 * rng.normal(size=(2, 150))[:, person] + 0.6 * rng.normal(size=(2, len(case)))
    one = scored(SHIFT * case + noise[0], case, person, seed)
    other = 0.7 * case + 0.6 * noise[0] + 0.8 * noise[1]
    operating = along(one, Aims())
    area, rates = ndtr(SHIFT / 2**0.5), np.linspace(1e-9, 0.2, 400)
    se, sp = ndtr(SHIFT - 0.7), ndtr(0.7)
    (table,) = one.tables("2×2", [one.positive(0.7)])
    at = performance(table, None)
    right = 2 * one.positive(0.7) + (other >= 0.5)
    cells = tally(person[case], right[case], 4, method="exact", **one.options("McNemar"))
    gap = paired.compare_aucs(one.value, other, case, person, **one.options("pair"))
    youden = operating.chosen["youden"]
    pairs = {
        "AUC": (roc.auc(one.value, case, person, **one.options("AUC")), area),
        "partial AUC": (
            operating.resampled.partial_auc,
            np.trapezoid(ndtr(SHIFT + ndtri(rates)), rates),
        ),
        "AUC difference": (gap.estimate, area - ndtr(0.7 / 2**0.5)),
        "sensitivity": (at.sensitivity, se),
        "LR+": (likelihood_ratios(at)[0], se / (1 - sp)),
        "LR-": (likelihood_ratios(at)[1], (1 - se) / sp),
        "PPV at 5%": (at_prevalence(at, 0.05).ppv, se / (se + 19 * (1 - sp))),
        "McNemar": (paired.mcnemar(cells).estimate, se - ndtr(0.2)),
    }
    for rule, chosen in operating.chosen.items():
        if not isinstance(chosen, str):
            pairs[f"{rule} sensitivity"] = chosen.sensitivity, ndtr(SHIFT - chosen.threshold)
            pairs[f"{rule} specificity"] = chosen.specificity, ndtr(chosen.threshold)
    covered = {name: found.low <= truth <= found.high for name, (found, truth) in pairs.items()}
    for place in (6, 16):
        low, high = operating.resampled.band[:, place]
        covered[f"band at {BAND[place]:.1f}"] = low <= ndtr(SHIFT + ndtri(BAND[place])) <= high
    truth = ndtr(SHIFT - youden.threshold) + ndtr(youden.threshold)
    errors = [x.sensitivity.value + x.specificity.value - truth for x in (youden.apparent, youden)]
    return covered, errors


@pytest.mark.parametrize(("visits", "studies"), [(1, 300), (3, 120)])
def test_intervals_cover_the_truth_and_the_correction_removes_most_optimism(visits, studies):
    with threadpool_limits(1):  # as an analysis runs
        covered, errors = zip(*(simulated_study(n, visits) for n in range(studies)), strict=True)
    floor = 0.95 - 3 * (0.95 * 0.05 / studies) ** 0.5
    coverage = {name: np.mean([c[name] for c in covered if name in c]) for name in covered[0]}
    assert {name: share for name, share in coverage.items() if share < floor} == {}
    assert np.mean(list(coverage.values())) < 0.975
    apparent, corrected = np.mean(errors, axis=0)
    assert apparent > 0.025
    assert abs(corrected) < apparent / 2


def test_a_thinned_curve_keeps_its_ends_and_its_ties():
    case = np.arange(9000) < 90
    value = np.random.default_rng(0).normal(case * SHIFT).clip(min=0)
    curve = scored(value, case).curve
    points = thresholds.thin(curve, 400)
    assert len(points) < 450
    assert {0, 1, len(curve.tp) - 2, len(curve.tp) - 1} <= set(points)
    whole, thinned = (roc_bootstrap.observed(curve, p).area() for p in (slice(None), points))
    assert thinned == pytest.approx(whole, abs=0.002)
