import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biomarker_science.local_executor import LocalExecutor
from biomarker_science.stats import roc, thresholds

SAMPLES = st.lists(
    st.tuples(st.integers(-3, 6), st.booleans(), st.integers(0, 8)), min_size=2, max_size=30
).filter(lambda rows: len({case for _, case, _ in rows}) == 2)


def auc(score, case, participant=None):
    participant = np.arange(len(score)) if participant is None else participant
    options = {"confidence": 0.95, "resamples": 2000, "executor": LocalExecutor(1), "name": "AUC"}
    return roc.auc(np.array(score, float), np.array(case, bool), participant, **options)


@given(SAMPLES, st.sampled_from(["higher", "lower"]))
def test_each_point_is_what_counting_gives(rows, direction):
    curve = roc.curve(*map(np.array, zip(*rows, strict=True)), direction)
    for threshold in np.arange(-4, 7.5, 0.5):
        cells = {(case, call): [] for case in (True, False) for call in (True, False)}
        for value, case, person in rows:
            call = value >= threshold if direction == "higher" else value <= threshold
            cells[case, bool(call)].append(person)
        point = curve.point(threshold)
        assert curve.tp[point] == len(cells[True, True])
        assert curve.fp[point] == len(cells[False, True])
        assert curve.fewest[point] == min(len(set(people)) for people in cells.values())


@given(SAMPLES)
def test_auc_is_the_share_of_pairs_in_order(rows):
    score, case, _ = map(np.array, zip(*rows, strict=True))
    pairs = [(a > b) + (a == b) / 2 for a in score[case] for b in score[~case]]
    assert auc(score, case).value == pytest.approx(np.mean(pairs))


def test_copies_of_each_sample_leave_the_interval_as_delongs():
    case = np.arange(150) < 60
    score = np.random.default_rng(2).normal(case * 1.0)
    once = auc(score, case)
    copied = auc(score.repeat(4), case.repeat(4), np.arange(150).repeat(4))
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high), abs=0.01)


@pytest.mark.parametrize(
    ("score", "case", "area", "why"),
    [
        ([1, 2], [1, 1], None, "No control"),
        ([1, 3, 2], [0, 0, 1], 0.5, "two participants"),
        ([1, 1, 1, 1], [0, 0, 1, 1], 0.5, "the same"),
        ([1, 2, 3, 4], [0, 0, 1, 1], 1, "do not overlap"),
    ],
)
def test_a_missing_interval_says_why(score, case, area, why):
    found = auc(score, case)
    assert (found.value, found.low, found.high) == (area, None, None)
    assert why in found.why


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.27, 0.34, 0.3), (83, 131, 100), (12.1, 12.9, 12.5), (-2, 3, 0), (-37, -33, -35), (7, 7, 7)],
)
def test_roundest(low, high, expected):
    assert thresholds.roundest(low, high) == expected
