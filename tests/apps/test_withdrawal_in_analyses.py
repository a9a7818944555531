from tests.core.drain import drain
from tests.world import PASSWORD


def withdraw(world, participant="zzP001"):
    [row] = world.data_manager.rows("participants", participant=participant)
    body = {"withdrawn_on": "2026-06-01", "reason": "Asked to"}
    world.data_manager.post("withdraw-consent", row["id"], body=body)


def accuracy(world):
    return world.monitor.get("report", world.round)["parts"][0]["analysis"]["report"]


def test_a_withdrawal_reaches_the_results_only_at_unblinding_and_is_counted(called):
    def blind_view():
        routes = ["agreement", "performance", "round"]
        return [
            by.get(r, called.round) for by in (called.monitor, called.qc_reviewer) for r in routes
        ]

    before = blind_view()
    withdraw(called)
    assert blind_view() == before
    report = accuracy(called.lock().unblind())
    assert report["summary"]["left_out"] == 1
    assert "consent withdrawn (1)" in " ".join(report["notes"])
    assert b"zzP001" not in called.monitor.get("dataset", called.round)
    assert b"zzP002" in called.monitor.get("dataset", called.round)


def test_the_center_loses_their_codes_and_results_and_the_lab_sees_no_change(called):
    codes = {barcode: code.encode() for code, barcode in called.tubes()}
    withdraw(called)
    called.lock().unblind()
    for route in ("results", "labels", "manifest", "key", "tubes"):
        export = called.data_manager.get(route, called.round, export="csv")
        assert (codes["zzSu001"] in export, codes["zzSu002"] in export) == (False, True), route
    assert codes["zzSu001"] in called.lab.get("results", called.round, export="csv")


def test_after_the_lock_nothing_more_is_analysed_until_an_amendment_takes_them_out(called):
    world, round = called.lock().unblind(), called.round
    withdraw(world)
    for method, route in [("post", "report"), ("get", "dataset"), ("get", "agreement")]:
        assert "withdrawn consent" in world.statistician.refusal(route, round, method=method)
    amendment = world.data_manager.post("amendments", round, body={"reason": "Withdrawal"})
    assert [change["field"] for change in amendment["changes"]] == ["consent_withdrawn"]
    world.coordinator.post("approve-amendment", amendment["id"], body={"password": PASSWORD})
    drain()
    assert accuracy(world)["summary"]["left_out"] == 1
    assert b"zzP001" not in world.monitor.get("dataset", round)
