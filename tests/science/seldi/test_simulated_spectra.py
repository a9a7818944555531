"""The simulator's files, through the readers, hold what was planted."""

import numpy as np
import pytest

from biomarker_science.seldi.processing import process
from biomarker_science.seldi.reader import read_spectra
from biomarker_science.seldi.settings import Processing
from biomarker_science.simulate import seldi


def read(content):
    [spectrum] = read_spectra(content, "simulated").spectra
    return spectrum


def test_both_formats_hold_one_spectrum_with_the_labs_mass_error():
    instrument = seldi.Instrument(a=2.5e8, t0=2e-7, mass_error=0.001)
    spot = instrument.run(seldi.POOLED, np.random.default_rng(1))
    xml, text = read(seldi.ciphergen_xml(spot, "A<B", "0042", "C")), read(seldi.two_columns(spot))
    assert (xml.name, xml.chip, xml.spot) == ("A<B", "0042", "C")
    assert xml.mz == pytest.approx(text.mz, abs=1e-3)
    assert xml.intensity * xml.scale == pytest.approx(text.intensity, abs=1e-4)
    assert text.intensity[0] == 100  # the matrix saturates the digitizer
    done = process(xml, Processing())
    for mass in seldi.REFERENCE_MASSES:
        near = np.abs(done.mz / mass - 1) < 0.003
        assert done.mz[near][done.intensity[near].argmax()] == pytest.approx(mass * 1.001, rel=4e-4)


def test_storage_and_disease_change_their_own_peaks_and_no_others():
    def changed(**how):
        fresh, other = (seldi.serum(np.random.default_rng(2), **given) for given in ({}, how))
        return set(seldi.MASSES[fresh != other])

    assert changed(stored_years=10) == set(seldi.STORAGE_EFFECTS)
    assert changed(disease=1) == set(seldi.DISEASE_MASSES)


def test_a_degraded_spot_is_flat_and_rough():
    def quality(degraded):
        spot = seldi.Instrument().run(seldi.POOLED, np.random.default_rng(3), degraded=degraded)
        return process(read(seldi.two_columns(spot)), Processing()).quality

    good, bad = quality(False), quality(True)
    assert bad.maximum < good.maximum / 2
    assert bad.durbin_watson > good.durbin_watson
