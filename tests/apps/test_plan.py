import pytest
from django.db import Error, transaction
from scipy.stats import binomtest

from apps.validation.models import Plan
from tests.core.drain import drain
from tests.world import CASE, CONTROL, PASSWORD

GAPS = {"accept_gaps": True}


def parts(world):
    return {
        p["analysis"]["name"]: p["analysis"]
        for p in world.monitor.get("report", world.round)["parts"]
    }


def test_unblinding_runs_the_plan_and_all_else_is_exploratory(called):
    world, round = called.plan(threshold=2, min_sensitivity=0.2, min_specificity=0.2), called.round
    [plan] = world.monitor.get("plan", round)["versions"]
    assert world.lock().revision["hashes"]["plan"] == plan["hash"]
    assert "is locked" in world.statistician.refusal(
        "declare-discovery", round, body={"reason": "x"}
    )

    found = parts(world.unblind())
    report = found["verdict"]["report"]
    scores = {r["code"]: r["value"] for r in world.lab.rows("results", round, analyte="loh_count")}
    cases = [scores[code] for code, barcode in world.tubes() if barcode <= "zzSu006"]
    called_cases = [score >= 2 for score in cases if score is not None]
    exact = binomtest(sum(called_cases), len(called_cases)).proportion_ci()
    assert report["summary"]["sensitivity_low"] == pytest.approx(exact.low)
    assert plan["hash"] in report["notes"][0]
    assert found["accuracy"]["settings"]["threshold"] == 2
    assert found["accuracy"]["report"]["notes"][0].startswith("Exploratory")
    standing = {row["name"]: row["standing"] for row in world.monitor.rows("analyses", round)}
    assert standing.pop("verdict") == "primary"
    assert set(standing.values()) == {"exploratory"}


def test_an_amendment_gives_a_new_verdict_beside_the_first(called):
    world = called.plan().lock().unblind()
    first = parts(world)["verdict"]["report"]
    row = {"participant": "zzP001", "visit": "zzbaseline", "outcome": CONTROL}
    world.data_manager.patch("visits", body=row)
    amendment = world.data_manager.post("amendments", world.round, body={"reason": "Biopsy"})
    world.coordinator.post("approve-amendment", amendment["id"], body={"password": PASSWORD})
    drain()
    second = parts(world)["verdict"]["report"]
    assert sum(second["summary"][cell] for cell in ("tp", "fn", "indeterminate_cases")) == 5
    assert first["answer"] in second["notes"][1]


def test_a_round_locks_with_a_plan_or_as_discovery_which_gives_no_verdict(called):
    assert "no plan" in called.coordinator.refusal("lock", called.round, body=GAPS)
    called.plan()
    giving_up = {**GAPS, "discovery": True}
    assert "Only a statistician" in called.coordinator.refusal("lock", called.round, body=giving_up)
    called.statistician.post("declare-discovery", called.round, body={"reason": "Too small"})
    called.lock().unblind().statistician.post("report", called.round)
    drain()
    assert "verdict" not in parts(called)


def test_versions_need_a_reason_and_stay(world):
    by = world.open_round().plan().statistician
    with pytest.raises(AssertionError, match="Say why"):
        world.plan(threshold=2)
    with pytest.raises(AssertionError, match="same as version 1"):
        world.plan(reason="Again")
    second, first = world.plan(threshold=2, reason="Pilot").monitor.get("plan", world.round)[
        "versions"
    ]
    assert (first["settings"]["threshold"], second["settings"]["threshold"]) == (1, 2)
    assert first["hash"] in by.page("plan", world.round).text
    with pytest.raises(Error), transaction.atomic():
        Plan.objects.update(settings={})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"marker": "FGA"}, "Choose one of"),
        ({"direction": "lower"}, "have to agree"),
        ({"marker": "FGA_call", "threshold": 6}, "its threshold is 1"),
        ({"case": ["zzcancre"]}, "Choose one of"),
        ({"control": [CASE]}, "among the cases"),
        ({"outcome": "stage"}, "The portal sets this"),
        ({"min_sensitivity": 70}, "less than 1"),
    ],
)
def test_a_plan_that_means_nothing_is_refused(world, changes, cause):
    with pytest.raises(AssertionError, match=cause):
        world.open_round().plan(**changes)


def test_a_plan_that_could_not_run_is_caught_before_the_lock(randomized):
    world = randomized.plan(visit="month6")
    assert "No visit is named" in world.coordinator.refusal("lock", world.round, body=GAPS)
    assert "cannot be locked like this" in world.statistician.page("plan", world.round).text
    world.coordinator.post("groups", body={"name": "zzcis", "kind": "case"})
    world.plan(case=[CASE, "zzcis"], reason="A group that nobody is in").lock().unblind()
    assert parts(world)["verdict"]["report"]["artifacts"]["verdict"] == "inconclusive"


def test_a_plan_takes_the_assays_direction(world):
    analytes = [{"name": "m", "direction": "lower"}]
    assay = world.coordinator.post("assays", body={"name": "Low", "kind": "general"})["id"]
    world.coordinator.patch("assay", assay, body={"analytes": analytes})
    world.open_round(assay="Low").plan(marker="m", threshold=6)
    [plan] = world.monitor.get("plan", world.round)["versions"]
    assert plan["settings"]["direction"] == "lower"


def test_the_report_keeps_to_the_plans_rows(called):
    found = parts(called.plan(where=["site=zzNorth"]).lock().unblind())
    summary = found["accuracy"]["report"]["summary"]
    assert (summary["participants"], summary["left_out"]) == (6, 6)


def test_an_open_round_takes_no_plan(world):
    with pytest.raises(AssertionError, match="open round"):
        world.open_round(open=True).plan()


def test_the_sample_size_allows_for_failures_and_gives_the_rounds_power(randomized):
    asked = {
        "min_sensitivity": 0.5,
        "min_specificity": 0.5,
        "sensitivity": 0.9,
        "specificity": 0.95,
    }
    size = randomized.monitor.post("sample-size", randomized.round, body=asked)
    # Of six, only all six clear a half: 0.5^6 is under 0.025.
    assert size["power_in_round"] == pytest.approx(0.9**6 * 0.95**6)
    fewer = randomized.monitor.post(
        "sample-size", randomized.round, body=asked | {"indeterminate": 0.5}
    )
    assert fewer["cases"] == 2 * size["cases"] > fewer["controls"]


def test_a_diagnosis_at_a_visit_outside_the_round_gives_a_lead_time(called):
    by = called.data_manager
    by.patch("visits", body=[{**visit, "date": "2020-01-01"} for visit in by.rows("visits")])
    later = {"participant": "zzP007", "visit": "later", "date": "2021-01-01", "outcome": CASE}
    by.post("visits", body=later)
    accuracy = parts(called.lock().unblind())["accuracy"]
    assert accuracy["settings"]["diagnosis_date"] == "diagnosed_on"
    assert any("diagnosis" in table["section"] for table in accuracy["report"]["tables"])
