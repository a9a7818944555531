"""Real spectra and peaks, from their files to a classifier. The benchmark `real` runs it whole."""

import pytest

from tests import public_studies

pytestmark = [pytest.mark.public_data, pytest.mark.django_db]
QUICK = {"splits": 2, "permutations": 0, "most_rounds": 3}


def test_the_evms_peaks_tell_cancer_with_each_patient_counted_once(public_data):
    summary = public_studies.evms(public_data).classify("pca", "control", **QUICK)["summary"]
    assert (summary["cases"], summary["controls"], summary["features"]) == (112, 55, 779)
    # Spectra matched to the wrong patients would give about 0.5.
    assert summary["auc"] > 0.8


def test_the_imac_spectra_reach_a_classifier(public_data):
    summary = public_studies.imac(public_data).classify("cancer", "normal", **QUICK)["summary"]
    assert (summary["cases"], summary["controls"], summary["left_out"]) == (7, 7, 0)
