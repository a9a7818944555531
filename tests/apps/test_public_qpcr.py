"""A real miRNA panel, from its file to a signature. The benchmark `real` runs it whole."""

import pytest

from tests import public_studies

pytestmark = [pytest.mark.public_data, pytest.mark.django_db]


def test_the_neuroblastoma_mirnas_reach_a_signature_of_mycn_amplification(public_data):
    study = public_studies.mestdagh(public_data)
    report = study.analyse("signature", "MNA", "MNSC", repeats=1, permutations=0, candidates=5)
    summary = report["summary"]
    assert (summary["cases"], summary["controls"]) == (22, 39)
    # In the file, 184 rows are below 35 in every column.
    assert "global mean Cq of the 184 miRNAs" in " ".join(report["notes"])
    # Columns matched to the wrong tumours would give about 0.5.
    assert summary["auc"] > 0.7
