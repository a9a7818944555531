import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from biomarker_science.formats.spectra import Spectrum
from biomarker_science.refusal import Refusal
from biomarker_science.report.thinning import thinned
from biomarker_science.seldi import reference, screening
from biomarker_science.seldi.figures import MOST_POINTS, shown
from biomarker_science.seldi.kind import SELDI
from biomarker_science.seldi.peak_shapes import peaks
from biomarker_science.seldi.processing import process
from biomarker_science.seldi.reader import read_spectra
from biomarker_science.seldi.settings import SeldiSettings

RULES = SeldiSettings()
MZ = np.arange(1000.0, 20_500, 1)


def gaussian(centre, height, width):
    return height * np.exp(-4 * np.log(2) * ((MZ - centre) / width) ** 2)


NOISE = np.random.default_rng(0).normal(0, 0.1, len(MZ))
PLANTED = 5 + NOISE + gaussian(5910 * 1.001, 30, 12) + gaussian(7773 * 1.003, 20, 26)


def called(table, rules=RULES):
    run = SELDI.read(table.to_csv(index=False).encode(), "a.csv", rules)
    uses = pd.DataFrame({"sample": run.readings["name"], "reading": run.readings.index})
    return run, SELDI.call(run.arrays, uses, rules, None).set_index("sample")


def test_a_code_gets_its_trace_and_a_flat_spot_its_reason():
    spots = {"a": PLANTED, "counts": PLANTED * 165.75, "flat": 3, "pooled_ref_1": PLANTED}
    run, results = called(pd.DataFrame({"M/Z": MZ, **spots}))
    assert run.readings["role"].tolist() == ["sample"] * 3 + ["reference"]
    expected = process(Spectrum(MZ, PLANTED, 1), RULES)
    assert results.loc["a", "trace"].y == pytest.approx(expected.intensity)
    assert results.loc["counts", "value"] == pytest.approx(165.75 * expected.ion_current)
    assert results.loc["counts", list(SELDI.details)].tolist() == pytest.approx(expected.quality)
    flat = results.loc["flat"]
    assert (flat["status"], flat["trace"], np.isnan(flat["value"])) == ("failed", None, True)
    assert "flat" in flat["reason"]
    assert "flat" in shown(run.arrays[run.arrays["reading"] == 2], RULES).fault


def test_a_peak_table_is_taken_as_it_is_though_its_masses_look_alike():
    _, results = called(pd.DataFrame({"Sample": ["a"], "20091": [3], "2009.1": [-1], "900": [4]}))
    x, y, peaks_only = results.loc["a", "trace"]
    assert (x.tolist(), y.tolist(), peaks_only) == ([900, 2009.1, 20091], [4, -1, 3], True)
    assert results.loc["a", list(SELDI.details)].isna().all()


def test_a_spectrum_cut_between_rows_is_refused_as_a_file():
    with pytest.raises(Refusal, match="must cover 1,500 to 20,000"):
        called(pd.DataFrame({"M/Z": MZ, "Intensity": PLANTED})[:15_000])


@pytest.mark.parametrize("by", ["Sample", "Peak"])
def test_a_long_table_cut_between_rows_is_refused(by):
    rows = [(name, peak, 2000 + 100 * peak, 1.5) for name in "abcde" for peak in range(4)]
    table = pd.DataFrame(rows, columns=["Sample", "Peak", "M/Z", "Intensity"])
    table = table.sort_values(by, kind="stable")
    assert len(called(table)[1]) == len(called(table.drop(5)[:-1])[1]) == 5
    with pytest.raises(Refusal, match="cut short"):
        called(table[:-1])


def test_the_kind_loads_without_numba():
    code = "import sys, biomarker_science.seldi.kind; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_thinning_keeps_every_spike():
    y, spikes = np.random.default_rng(1).random(100_003), np.arange(7, 100_003, 997)
    y[spikes] = 9
    kept = thinned(y, MOST_POINTS)
    assert len(kept) <= MOST_POINTS
    assert {0, 100_002, *spikes} <= set(kept)


def test_reference_peaks_are_measured_as_planted():
    done = process(Spectrum(MZ, PLANTED, 1), RULES)
    assert len(peaks(done.mz, done.intensity)) == 2
    found = reference.measure(done, RULES)
    error, signal_to_noise, resolution, _ = found["m/z 5910"].values()
    assert error == pytest.approx(0.1, abs=0.005)
    assert signal_to_noise == pytest.approx(300, rel=0.1)
    assert resolution == pytest.approx(5916 / 12, rel=0.03)
    faults = [reference.faults(found.get(p.label), p, RULES) for p in RULES.reference_peaks]
    assert faults == [[], ["Mass error (%)", "Resolution"], ["No peak found"]]
    spots = [{reference.HEIGHT: height} for height in (8, 10, 12)]
    assert (reference.intensity_cv(spots), reference.intensity_cv(spots[:2])) == (20, None)


def test_neighbouring_peaks_do_not_count_as_noise():
    crowd = sum(gaussian(5910 + 100 * step, 10, 12) for step in (-2, -1, 1, 2))
    found = reference.measure(process(Spectrum(MZ, PLANTED + crowd, 1), RULES), RULES)
    assert found["m/z 5910"][reference.SIGNAL_TO_NOISE] == pytest.approx(300, rel=0.15)


@pytest.mark.public_data
def test_the_pooled_qc_matrix_keeps_its_mass_and_not_its_height(public_data):
    rules = SeldiSettings(reference_peaks=[{"mz": 4072}])  # The vendor's strongest peak.
    data = (public_data / "data/seldi/qc_matrix/naf_pooled_qc.csv.gz").read_bytes()
    spots = [process(one, rules) for one in read_spectra(data, "a").spectra]
    found = [(done, *reference.measure(done, rules).values()) for done in spots]
    found = [pair for pair in found if len(pair) == 2]
    assert len(found) > 45
    assert np.median([abs(values[reference.MASS_ERROR]) for _, values in found]) < 0.05
    tallest = [done.intensity[abs(done.mz - 4072) < 10].max() for done, _ in found]
    cv = reference.intensity_cv([values for _, values in found])
    assert cv == pytest.approx(100 * np.std(tallest, ddof=1) / np.mean(tallest), rel=0.02)


@pytest.mark.public_data
def test_signal_to_noise_and_mass_are_near_the_vendors(public_data):
    ratios, errors = [], []
    for path in (public_data / "data/seldi/ciphergen_xml").glob("*.xml"):
        done = process(read_spectra(path.read_bytes(), "a").spectra[0], RULES)
        ours = peaks(done.mz, done.intensity)
        for peak in ElementTree.parse(path).iter("peak"):
            mz, theirs = float(peak.findtext("MZ")), float(peak.findtext("signalToNoise"))
            if 1600 < mz < 19_000 and theirs > 10:
                nearest = min(ours, key=lambda one: abs(one.mz - mz))
                ratios.append(nearest.signal_to_noise / theirs)
                errors.append(abs(nearest.mz / mz - 1))
    assert len(ratios) > 25
    assert 2 / 3 < np.median(ratios) < 3 / 2
    assert np.median(errors) < 5e-4


def rated(good, degraded, shift, seed=0):
    truth = np.arange(good + degraded) >= good
    logs = np.random.default_rng(seed).normal(0, 0.3, (len(truth), 3)) + np.log([2, 0.02, 40])
    return np.exp(logs + np.outer(truth, shift)), truth


def test_the_model_is_a_ridge_logistic_regression_on_the_logs():
    measures, truth = rated(200, 20, [-0.4, 0.7, -0.2])
    logs = np.log(measures)
    scaled = (logs - logs.mean(axis=0)) / logs.std(axis=0)
    theirs = LogisticRegression(C=1 / screening.RIDGE, tol=1e-10).fit(scaled, truth)
    ours = screening.fit(measures, truth, 0.1).probability(measures)
    assert ours == pytest.approx(theirs.predict_proba(scaled)[:, 1], abs=1e-4)


def test_the_fewest_ratings_fully_separated_judge_new_spectra():
    model = screening.fit(*rated(15, 5, [-1, 3, -2]), 0.1)
    assert (model.good_kept, model.degraded_caught) == (15, 5)
    measures, truth = rated(500, 500, [-1, 3, -2], seed=1)
    assert ((model.probability(measures) > 0.1) == truth).mean() > 0.99


@pytest.mark.parametrize(
    ("good", "degraded", "cause"),
    [(0, 0, "are 0 and 0"), (14, 9, "are 14 and 9"), (50, 4, "50 and 4"), (60, 20, "do not tell")],
)
def test_too_few_or_senseless_ratings_give_no_model(good, degraded, cause):
    with pytest.raises(Refusal, match=cause):
        screening.fit(*rated(good, degraded, [0, 0, 0]), 0.1)


def test_outliers_are_flagged_only_among_enough_spectra():
    measures, _ = rated(30, 2, [0, 3, -3])
    odd = "Unlike the lab's other spectra: high Durbin-Watson, low maximum"
    assert screening.outlier_flags(measures) == [""] * 30 + [odd] * 2
    assert not any(screening.outlier_flags(measures[-9:]))
    assert not any(screening.outlier_flags(np.ones((12, 3))))
