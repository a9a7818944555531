"""Library search against a slow version, and spectra against planted compounds."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from biomarker_science.formats import andi, msp
from biomarker_science.gcms import library
from biomarker_science.gcms.identify import peaks, report, spectra
from biomarker_science.gcms.identify.amounts import Change, areas, change, extent
from biomarker_science.gcms.library import Spectrum
from biomarker_science.simulate import gcms
from biomarker_science.traces import Trace


def library_of(**entries):
    return msp.read(msp.write(({"Name": n}, pairs) for n, pairs in entries.items()), "a.msp")


def spectrum(ions, scanned=(30, 300)):
    return Spectrum(np.array(sorted(ions)), np.array([ions[m] for m in sorted(ions)]), scanned)


def slow_score(unknown, pairs, low, high):
    entry = Counter()
    for mz, intensity in pairs:
        if low <= (whole := int(mz) + (mz % 1 >= 0.65)) <= high:
            entry[whole] += intensity
    a, b = ({mz: mz * math.sqrt(i) for mz, i in side.items()} for side in (unknown, entry))
    product = sum(weight * b.get(mz, 0) for mz, weight in a.items())
    return product and product / math.hypot(*a.values()) / math.hypot(*b.values())


def test_search_gives_the_slow_versions_best():
    rng = np.random.default_rng(1)
    entries = {
        f"e{n}": [*zip(rng.integers(150, 900, 25) / 8, rng.integers(0, 999, 25), strict=True)]
        for n in range(200)
    }
    unknowns = [{int(mz): rng.uniform(1, 999) for mz in rng.integers(35, 91, 12)} for _ in range(4)]
    found = library.search(library_of(**entries), [spectrum(u, (35, 90)) for u in unknowns], 5)
    for unknown, matches in zip(unknowns, found, strict=True):
        scores = {name: slow_score(unknown, pairs, 35, 90) for name, pairs in entries.items()}
        best = sorted(scores, key=scores.get, reverse=True)[:5]
        assert [match.entry.name for match in matches] == best
        assert [match.score for match in matches] == pytest.approx([scores[n] for n in best])
        assert not any(match.is_good for match in matches)


def compound(ions, **entries):
    measured = spectra.combined([spectra.Taken("a.cdf", 60, spectrum(ions), True)] * 2)
    [matches] = library.search(library_of(**entries), [measured.spectrum], 3)
    return report.Compound(
        1, peaks.Peak(60, [55, 65], 2, Change(2, 1, 1, "Increase"), []), measured, matches
    )


def test_a_poor_or_thin_match_is_none_and_a_rival_is_named():
    ions = {43: 999, 58: 300, 86: 200}
    same, rival = [*ions.items(), (15, 900)], [(43, 999), (58, 340), (86, 190)]
    found = compound(ions, isomer=rival, ketone=same, KETONE=same)
    assert (found.name, found.match.score) == ("ketone", pytest.approx(1))
    assert found.doubts() == "isomer would fit about as well."
    assert compound(ions, other=[(43, 9), (58, 9), (86, 9), (120, 999)]).name == "No match"
    assert compound(ions, apart=[(77, 999)]).name == "No match"
    assert compound({44: 999}, gas=[(44, 999), (28, 90)]).name == "No match"


def test_planted_spectra_come_out_of_their_background():
    content = gcms.run(np.ones(len(gcms.COMPOUNDS)), np.random.default_rng(2), background_ions=200)
    scans = spectra.Scans("a.cdf", andi.read(content, "a.cdf").arrays)
    for planted in gcms.COMPOUNDS:
        taken = scans.take(planted.second - 2, planted.second, planted.second + 2)
        found = dict(zip(taken.spectrum.mz, taken.spectrum.intensity / 9.99, strict=True))
        assert found == pytest.approx(planted.spectrum, abs=2)
        assert taken.is_top


def test_a_rising_bleed_is_taken_off_and_a_slope_is_no_top():
    times = np.arange(200) / 2
    shape = 1000 * np.exp(-0.5 * ((times - 50) / 2) ** 2)
    ions = {43.1: shape + 400, 57.9: shape / 2, 207.0: 5000 + 5 * times}
    rows = [(n, t, mz, y[n]) for n, t in enumerate(times) for mz, y in ions.items()]
    scans = spectra.Scans("a.cdf", pd.DataFrame(rows, columns=["scan", "time", "mz", "intensity"]))
    top, slope, nothing = (scans.take(t - 1, t, t + 1) for t in (50, 53, 80))
    assert (top.spectrum.mz.tolist(), top.is_top, slope.is_top) == ([43, 58], True, False)
    assert top.spectrum.intensity == pytest.approx([999, 499.5], abs=1)
    assert nothing.spectrum is None


def test_each_run_is_opened_once_and_one_odd_run_is_outvoted():
    opened = []

    class Run:
        def __init__(self, trace):
            opened.append(trace)
            self.ions = {43: 999, 58: 500} | ({149: 999} if trace == 2 else {})

        def take(self, start, apex, end):
            return spectra.Taken("a.cdf", apex, spectrum(self.ions), True)

    seen = [[peaks.Sighting(trace, t - 1, t, t + 1) for trace in range(3)] for t in (10, 20)]
    first, _ = spectra.measure(seen, Run)
    assert (opened, first.spectrum.mz.tolist()) == ([0, 1, 2], [43, 58])
    assert first.agreement < library.LEAST_SCORE


def test_the_change_follows_the_medians_and_not_one_outlier():
    y = np.arange(20) < 10
    values = np.where(y, 1.0, 2.0) + np.arange(20) / 100
    values[0] = 1000
    assert change(values, y).direction == "Decrease"
    assert change(values, ~y).direction == "Increase"
    assert change(np.arange(20.0) % 10 + y / 2, y).direction == "Unclear"
    assert change(np.ones(20), y).direction == "Unclear"


def test_a_peak_that_only_moves_keeps_its_area_and_its_neighbour_out():
    x = np.arange(0, 200, 0.5)

    def run(shift):
        bells = (
            height * np.exp(-0.5 * ((x - at) / 2) ** 2)
            for at, height in [(100 + shift, 1), (120, 5)]
        )
        return Trace(x, 3 + sum(bells))

    mean = Trace(x, (run(-1.5).y + run(1.5).y) / 2)
    bounds = np.array([extent(mean, 97)])
    for shift in (-1.5, 1.5):
        assert areas(run(shift), bounds) == pytest.approx([2 * math.sqrt(2 * math.pi)], rel=0.02)
