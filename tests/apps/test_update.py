"""From a frozen model, through its update on a second round, to its child."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

from apps.analyses.models import FrozenModel
from biomarker_portal.cli import main
from biomarker_science.learning import frozen_file
from tests.apps.test_frozen import GROUPS, freeze, level, report_results, second_cohort, train
from tests.core.drain import drain


def test_an_update_is_frozen_with_one_click_and_knows_both_rounds(world, tmp_path):
    parent, other = freeze(train(world)), freeze(world, label="Other")
    center = second_cohort(world).statistician
    report_results(world, "Main", world.lab)
    report_results(world, "Check", world.other_lab)
    world.lock().unblind()
    body = {**GROUPS, "frozen": parent["hash"], "method": "intercept", "resamples": 200}
    assert "trained on 16" in str(center.post("new-update", world.training, body=body, status=400))
    assert b"Existing model" in center.page("new-update", world.round).content
    body |= {"existing_model": other["hash"]}
    started = center.post("new-update", world.round, body=body)["id"]
    drain()
    report = center.get("analysis", started)["analysis"]["report"]
    loaded = frozen_file.load(center.page("export-model", parent["id"]).content.decode())
    scores = loaded.predict(np.array([level(str(n)) for n in range(101, 117)]))
    assert report["summary"]["auc"] == pytest.approx(roc_auc_score(np.arange(16) < 8, scores))
    assert "follows from the others" in " ".join(report["notes"])
    (bundle := tmp_path / "b.zip").write_bytes(
        center.page("export-analysis", started, export="bundle").content
    )
    again = json.loads(
        CliRunner().invoke(main, ["analyze", "update", str(bundle), "--json"]).stdout
    )
    for part in ("answer", "summary", "tables", "figures", "artifacts"):
        assert again[part] == report[part], part

    page = center.page("analysis", started).content.decode()
    [target] = re.findall(r'<form method="post" action="([^"]+/freeze/)"', page)
    assert center.client.post(target).status_code == 302
    drain()
    child = FrozenModel.objects.get(analysis=started)
    assert (child.parent.file_id, child.learner) == (parent["hash"], "pls_da")
    assert b"apparent" in center.page("model", child.pk).content
    assert b"Model 3" in center.page("models").content
    for round in (world.training, world.round):
        refused = center.post(
            "new-validation", round, body={**GROUPS, "frozen": child.file_id}, status=400
        )
        assert "trained on 16" in str(refused)
