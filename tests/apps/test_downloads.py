import csv
import io
import json
import zipfile

from click.testing import CliRunner
from python_calamine import CalamineWorkbook

from apps.core.models import AuditEntry
from biomarker_portal.cli import main
from biomarker_science.analyses.registry import ANALYSES
from tests.apps.test_withdrawal_in_analyses import withdraw
from tests.core.drain import drain
from tests.world import CASE, CONTROL, PASSWORD

# The settings of each analysis that is not part of every report.
ON_REQUEST = {
    "classifier": {
        "case": [CASE],
        "model": ["pls_da"],
        "splits": 3,
        "permutations": 2,
        "test_share": 0.2,
    },
    "contrasts": {
        "case": [CASE],
        "model": ["pls_da"],
        "splits": 2,
        "permutations": 0,
        "test_share": 0.2,
    },
    "signature": {"case": [CASE], "candidates": 2, "repeats": 1, "permutations": 1},
    "explore": {},
    "screening": {"case": [CASE]},
    "cutoffs": {"control": [CONTROL], "min_pairs": 10},
}


def parts(world):
    found = world.monitor.get("report", world.round)["parts"]
    return {part["analysis"]["name"]: part["analysis"] for part in found}


def test_every_analysis_runs_again_from_its_bundle_to_the_same_numbers(world, tmp_path):
    """Replicates make the intervals depend on the seed; a withdrawal is counted but not held."""
    world.enrol(cases=6, controls=14, pending=5).open_round().randomize(replicates=2).run_labs()
    withdraw(world)
    stored = parts(world.plan().lock().unblind())
    # These take a frozen model, so test_frozen.py and test_diagnostics.py run their bundles.
    elsewhere = {"validation", "heat_maps", "peak_errors"}
    elsewhere |= {"update"}  # test_update.py
    elsewhere |= {"references"}  # test_references.py
    elsewhere |= {"haemolysis", "platforms"}  # test_haemolysis.py
    for name in ANALYSES.keys() - stored.keys() - elsewhere:
        started = world.statistician.post(f"new-{name}", world.round, body=ON_REQUEST[name])
        drain()
        stored[name] = world.monitor.get("analysis", started["id"])["analysis"]
    for name, analysis in stored.items():
        assert analysis["report"], analysis["job"]
        content = world.monitor.get("export-analysis", analysis["id"], export="bundle")
        (path := tmp_path / f"{name}.zip").write_bytes(content)
        run = CliRunner().invoke(main, ["analyze", name, str(path), "--json"])
        assert run.exit_code == 0, (name, run.stderr)
        again = json.loads(run.stdout)
        for part in ("answer", "summary", "tables", "figures", "artifacts"):
            assert again[part] == analysis["report"][part], (name, part)
        fingerprint = again["notes"][0].split()[1].rstrip(".")
        assert AuditEntry.objects.filter(action="downloaded", subject__contains=fingerprint)
        with zipfile.ZipFile(path) as archive:
            everything = b"".join(map(archive.read, archive.namelist()))
        assert (b"zzP001" in everything, b"zzP002" in everything) == (False, True)


def test_no_bundle_holds_someone_who_has_withdrawn_since(called):
    old = parts(called.lock().unblind())["accuracy"]["id"]

    def refusal():
        return called.monitor.refusal("export-analysis", old, method="get", export="bundle")

    withdraw(called)
    assert "withdrawn consent" in refusal()
    amendment = called.data_manager.post("amendments", called.round, body={"reason": "Withdrawal"})
    called.coordinator.post("approve-amendment", amendment["id"], body={"password": PASSWORD})
    assert "data have changed" in refusal()


def test_each_table_downloads_alone_and_unrounded(called):
    verdict = parts(called.plan().lock().unblind())["verdict"]
    table, by = verdict["report"]["tables"][0], called.monitor
    rows = [[column["title"] for column in table["columns"]], *table["rows"]]
    book = by.get("export-analysis", verdict["id"], table=1, export="xlsx")
    assert (
        CalamineWorkbook.from_filelike(io.BytesIO(book))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
        == rows
    )
    text = by.get("export-analysis", verdict["id"], table=1).decode("utf-8-sig")
    assert list(csv.reader(text.splitlines())) == [list(map(str, row)) for row in rows]
    assert b"?table=1&amp;export=xlsx" in by.page("report", called.round).content
    for query, cause in [
        ({"table": 0}, "numbered 1 to"),
        ({"table": 1, "export": "bundle"}, "csv or xlsx"),
        ({"export": "csv"}, "give a table's number"),
    ]:
        assert cause in by.refusal("export-analysis", verdict["id"], method="get", **query)
