import json
from itertools import pairwise, product

import numpy as np
import pytest
from pydantic import ValidationError

from biomarker_science.executor import run_units
from biomarker_science.gcms import alignment
from biomarker_science.gcms.settings import Alignment
from biomarker_science.gcms.warping import cuts, warp
from biomarker_science.refusal import Refusal
from biomarker_science.traces import Trace


def stretched(sample, start, end, points):
    return np.interp(np.linspace(start, end, points), np.arange(len(sample)), sample)


def by_trying_everything(reference, sample, segment, slack, band):
    last = len(reference) - 1
    fixed = [*range(0, last - segment + 2, segment - 1), last]

    def score(a, b, start, end):
        target, piece = reference[a : b + 1], stretched(sample, start, end, b - a + 1)
        return np.corrcoef(target, piece)[0, 1] if np.ptp(target) and np.ptp(piece) else 0

    def total(moved):
        pieces = zip(pairwise(fixed), pairwise(moved), strict=True)
        return sum(score(*ours, *theirs) for ours, theirs in pieces)

    stretches = product(range(-slack, slack + 1), repeat=len(fixed) - 1)
    shifts = (np.cumsum([0, *each]) for each in stretches if sum(each) == 0)
    best = max((fixed + s for s in shifts if np.abs(s).max() <= band * len(sample)), key=total)
    pieces = zip(pairwise(fixed), pairwise(best), strict=True)
    joined = [stretched(sample, *theirs, b - a + 1)[1:] for (a, b), theirs in pieces]
    return best, np.concatenate([sample[:1], *joined])


@pytest.mark.parametrize("baseline", [0, 1e9])
@pytest.mark.parametrize(
    ("points", "segment", "slack", "band"),
    [(31, 6, 1, 1), (35, 8, 2, 1), (41, 13, 4, 1), (44, 10, 3, 0.05), (15, 8, 3, 1), (20, 6, 0, 1)],
)
def test_warping_finds_what_trying_every_cut_finds(points, segment, slack, band, baseline):
    reference, sample = np.random.default_rng(points).normal(size=(2, points))
    reference[:segment] = 0.1
    moved, expected = by_trying_everything(reference, sample, segment, slack, band)
    given = reference + baseline, sample + baseline, segment, slack, band
    assert cuts(*given)[1].tolist() == moved.tolist()
    assert warp(*given) - baseline == pytest.approx(expected, abs=1e-12 + baseline * 1e-15)


def test_what_needs_no_warping_is_left_alone():
    trace = np.r_[np.full(40, 0.1), np.random.default_rng(0).normal(size=40), np.zeros(40)]
    assert warp(trace, trace, 10, 3).tolist() == trace.tolist()
    assert warp(np.ones(120), trace, 10, 3).tolist() == trace.tolist()


@pytest.mark.parametrize(
    ("sample", "segment", "slack", "cause"),
    [
        (np.ones(49), 10, 1, "one time grid"),
        (np.full(50, np.nan), 10, 1, "missing"),
        (np.ones(50), 6, 3, "segment 6, slack 3"),
        (np.ones(50), 26, 1, "Two segments must fit"),
    ],
)
def test_what_cannot_be_warped_says_why(sample, segment, slack, cause):
    with pytest.raises(Refusal, match=cause):
        warp(np.ones(50), sample, segment, slack)


def test_simplicity_and_peak_factor_follow_their_definitions():
    rows = np.random.default_rng(1).uniform(size=(3, 20))
    singular = np.linalg.svd(rows / np.linalg.norm(rows), compute_uv=False)
    assert alignment.simplicity(rows) == pytest.approx((singular**4).sum())
    changed = rows * [[1], [0.8], [3]]
    assert alignment.peak_factor(rows, changed) == pytest.approx((1 + 0.64 + 0) / 3)


PEAKS = np.array([60, 110, 150, 200, 240])


def drifted(drift):
    """Simulated: five peaks, late by up to `drift` seconds in the middle of the run."""
    times = np.arange(300.0)
    centres = PEAKS + drift * np.sin(np.pi * PEAKS / 300)
    return Trace(times, np.exp(-0.5 * ((times[:, None] - centres) / 4) ** 2) @ [3, 1, 5, 2, 4])


TRAIN = [drifted(drift) for drift in (-6, -3, 0, 3, 6)]


def test_a_stored_state_brings_new_runs_to_the_reference():
    state = alignment.fit(TRAIN)
    assert json.loads(json.dumps(state, allow_nan=False)) == state
    tried = {(segment, slack): effect for segment, slack, effect in state["tried"]}
    best = tried[state["segment"], state["slack"]]
    assert best == pytest.approx(max(tried.values()), abs=1e-12)
    assert state["unwarped_effect"] < 1.7 < 1.95 < best <= 2
    assert (state["segment"] + 1, state["slack"]) in tried
    rows = alignment.apply(state, [drifted(5), drifted(-4)])
    for peak in PEAKS:
        assert np.abs(rows[:, peak - 15 : peak + 16].argmax(axis=1) - 15).max() <= 1
    assert alignment.apply(state, [drifted(-4)])[0].tolist() == rows[1].tolist()


def test_an_executor_gets_each_round_under_its_own_name():
    names = []

    class Recording:
        def map(self, name, function, shared, units):
            names.append(name)
            return run_units(1, name, function, shared, json.loads(json.dumps(units)))

    assert alignment.fit(TRAIN, executor=Recording()) == alignment.fit(TRAIN)
    assert len(set(names)) == len(names) > 1


def test_ranges_are_kept_to():
    state = alignment.fit(TRAIN, Alignment(shortest_segment=31, longest_segment=31, most_slack=1))
    assert [row[:2] for row in state["tried"]] == [[31, 1]]
    with pytest.raises(Refusal, match="too short"):
        alignment.fit(TRAIN, Alignment(shortest_segment=200, longest_segment=300))
    with pytest.raises(Refusal, match="two runs"):
        alignment.fit(TRAIN[:1])
    with pytest.raises(ValidationError, match="exceed the slack"):
        Alignment(shortest_segment=5, longest_segment=5, least_slack=2)


@pytest.mark.public_data
def test_real_chromatograms(public_data):
    path = public_data / "data/gcms/chromatograms/ptw_gaschrom.csv"
    rows = np.loadtxt(path, delimiter=",", skiprows=1).T
    assert alignment.simplicity(rows) == pytest.approx(0.480595, abs=1e-6)
    assert alignment.most_typical(rows) == 8
    # What cowarp reaches, from 0.066.
    for segment, slack, peer in (100, 5, 0.935), (50, 3, 0.937), (31, 1, 0.903):
        assert np.corrcoef(rows[0], warp(rows[0], rows[15], segment, slack))[0, 1] > peer - 0.01
