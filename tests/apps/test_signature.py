"""A miRNA signature in the portal, from its estimate to its validation."""

from apps.analyses.models import Analysis
from biomarker_science.simulate import qpcr
from tests.core.drain import drain
from tests.qpcr_world import QpcrWorld
from tests.world import CASE

QUICK = {"case": [CASE], "candidates": 3, "repeats": 1, "permutations": 1}


def test_a_signature_is_estimated_run_frozen_and_validated(db):
    world = QpcrWorld(size=30, references=qpcr.REFERENCES).enrol(10, 10)
    me, first = world.statistician, world.open_round(open=True).randomize().run_labs().round
    estimate = me.post("new-signature", first, body={"case": [CASE]}, dry_run="true")["estimate"]
    assert [estimate[name] for name in ("participants", "permutations", "fits")] == [20, 99, 545]
    page = me.submit("new-signature", first, **QUICK, penalties="1\n2.5")
    assert b"10 whole searches" in page.content
    for wrong, message in (({"candidates": 19}, "524,287 subsets"), ({"bootstrap": 9}, "a search")):
        assert message in str(me.refusal("new-signature", first, body=QUICK | wrong))
    assert not Analysis.objects.exists()

    started = me.post("new-signature", first, body=QUICK)["id"]
    drain()
    report = me.get("analysis", started)["analysis"]["report"]
    [formula] = [table for table in report["tables"] if table["title"] == "Formula"]
    assert all(name in formula["note"] for name in qpcr.REFERENCES)
    assert b"Row 7: " in me.page("freeze", started).content
    assert "ends at row 7" in str(me.refusal("freeze", started, body={"row": 8}))
    frozen = me.post("freeze", started, body={"row": 2})["id"]
    drain()
    model = me.get("model", frozen)["model"]
    assert model["features"] == report["artifacts"]["signatures"][1]["features"]
    assert b"not to a hand-picked row" in me.page("model", frozen).content
    assert me.page("models").status_code == 200

    world.enrol(first=101, cohort="zzLater").open_round("Second", cohort="zzLater", open=True)
    world.randomize().run_labs()
    body = {"frozen": model["hash"], "case": [CASE]}
    validation = me.post("new-validation", world.round, body=body)["id"]
    drain()
    assert me.get("analysis", validation)["analysis"]["report"]["summary"]["auc"] > 0.8
