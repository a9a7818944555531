"""From a classifier on one cohort to a verdict on another, through the API."""

import hashlib
import json

import numpy as np
import pytest
from click.testing import CliRunner
from django.db import Error, transaction
from sklearn.metrics import roc_auc_score

from apps.analyses.models import FrozenModel
from biomarker_portal.cli import main
from biomarker_science.learning import frozen_file
from tests.apps.test_withdrawal_in_analyses import withdraw
from tests.core.drain import drain
from tests.world import CASE, CONTROL

GROUPS = {"case": [CASE], "control": [CONTROL]}
AIMS = {**GROUPS, "min_sensitivity": 0.2, "min_specificity": 0.2}
ANALYTES = [{"name": name, "unit": "ng/mL", "threshold": 11} for name in "abc"]


def level(barcode):
    """Simulated. The first half of each cohort of 16 are cases, and higher in a and b."""
    number = int(barcode[-3:])
    shift = np.array([2, 1, 0]) * (number % 100 <= 8)
    return (np.random.default_rng(number).normal(10, 1, 3) + shift).round(3)


def report_results(world, lab, by, only=slice(None), off=()):
    """The samples `off` come out far on the other side at this lab."""
    labels = sorted(
        world.repository.rows("labels", world.round, lab=lab), key=lambda r: r["barcode"]
    )
    rows = [
        [row["label"], *([1, 1, 10] if row["barcode"] in off else level(row["barcode"]))]
        for row in labels[only]
    ]
    text = "\n".join(",".join(map(str, row)) for row in [["code", *"abc"], *rows])
    world.confirm(world.upload(text, "results.csv", by), by)


def freeze(world, analysis=None, **body):
    started = world.statistician.post("freeze", analysis or world.classifier, body=body)
    drain()
    model = world.monitor.get("model", started["id"])["model"]
    assert model["hash"], model["job"]
    return model


def classify(world, **more):
    body = {**GROUPS, "model": ["pls_da"], "splits": 3, "permutations": 0, **more}
    started = world.statistician.post("new-classifier", world.training, body=body)
    drain()
    return started["id"]


def second_cohort(world, assay="Panel"):
    world.enrol(8, 8, first=101).coordinator.post("cohorts", body={"name": "New"})
    moved = [{"participant": f"zzP{n}", "cohort": "New"} for n in range(101, 117)]
    world.data_manager.patch("participants", body=moved)
    return world.open_round("Second", assay=assay, cohort="New").randomize(qc_percent=100)


def train(world):
    world.assay = world.coordinator.post("assays", body={"name": "Panel", "kind": "general"})["id"]
    world.coordinator.patch("assay", world.assay, body={"analytes": ANALYTES})
    world.enrol(8, 8).open_round(assay="Panel").randomize(qc_percent=0)
    ages = [{"participant": f"zzP{n:03d}", "age": 50 + n * 7 % 11} for n in range(1, 17)]
    world.data_manager.patch("participants", body=ages)
    report_results(world, "Main", world.lab)
    world.training = world.lock().unblind().round
    world.classifier = classify(world)
    return world


@pytest.fixture
def trained(world):
    return train(world)


def score(world, model, reader):
    world.statistician.post("model-agreement", world.round, body={"frozen": model["hash"]})
    drain()
    found = reader.get("model-agreement", world.round)["models"]
    return next(part for part in found if part["name"].startswith(f"Model {model['number']}"))


def test_a_model_is_scored_blind_then_gives_the_verdict(trained, tmp_path):
    model = freeze(trained, label="zzlabel")
    world, center = second_cohort(trained), trained.statistician
    content = center.page("export-model", model["id"]).content
    assert hashlib.sha256(content).hexdigest() == model["hash"]
    assert b"zzp0" not in content.lower()
    analysed = center.get("analysis", world.classifier)["analysis"]["report"]["summary"]
    assert model["card"]["summary"]["auc"] == pytest.approx(analysed["auc"])
    for change in (lambda rows: rows.update(threshold=0), lambda rows: rows.delete()):
        with pytest.raises(Error), transaction.atomic():
            change(FrozenModel.objects.all())

    loaded = frozen_file.load(content.decode())
    scores = loaded.predict(np.array([level(str(n)) for n in range(101, 117)]))
    positive, surest = scores > loaded.threshold, f"zzSu{101 + scores.argmax()}"
    report_results(world, "Main", world.lab)
    assert score(world, model, center)["report"] is None
    report_results(world, "Check", world.other_lab, slice(14), off=[surest])
    blind = score(world, model, center)["report"]
    assert (blind["summary"]["compared"], blind["tables"][0]["rows"][0][2]) == (14, 13)
    assert set(blind["summary"]) <= {
        "pairs",
        "compared",
        "agreement",
        "agreement_min",
        "agreement_max",
    }
    assert (len(blind["tables"]), blind["figures"], blind["artifacts"]) == (1, [], {})
    [bench] = world.qc_reviewer.get("model-agreement", world.round)["models"]
    assert "kappa" in bench["report"]["summary"]
    told = json.dumps(bench) + world.qc_reviewer.page("model-agreement", world.round).text
    secrets = ["zzlabel", "zzP0", "zzP1", CASE, CONTROL, model["hash"], model["id"], "AUC"]
    assert [secret for secret in secrets if secret in told] == []

    report_results(world, "Check", world.other_lab, slice(14, None))
    too_soon = score(world, model, center)
    assert "could single them out" in too_soon["job"]["error"]
    assert too_soon["report"] == blind

    plan = center.post("plan", world.round, body={"frozen": model["hash"], **AIMS})
    assert (plan["settings"]["frozen"], plan["settings"]["threshold"]) == (
        model["hash"],
        loaded.threshold,
    )
    assert model["hash"] in center.page("plan", world.round).text
    parts = center.get("report", world.lock().unblind().round)["parts"]
    parts = {part["analysis"]["name"]: part["analysis"] for part in parts}
    assert all(part["report"] for part in parts.values())
    verdict, validation = (parts[name]["report"] for name in ("verdict", "validation"))
    cells = verdict["summary"]["tp"], verdict["summary"]["fp"]
    assert cells == (positive[:8].sum(), positive[8:].sum())
    main_lab, check = validation["artifacts"]["labs"]
    assert main_lab["auc"] == pytest.approx(roc_auc_score(np.arange(16) < 8, scores))
    asked = center.post("new-validation", world.round, body={"frozen": model["hash"], **GROUPS})
    assert asked["settings"]["primary_lab"] == "Main"
    drain()
    assert (check["lab"], check["tp"]) == ("Check", main_lab["tp"] - 1)
    [opened] = center.get("model-agreement", world.round)["models"]
    assert (opened["report"]["summary"]["samples"], "kappa" in opened["report"]["summary"]) == (
        16,
        True,
    )
    assert b"Validation of a frozen model" in center.get("study-report", world.round)
    for name in ("verdict", "validation"):
        path = tmp_path / f"{name}.zip"
        path.write_bytes(center.get("export-analysis", parts[name]["id"], export="bundle"))
        again = CliRunner().invoke(main, ["analyze", name, str(path), "--json"])
        assert (again.exit_code, "is the same as" in again.stdout) == (0, True), again.stderr

    withdraw(world)
    assert center.get("model", model["id"])["withdrawn"] == 1
    for card in (
        center.page("model", model["id"]).content,
        center.get("export-model", model["id"], export="html"),
    ):
        assert b"since withdrawn consent: 1." in card
    assert "withdrawn consent" in center.refusal("freeze", world.classifier)


def test_what_a_blind_round_refuses(trained):
    by, models = trained.statistician, [freeze(trained) for _ in range(5)]
    clinical = freeze(trained, classify(trained, covariates=["age"]), parent=models[0]["hash"])
    assert (clinical["covariates"], clinical["parent"]) == (["age"], models[0]["hash"])
    world = second_cohort(trained)

    def refusal(route, model, **more):
        return by.refusal(route, world.round, body={"frozen": model["hash"], **more})

    assert "only at unblinding" in refusal("model-agreement", clinical)
    assert not score(world, models[3], by)["report"]  # so it takes no place
    report_results(world, "Main", world.lab)
    report_results(world, "Check", world.other_lab)
    for model in [*models[:3], models[0]]:
        assert score(world, model, by)["report"]
    assert "no more may" in refusal("model-agreement", models[3])
    assert "this study's frozen models" in refusal("plan", {"hash": "0" * 64}, **AIMS)
    assert "brings its own" in refusal("plan", models[0], **AIMS, threshold=0.1)

    def plan(model):
        by.post("plan", world.round, body={"frozen": model["hash"], "reason": "Better", **AIMS})

    plan(models[3])
    assert score(world, models[3], by)["report"]
    plan(models[4])
    assert "once the round is locked" in refusal("model-agreement", models[4])
    plan(clinical)
    locking = world.coordinator.refusal("lock", world.round, body={"accept_gaps": True})
    assert "needs age, which no visit" in locking
    plan(models[4])
    assert score(world.lock(), models[4], by)["report"]


def test_nobody_from_training_and_no_other_assay_validates_a_model(trained):
    world, by = trained, trained.statistician
    body = {"frozen": freeze(trained)["hash"], **AIMS}
    own_round = by.refusal("new-validation", world.round, body={"frozen": body["frozen"], **GROUPS})
    assert "trained on 16 participants" in own_round

    # The plan comes first, and the people are taken into the round after it.
    by.post("plan", world.open_round("Again", assay="Panel").round, body=body)
    world.randomize(qc_percent=0)
    locking = world.coordinator.refusal("lock", world.round, body={"accept_gaps": True})
    assert "trained on 16 participants" in locking

    assert "runs MSA" in by.refusal("plan", world.open_round("Other").round, body=body)
    a, b, c = ANALYTES
    for analytes, cause in [
        ([a, b], "needs c, which Panel, version 3 does not give"),
        ([a, b, c | {"unit": "µg/mL"}], "limits of c differ"),
    ]:
        world.coordinator.patch("assay", world.assay, body={"analytes": analytes})
        assert cause in by.refusal("plan", world.open_round(cause, assay="Panel").round, body=body)
    world.coordinator.patch("assay", world.assay, body={"analytes": [a, b, c | {"threshold": 5}]})
    by.post("plan", world.open_round("Harmless", assay="Panel").round, body=body)
    assert "this round runs version 5" in by.page("plan", world.round).text


def test_a_model_of_msa_calls_scores_a_blind_round(world):
    world.training = world.enrol(8, 8).open_round().randomize().run_labs().lock().unblind().round
    model = freeze(world, classify(world))
    loaded = frozen_file.load(world.monitor.page("export-model", model["id"]).text)
    assert (loaded.needs, loaded.blank_is_zero, loaded.covariates) == (["loh_count"], True, [])
    found = score(second_cohort(world, "MSA").run_labs(), model, world.monitor)
    assert found["report"]["summary"]["compared"] >= 12, found["job"]
