"""From spectra to a verdict: the feature step in analyses, frozen models and downloads."""

import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

from apps.analyses import step_report
from apps.analyses.models import Analysis, FeatureTable
from apps.assays import traces
from apps.randomization.models import Round
from biomarker_portal.cli import main
from biomarker_science.learning import frozen_file
from biomarker_science.seldi.features import STEP
from tests.apps.test_frozen import AIMS, GROUPS, freeze, score
from tests.apps.test_withdrawal_in_analyses import withdraw
from tests.core.drain import drain
from tests.trace_world import GcmsWorld, SeldiWorld
from tests.world import CASE

QUICK = {**GROUPS, "splits": 2, "permutations": 0}
TWICE = {"layout": "chip_8", "replicates": 2}


def analyse(world, name, **body):
    started = world.statistician.post(f"new-{name}", world.round, body=body)
    drain()
    return world.statistician.get("analysis", started["id"])["analysis"]


def download(world, route, of, **query):
    reply = world.statistician.page(route, of, **query)
    assert reply.status_code == 200, reply.content
    return reply.getvalue()


def table(world):
    return pd.read_csv(io.BytesIO(download(world, "dataset", world.round)))


def standard(world):
    parts = [part["analysis"] for part in world.statistician.get("report", world.round)["parts"]]
    assert all(part["report"] for part in parts), [part["job"] for part in parts]
    return parts


def assert_runs_again(world, analysis, folder):
    path = folder / f"{analysis['id']}.zip"
    path.write_bytes(download(world, "export-analysis", analysis["id"], export="bundle"))
    ran = CliRunner().invoke(main, ["analyze", analysis["name"], str(path)])
    assert ran.exit_code == 0, ran.stderr
    assert "is the same as in the bundle" in " ".join(ran.output.split())


@pytest.mark.django_db
def test_spectra_go_from_training_to_a_verdict(tmp_path):
    world = SeldiWorld().enrol(6, 6).open_round().randomize(**TWICE).deliver()
    files = world.files(xml=False, references=False)
    lost = world.sheet()[0]["code"]
    world.confirm(world.send({name: file for name, file in files.items() if lost not in name}))
    world.lock().unblind()
    assert [part["name"] for part in standard(world)] == ["bias", "explore"]
    # Had they started together, each would have fitted the step.
    assert Analysis.objects.get(name="explore").job.after == Analysis.objects.get(name="bias").job

    estimate = world.statistician.post("new-classifier", world.round, body=QUICK, dry_run="true")
    trained = analyse(world, "classifier", **QUICK)
    report, peaks = trained["report"], [n for n in table(world) if n.startswith("mz_")]
    assert report, trained["job"]
    assert FeatureTable.objects.count() == 1
    assert (estimate["estimate"]["features"], estimate["estimate"]["is_guess"]) == (
        len(peaks),
        False,
    )
    assert report["artifacts"]["features"] == peaks
    assert trained["settings"]["model"] == ["boosted_logistic"]
    assert trained["settings"]["peaks"] == "yasui"
    notes = " ".join(report["notes"])
    assert "once, without outcomes, in all 23 usable" in notes
    assert "no usable spectrum (No result from the lab)" in notes
    assert step_report.SECTION in {figure["section"] for figure in report["figures"]}
    assert_runs_again(world, trained, tmp_path)

    model = freeze(world, trained["id"])
    text = download(world, "export-model", model["id"]).decode()
    frozen = frozen_file.load(text)

    world.enrol(5, 5, first=101, cohort="zzLater").open_round("Second", cohort="zzLater")
    world.randomize(qc_percent=100, **TWICE).deliver().run_labs(xml=False, references=False)
    assert world.monitor.get("agreement", world.round)["report"] is None
    marker = {**AIMS, "marker": "spectrum", "threshold": 1}
    assert "frozen model" in world.statistician.refusal("plan", world.round, body=marker)
    assert score(world, freeze(world, trained["id"]), world.monitor)["report"]
    world.statistician.post("plan", world.round, body={**AIMS, "frozen": model["hash"]})
    assert "The median of their features" in world.monitor.page("plan", world.round).text
    world.lock().unblind()
    parts = {part["name"]: part for part in standard(world)}
    assert list(parts) == ["verdict", "validation", "bias", "explore"]
    assert parts["bias"]["settings"]["frozen"] == model["hash"]

    # The slow and obvious way: each code's own spectrum, then the median of a person's.
    round = Round.objects.get(pk=world.round)
    ids = dict(round.aliquots.values_list("code", "pk"))
    sheet = world.sheet()
    values = STEP.apply(frozen.steps[0].state, traces.of(round, [ids[r["code"]] for r in sheet])[1])
    people = pd.DataFrame(values).groupby([row["barcode"] for row in sheet]).median()
    is_case = np.array([world.outcomes[barcode] == CASE for barcode in people.index])
    scores = frozen.predict(people.to_numpy())
    assert parts["validation"]["report"]["summary"]["auc"] == pytest.approx(
        roc_auc_score(is_case, scores)
    )
    assert parts["verdict"]["report"]["summary"]["sensitivity"] == (scores[is_case] > 0).mean()
    assert_runs_again(world, parts["validation"], tmp_path)
    assert "Replicates: the median of their" in parts["verdict"]["report"]["methods"]
    whole = download(world, "study-report", world.round).decode()
    assert step_report.SECTION in whole
    assert "Agreement between labs on the calls of Model 1" in whole
    assert "of the 10 samples that both called" in whole

    # The round's own features may have the model's names, and are not its features.
    (tmp_path / "model.json").write_text(text)
    (tmp_path / "table.csv").write_bytes(download(world, "dataset", world.round))
    options = ["--set", f"frozen={tmp_path / 'model.json'}", "--set", f"case={CASE}"]
    ran = CliRunner().invoke(main, ["analyze", "validation", str(tmp_path / "table.csv"), *options])
    assert (ran.exit_code, "in the portal" in ran.output) == (2, True), ran.output

    given = {"peaks": "given", "masses": [5910, 7773]}
    accuracy = analyse(world, "accuracy", **GROUPS, **given, marker="7770", lab="Main")
    assert accuracy["report"], accuracy["job"]
    assert accuracy["settings"]["marker"] == "mz_7773.0"
    rows = table(world).query("lab == 'Main'")
    assert accuracy["report"]["summary"]["auc"] == pytest.approx(
        roc_auc_score(rows["outcome"] == CASE, rows["mz_7773.0"])
    )
    assert_runs_again(world, accuracy, tmp_path)
    agreement = analyse(world, "agreement", **given, marker="mz_5910.0")
    assert agreement["report"], agreement["job"]
    assert (
        "nearest is mz_7773.0"
        in analyse(world, "agreement", **given, marker="7000")["job"]["error"]
    )
    body = {**GROUPS, "marker": "spectrum"}
    assert "no marker" in world.statistician.refusal("new-accuracy", world.round, body=body)


@pytest.mark.django_db
def test_an_open_rounds_features_follow_its_traces():
    world = GcmsWorld().enrol(6, 6).open_round(open=True).randomize().deliver().run_labs()
    assert not any(name.startswith("s_") for name in table(world))
    form = world.statistician.page("new-classifier", world.round).context["form"]
    assert (form.initial["model"], form.initial["most_slack"]) == (["pls_da"], 5)
    refusal = world.statistician.refusal("new-explore", world.round, body={"least_slack": 9})
    assert "above the greatest" in refusal

    fixed = {"shortest_segment": 30, "longest_segment": 30, "least_slack": 2, "most_slack": 2}
    first = analyse(world, "classifier", **QUICK, **fixed)
    assert first["report"], first["job"]
    assert "segments of 30 points and a slack of 2" in first["report"]["methods"]
    assert all(name.startswith("s_") for name in first["report"]["artifacts"]["features"])
    model = freeze(world, first["id"])
    assert model["covariates"] == []
    other = analyse(world, "explore", **fixed | {"shortest_segment": 40, "longest_segment": 40})
    assert other["report"]["summary"]["samples"] == 12
    assert not world.monitor.get("analysis", first["id"])["is_stale"]

    withdraw(world)
    assert world.monitor.get("analysis", first["id"])["is_stale"]
    assert not any(name.startswith("s_") for name in table(world))
    assert "in all 11 usable" in analyse(world, "bias", **GROUPS, **fixed)["report"]["methods"]

    body = {**GROUPS, "frozen": model["hash"]}
    for change, cause in [
        ({"max_carry_over": 9}, "no samples yet"),
        ({"mz": 98}, "otherwise (mz)"),
    ]:
        world.coordinator.patch("assay", world.assay, body=change)
        world.open_round(cause, open=True)
        assert cause in world.statistician.refusal("new-validation", world.round, body=body)
