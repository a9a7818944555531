import io
import json
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from apps.assays.models import StoredTrace
from biomarker_science.simulate import gcms
from tests.core.drain import drain
from tests.trace_world import GcmsWorld
from tests.world import World

pytestmark = pytest.mark.django_db


def test_the_bench_sees_each_injection_and_the_blind_center_only_totals():
    world = GcmsWorld().enrol(5, 5).open_round().randomize().deliver()
    codes = [tube["code"] for tube in world.sheet()]
    world.run_labs(carry_over=0.1, without_standard=codes[:1])

    [own] = world.lab.get("injections", world.round)["labs"]
    assert [run["role"] for run in own["injections"]] == (["sample"] * 5 + ["blank"]) * 2
    assert own["injections"][0]["notes"] == ["No internal standard"]
    blank = own["injections"][5]
    assert (blank["after"], blank["notes"]) == (f"{codes[4]}.cdf", ["Carry-over above its limit"])
    assert blank["carry_over"] == pytest.approx(10, abs=1.5)
    assert codes[0] in world.lab.page("injections", world.round).text
    assert "m/z 99" in world.lab.page("aliquot", own["injections"][1]["aliquot"]).text
    world.other_lab.get("injections", world.round, status=404)

    blind = world.coordinator.get("injections", world.round)
    means = dict.fromkeys(["area_drift", "area_sd", "time_drift", "carry_over"])
    counts = [batch | means for batch in own["batches"]]
    assert blind["labs"] == [own | {"injections": None, "batches": counts}]
    assert sum(batch["carry_over_beyond"] for batch in own["batches"]) == 2
    seen = json.dumps(blind) + world.coordinator.page("injections", world.round).text
    assert not any(name in seen for name in [*codes, ".cdf"])

    spoiled = own["injections"][6]["aliquot"]
    body = {"analyte": "chromatogram", "status": "failed", "reason": "Carry-over"}
    world.lab.post("settle-call", spoiled, body=body)
    drain()
    assert world.lab.get("aliquot", spoiled)["results"][0]["value"] is None

    world.lock().unblind()
    assert world.coordinator.get("injections", world.round)["labs"] == [own]


def test_split_chromatograms_are_not_said_to_agree():
    world = GcmsWorld().enrol(2, 2).open_round(open=True).randomize(100).run_labs()
    assert world.coordinator.get("discordant-pairs", world.round)["compared"] == 0
    assert "are not compared" in world.coordinator.page("discordant-pairs", world.round).text


def test_the_audit_sees_that_cases_were_injected_before_controls():
    world = GcmsWorld().enrol(10, 10).open_round().randomize().deliver()
    rng, files = np.random.default_rng(0), {}
    for at, tube in enumerate(world.sheet()):  # By barcode, so the cases come first.
        stamp = gcms.OPENING + timedelta(days=at // 10, minutes=20 * at) if at else None
        files[f"{tube['code']}.cdf"] = gcms.run(gcms.levels("", rng), rng, injected_at=stamp)
    world.confirm(world.send(files))
    by = world.lock().unblind().statistician
    table = pd.read_csv(io.BytesIO(by.get("dataset", world.round)))
    assert table["assayed_on"][1:].tolist() == ["2025-03-03"] * 9 + ["2025-03-04"] * 10
    assert table["injected_at"].isna().tolist() == [True] + [False] * 19
    parts = {p["analysis"]["name"]: p["analysis"] for p in by.get("report", world.round)["parts"]}
    assert "time of injection" in parts["bias"]["report"]["answer"]


def test_no_round_opens_until_the_standard_has_its_window():
    world = World("one")
    world.coordinator.post("assays", body={"name": "Headspace", "kind": "gcms"})
    body = {"name": "First", "assay": "Headspace", "cohort": "zzValidation"}
    assert "between which seconds" in world.coordinator.refusal("rounds", body=body)


@pytest.mark.parametrize("order", [1, -1])
def test_a_standard_far_from_the_labs_usual_area_fails_whichever_comes_first(order):
    world = GcmsWorld().enrol(5, 5).open_round().randomize()
    codes, rng = [tube["code"] for tube in world.sheet()], np.random.default_rng(0)

    def send(code, standard, **choices):
        run = gcms.run(gcms.levels("", rng), rng, standard=standard)
        world.confirm(world.send({f"{code}.cdf": run}), **choices)

    def statuses():
        rows = {row["code"]: row["status"] for row in world.lab.rows("results", world.round)}
        return [rows[code] for code in codes[:5]]

    for code, standard in list(zip(codes, [0.05, 0.5, 1, 1.5, 8], strict=False))[::order]:
        send(code, standard)
    assert statuses() == ["failed", *["measured"] * 3, "failed"]
    assert StoredTrace.objects.count() == 3
    [weak] = world.lab.rows("results", world.round, search=codes[0])
    assert "is far from that of" in world.lab.page("aliquot", weak["aliquot"]).text
    send(codes[0], 1, other_reruns="last")
    send(codes[4], 9, other_reruns="last")
    assert statuses() == [*["measured"] * 4, "qns"]


def test_a_run_that_a_person_failed_stays_out_as_the_labs_median_swings():
    world = GcmsWorld().enrol(5, 5).open_round().randomize()
    codes, rng = [tube["code"] for tube in world.sheet()], np.random.default_rng(0)

    def send(some, standard):
        runs = {f"{c}.cdf": gcms.run(gcms.levels("", rng), rng, standard=standard) for c in some}
        world.confirm(world.send(runs))
        return world.lab.rows("results", world.round, search=codes[0])[0]

    body = {"analyte": "chromatogram", "status": "failed", "reason": "The vial leaked"}
    world.lab.post("settle-call", send(codes[:1], 1)["aliquot"], body=body)
    send(codes[1:3], 0.1)
    row = send(codes[3:6], 1)
    assert (row["status"], row["review"]) == ("failed", "overridden")
