import json
from dataclasses import replace

import numpy as np
import pytest

from biomarker_science.formats.spectra import Spectrum
from biomarker_science.refusal import Refusal
from biomarker_science.seldi.baseline import snip
from biomarker_science.seldi.processing import process
from biomarker_science.seldi.quality import quality
from biomarker_science.seldi.reader import read_spectra
from biomarker_science.seldi.settings import Processing

MZ = np.arange(0.0, 21_000, 5)
PEAKS = 30 * np.exp(-(((MZ - 5910) / 20) ** 2)) + 10 * np.exp(-(((MZ - 9300) / 20) ** 2))
PLANTED = Spectrum(MZ, PEAKS + 7 + 90 * (MZ < 400), line=1)


@pytest.mark.parametrize(("points", "window"), [(60, 7), (60, 8), (9, 20), (10, 20), (1, 3)])
def test_snip_matches_the_obvious_loop(points, window):
    values = np.random.default_rng(1).normal(size=points)
    y = values.tolist()
    for k in range(window, 0, -1):
        y = [
            min(y[i], (y[i - k] + y[i + k]) / 2) if k <= i < points - k else y[i]
            for i in range(points)
        ]
    assert snip(values, window).tolist() == y


@pytest.mark.public_data
def test_the_baseline_matches_maldiquant(public_data):
    known = json.loads((public_data / "reference/values.json").read_text())["snip"]
    path = public_data / "data/seldi/ciphergen_csv/122402imac40-s-c-192combined_i11.csv"
    baseline = process(read_spectra(path.read_bytes(), "a").spectra[0], Processing()).baseline
    assert len(baseline) == known["points"]
    assert baseline.sum() == pytest.approx(known["baseline_sum"], rel=1e-9)
    at = known["baseline_at_index_1000_5000_9000_from_0"]
    assert baseline[[1000, 5000, 9000]] == pytest.approx(at, rel=1e-9)


@pytest.mark.parametrize("scale", [1, 0.25])
def test_planted_peaks_come_back_whatever_the_gain(scale):
    done = process(replace(PLANTED, scale=scale), Processing())
    peaks = PEAKS[(MZ >= 1500) & (MZ <= 20_000)]
    assert done.intensity == pytest.approx(peaks / peaks.mean(), abs=1e-6)
    assert done.baseline == pytest.approx(7 * scale)
    assert done.quality.maximum == pytest.approx(30 / peaks.mean())


def test_quality_matches_a_worked_example():
    # Deviations -2, 0, -1, 3 square to 14; steps 2, -1, 4 square to 21.
    assert quality(np.array([1.0, 3, 2, 6])) == pytest.approx(((14 / 3) ** 0.5, 1.5, 6))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"peaks_only": True}, "list of peaks"),
        ({"mz": MZ / 2}, "must cover 1,500 to 20,000"),
        ({"mz": MZ + 2000}, "must cover"),
        ({"mz": MZ * 100}, "has 38 points"),
        ({"intensity": MZ * 0}, "flat"),
        ({"intensity": MZ / 3}, "no signal above"),
    ],
)
def test_what_cannot_be_processed_says_why(change, cause):
    with pytest.raises(Refusal, match=cause):
        process(replace(PLANTED, **change), Processing())
