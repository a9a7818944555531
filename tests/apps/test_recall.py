import math
import statistics

import pytest

from apps.assays.models import Result
from tests.apps import test_uploads
from tests.apps.test_review import run, settle
from tests.apps.test_uploads import calls
from tests.core.drain import drain
from tests.world import CASE, CONTROL

bench = test_uploads.bench
WHY = "zzNew limits"


def revise(world, names=("FGA", "TH01"), **marker):
    usual = {"lower": 0.6, "upper": 1.4, "repeat_length": 4}
    body = {"markers": [{"name": name, **usual, **marker} for name in names], "mismatch_markers": 1}
    world.coordinator.patch("assay", world.assay, body=body)


def recall(world, version, status=200):
    body = {"version": version, "reason": WHY}
    return world.coordinator.post("recalls", world.round, body=body, status=status)


def version_of(world):
    return world.coordinator.get("round", world.round)["round"]["assay_version"]


def test_a_recall_moves_version_and_results_together_and_shows_each_side_its_part(bench):
    first, second = run(bench, (0.65, 1), (0.3, 1))
    settle(bench.lab, second, to="non_evaluable")
    assert "newest" in recall(bench, 2, 400)["detail"]
    revise(bench, lower=0.8)
    assert "FGA: Lower limit" in bench.coordinator.page("add-recall", bench.round).text
    assert "newer version" in recall(bench, 1, 400)["detail"]
    made = recall(bench, 3)["id"]

    assert (version_of(bench), calls(bench)["FGA"]) == (2, ("negative", 0.65))
    assert "processed" in bench.coordinator.refusal("lock", bench.round, body={"accept_gaps": True})
    assert "already" in recall(bench, 3, 400)["detail"]
    assert "data-reload" in bench.coordinator.page("recall", made).text
    drain()
    assert (version_of(bench), calls(bench)["FGA"]) == (3, ("loh", 0.65))
    assert (
        Result.objects.get(aliquot=first, analyte="FGA", assay_version__number=2).status
        == "negative"
    )

    # The override is of a call that did not change, so it holds.
    changes = bench.lab.rows("recall-changes", made)
    assert {(c["aliquot"], c["analyte"], c["old_status"], c["new_status"]) for c in changes} == {
        (first, "FGA", "negative", "loh"),
        (first, "loh_count", "negative", "low"),
    }
    assert bench.code in bench.qc_reviewer.page("recall-changes", made).text
    assert bench.other_lab.rows("recall-changes", made) == []
    assert bench.other_lab.get("recall", made)["labs"] == [{"lab": "Check", "changed": 0}]
    assert (
        WHY not in bench.lab.page("recalls", bench.round).text + bench.lab.page("recall", made).text
    )

    bench.coordinator.get("recall-changes", made, status=403)
    blind = bench.coordinator.get("recall", made)
    assert blind["labs"] == []
    counted = bench.qc_reviewer.get("recall", made)["labs"]
    assert counted == [{"lab": "Main", "changed": 2}, {"lab": "Check", "changed": 0}]
    assert (0.6, 0.8) in [(row["old"], row["new"]) for row in blind["settings"]]
    assert [
        e["reason"] for e in bench.monitor.rows("audit") if e["action"] == "round.recalled"
    ] == [WHY]

    revise(bench, lower=0.5)
    bench.lock(accept_gaps=True)
    assert "locked" in recall(bench, 4, 400)["detail"]


def test_a_version_must_fit_what_was_shipped_and_matched(bench):
    run(bench, (0.3, 1))
    revise(bench, ["FGA", "TH01", "MBP"])
    assert "adds MBP" in recall(bench, 3, 400)["detail"]
    revise(bench, multiplex="MP9")
    assert "another multiplex" in recall(bench, 4, 400)["detail"]
    revise(bench, ["TH01"])
    recall(bench, 5)
    drain()
    assert calls(bench) == {"TH01": ("negative", 1), "loh_count": ("negative", 0)}
    revise(bench)
    recall(bench, 6)
    drain()
    assert calls(bench)["loh_count"] == ("low", 1)
    bench.coordinator.patch("assay", bench.assay, body={"reference_specimen": "buccal swab"})
    assert "other tubes" in recall(bench, 7, 400)["detail"]


def test_a_run_confirmed_while_a_recall_waits_is_not_called_for_markers_it_lacks(bench):
    upload = bench.upload(test_uploads.pair(bench, test_uploads.even(900)))
    revise(bench, ["FGA", "TH01", "MBP"])
    made = recall(bench, 3)["id"]
    bench.confirm(upload)
    assert "adds MBP" in bench.coordinator.get("recall", made)["recall"]["refusal"]
    assert (version_of(bench), calls(bench)["loh_count"]) == (2, ("negative", 0))


def test_a_round_without_codes_moves_at_once(world):
    revise(world.open_round(), [f"M{n}" for n in range(8)])
    assert (recall(world, 2)["state"], version_of(world)) == ("done", 2)


def test_cutoffs_become_a_version_in_one_step(world):
    world.enrol(cases=5, controls=30).open_round().randomize().run_labs()
    asked = {"control": [CONTROL], "min_pairs": 15}
    world.statistician.post("new-cutoffs", world.round, body=asked, status=403)
    world.lock().unblind()
    world.statistician.refusal("new-cutoffs", world.round, body={**asked, "current": []})
    assert CASE in world.statistician.page("new-cutoffs", world.round).text
    page = world.statistician.submit("new-cutoffs", world.round, **asked).url
    drain()
    analysis = page.split("/")[-2]
    assert "Make an assay version" in world.coordinator.client.get(page).text

    healthy = {code for code, barcode in world.tubes() if int(barcode[4:]) > 5}
    rows = world.lab.rows("results", world.round, analyte="FGA")
    logs = [
        math.log(r["value"])
        for r in rows
        if r["code"] in healthy and r["value"] and not r["qualifier"]
    ]
    world.statistician.post("adopt-findings", analysis, status=403)
    world.coordinator.post("adopt-findings", analysis)
    latest = world.coordinator.get("assay", world.assay)["latest"]
    [fga] = [marker for marker in latest["settings"]["markers"] if marker["name"] == "FGA"]
    lower = math.exp(statistics.mean(logs) - 3 * statistics.stdev(logs))
    assert (fga["lower"], version_of(world)) == (pytest.approx(lower, abs=5e-4), 1)
    assert "already has" in world.coordinator.refusal("adopt-findings", analysis)


def test_a_blinded_round_cannot_be_recalled_so_that_only_negatives_fail(called):
    called.coordinator.patch("assay", called.assay, body={"min_informative": 15})
    refusal = called.coordinator.refusal(
        "recalls", called.round, body={"version": 2, "reason": WHY}
    )
    assert "could then give results away" in refusal
