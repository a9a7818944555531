import json

import numpy as np
import pytest
import pywt
from pydantic import ValidationError

from biomarker_science.refusal import Refusal
from biomarker_science.seldi.features import STEP
from biomarker_science.seldi.peaks import wavelet, yasui
from biomarker_science.seldi.reader import read_spectra
from biomarker_science.traces import Trace

rng = np.random.default_rng
PLANTED = np.array([3246.6, 5943.4, 7775.9])


def learned(traces, **settings):
    return STEP.fit(traces, STEP.settings(**settings), None)


def spectrum(seed, heights, masses=PLANTED, points=6000):
    """At a resolution of 400, on its own axis, and with its calibration up to 0.04% off."""
    draw = rng(seed)
    mz = np.linspace((3000 + draw.random()) ** 0.5, 9000**0.5, points) ** 2
    off = (mz[:, None] / masses / (1 + draw.uniform(-4e-4, 4e-4)) - 1) * 400 * 2.355
    return Trace(mz, np.exp(-(off**2) / 2) @ heights + draw.normal(0, 0.02, points))


def listed(masses, heights):
    return Trace(np.array(masses, dtype=float), np.array(heights, dtype=float), peaks_only=True)


def read(path):
    return read_spectra(path.read_bytes(), path.name).spectra


@pytest.fixture(scope="module")
def heights():
    return rng(0).uniform(5, 20, (30, 3))


@pytest.fixture(scope="module")
def spectra(heights):
    return [spectrum(n, row, points=5000 + 70 * n) for n, row in enumerate(heights)]


@pytest.mark.parametrize("points", [1, 10, 20])
def test_peaks_equal_those_of_a_slow_version(points):
    y = rng(points).normal(size=1000).cumsum()
    padded = np.pad(y, 25, mode="symmetric")
    expected = [
        i
        for i in range(1, 999)
        if y[i] == y[max(0, i - points) : i + points + 1].max() and y[i] > padded[i : i + 51].mean()
    ]
    assert len(expected) > 5
    assert yasui.find_peaks(y, points).tolist() == expected


def test_a_clipped_peak_is_found_once_at_its_middle_and_a_flat_stretch_never():
    y = np.full(3000, 0.1)
    y[1000:1061] = 100
    assert yasui.find_peaks(y).tolist() == [1030]


@pytest.mark.parametrize("decimals", [0, 6])
def test_alignment_equals_a_slow_version(decimals):
    peaks = [np.unique(rng(n).uniform(2000, 2100, 12).round(decimals)) for n in range(15)]
    pool, expected = sorted((mass, n) for n, own in enumerate(peaks) for mass in own), []
    while pool:
        windows = [[p for p in pool if m * 0.999 <= p[0] <= m * 1.001] for m, _ in pool]
        taken = max(windows, key=len)
        expected.append((np.median([mass for mass, _ in taken]), len({n for _, n in taken})))
        pool = [p for p in pool if p not in taken]
    assert list(zip(*yasui.align(peaks, 0.001), strict=True)) == sorted(expected)


def test_planted_peaks_are_found_and_measured_across_axes(spectra, heights):
    state = learned(spectra, least_peak_share=0.9)
    assert state["masses"] == pytest.approx(PLANTED, rel=2e-4)
    assert STEP.apply(state, spectra) == pytest.approx(heights, rel=0.02)
    assert STEP.apply(state, [spectrum(99, [3, 0, 8], points=9000)])[0] == pytest.approx(
        [3, 0, 8], abs=0.1
    )
    figure, table = STEP.explain(state, spectra)
    assert [row[2] for row in table.rows] == [1, 1, 1]
    assert max(figure.plotly["data"][0]["y"]) == pytest.approx(heights.mean(axis=0).max(), rel=0.06)


def test_a_given_mass_takes_the_highest_in_its_window_or_the_line_between_two_points():
    trace = Trace(
        np.array([997.9, 998.1, 1001.9, 1002.1, 1990, 2010]), np.array([9, 2, 3, 9, 4, 6])
    )
    state = learned([trace], peaks="given", masses=[2000, 1000, 1000])
    assert STEP.positions(state) == {"mz_1000.0": 1000, "mz_2000.0": 2000}
    short = Trace(trace.x[:4], trace.y[:4])
    np.testing.assert_array_equal(STEP.apply(state, [trace, short]), [[3, 5], [3, np.nan]])


def test_ranks_fill_100_bins_evenly_whatever_the_scale():
    order, masses = rng(1).permutation(300), np.arange(2000.0, 2300)
    traces = [listed(masses, order), listed(masses, np.exp(order / 50)), listed(masses, order < 30)]
    plain, bent, tied = STEP.apply(learned(traces, peak_values="rank"), traces)
    assert plain.tolist() == bent.tolist() == (order // 3 + 1).tolist()
    assert set(tied) == {46, 96}  # mean ranks of 135.5 and 285.5


def test_ranks_stay_when_a_lab_lists_fewer_of_the_small_peaks():
    masses, heights = np.arange(1, 11) * 1000, np.arange(1, 11)
    full, strict = listed(masses, heights), listed(masses[4:], heights[4:])
    ranks = STEP.apply(learned([full], peak_values="rank"), [strict])
    np.testing.assert_array_equal(ranks, [[np.nan] * 4 + [50, 60, 70, 80, 90, 100]])


@pytest.mark.parametrize(("name", "level"), [("haar", 5), ("sym4", 4)])
def test_the_detail_equals_that_of_pywavelets_on_the_reflected_spectrum(name, level):
    y = rng(2).normal(size=512).cumsum()
    expected = pywt.mra(np.concatenate([y, y[::-1]]), name, level, transform="swt")[1][:512]
    assert wavelet.detail(y, name, level) == pytest.approx(expected, abs=1e-9)


def test_wavelet_peaks_follow_planted_heights_and_ignore_a_baseline(spectra, heights):
    state = learned(spectra, peaks="wavelet")
    at = np.abs(state["masses"][:, None] - PLANTED).argmin(axis=0)
    assert state["masses"][at] == pytest.approx(PLANTED, rel=4e-4)
    assert state["share"][at].tolist() == [1, 1, 1]
    sizes = STEP.apply(state, spectra)[:, at]
    assert sizes / sizes.mean(axis=0) == pytest.approx(heights / heights.mean(axis=0), rel=0.03)
    lifted = [Trace(one.x, one.y + 40 - one.x / 300) for one in spectra[:3]]
    assert STEP.apply(state, lifted)[:, at] == pytest.approx(sizes[:3], abs=1e-3)


def test_wavelets_find_a_shoulder_that_is_no_local_maximum():
    masses = np.array([7775, 7803])
    traces = [spectrum(n, [20, 4], masses) for n in range(10)]
    for peaks, found in (("yasui", [True, False]), ("wavelet", [True, True])):
        state = learned(traces, peaks=peaks, wavelet_level=4, least_peak_share=0.5)
        assert (np.abs(state["masses"][:, None] - masses).min(axis=0) < 8).tolist() == found


def test_close_columns_of_a_wide_table_stay_apart_with_blanks_and_at_another_calibration():
    masses, table = np.array([2021.53, 2021.54, 2021.9, 2022.3]), rng(3).random((6, 4))
    table[[0, 1, 2, 2], [0, 1, 1, 3]] = np.nan
    traces = [listed(masses[row > 0], row[row > 0]) for row in table]
    state = learned(traces)
    assert list(STEP.positions(state)) == ["mz_2021.53", "mz_2021.54", "mz_2021.90", "mz_2022.30"]
    np.testing.assert_array_equal(STEP.apply(state, traces), table)
    assert STEP.apply(state, [listed(masses * 1.0005, table[5])])[0].tolist() == table[5].tolist()


def test_a_listed_zero_is_a_value_but_no_peak():
    traces = [listed([2000, 3000, 4000], row) for row in ([0, 1, 0], [0, 2, -1])]
    state = learned(traces)
    assert state["share"].tolist() == [0, 1, 0.5]
    assert STEP.apply(state, traces).tolist() == [[0, 1, 0], [0, 2, -1]]


@pytest.mark.parametrize("lost", [0, 0.2])
def test_a_long_table_is_clustered_whatever_the_order_of_its_rows(lost):
    draw, masses = rng(4), np.array([2021, 2028.5, 8134.3, 8144.6, 15869.1])
    table = np.where(draw.random((40, 5)) < lost, np.nan, draw.normal(size=(40, 5)))
    rows = [draw.permutation(np.flatnonzero(~np.isnan(row))) for row in table]
    traces = [
        listed(masses[at] * (1 + draw.uniform(-5e-4, 5e-4, len(at))), row[at])
        for at, row in zip(rows, table, strict=True)
    ]
    state = learned(traces)
    assert state["masses"] == pytest.approx(masses, rel=3e-4)
    assert state["share"] == pytest.approx(1 - np.isnan(table).mean(axis=0))
    np.testing.assert_array_equal(STEP.apply(state, traces), table)


@pytest.mark.parametrize("peaks", ["yasui", "wavelet"])
def test_a_state_is_plain_data_with_no_intensity_in_it(spectra, peaks):
    louder = [Trace(one.x, 4 * one.y) for one in spectra[:5]]
    one, other = (
        json.dumps(learned(traces, peaks=peaks), default=np.ndarray.tolist)
        for traces in (spectra[:5], louder)
    )
    assert one == other


def test_lists_and_whole_spectra_never_meet(spectra):
    whole, peaks = spectra[0], listed(PLANTED, [1, 2, 3])
    with pytest.raises(Refusal, match="Some samples have whole spectra and some only lists"):
        learned([whole, peaks])
    with pytest.raises(Refusal, match="learned from whole spectra"):
        STEP.apply(learned([whole]), [peaks])
    with pytest.raises(Refusal, match="learned from lists of peaks"):
        STEP.apply(learned([peaks]), [whole])
    with pytest.raises(Refusal, match="Wavelets need whole spectra"):
        learned([peaks], peaks="wavelet")


@pytest.mark.parametrize(
    ("traces", "settings", "cause"),
    [
        ([], {}, "no usable spectra"),
        ([Trace(np.arange(1.0, 999), np.ones(998))], {}, "No spectrum has a peak"),
        ([Trace(np.arange(1.0, 999), np.ones(998))], {"peaks": "wavelet"}, "No spectrum has a"),
        ([Trace(np.arange(1.0, 99), np.ones(98))], {"peaks": "wavelet"}, "98 points are too short"),
        ([listed([2000], [1])], {"peaks": "given", "masses": [2000, 77.7]}, r'"77.7"\): No spec'),
        ([listed([2000], [1])], {"peak_values": "rank"}, "One peak has no rank"),
        ([listed([2000], [1]), listed([3000], [1])], {"least_peak_share": 0.6}, "is in 50.0%"),
        ([listed(np.arange(1, 10_002), np.ones(10_001))], {}, "the limit is 10,000"),
    ],
)
def test_what_gives_no_features_says_why(traces, settings, cause):
    with pytest.raises(Refusal, match=cause):
        learned(traces, **settings)


@pytest.mark.parametrize("settings", [{"peaks": "given"}, {"masses": [7773]}])
def test_masses_are_neither_missing_nor_ignored(settings):
    with pytest.raises(ValidationError, match=r"(?i)masses"):
        STEP.settings(**settings)


@pytest.mark.public_data
def test_the_imac_spectra_have_the_peaks_of_pooled_serum(public_data):
    """A separate count on all 40 spectra of this set gave medians of 158 and 208."""
    files = sorted((public_data / "data/seldi/imac_cohort").glob("IMAC*"))
    traces = [Trace(one.mz, one.intensity) for path in files for one in read(path)]
    counts = [np.median([len(yasui.find_peaks(one.y, n)) for one in traces]) for n in (20, 10)]
    assert counts == pytest.approx([158, 208], abs=4)
    common = learned(traces, least_peak_share=0.8)["masses"]
    assert np.abs(common[:, None] / [5915, 7776, 9298] - 1).min(axis=0).max() < 0.001


@pytest.mark.public_data
@pytest.mark.parametrize("name", ["evms_prostate2000_peaks.csv", "liver_biomarker_wizard.csv"])
def test_a_real_peak_table_comes_through_unchanged(public_data, name):
    rows = read(public_data / "data/seldi/peak_tables" / name)
    traces = [listed(row.mz, row.intensity) for row in rows]
    found = STEP.apply(learned(traces), traces)
    np.testing.assert_array_equal(found, [row.intensity for row in rows])
