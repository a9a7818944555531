import pytest

from biomarker_science.formats.table import read_table
from tests.world import file

TABLES = {"participants": 1, "visits": 1, "specimens": 2}
WITHDRAWAL = {"withdrawn_on": "2020-05-04", "reason": "Asked by letter"}


def person(world, code="zzP001"):
    return world.data_manager.rows("participants", participant=code)[0]["id"]


@pytest.fixture
def withdrawn(world):
    world.enrol(2, 1).site.post("withdraw-consent", person(world), body=WITHDRAWAL)
    return world


def test_a_withdrawn_participant_stays_marked_in_lists_and_leaves_every_file(world):
    by = world.enrol(2, 1).data_manager
    since = max(row["updated_at"] for row in by.rows("specimens"))
    world.site.post("withdraw-consent", person(world), body=WITHDRAWAL)
    for table, each in TABLES.items():
        marked = [("zzP001", "2020-05-04")] * each
        for query in ({"changed_since": since}, {"withdrawn_on": "any"}):
            assert [
                (r["participant"], r["withdrawn_on"]) for r in by.rows(table, **query)
            ] == marked
        assert len(by.rows(table)) == 3 * each
        assert "2020-05-04" in by.page(table).text
        for kind in ("csv", "xlsx"):
            content = by.get(table, export=kind)
            kept = read_table(content, "export", expected=["participant"]).frame["participant"]
            assert list(kept.sort_values()) == ["zzP002"] * each + ["zzP003"] * each
        [note] = read_table(content, "export", sheet="Notes").frame["note"]
        assert note.endswith(f"withdrawn consent: {each}.")


def test_nothing_new_is_recorded_but_a_retry_and_a_correction_pass(withdrawn):
    by, visit = withdrawn.data_manager, {"participant": "zzp001", "visit": "zzbaseline"}
    for table, row in [
        ("visits", {**visit, "visit": "later"}),
        ("specimens", {**visit, "barcode": "new", "type": "urine"}),
        ("specimens", {**visit, "barcode": "zzSu002"}),
    ]:
        [error] = by.patch(table, body=row, status=400)["errors"]
        assert error["field"] == "participant"
        assert "withdrawn consent" in error["message"]
    assert by.post("visits", body=visit)["unchanged"] == 1
    assert by.patch("visits", body={**visit, "stage": "Ta"})["changed"] == 1
    assert "to be counted" in by.refusal("participant", person(withdrawn), method="delete")


def test_an_edit_or_import_neither_sets_nor_clears_the_date(withdrawn):
    by = withdrawn.data_manager
    assert by.patch("participants", body=by.rows("participants"))["unchanged"] == 3
    for code, day in [("zzP001", None), ("zzP002", "2020-01-01")]:
        row = {"participant": code, "withdrawn_on": day}
        assert "withdrawn_on, row 1" in by.refusal("participants", method="patch", body=row)
    sheet = file("p.csv", "participant,withdrawn_on\nzzP001,2020-05-04\nzzP002,2020-05-04\n")
    assert "withdrawn_on, row 3:" in by.refusal("import-participants", body={"file": sheet})
    by.patch("participants", body={"participant": "zzP001", "age": 50})
    assert [row["withdrawn_on"] for row in by.rows("participants")] == ["2020-05-04", None, None]


def test_both_steps_need_a_reason_and_are_audited_once(withdrawn):
    site, one = withdrawn.site, person(withdrawn)
    site.post("withdraw-consent", one, body=WITHDRAWAL)
    withdrawn.other_site.post("undo-withdrawal", one, body={"reason": "x"}, status=404)
    withdrawn.coordinator.post("undo-withdrawal", one, body={"reason": "x"}, status=403)
    assert "reason" in site.refusal("undo-withdrawal", one, body={"reason": " "})
    late = {**WITHDRAWAL, "withdrawn_on": "2199-01-01"}
    assert "future" in site.refusal("withdraw-consent", one, body=late)
    assert "withdrew consent on 2020-05-04" in site.page("participant", one).text

    assert site.submit("undo-withdrawal", one, reason="Wrong person").status_code == 302
    trail = withdrawn.monitor.rows("audit", search="consent.")
    assert [(entry["action"], entry["reason"], entry["new"]) for entry in trail] == [
        ("consent.withdrawal_undone", "Wrong person", '{"withdrawn_on": null}'),
        ("consent.withdrawn", "Asked by letter", '{"withdrawn_on": "2020-05-04"}'),
    ]
    assert site.post("visits", body={"participant": "zzP001", "visit": "later"})["created"] == 1
    assert b"zzP001" in site.get("specimens", export="csv")
