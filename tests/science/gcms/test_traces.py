import json

import numpy as np
import pytest

from biomarker_science.gcms import features
from biomarker_science.gcms.figures import line as drawn
from biomarker_science.gcms.kind import GCMS
from biomarker_science.gcms.settings import Alignment
from biomarker_science.gcms.traces import FLAT, GAPS, SHORT, common_grid, on_grid
from biomarker_science.simulate import gcms as simulated
from biomarker_science.traces import Trace


def line(start, end, scans):
    times = np.linspace(start, end, scans)
    return Trace(times, 2 * times + 1)


def test_runs_meet_on_the_median_grid():
    traces = [line(10, 110, 101), line(9.5, 111, 400), line(10.5, 109.5, 50)]
    grid = common_grid(traces)
    assert grid == {"start": 10, "end": 110, "points": 101}
    expected = np.tile(2.0 * np.arange(10, 111) + 1, (3, 1))
    expected[2, [0, -1]] = 22, 220
    assert on_grid(grid, traces)[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        (line(10, 60, 51), SHORT),
        (line(10, 10, 1), SHORT),
        (Trace(np.array([10, 110]), np.ones(2)), FLAT),
        (Trace(np.array([10, 110]), np.array([1, np.nan])), GAPS),
    ],
)
def test_an_unusable_run_gets_a_blank_row_and_its_reason(odd, cause):
    traces = [line(10, 110, 101), odd, line(10, 110, 101)]
    rows, faults = on_grid(common_grid(traces), traces)
    assert faults == ["", cause, ""]
    assert np.isnan(rows).mean(axis=1).tolist() == [0, 1, 0]


def chromatogram(drift, **more):
    rng = np.random.default_rng(int(drift) + 10)
    data = simulated.run(simulated.levels("healthy", rng), rng, scans=840, drift=drift, **more)
    scans = GCMS.read(data, "run.cdf", GCMS.settings(**simulated.SETTINGS)).arrays
    return Trace(scans["time"].to_numpy(), scans["total"].to_numpy())


@pytest.fixture(scope="module")
def fitted():
    traces = [chromatogram(drift) for drift in (-4, -2, 0, 2, 4)] + [chromatogram(0, ends_at=600)]
    return features.STEP.fit(traces, Alignment(shortest_segment=20), None), traces


def test_the_step_leaves_a_short_run_out_and_counts_it(fitted):
    state, traces = fitted
    rows = features.STEP.apply(state, traces)
    assert np.isnan(rows).mean(axis=1).tolist() == [0, 0, 0, 0, 0, 1]
    assert list(features.STEP.positions(state).items())[419] == ("s_420.00", 420)
    assert np.abs(rows[:5, 400:440].argmax(axis=1) - 19).max() <= 1
    parts = {part.title: part for part in features.STEP.explain(state, traces)}
    assert parts["Runs that could not be aligned"].rows == [[SHORT, 1]]
    _, before, after = parts["Warping effect"].rows[2]
    assert before < 1.7 < 1.8 < after
    json.dumps([part.model_dump() for part in parts.values()], allow_nan=False)


def test_the_frozen_reference_is_the_mean_and_no_one_run(fitted):
    state, traces = fitted
    reference, rows = np.array(state["reference"]), features.STEP.apply(state, traces[:5])
    assert reference.sum() == pytest.approx(np.mean([t.y.sum() for t in traces[:5]]), rel=0.03)
    assert np.corrcoef(reference, rows)[0, 1:].max() < 0.99


def test_a_feature_s_time_leads_back_to_each_run_s_own(fitted):
    state, traces = fitted
    own = [features.own_time(state, trace, 420) for trace in traces]
    assert own == pytest.approx([416, 418, 420, 422, 424, np.nan], abs=1, nan_ok=True)


def test_a_thinned_line_keeps_its_peaks():
    heights = np.zeros(50_000)
    heights[[7, 31_415]] = 3, -9
    thinned = drawn(np.arange(50_000.0), heights, "black", 100)
    assert len(thinned["x"]) <= 100
    assert {(7, 3), (31_415, -9)} <= set(zip(thinned["x"], thinned["y"], strict=True))
