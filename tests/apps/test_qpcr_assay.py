"""A qPCR panel at the bench, through the API and the pages."""

import numpy as np
import pytest

from apps.assays import reading
from apps.randomization.models import Round
from biomarker_science.simulate import qpcr as sim
from tests.core.drain import drain
from tests.qpcr_world import QpcrWorld
from tests.world import file

pytestmark = pytest.mark.django_db
SCORE, MARKER = "targets_detected", "hsa-miR-378a-3p"


def results(world, code):
    return {row["analyte"]: row for row in world.lab.rows("results", world.round, search=code)}


def page(person, *route, **query):
    response = person.page(*route, **query)
    assert response.status_code == 200, route
    return response.content.decode()


def test_controls_repeats_and_haemolysis():
    world = QpcrWorld().enrol().open_round().randomize()
    world.spoil("zzS001", lost=5).spoil("zzS002", red_cells=0.3)
    lab, round = world.lab, world.round
    codes = [tube["code"] for tube in world.sheet()]
    files = world.files(only=slice(10))
    files |= world.files(only=slice(10, None), name="zzdirty", contaminated={MARKER: 30})
    upload = world.send(files)
    assert f"{MARKER} (Cq 30.0" in page(lab, "upload", upload)
    world.confirm(upload)
    assert {r["code"]: r["status"] for r in lab.rows("repeats", round)} == {
        codes[0]: "failed",
        codes[10]: "usable",
        codes[11]: "usable",
    }
    failed = [name for name, r in results(world, codes[10]).items() if r["status"] == "failed"]
    assert failed == [MARKER]
    assert results(world, codes[1])[SCORE]["flags"] == "Haemolysed, by its miRNAs"

    dirty = lab.get("upload", upload)["runs"][1]["id"]
    assert "Failed: Too close to its no-template control" in page(lab, "run-wells", dirty)
    assert sum(well["failed"] for well in lab.get("run-wells", dirty)["wells"]) == 4
    assert world.coordinator.page("run-wells", dirty).status_code in (403, 404)
    aliquot = results(world, codes[10])[SCORE]["aliquot"]
    assert lab.url("run-wells", dirty) in page(lab, "aliquot", aliquot)
    grid = page(lab, "calls", round, analyte="miR-21-")
    assert "Targets 1 to 2 of 2" in grid
    assert MARKER not in grid

    wells = [sim.Well(codes[10], MARKER, cq) for cq in (28, 28.5)]
    again = world.send({"again.txt": sim.quantstudio(wells + sim.ntcs([MARKER]), size=96)})
    assert [r["analytes"] for r in lab.get("upload", again)["review"]["reruns"]] == [[MARKER]]
    world.confirm(again, other_reruns="last")
    assert results(world, codes[10])[MARKER]["value"] == 28.25
    assert codes[10] not in [r["code"] for r in lab.rows("repeats", round)]

    for row in (f"{codes[2]},-9", "AAAA-AAAA,0.1"):
        body = {"rows": file("a.csv", f"Monday\nCode,A414\n{codes[3]},0.1\n\n{row}\n")}
        assert "row 5" in lab.refusal("absorbances", round, body=body)
    table = f"Code,A414,A385\n{codes[2]},0.5,0.2\n{codes[3]},0.1,0.08\n{codes[4]},,"
    assert lab.post("absorbances", round, body={"rows": file("a.csv", table)})["saved"] == 4
    assert "Keep one" in lab.refusal(
        "absorbances", round, body={"rows": [{"code": codes[2], "a414": 1}] * 2}
    )
    drain()
    red, clear = results(world, codes[2]), results(world, codes[3])
    assert red["hs_score"]["value"] == pytest.approx(0.3 + 0.16 * 0.2)
    assert (red[SCORE]["flags"], clear[SCORE]["flags"]) == ("Haemolysed, by its absorbance", "")
    assert "Haemolysis score" in page(lab, "absorbances", round)

    aliquot = red[SCORE]["aliquot"]
    aside = {"analyte": MARKER, "status": "failed", "reason": "A bubble"}
    lab.post("settle-call", aliquot, body=aside)
    assert results(world, codes[2])[SCORE]["value"] == red[SCORE]["value"] - 1

    by = world.coordinator
    by.patch("assay", world.assay, body={"detection_limit": 30})
    assert "Bench totals" in by.refusal("recalls", round, body={"version": 3, "reason": "Stricter"})
    looser = {"detection_limit": 35, "a414": 1, "hs_score": 1, "references": [sim.REFERENCES[0]]}
    by.patch("assay", world.assay, body=looser)
    recall = by.post("recalls", round, body={"version": 4, "reason": "Another path length"})
    drain()
    assert "Reference targets" in page(by, "recall", recall["id"])
    assert results(world, codes[2])[SCORE]["flags"] == "Some targets failed"
    world.lock()


def test_a_panel_from_exports_and_a_plate_map_that_comes_late():
    world, rng = QpcrWorld(size=0, spike_ins=[], spike_in_limits=[]), np.random.default_rng(0)
    by, mirnas = world.coordinator, sim.panel(2)
    [card] = sim.exports([("x", sim.plasma(mirnas, rng))], mirnas, rng, cards=True).values()
    by.post("add-targets", world.assay, body={"files": [file("card.txt", card)]})
    assert "cel-miR-39-3p" in page(by, "assay", world.assay)
    world.enrol().open_round().randomize()
    lab, code = world.lab, world.sheet()[0]["code"]
    assert "Name its reference targets" in page(by, "study")
    assert "Declare discovery" in page(world.statistician, "study")

    def export(cp):
        rows = [f"True\t255\tA{n}\tSample {n}\t{c}\t\t0\t" for n, c in ((1, cp), (2, cp + 0.5))]
        header = "Include\tColor\tPos\tName\tCp\tConcentration\tStandard\tStatus"
        return "\n".join(["Experiment: run  Selected Filter: FAM (465-510)", header, *rows, ""])

    def plan(target):
        return f"Well,Sample,Target\nA1,{code},{target}\nA2,{code},{target}\n"

    first, second = mirnas
    upload = world.send({"lc1.txt": export(25)})
    [run] = lab.get("upload", upload)["runs"]
    assert "Add its plate map" in run["reason"]
    assert lab.url("add-run-map", run["id"]) in page(lab, "upload", upload)
    lab.post("add-run-map", run["id"], body={"file": file("map.csv", plan(first))})
    drain()
    world.confirm(upload)
    assert results(world, code)[SCORE]["status"] == "incomplete"
    late = {"file": file("map.csv", plan(second))}
    assert "confirmed" in lab.refusal("add-run-map", run["id"], body=late)

    files = {"lc2.txt": export(30), "lc2 plate map.csv": plan(second), "lc3.txt": export(31)}
    upload = world.send(files)
    assert [r["state"] for r in lab.get("upload", upload)["runs"]] == ["pending", "unreadable"]
    world.confirm(upload)
    values = {name: row["value"] for name, row in results(world, code).items()}
    assert values == {SCORE: 2, first: 25.25, second: 30.25}


def test_a_control_on_both_cards_comes_from_the_first_card_in_either_order():
    cards = {"A": ["miR-1", "miR-1#", "U6"], "B": ["miR-2-3p", "miR-2-5p", "U6"]}
    world = QpcrWorld(targets=[*cards["A"], *cards["B"]], spike_ins=[], spike_in_limits=[])
    one, two, *_ = (tube["code"] for tube in world.enrol().open_round().randomize().sheet())

    def send(*runs):
        rows = [f"{card},{code},{t},{cq}" for code, card, cq in runs for t in cards[card]]
        return world.send({"cards.csv": "\n".join(["Plate,Sample,Target,Cq", *rows, ""])})

    world.confirm(send((one, "B", 30)))
    upload = send((one, "A", 20), (two, "A", 21), (two, "B", 31))
    assert "comes first in the panel: U6" in page(world.lab, "upload", upload)
    world.confirm(upload)
    assert [results(world, code)["U6"]["value"] for code in (one, two)] == [20, 21]
    again = world.lab.get("upload", send((one, "A", 22), (two, "B", 32)))["review"]
    assert sorted(len(rerun["analytes"]) for rerun in again["reruns"]) == [2, 3]


@pytest.mark.parametrize("confirmed_meanwhile", [False, True])
def test_a_control_that_only_the_sheet_names_costs_its_target_also_after_a_recall(
    confirmed_meanwhile, monkeypatch
):
    world = QpcrWorld(targets=["miR-1", "miR-2"], spike_ins=[], spike_in_limits=[])
    code = world.enrol(3, 3).open_round(open=True).randomize().sheet()[0]["code"]
    table = f"Sample,Target,Cq\n{code},miR-1,28\n{code},miR-2,24\ntube 9,miR-1,30\n"
    sheet = file("sheet.csv", "Sample,Role\ntube 9,negative_control\n")
    upload, by = world.send({"plate.csv": table}, sheet=sheet), world.coordinator
    by.patch("assay", world.assay, body={"detection_limit": 34})
    round = Round.objects.get(pk=world.round)
    unconfirmed = reading.read_ahead(round, round.assay_version.assay.latest.method)
    world.confirm(upload)
    expected = {SCORE: 1, "miR-1": None, "miR-2": 24}
    assert {name: row["value"] for name, row in results(world, code).items()} == expected
    if confirmed_meanwhile:
        monkeypatch.setattr(reading, "read_ahead", lambda *_: unconfirmed)
    by.post("recalls", world.round, body={"version": 3, "reason": "Stricter"})
    drain()
    assert by.rows("recalls", world.round)[0]["state"] == "done"
    assert {name: row["value"] for name, row in results(world, code).items()} == expected
