from dataclasses import replace

from tests.core.drain import drain
from tests.world import CONTROL, PASSWORD


def scores(world, by):
    found = by.get("round", world.round)["qualifications"]
    return {row["lab"]: (row["concordant"], row["samples"], row["passed"]) for row in found}


def test_a_lab_gets_a_studys_tubes_only_after_passing_on_known_samples(world):
    world.coordinator.patch("study", body={"require_qualification": True})
    real = world.enrol(5, 5).open_round("Real").randomize().round
    world.repository.post("aliquoting", real, body={"volume_ml": 0.1})
    assert "has not qualified" in world.repository.refusal("shipments", real, body={"lab": "Main"})
    assert "has to qualify" in world.coordinator.page("study").text

    # Every case is plainly positive and every control plainly negative; Check runs only eight.
    markers = world.coordinator.get("assay", world.assay)["latest"]["settings"]["markers"]
    wide = [marker | {"lower": 0.4, "upper": 2.5} for marker in markers]
    world.coordinator.patch("assay", world.assay, body={"markers": wide})
    case = replace(world.truth["zzSu001"], tumour_fraction=0.8)
    clear = {True: case, False: world.truth["zzSu006"]}
    world.truth = {barcode: clear[int(barcode[4:]) <= 5] for barcode in world.truth}
    world.open_round("Known", pass_mark=90).randomize(qc_percent=100).ship()
    assert "has to qualify, in the round Known" in world.coordinator.page("study").text
    world.confirm(world.upload(world.export()))
    world.confirm(
        world.upload(world.export("Check", slice(8)), by=world.other_lab), world.other_lab
    )
    assert scores(world.lock(), world.monitor) == {}
    world.unblind()
    assert scores(world, world.monitor) == {"Main": (10, 10, True), "Check": (8, 10, False)}
    assert list(scores(world, world.lab)) == ["Main"]
    passed, failed = "Main passed, with 10 of 10", "Check did not pass, with 8 of 10"
    for route in ("report", "study-report"):
        report = world.coordinator.page(route, world.round).text
        assert passed in report
        assert failed in report
    home = world.lab.page("study").text
    assert passed in home
    assert failed not in home
    world.repository.post("shipments", real, body={"lab": "Main"})
    assert "has not qualified" in world.repository.refusal("shipments", real, body={"lab": "Check"})

    world.data_manager.patch(
        "visits", body={"participant": "zzP002", "visit": "zzbaseline", "outcome": CONTROL}
    )
    amendment = world.data_manager.post("amendments", world.round, body={"reason": "Wrong answer"})
    world.coordinator.post("approve-amendment", amendment["id"], body={"password": PASSWORD})
    drain()
    assert scores(world, world.monitor)["Main"] == (9, 10, True)
