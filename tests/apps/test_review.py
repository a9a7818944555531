"""Both markers' limits are 0.6 and 1.4, and blood is even, so a ratio is urine's first height."""

import pytest
from django.db import DatabaseError, transaction

from apps.assays.models import Decision
from apps.assays.overrides.selectors import review_counts
from apps.randomization.models import Aliquot, Round
from tests.apps import test_uploads
from tests.apps.test_uploads import calls, even, export

bench = test_uploads.bench
WHY = "zzStutter lifts the peak"


def run(world, *ratios, **choices):
    """Each is (FGA, TH01) for the lab's next code. Gives the codes' IDs."""
    codes = [code for code, _ in world.tubes()[: len(ratios)]]
    injections = []
    for code, (fga, th01) in zip(codes, ratios, strict=True):
        urine = {"FGA": (round(1000 * fga), 1000), "TH01": (round(1000 * th01), 1000)}
        injections += [(f"{code}-B", even()), (f"{code}-U", urine)]
    world.confirm(world.upload(export(*injections)), **choices)
    return [str(Aliquot.objects.get(code=code).pk) for code in codes]


def queue(world):
    rows = world.lab.rows("review-queue", world.round)
    return [(row["aliquot"], row["analyte"], row["decisive"]) for row in rows]


def settle(by, aliquot, status=200, analyte="FGA", to="", **more):
    body = {"analyte": analyte, "status": to, "reason": WHY if to else "", **more}
    return by.post("settle-call", aliquot, body=body, status=status)


def counts(world):
    return list(review_counts(Round.objects.get(pk=world.round)).values())


def test_calls_that_could_change_the_sample_come_first_and_leave_when_settled(bench):
    sure, doubtful, _ = run(bench, (0.59, 0.3), (0.59, 1), (1, 1))
    assert set(queue(bench)) == {(doubtful, "FGA", True), (sure, "FGA", False)}
    [decisive] = bench.lab.rows("review-queue", bench.round, decisive="true")
    assert decisive["aliquot"] == doubtful
    assert bench.other_lab.rows("review-queue", bench.round) == []
    bench.coordinator.get("review-queue", bench.round, status=403)
    settle(bench.other_lab, sure, 404)

    page = bench.lab.page("next-review", bench.round).url
    assert doubtful in page
    assert b"data-figure" in bench.lab.client.get(page).content
    page = bench.lab.client.post(page, {"analyte": "FGA"}).url
    assert sure in page
    assert counts(bench) == [(0, 1)]
    refused = bench.lab.client.post(page, {"analyte": "FGA", "status": "negative"})
    assert b"Say why" in refused.content
    done = bench.lab.client.post(page, {"analyte": "FGA", "status": "negative", "reason": WHY})
    assert done.url == bench.lab.url("review-queue", bench.round)
    assert (queue(bench), counts(bench)) == ([], [(1, 0)])


def test_an_override_regrades_the_sample_and_keeps_the_automatic_call(bench):
    [code] = run(bench, (0.59, 1))
    settle(bench.lab, code, 400, to="mismatch")
    settle(bench.lab, code, 400, analyte="loh_count", to="negative")
    settle(bench.lab, code, to="non_evaluable")
    assert calls(bench)["loh_count"] == ("negative", 0)
    [row] = bench.lab.rows("results", bench.round, review="overridden")
    kept = [
        row[name] for name in ("value", "automatic_status", "automatic_value", "override_reason")
    ]
    assert kept == [None, "loh", 0.59, WHY]
    assert WHY.encode() in bench.lab.get("results", bench.round, export="csv")
    assert "NE†" in bench.lab.page("calls", bench.round, status="overridden").text
    assert f"Automatically LOH (0.590). Overridden: {WHY}" in bench.lab.page("aliquot", code).text
    assert WHY not in str(bench.monitor.rows("audit"))
    with pytest.raises(DatabaseError), transaction.atomic():
        Decision.objects.update(reason="Another")

    bench.lock(accept_gaps=True)
    assert "locked" in settle(bench.qc_reviewer, code, 400, to="loh")["detail"]
    bench.unblind()
    assert WHY in str(bench.monitor.rows("audit"))
    settle(bench.coordinator, code, 403, to="loh")


def test_the_qc_reviewer_has_the_last_word(bench):
    [code] = run(bench, (0.59, 1))
    settle(bench.lab, code, to="negative")
    settle(bench.qc_reviewer, code, to="loh")
    assert calls(bench)["FGA"] == ("loh", 0.59)
    assert "last word" in settle(bench.lab, code, 400, to="negative")["detail"]
    assert "last word" in bench.lab.page("settle-call", code, analyte="FGA").text
    history = bench.lab.rows("decisions", bench.round)
    assert [(d["automatic_status"], d["status"], d["state"]) for d in history] == [
        ("loh", "loh", "kept"),
        ("loh", "negative", "replaced"),
    ]


def test_a_decision_lapses_when_its_call_changes_and_only_then(bench):
    [code] = run(bench, (0.59, 1))
    settle(bench.qc_reviewer, code, to="negative")
    settle(bench.lab, code, analyte="TH01", to="loh")
    seen = bench.lab.get("aliquot", code)["results"][1]["fingerprint"]
    bench.lab.post("instrument", bench.round, body={"ceiling": 8000})
    assert "being called again" in settle(bench.lab, code, 400)["detail"]

    run(bench, (0.4, 1), other_reruns="last")
    assert calls(bench) == {"FGA": ("loh", 0.4), "TH01": ("loh", 1), "loh_count": ("low", 2)}
    assert (queue(bench), counts(bench)) == ([(code, "FGA", False)], [(1, 1)])
    assert "changed since" in settle(bench.lab, code, 400, seen=seen)["detail"]
    settle(bench.lab, code)
    states = [row["state"] for row in bench.lab.rows("decisions", bench.round, analyte="FGA")]
    assert states == ["kept", "lapsed"]


def test_a_mismatched_pair_takes_no_override_and_loses_those_it_had(bench):
    [code] = run(bench, (1, 1))
    settle(bench.lab, code, to="loh")
    stranger = (
        export((bench.urine, even())).replace("\t312\t", "\t324\t").replace("\t192\t", "\t200\t")
    )
    bench.confirm(bench.upload(stranger), other_reruns="last")
    assert calls(bench)["loh_count"] == ("mismatch", None)
    assert "two people" in settle(bench.qc_reviewer, code, 400, to="loh")["detail"]
    assert (queue(bench), counts(bench)) == ([], [])


def test_a_retired_code_leaves_the_grid_the_queue_and_the_totals(bench):
    [code] = run(bench, (0.59, 1))
    Aliquot.objects.filter(pk=code).update(is_retired=True)
    assert queue(bench) == []
    assert bench.code not in bench.lab.page("calls", bench.round).text
    [totals] = bench.lab.get("round", bench.round)["totals"]
    assert (totals["codes"], totals["reported"]) == (11, 0)
    assert "replaced" in settle(bench.lab, code, 400)["detail"]
