from collections import Counter

import pytest
from django.db import DatabaseError, transaction

from apps.randomization.models import Round
from biomarker_science.formats.table import read_table
from tests.core.drain import drain
from tests.world import CASE, CONTROL, PASSWORD, file

SIGNED = {"password": PASSWORD}
ASKING = {"reason": "All run", **SIGNED}


def summary(world, name="accuracy"):
    parts = world.monitor.get("report", world.round)["parts"]
    return next(p["analysis"]["report"]["summary"] for p in parts if p["analysis"]["name"] == name)


def two_by_two(world):
    return [summary(world)[cell] for cell in ("tp", "fn", "fp", "tn")]


def calls_by_barcode(world, lab="Main"):
    """Joined here from the repository's sheet and the labs' results, not by the portal."""
    rows = world.qc_reviewer.rows("results", world.round, analyte="loh_count")
    positive = {row["code"]: row["positive"] for row in rows}
    return {barcode: positive.get(code) for code, barcode in world.tubes(lab)}


def counted(world, cases):
    cells = Counter((int(b[4:]) in cases, call) for b, call in calls_by_barcode(world).items())
    return [cells[True, True], cells[True, False], cells[False, True], cells[False, False]]


def test_the_report_holds_what_the_sheets_give_when_joined_by_hand(world):
    world.enrol(20, 15, pending=5).open_round().randomize().run_labs().lock(
        accept_gaps=True
    ).unblind()
    known = {
        barcode: call for barcode, call in calls_by_barcode(world).items() if int(barcode[4:]) <= 35
    }
    cells = Counter((int(barcode[4:]) <= 20, call) for barcode, call in known.items())
    assert two_by_two(world) == [
        cells[case, call] for case in (True, False) for call in (True, False)
    ]
    assert cells[True, True] > 15
    assert cells[False, False] > 11

    main, check = calls_by_barcode(world), calls_by_barcode(world, "Check")
    pairs = [(main[b], call) for b, call in check.items() if None not in (main[b], call)]
    agreeing = sum(first == second for first, second in pairs)
    assert summary(world, "agreement")["agreement"] == pytest.approx(agreeing / len(pairs))

    table = read_table(world.monitor.get("dataset", world.round), "dataset.csv").frame
    assert len(table) == 40 + 20
    assert table.groupby("participant")["outcome"].first().value_counts().to_dict() == {
        CASE: 20,
        CONTROL: 15,
        "": 5,
    }


def test_the_qc_reviewers_agreement_is_the_reports_but_covers_split_samples_only(called):
    before = called.qc_reviewer.get("agreement", called.round)["report"]
    after = summary(called.lock().unblind(), "agreement")
    assert (after["samples"], after["one_lab_only"]) == (12, 6)
    # Resamples follow the samples' numbers, which are anonymous while blind.
    for resampled in ("loci_agreement_low", "loci_agreement_high"):
        assert before["summary"].pop(resampled) == pytest.approx(after.pop(resampled), abs=0.03)
    assert before["summary"] == after | {"samples": 6, "one_lab_only": 0}


def test_the_blind_center_cannot_tell_from_agreement_which_way_the_calls_went(world):
    world.enrol().open_round().randomize(qc_percent=100)
    seen = []
    for barcode, positive in [("zzSu001", True), ("zzSu012", False)]:
        with transaction.atomic():
            truth, world.truth = world.truth, dict.fromkeys(world.truth, world.truth[barcode])
            assert set(calls_by_barcode(world.run_labs()).values()) == {positive}
            seen.append(world.statistician.get("agreement", world.round))
            world.truth = truth
            transaction.set_rollback(True)
    assert seen[0] == seen[1]
    assert "agreed on 12 of the 12" in seen[0]["report"]["answer"]
    lower = {"smallest_wave_group": 2}
    assert "only be raised" in world.coordinator.refusal("study", method="patch", body=lower)


def test_a_markers_accuracy_is_that_of_its_calls_on_both_sides(called):
    by = called.lock().unblind().statistician
    settings = {"marker": "FGA", "threshold": 1, "case": [CASE]}
    assert "FGA_call" in by.refusal("new-accuracy", called.round, body=settings)
    started = by.post("new-accuracy", called.round, body=settings | {"marker": "FGA_call"})["id"]
    drain()
    found = by.get("analysis", started)["analysis"]["report"]["summary"]
    calls = [row["positive"] for row in called.lab.rows("results", called.round, analyte="FGA")]
    assert found["tp"] + found["fp"] == calls.count(True)
    assert found["tn"] + found["fn"] == calls.count(False)


def test_codes_without_a_result_must_be_accepted_and_are_counted(randomized):
    randomized.confirm(randomized.upload(randomized.export(only=slice(9))))
    assert "Main has no result for 3" in randomized.coordinator.refusal("lock", randomized.round)
    randomized.lock(accept_gaps=True).unblind()
    [accuracy, *_] = randomized.monitor.get("report", randomized.round)["parts"]
    reasons = [
        row
        for t in accuracy["analysis"]["report"]["tables"]
        for row in t["rows"]
        if row[0] == "No result from the lab"
    ]
    assert [row[-1] for row in reasons] == [3]


def test_the_lock_waits_for_processing_and_then_nothing_changes(randomized):
    world, gaps = randomized, {"accept_gaps": True}
    body = {"files": [file("plate.txt", world.export())]}
    upload = world.lab.post("uploads", world.round, body=body)["id"]
    assert "being processed" in world.coordinator.refusal("lock", world.round, body=gaps)
    drain()
    world.lab.post("confirm-upload", upload)
    assert "being processed" in world.coordinator.refusal("lock", world.round, body=gaps)
    drain()
    unconfirmed = world.upload(world.export("Check"), by=world.other_lab)
    world.lock(**gaps)
    [run] = world.lab.get("upload", upload)["runs"]
    for by, route, target, body in [
        (world.other_lab, "confirm-upload", unconfirmed, {}),
        (world.lab, "uploads", world.round, {"files": [file("late.txt", world.export(seed=9))]}),
        (world.lab, "withdraw-run", run["id"], {"reason": "Late doubt"}),
        (world.lab, "instrument", world.round, {"ceiling": 1000}),
        (world.coordinator, "randomize", world.round, {}),
    ]:
        assert "is locked" in by.refusal(route, target, body=body)
    with pytest.raises(DatabaseError), transaction.atomic():
        Round.objects.update(state="blinded")


def test_unblinding_takes_a_lock_two_people_and_both_passwords(called):
    world, round = called, called.round
    assert "Only a locked" in world.statistician.refusal("request-unblinding", round, body=ASKING)
    world.lock()
    assert "request unblinding first" in world.coordinator.refusal(
        "approve-unblinding", round, body=SIGNED
    )
    wrong = {"password": "guess"}
    assert "not your password" in world.statistician.refusal(
        "request-unblinding", round, body=ASKING | wrong
    )
    both = world.join("both", roles=["statistician", "coordinator"])
    both.post("request-unblinding", round, body=ASKING)
    assert "another person" in both.refusal("approve-unblinding", round, body=SIGNED)
    assert "not your password" in world.coordinator.refusal("approve-unblinding", round, body=wrong)
    assert world.monitor.get("round", round)["round"]["state"] == "locked"
    world.coordinator.post("approve-unblinding", round, body=SIGNED)
    assert world.monitor.get("round", round)["round"]["state"] == "unblinded"


def test_guessing_a_password_is_stopped(called):
    by, round = called.lock().statistician, called.round
    for _ in range(5):
        by.refusal("request-unblinding", round, body=ASKING | {"password": "guess"})
    assert "Too many" in by.refusal("request-unblinding", round, body=ASKING)


def test_an_edit_after_the_lock_counts_only_through_an_amendment(called):
    world, round, cases = called.lock(), called.round, set(range(1, 7))
    visit = {"participant": "zzP001", "visit": "zzbaseline"}
    world.data_manager.patch("visits", body={**visit, "outcome": CONTROL})
    world.coordinator.patch("groups", body={"name": CASE, "target": 9})
    assert two_by_two(world.unblind()) == counted(world, cases)
    [first, *_] = world.monitor.get("report", round)["parts"]

    amendment = world.data_manager.post("amendments", round, body={"reason": "Pathology review"})
    assert {**visit, "field": "outcome", "old": CASE, "new": CONTROL} in amendment["changes"]
    assert "another person" in world.data_manager.refusal(
        "approve-amendment", amendment["id"], body=SIGNED
    )
    # An edit made after the proposal is not what the second person approves.
    world.data_manager.patch("visits", body={**visit, "participant": "zzP002", "outcome": CONTROL})
    revision = world.coordinator.post("approve-amendment", amendment["id"], body=SIGNED)["revision"]
    drain()
    assert two_by_two(world) == counted(world, cases - {1})
    assert world.monitor.get("analysis", first["analysis"]["id"])["is_stale"]
    locked = world.revision
    assert revision["hashes"]["previous"] == locked["hash"] != revision["hash"]
    assert [
        name for name, hash in locked["hashes"].items() if revision["hashes"][name] != hash
    ] == ["outcomes"]


def test_an_amendment_withdraws_a_result_only_after_unblinding(called):
    world, round = called.lock(), called.round
    barcode = next(b for b, call in calls_by_barcode(world).items() if call and int(b[4:]) <= 6)
    body = {
        "reason": "Contaminated",
        "withdraw_codes": [c for c, b in world.tubes() if b == barcode],
    }
    assert "only after unblinding" in world.data_manager.refusal("amendments", round, body=body)
    tp, *rest = two_by_two(world.unblind())
    amendment = world.data_manager.post("amendments", round, body=body)
    world.statistician.post("approve-amendment", amendment["id"], body=SIGNED)
    drain()
    assert two_by_two(world) == [tp - 1, *rest]


def test_in_an_open_round_the_center_does_everything_and_the_report_says_so(world):
    by = world.enrol().open_round(open=True).randomize(qc_percent=0).data_manager
    world.confirm(world.upload(world.export(), by=by), by)
    world.statistician.post("report", world.round)
    drain()
    [part, _] = by.get("report", world.round)["parts"]
    assert two_by_two(world) == counted(world, set(range(1, 7)))
    assert "This round was open" in " ".join(part["analysis"]["report"]["notes"])
    assert not part["is_stale"]
    by.patch("visits", body={"participant": "zzP001", "visit": "zzbaseline", "outcome": CONTROL})
    assert by.get("report", world.round)["parts"][0]["is_stale"]


def test_a_further_analysis_keeps_what_it_needs_to_be_repeated(called):
    by = called.lock().unblind().statistician
    settings = {"marker": "loh_count", "threshold": 3, "case": [CASE], "lab": "Check", "seed": 7}
    started = by.post("new-accuracy", called.round, body=settings)["id"]
    drain()
    done = by.get("analysis", started)["analysis"]
    assert (done["lab"], done["revision"], done["settings"]["seed"]) == ("Check", 1, 7)
    assert (len(done["input_hash"]), "numpy" in done["versions"]) == (64, True)
    assert called.revision["hash"].encode() in by.get("export-analysis", started)

    cancelled = by.post("new-accuracy", called.round, body=settings)["id"]
    by.post("cancel-analysis", cancelled)
    failed = by.post("new-accuracy", called.round, body=settings | {"marker": "nothing"})["id"]
    drain()
    assert by.get("analysis", cancelled)["analysis"]["report"] is None
    assert "nothing" in by.get("analysis", failed)["analysis"]["job"]["error"]
