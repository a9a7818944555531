"""From a table of contrasts to a frozen model and to named compounds, in the portal."""

import pytest
from django.test import override_settings
from django.urls import reverse

from biomarker_science.formats import msp
from biomarker_science.simulate import gcms
from tests.apps.test_withdrawal_in_analyses import withdraw
from tests.core.drain import drain
from tests.trace_world import GcmsWorld
from tests.world import CASE, CONTROL, file

FEW = {"model": ["pls_da"], "splits": 2, "permutations": 1, "test_share": 0.2}
WARP = {"shortest_segment": 20, "longest_segment": 20, "least_slack": 2, "most_slack": 2}
ODD = "<b>Simulated</b> =compound"


def upload(by, content, name="own.msp"):
    made = by.post("libraries", body={"file": file(name, content)})
    drain()
    return made.get("id")


def page(world, by, route, pk):
    return by.client.get(reverse(route, args=[world.study, pk])).content.decode()


def press(world, route, pk, **form):
    """Where the statistician's button leads."""
    return world.statistician.client.post(reverse(route, args=[world.study, pk]), form).url


def test_a_library_replaces_the_last_one_only_if_it_can_be_read(world):
    first = upload(world.coordinator, gcms.library().encode())
    broken = upload(world.data_manager, b"Name: a\nNum Peaks: 2\n43 100\n58 x\n", "cut.msp")
    assert world.monitor.get("library", first)["is_in_use"]
    assert "cut.msp, line 4" in world.monitor.get("library", broken)["library"]["job"]["error"]
    upload(world.statistician, b"NAME: a\nNum Peaks: 1\n43 100\n")
    listed = [(row["entries"], row["is_in_use"]) for row in world.monitor.rows("libraries")]
    assert listed == [(1, True), (None, False), (len(gcms.COMPOUNDS) + 1, False)]


@pytest.mark.django_db
def test_contrasts_lead_to_a_frozen_model_and_to_the_planted_compounds():
    world = GcmsWorld().enrol(7, 7).open_round().randomize(replicates=1).deliver().run_labs()
    by, round = world.lock().unblind().statistician, world.round
    with override_settings(MAX_ANALYSIS_HOURS=0):
        assert "MAX_ANALYSIS_HOURS" in str(by.post("new-contrasts", round, body={}, status=400))
    body = FEW | WARP | {"contrasts": ["zzNobody vs " + CONTROL, f"{CASE} vs {CONTROL}"]}
    started = by.post("new-contrasts", round, body=body)
    assert (started["estimate"]["fits"], len(started["estimate"]["not_run"])) == (4, 1)
    drain()
    [row] = by.get("analysis", started["id"])["analysis"]["report"]["artifacts"]["rows"]
    by.post("contrast-classifier", started["id"], body={"row": 2}, status=400)
    alone = by.post("contrast-classifier", started["id"], body={"row": 1})["id"]
    drain()
    report = by.get("analysis", alone)["analysis"]["report"]
    assert row["summary"].items() <= report["summary"].items()
    assert "Freeze a model" in page(world, by, "analysis", alone)

    upload(world.coordinator, gcms.library().replace("Simulated compound", ODD).encode())
    found = by.post("identify-compounds", started["id"])["id"]
    assert found in press(world, "identify-compounds", started["id"], row=1)
    drain()
    made = world.monitor.get("compounds", found)["identification"]
    assert made["report"], made["job"]
    # The world collects its cases first.
    assert any("collection date" in note for note in made["report"]["notes"])
    peaks = made["report"]["artifacts"]["peaks"]
    changes = {peak["match"]: peak["change"] for peak in peaks}
    assert [changes[f"{ODD} {name}"] for name in "DIO"] == ["Increase", "Decrease", "Increase"]
    [of_vip] = [t["rows"] for t in report["tables"] if t["title"] == "The highest peaks of VIP"]
    assert [f"s_{peak['second']:.2f}" for peak in peaks] == [r[1] for r in of_vip[: len(peaks)]]
    assert found in page(world, world.monitor, "analysis", started["id"])
    assert "<b>Simulated" not in page(world, world.monitor, "compounds", found)
    again = msp.read(world.monitor.get("export-compounds", found), "spectra.msp")
    assert [*zip(again.mz, again.intensity, strict=True)] == [
        tuple(pair) for peak in peaks for pair in peak["spectrum"]
    ]
    assert "/compounds/" in press(world, "identify-compounds", alone)
    assert "/analyses/" in press(world, "contrast-classifier", started["id"], row=1)
    withdraw(world)
    assert "withdrawn consent" in str(by.get("export-compounds", found, status=400))
