from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from biomarker_science.msa.kind import MSA
from biomarker_science.msa.settings import Marker, MsaSettings
from tests.science.msa.tables import LAB, assay, uses_of

pytestmark = pytest.mark.public_data


@pytest.fixture(scope="module")
def run(public_data):
    path = public_data / "data/msa/genemapper_wide_provedit_1P_15sec.csv"
    return MSA.read(path.read_bytes(), path.name)


def test_the_reference_pairs(run, public_data):
    expected = pd.read_csv(public_data / "reference/loh_real_pairs.csv")
    reading = {source: i for i, source in enumerate(run.readings.source)}
    pairs = {
        b + u: (reading[b], reading[u])
        for b, u in zip(expected.reference_file, expected.test_file, strict=True)
    }
    calls = MSA.call(run.arrays, uses_of(pairs, ["FGA", "TH01"]), assay("FGA", "TH01"), LAB)
    calls = calls[calls.analyte != "loh_count"]
    assert calls.status.tolist() == expected.call.tolist()
    np.testing.assert_allclose(calls.value, expected.ratio, atol=5e-5)
    details = expected.filter(regex="size|height").columns
    np.testing.assert_array_equal(calls[details], expected[details])


def test_two_donors_never_get_a_call_and_one_donor_is_never_a_mismatch(run):
    names = sorted(set(run.arrays.marker) - {"AMEL", "Yindel", "DYS391"})
    markers = [
        Marker(name=name, lower=0.6, upper=1.43, repeat_length=3 if name == "D22S1045" else 4)
        for name in names
    ]
    donor = [name.split("-")[2][:2] for name in run.readings.name]
    pairs = list(permutations(range(len(donor)), 2))
    uses = uses_of(dict(enumerate(pairs)), names)
    calls = MSA.call(run.arrays, uses, MsaSettings(markers=markers), LAB)
    same = np.array([donor[b] == donor[u] for b, u in pairs])[calls["sample"]]
    assert set(calls[~same & (calls.analyte == "loh_count")].status) == {"mismatch", "failed"}
    assert not calls[same].status.isin(["mismatch", "new_allele"]).any()
