"""A frozen model's diagnostics on simulated spectra, from the blind round to an amendment."""

import json

import pytest
from click.testing import CliRunner

from biomarker_portal.cli import main
from biomarker_science.simulate import seldi
from tests.apps.test_frozen import GROUPS, freeze, report_results, score, second_cohort, train
from tests.apps.test_withdrawal_in_analyses import withdraw
from tests.core.drain import drain
from tests.trace_world import SeldiWorld
from tests.world import CASE, CONTROL, PASSWORD

pytestmark = pytest.mark.django_db


def finished(world, route, round, **body):
    started = world.statistician.post(route, round, body=body)
    drain()
    analysis = world.monitor.get("analysis", started["id"])["analysis"]
    assert analysis["report"], analysis["job"]
    return analysis


def two_models(people=8):
    world = SeldiWorld().enrol(people, people).open_round().randomize().deliver()
    world.training = world.run_labs(references=False).lock().unblind().round
    body = {**GROUPS, "model": ["boosted_logistic", "pls_da"], "splits": 2, "permutations": 0}
    world.classifier = finished(world, "new-classifier", world.training, **body)["id"]
    models = [freeze(world, model=name, label="zzlabel") for name in body["model"]]
    world.enrol(first=101, cohort="zzLater").open_round("Second", cohort="zzLater")
    return world.randomize(qc_percent=100).deliver().run_labs(references=False), models


def is_planted(mass):
    return any(abs(mass / planted - 1) < 0.004 for planted in seldi.DISEASE_MASSES)


def test_a_models_diagnostics_keep_the_blind_and_then_find_the_planted_peaks(tmp_path):
    world, models = two_models()
    for model in models:
        score(world, model, world.monitor)
    [blind] = world.monitor.get("model-matrix", world.round)["matrices"]
    [matrix] = blind["tables"]
    assert "(" not in json.dumps([matrix["rows"], blind["answer"]])
    [bench] = world.qc_reviewer.get("model-matrix", world.round)["matrices"]
    assert "(" in bench["tables"][0]["rows"][0][2]
    told = world.qc_reviewer.page("model-matrix", world.round).text
    assert [word for word in ("zzlabel", "zzP0", "zzP1", CASE, CONTROL) if word in told] == []

    world.lock().unblind()
    for model in models:
        maps = finished(world, "new-heat-maps", world.round, frozen=model["hash"], best_peaks=1)
        assert is_planted(*maps["report"]["artifacts"]["masses"])
        rows = [[len(band["z"]) for band in f["plotly"]["data"]] for f in maps["report"]["figures"]]
        assert rows == [[8, 8], [6, 6]]
    errors = finished(world, "new-peak-errors", world.round, frozen=model["hash"], best_peaks=5)
    by_lab = errors["report"]["tables"][0]["rows"]
    assert [row[:3] for row in by_lab] == [["Check", 6, 6], ["Main", 6, 6]]
    by_peak = errors["report"]["tables"][2]["rows"]
    held = [row[-1] for row in by_peak if is_planted(float(row[0].removeprefix("mz_")))]
    assert set(held) == {2}

    bundle = tmp_path / "errors.zip"
    bundle.write_bytes(world.monitor.get("export-analysis", errors["id"], export="bundle"))
    again = CliRunner().invoke(main, ["analyze", "peak_errors", str(bundle), "--json"])
    assert again.exit_code == 0, again.stderr
    first, second = world.monitor.get("model-diagnostics", model["id"])["rounds"]
    assert (first["is_training"], first["heat_maps"]) == (True, None)
    assert second["peak_errors"]["answer"] == errors["report"]["answer"]
    assert second["heat_maps"]["id"] == maps["id"]
    assert not second["peak_errors"]["is_stale"]

    for route in ("new-heat-maps", "new-peak-errors"):
        assert model["hash"] in world.statistician.page(route, world.round).text
    center, body = world.statistician, {"frozen": model["hash"]}
    assert "does not hold" in center.refusal(
        "export-analysis", maps["id"], method="get", export="bundle"
    )
    assert "another round" in center.refusal("new-peak-errors", world.training, body=body)
    withdraw(world)
    assert "withdrawn consent" in center.refusal("new-peak-errors", world.round, body=body)
    amendment = world.data_manager.post("amendments", world.training, body={"reason": "Withdrawal"})
    world.coordinator.post("approve-amendment", amendment["id"], body={"password": PASSWORD})
    assert world.monitor.get("analysis", errors["id"])["is_stale"]
    anew = finished(world, "new-peak-errors", world.round, **body)
    assert "7 cases and 8 controls" in anew["report"]["methods"]

    # No agreement from before an amendment is shown, not even while the round is scored again.
    body = {"reason": "Mixed up", "withdraw_codes": [world.sheet()[0]["code"]]}
    amendment = world.data_manager.post("amendments", world.round, body=body)
    world.coordinator.post("approve-amendment", amendment["id"], body={"password": PASSWORD})
    scored = world.monitor.get("model-agreement", world.round)["models"]
    assert [part["report"] for part in scored] == [None, None]


def test_the_markers_of_an_assay_with_no_spectra_are_followed_too(world):
    model = freeze(train(world))
    report_results(second_cohort(world), "Main", world.lab)
    world.lock().unblind()
    report = finished(world, "new-peak-errors", world.round, frozen=model["hash"])["report"]
    by_peak = {row[0].split()[0]: row for row in report["tables"][-1]["rows"]}
    assert by_peak["a"][1] == "above"
    assert by_peak["a"][-1] == 1
    assert set(by_peak) <= set(model["features"])
    assert "Check is left out" in " ".join(report["notes"])
    refused = world.statistician.refusal("new-heat-maps", world.round, body={"around": [7776]})
    assert "gives none" in refused
