"""A real GeneMapper export, from upload to stored calls, against ratios worked out elsewhere."""

import csv

import pytest

from tests.world import file

pytestmark = pytest.mark.public_data

PANEL = "name,lower,upper,repeat_length\nFGA,0.60,1.43,4\nTHO1,0.46,1.53,4\n"
MEASURES = [f"{name}_{n}" for name in ("size", "reference_height", "test_height") for n in (1, 2)]


def test_the_provedit_export_gives_every_reference_ratio_and_call(world, public_data):
    with (public_data / "reference" / "loh_real_pairs.csv").open() as table:
        expected = list(csv.DictReader(table))
    pairs = list(dict.fromkeys((row["reference_file"], row["test_file"]) for row in expected))
    rules = {"min_called": 1, "min_informative": 1, "mismatch_markers": 2}
    world.coordinator.patch(
        "assay", world.assay, body={"markers": file("panel.csv", PANEL), **rules}
    )
    world.enrol(5, 5).open_round().randomize(qc_percent=0)
    codes = dict(zip(pairs, (code for code, _ in world.tubes()), strict=True))
    sheet = "Sample File,Code,Tube\n" + "".join(
        f"{blood},{code},blood\n{urine},{code},urine\n" for (blood, urine), code in codes.items()
    )

    export = public_data / "data" / "msa" / "genemapper_wide_provedit_1P_15sec.csv"
    upload = world.upload(export.read_bytes(), export.name, sheet=file("sheet.csv", sheet))
    counts = world.lab.get("upload", upload)["review"]["counts"]
    assert (counts["codes"], counts["matched"], counts["unmatched"]) == (10, 11, 49)
    choices = {"leave_out_unmatched": True}
    assert "no positive control" in world.lab.refusal("confirm-upload", upload, body=choices)
    world.confirm(upload, **choices, controls_reason="Published without its controls")

    stored = {(r["code"], r["analyte"]): r for r in world.lab.rows("results", world.round)}
    assert len(expected) == 20
    for row in expected:
        code = codes[row["reference_file"], row["test_file"]]
        result = stored[code, row["marker"].replace("TH01", "THO1")]
        assert result["status"] == row["call"]
        assert result["value"] == (
            pytest.approx(float(row["ratio"]), abs=5e-5) if row["ratio"] else None
        )
        assert [result[name] for name in MEASURES] == [float(row[name]) for name in MEASURES]
    two_people = stored[codes[pairs[-1]], "loh_count"]
    assert (two_people["status"], two_people["positive"]) == ("mismatch", None)
