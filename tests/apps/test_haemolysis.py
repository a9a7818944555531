import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from biomarker_portal.cli import main
from biomarker_science.simulate import qpcr
from biomarker_science.simulate.haemolysis import series_csv
from tests.core.drain import drain
from tests.qpcr_world import QpcrWorld
from tests.world import CASE, CONTROL, PASSWORD, file

pytestmark = pytest.mark.django_db


def finished(world, started):
    drain()
    analysis = world.monitor.get("analysis", started["id"])["analysis"]
    assert analysis["report"], analysis["job"]
    return analysis


def test_a_series_is_adopted_and_a_recalled_round_gets_its_contamination():
    world = QpcrWorld(references=qpcr.REFERENCES).enrol()
    for barcode, outcome in world.outcomes.items():
        world.spoil(barcode, red_cells=0.2 * (outcome == CASE))
    world.open_round().randomize().deliver().run_labs()
    content = series_csv(np.random.default_rng(1), ["miR-451a"], ["miR-23a-3p"])
    body = {"file": file("series.csv", content), "index": "mir_difference"}
    usual = {"fold": 2, "leave_out": "affected", "simultaneous": "each_mirna", "confidence": 0.95}
    assert world.lab.submit("upload-series", world.assay, **body, **usual).status_code == 302
    series = world.monitor.rows("dilution-series", world.assay)[0]["id"]
    assert "Not in use yet" in world.coordinator.page("series", series).text
    world.coordinator.post("adopt-series", series)
    assert "changes nothing" in world.coordinator.refusal("adopt-series", series)
    latest = world.monitor.get("assay", world.assay)["latest"]
    assert "miR-451a" in " ".join(latest["settings"]["haemolysis_affected"])

    version = latest["number"]
    world.coordinator.post("recalls", world.round, body={"version": version, "reason": "Series"})
    drain()
    world.lock().unblind()
    table = pd.read_csv(io.BytesIO(world.monitor.get("dataset", world.round, export="csv")))
    means = table.groupby("outcome")["contamination"].mean()
    assert means[CASE] > 3 * means[CONTROL]
    assert not (table["contamination_low"] > table["contamination"]).any()
    assert table["contamination_low"].notna().any()
    drain()
    parts = [part["analysis"] for part in world.monitor.get("report", world.round)["parts"]]
    (bias,) = (part for part in parts if part["name"] == "bias")
    assert "Haemolysis (miRNA difference)" in json.dumps(bias["report"]["tables"])


def test_two_rounds_are_compared_once_both_are_revealed_and_go_stale_with_either(tmp_path):
    world = QpcrWorld(references=qpcr.REFERENCES).enrol()
    first = world.open_round().randomize().deliver().run_labs().lock().unblind().round
    second = world.open_round("Second").randomize().deliver().round
    world.confirm(world.send(world.files(seed=7)))
    body = {"other_round": second, "references": qpcr.REFERENCES, "plots": qpcr.MARKERS[:1]}
    assert "another unblinded round" in world.statistician.refusal(
        "new-platforms", first, body=body
    )
    world.lock().unblind()
    analysis = finished(world, world.statistician.post("new-platforms", first, body=body))
    found = {row["marker"]: row for row in analysis["report"]["artifacts"]["markers"]}
    assert 0.9 < found[qpcr.MARKERS[0]]["ccc"] < 0.9999
    assert analysis["report"]["summary"]["samples"] == 12

    (path := tmp_path / "b.zip").write_bytes(
        world.monitor.get("export-analysis", analysis["id"], export="bundle")
    )
    again = CliRunner().invoke(main, ["analyze", "platforms", str(path), "--json"])
    assert json.loads(again.stdout)["tables"] == analysis["report"]["tables"]
    assert not world.monitor.get("analysis", analysis["id"])["is_stale"]
    body = {"reason": "Mixed up", "withdraw_codes": [world.sheet()[0]["code"]]}
    amendment = world.data_manager.post("amendments", second, body=body)
    world.coordinator.post("approve-amendment", amendment["id"], body={"password": PASSWORD})
    assert world.monitor.get("analysis", analysis["id"])["is_stale"]
