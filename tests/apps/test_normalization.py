"""From Cq values to a verdict on a smaller card."""

import pytest
from sklearn.metrics import roc_auc_score

from biomarker_science.learning import frozen_file
from biomarker_science.simulate import qpcr
from tests.apps.test_features import (
    QUICK,
    analyse,
    assert_runs_again,
    download,
    standard,
    table,
)
from tests.apps.test_frozen import AIMS, GROUPS, freeze, score
from tests.qpcr_world import QpcrWorld
from tests.world import CASE

BY_REFERENCES = {"reference_mirnas": qpcr.REFERENCES}


def by_hand(world, names):
    rows = table(world).query("lab == 'Main'")
    reference = rows[qpcr.REFERENCES].mean(axis=1).to_numpy()[:, None]
    return rows["outcome"] == CASE, reference - rows[names].to_numpy()


@pytest.mark.django_db
def test_cq_values_go_from_training_to_a_verdict_on_a_smaller_card(tmp_path):
    world = QpcrWorld(size=48, haemolysis_affected=qpcr.AFFECTED)
    world.enrol(effect=2).open_round().randomize().deliver().run_labs().lock().unblind()
    parts = standard(world)
    assert [part["name"] for part in parts] == ["bias", "explore"]
    assert "global mean" in " ".join(parts[1]["report"]["notes"])

    accuracy = analyse(world, "accuracy", **GROUPS, **BY_REFERENCES, marker="miR-21-5p")
    assert accuracy["report"], accuracy["job"]
    case, values = by_hand(world, ["hsa-miR-21-5p"])
    assert accuracy["report"]["summary"]["auc"] == pytest.approx(roc_auc_score(case, values))
    assert_runs_again(world, accuracy, tmp_path)
    unknown = {**QUICK, "reference_mirnas": ["miR-0"]}
    assert "has no miR-0" in world.statistician.refusal("new-classifier", world.round, body=unknown)

    quick = {**QUICK, "model": ["pls_da"]}
    whole = analyse(world, "classifier", **quick)
    assert whole["report"], whole["job"]
    assert not set(qpcr.AFFECTED) & set(whole["report"]["artifacts"]["features"])
    of_whole = freeze(world, whole["id"])
    few = analyse(world, "classifier", **quick, **BY_REFERENCES, features=qpcr.MARKERS[:3])
    model = freeze(world, few["id"])

    world.panel = qpcr.panel(6)
    card = world.coordinator.post("assays", body={"name": "Card", "kind": "qpcr"})["id"]
    own = qpcr.settings(world.panel) | {"references": qpcr.REFERENCES}
    world.coordinator.patch("assay", card, body=own)
    world.enrol(5, 5, first=101, cohort="zzLater", effect=2)
    world.open_round("Second", cohort="zzLater", assay="Card")
    world.randomize(qc_percent=100).deliver().run_labs()
    assert world.monitor.get("agreement", world.round)["report"] is None
    refused = world.statistician.refusal(
        "plan", world.round, body={**AIMS, "frozen": of_whole["hash"]}
    )
    assert "Run the whole panel" in refused
    assert score(world, model, world.monitor)["report"]
    world.statistician.post("plan", world.round, body={**AIMS, "frozen": model["hash"]})
    world.lock().unblind()
    parts = {part["name"]: part for part in standard(world)}
    assert list(parts) == ["verdict", "validation", "bias", "explore"]

    frozen = frozen_file.load(download(world, "export-model", model["id"]).decode())
    case, values = by_hand(world, frozen.features)
    scores = frozen.predict(values)
    assert parts["validation"]["report"]["summary"]["auc"] == pytest.approx(
        roc_auc_score(case, scores)
    )
    called = scores[case] > frozen.threshold
    assert parts["verdict"]["report"]["summary"]["sensitivity"] == called.mean()
    assert_runs_again(world, parts["validation"], tmp_path)
    agreement = analyse(world, "agreement", marker="hsa-miR-21-5p")
    assert agreement["report"], agreement["job"]
    assert_runs_again(world, agreement, tmp_path)
