import io
from zipfile import ZipFile

import pandas as pd
import pytest

from biomarker_science.formats.table import read_table
from tests.world import PASSWORD, World, file

SET_UP = ["sites", "labs", "groups", "cohorts", "fields"]
CLINICAL = ["participants", "visits", "specimens"]


def files(content):
    archive = ZipFile(io.BytesIO(content))
    return {name.removesuffix(".csv"): archive.read(name) for name in archive.namelist()}


def tables(world):
    return {
        name: pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False)
        for name, content in files(world.statistician.get("export")).items()
    }


def notes(found):
    return dict(zip(found["About"]["table"], found["About"]["note"], strict=True))


def entered(by, table):
    return [{**row, "id": None, "updated_at": None} for row in by.rows(table)]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_the_export_imports_unchanged_here_and_into_a_new_study(world, kind):
    own = [
        {"name": "smoker", "table": "participant", "type": "yes_no"},
        {"name": "arm", "table": "participant", "type": "choice", "choices": "a, A, NA"},
        {"name": "biopsy", "table": "visit", "type": "date"},
        {"name": "cores", "table": "specimen", "type": "text"},
        {"name": "remark", "table": "specimen", "type": "text"},
        {"name": "dose", "table": "specimen", "type": "number"},
    ]
    world.coordinator.post("fields", body=own)
    by = world.enrol(1, 1, 1).data_manager
    people = [
        {"participant": "007", "site": "zzNorth", "arm": "a", "smoker": False, "age": 1.234},
        {"participant": "=1+1", "site": "zzSouth", "arm": "NA", "enrolled_on": "1900-01-02"},
    ]
    by.post("participants", body=people)
    visit = {"participant": "007", "visit": "1-2"}
    by.post("visits", body={**visit, "biopsy": "2026-02-01", "stage": "NA", "grade": "<r>é</r>"})
    tube = {"barcode": "1E5", "type": "urine", "collected_at": "2026-02-01T09:30:15.25"}
    awkward = {"cores": "1,2", "volume_ml": 1.125, "remark": '@a;"b"\nc', "dose": 1e-7}
    by.post("specimens", body={**visit, **tube, **awkward})

    content = by.get("export", export=kind)
    new = World("two")
    for table in SET_UP + CLINICAL:
        sheet = content if kind == "xlsx" else files(content)[table.capitalize()]
        role = "coordinator" if table in SET_UP else "data_manager"
        here, there = getattr(world, role), getattr(new, role)
        again = here.post(f"import-{table}", body={"file": file("again", sheet)})
        assert again["unchanged"] == len(here.rows(table)) > 0
        there.post(f"import-{table}", body={"file": file("again", sheet)})
        assert entered(there, table) == entered(here, table)


def test_a_round_is_exported_only_when_revealed_and_without_the_withdrawn(called):
    world, by = called, called.data_manager
    codes = [code for lab in ("Main", "Check") for code, _ in world.tubes(lab)]
    for step in (lambda: None, world.lock):
        step()
        found = tables(world)
        assert "sealed" in notes(found)["Round 1"]
        assert not any(code in table.to_csv() for table in found.values() for code in codes)

    found = tables(world.unblind())
    assert set(found["Round 1 results"]["code"]) == set(found["Round 1 key"]["code"]) == {*codes}
    assert len(found["Round 1 dataset"]) == len(codes)
    assert world.revision["hash"] in notes(found)["Round 1 dataset"]
    described = set(zip(found["Dictionary"]["table"], found["Dictionary"]["column"], strict=True))
    assert described == {(name, column) for name, table in found.items() for column in table}
    counts = dict(zip(found["About"]["table"], found["About"]["rows"], strict=True))
    assert all(counts[name] == str(len(found[name])) for name in {*found} - {"About", "Dictionary"})
    book = by.get("export", export="xlsx")
    assert len(read_table(book, "book", sheet="Round 1 results")) == len(found["Round 1 results"])

    key = found["Round 1 key"]
    theirs = set(key.loc[key["participant"] == "zzP001", "code"])
    [one] = by.rows("participants", participant="zzP001")
    by.post("withdraw-consent", one["id"], body={"withdrawn_on": "2020-01-01", "reason": "Asked"})
    found = tables(world)
    assert "amendment" in notes(found)["Round 1"]
    assert "Round 1 results" not in found

    amendment = by.post("amendments", world.round, body={"reason": "Consent withdrawn"})
    world.coordinator.post("approve-amendment", amendment["id"], body={"password": PASSWORD})
    found = tables(world)
    everything = "".join(table.to_csv() for table in found.values())
    assert not any(word in everything for word in ["zzP001", "zzSu001", *theirs])
    assert set(found["Round 1 results"]["code"]) == {*codes} - theirs
    assert notes(found)["Specimens"].endswith("withdrawn consent: 2.")
    assert f"consent withdrawn: {len(theirs)}." in notes(found)["Round 1 dataset"]


def test_only_the_centers_staff_export_and_it_is_audited(world):
    assert world.data_manager.page("choose-export").status_code == 200
    assert "csv or xlsx" in world.data_manager.refusal("export", method="get", export="pdf")
    for outsider in (world.site, world.monitor, world.repository, world.lab):
        outsider.get("export", status=403)
    assert world.data_manager.page("export")["Content-Type"] == "application/zip"
    [entry] = world.monitor.rows("audit", action="downloaded")
    assert entry["subject"].endswith(".zip")
