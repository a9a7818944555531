import numpy as np
import pandas as pd
import pytest

from biomarker_science.gcms.kind import GCMS
from biomarker_science.gcms.settings import GcmsSettings
from biomarker_science.gcms.standard import other_signal
from biomarker_science.gcms.traces import by_scan
from biomarker_science.simulate import gcms as simulated

WINDOW = {"from_second": 15, "to_second": 55}
# Simulated peaks, as (second, {m/z: height}). Each is 10 s wide, so its area is 5 x its height.
STANDARD, ANALYTE = (30, {99.1: 10}), (70, {43: 200})
ALKANE, SAME_BASE_PEAK = (45, {57: 900, 99: 45}), (90, {99: 80})


def run(*peaks, gain=1.0, scans=241, background=0.0, end=120):
    times = np.linspace(0, end, scans)
    ions = [(99, background * np.random.default_rng(0).uniform(size=scans))]
    for second, spectrum in peaks:
        shape = np.interp(times - second, [-5, 0, 5], [0, 1, 0])
        ions += [(mz, height * shape) for mz, height in spectrum.items()]
    scan = {"reading": 0, "scan": np.arange(scans), "time": times}
    points = pd.concat(pd.DataFrame(scan | {"mz": mz, "intensity": gain * y}) for mz, y in ions)
    return by_scan(points, 99, 0.5)


def called(scans, **settings):
    uses = pd.DataFrame({"sample": ["a"], "reading": [0]})
    return GCMS.call(scans, uses, GcmsSettings(**settings), None).iloc[0]


@pytest.mark.parametrize(("gain", "scans"), [(1, 241), (7, 241), (1, 1201)])
def test_neither_gain_nor_scan_rate_changes_a_normalized_run(gain, scans):
    result = called(run(STANDARD, ANALYTE, gain=gain, scans=scans), **WINDOW)
    assert (result.value, result.standard_second) == pytest.approx((50 * gain, 30))
    assert np.interp([30, 50, 70], *result.trace[:2]) == pytest.approx([10 / 50, 0, 200 / 50])


@pytest.mark.parametrize("background", [0, 0.3])
def test_other_compounds_and_background_add_nothing_to_the_area(background):
    scans = run(STANDARD, ANALYTE, ALKANE, SAME_BASE_PEAK, background=background)
    assert called(scans, **WINDOW).value == pytest.approx(50, rel=0.015)


def test_a_peak_that_saturates_the_detector_is_still_one_peak():
    scans = run(STANDARD)
    scans["ion"] = scans["total"] = scans["ion"].clip(upper=8) - (scans["time"] == 30)
    assert called(scans, **WINDOW).value == pytest.approx(50 - 2 - 0.5)


SPIKE = run(ANALYTE).assign(ion=lambda scans: 500.0 * (scans["time"] == 30))


@pytest.mark.parametrize(
    ("scans", "settings", "cause"),
    [
        (run((30, {99.5: 10})), WINDOW, "no peak from 15 to 55 s"),
        (run(ANALYTE, background=5), WINDOW, "no peak"),
        (run(), WINDOW, "no peak"),
        (SPIKE, WINDOW, "no peak"),
        (run(SAME_BASE_PEAK), WINDOW, "no peak"),
        (run(ALKANE), WINDOW, "another compound's, with under 20%"),
        (run(STANDARD, (45, {99: 4})), WINDOW, "two peaks could each be it"),
        (run((30, {99: 0.1}), ANALYTE), WINDOW, "under 0.1% of the others"),
        (run(STANDARD), WINDOW | {"least_area": 60}, "below the least allowed, 60"),
        (run(STANDARD, end=40), WINDOW, "does not cover 15 to 55 s"),
        (run((53, {99: 10}), end=56), WINDOW, "ends inside its peak"),
        (run(STANDARD, scans=1), WINDOW, "does not cover"),
        (run(STANDARD).assign(ion=np.nan), WINDOW, "no masses"),
        (run(ANALYTE), {}, "no peak"),
        (run(SAME_BASE_PEAK), {}, "must say between which seconds"),
    ],
)
def test_a_run_without_the_standard_fails_with_that_reason(scans, settings, cause):
    result = called(scans, **settings)
    assert (result.status, result.trace) == ("failed", None)
    assert np.isnan(result.value)
    assert result.reason.startswith("No internal standard at m/z 99: ")
    assert cause in result.reason


def test_a_run_may_have_to_last():
    assert called(run(STANDARD), **WINDOW, least_minutes=2).status == "measured"
    assert "ends before 3 minutes" in called(run(STANDARD), **WINDOW, least_minutes=3).reason


def test_a_run_s_signal_leaves_out_its_standard_and_its_background():
    scans = run(STANDARD, ANALYTE, background=2, scans=1201)
    scans["total"] += 5000
    assert other_signal(scans, GcmsSettings(**WINDOW)) == pytest.approx(1000, rel=0.02)


def test_an_upload_keeps_a_row_per_scan_and_finds_the_planted_standard():
    rng, settings = np.random.default_rng(0), GcmsSettings(**simulated.SETTINGS)
    amounts = simulated.levels("cancer", rng)
    data = simulated.run(amounts, rng, scans=1680, background_ions=80, drift=3)
    kept = GCMS.read(data, "run.cdf", settings)
    assert len(kept.arrays) == 1680 < len(GCMS.read(data, "run.cdf").arrays) / 79
    area = simulated.STANDARD.height * 1.5 * np.sqrt(2 * np.pi)
    assert kept.summary["standard_area"] == pytest.approx(area, rel=0.01)
    assert (kept.summary["standard_second"], kept.summary["minutes"]) == (423, 14)
    lacking = GCMS.read(simulated.run(amounts, rng, standard=0), "run.cdf", settings)
    assert "No internal standard" in GCMS.remarks(lacking.summary)[0]
