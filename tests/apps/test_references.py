import json

from click.testing import CliRunner

from apps.randomization.models import Round
from biomarker_portal.cli import main
from biomarker_science.simulate import qpcr
from tests.qpcr_world import QpcrWorld
from tests.world import CASE, drain


def test_chosen_references_become_an_assay_version_and_screening_takes_the_panel(db, tmp_path):
    world = (
        QpcrWorld(size=26).enrol().open_round().randomize().deliver().run_labs().lock().unblind()
    )
    # No candidate is then dropped by chance, so there is always a set.
    lenient = {"references": {"alpha": 1e-12, "correlation": 1}, "screening": {}}
    ids, reports = {}, {}
    for name, more in lenient.items():
        assert b'name="compare"' in world.statistician.page(f"new-{name}", world.round).content
        body = {"case": [CASE], **more}
        ids[name] = world.statistician.post(f"new-{name}", world.round, body=body)["id"]
        drain()
        analysis = world.monitor.get("analysis", ids[name])["analysis"]
        assert analysis["report"], analysis["job"]
        reports[name], path = analysis["report"], tmp_path / f"{name}.zip"
        path.write_bytes(world.monitor.get("export-analysis", ids[name], export="bundle"))
        again = CliRunner().invoke(main, ["analyze", name, str(path), "--json"])
        assert json.loads(again.stdout)["tables"] == reports[name]["tables"]
    assert set(qpcr.MARKERS) <= set(reports["screening"]["artifacts"]["features"]) <= {*world.panel}
    assert "log2 fold change" in json.dumps(reports["screening"]["figures"][0])

    chosen = reports["references"]["artifacts"]["references"]
    assert "Only a finished" in world.coordinator.refusal("adopt-findings", ids["screening"])
    assert b"with these references" in world.coordinator.page("analysis", ids["references"]).content
    world.statistician.post("adopt-findings", ids["references"], status=403)
    world.coordinator.post("adopt-findings", ids["references"])
    kept = Round.objects.get(pk=world.round).assay_version
    assert (kept.rules.references, kept.assay.latest.rules.references) == ([], chosen)
    assert "already has" in world.coordinator.refusal("adopt-findings", ids["references"])
