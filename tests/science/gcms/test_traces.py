import numpy as np
import pandas as pd
import pytest

from biomarker_science.gcms.settings import InternalStandard
from biomarker_science.gcms.traces import Trace, common_grid, normalized, on_grid, standard_area
from biomarker_science.refusal import Refusal


def run(gain=1.0, scans=201, standard=99.1, background=0.0):
    """Simulated: a standard of area 50 at 30 s, and an analyte of height 200 at 70 s."""
    times = np.linspace(0, 100, scans)
    noise = background * np.random.default_rng(0).uniform(size=scans)
    ions = [
        (standard, np.interp(times, [25, 30, 35], [0, 10, 0])),
        (43.0, np.interp(times, [65, 70, 75], [0, 200, 0])),
        (99.0, noise),
    ]
    scan = {"reading": 0, "scan": np.arange(scans), "time": times}
    return pd.concat(pd.DataFrame(scan | {"mz": mz, "intensity": gain * y}) for mz, y in ions)


@pytest.mark.parametrize(("gain", "scans"), [(1, 201), (7, 201), (1, 1001)])
def test_neither_gain_nor_scan_rate_changes_a_normalized_run(gain, scans):
    assert standard_area(run(gain, scans), InternalStandard()) == pytest.approx(50 * gain)
    trace = normalized(run(gain, scans))
    assert np.interp([30, 50, 70], *trace) == pytest.approx([10 / 50, 0, 200 / 50])


def test_the_standard_is_a_setting():
    half = InternalStandard(mz=43, from_second=60, to_second=70)
    assert standard_area(run(), half) == pytest.approx(500)
    assert standard_area(run(background=0.1), InternalStandard()) == pytest.approx(55, rel=0.02)


@pytest.mark.parametrize(
    ("arrays", "settings", "cause"),
    [
        (run(standard=99.5), {}, "no signal"),
        (run(standard=120, background=5), {}, "no peak above its background"),
        (run(), {"from_second": 50}, "no signal in the standard's time window"),
        (run(), {"least_area": 60}, "its area is 50, below"),
        (run().assign(mz=np.nan), {}, "no masses"),
    ],
)
def test_a_run_without_the_standard_fails_with_that_reason(arrays, settings, cause):
    with pytest.raises(Refusal, match=f"no internal standard at m/z 99: .*{cause}"):
        normalized(arrays, InternalStandard(**settings))


def line(start, end, scans):
    times = np.linspace(start, end, scans)
    return Trace(times, 2 * times + 1)


def test_runs_meet_on_the_median_grid():
    traces = [line(10, 110, 101), line(9.5, 111, 400), line(10.5, 109.5, 50)]
    grid = common_grid(traces)
    assert grid == {"start": 10, "end": 110, "points": 101}
    expected = np.tile(2.0 * np.arange(10, 111) + 1, (3, 1))
    expected[2, [0, -1]] = 22, 220
    assert on_grid(grid, traces) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        (line(10, 60, 51), "does not cover 10.0 to 110.0 seconds"),
        (line(10, 10, 1), "single scan"),
        (Trace(np.array([10, 110]), np.ones(2)), "flat"),
        (Trace(np.array([10, 110]), np.array([1, np.nan])), "missing"),
    ],
)
def test_an_unusable_run_is_named(odd, cause):
    traces = [line(10, 110, 101), odd, line(10, 110, 101)]
    with pytest.raises(Refusal, match=f"^row 2: .*{cause}"):
        on_grid(common_grid(traces), traces)
