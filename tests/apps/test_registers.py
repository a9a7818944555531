import pytest

from biomarker_science.formats.export import write_xlsx
from biomarker_science.formats.table import read_table
from tests.world import CASE, CONTROL, file

PEOPLE = """participant,site,sex,age,enrolled_on
007,zzNorth,female,61.5,2026-03-31
P2,zzSouth,male,70,2026-04-01
"""


def load(
    world, content, table="participants", name="people.csv", status=200, dry_run=False, **form
):
    body = {"file": file(name, content), **form}
    return world.data_manager.post(f"import-{table}", body=body, status=status, dry_run=dry_run)


def people(world):
    names = ["participant", "site", "cohort", "sex", "age", "enrolled_on"]
    return [[row[name] for name in names] for row in world.data_manager.rows("participants")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.csv", PEOPLE),
        (
            "german.csv",
            "Enrolment log\n\nParticipant ID;SITE;Sex;Age;Enrolled on\r\n"
            "007;ZZNORTH;F;61,5;31.03.2026\r\n"
            ";;;;\r\n P2 ;zzsouth;M;70;01.04.2026\r\n".encode("utf-16"),
        ),
        (
            "book.xlsx",
            write_xlsx({"People": ((rows := [r.split(",") for r in PEOPLE.split()])[0], rows[1:])}),
        ),
    ],
    ids=["clean", "german", "xlsx"],
)
def test_a_file_as_people_save_it_gives_the_same_rows(world, name, content):
    assert load(world, content, name=name)["created"] == 2
    assert people(world) == [
        ["007", "zzNorth", "zzValidation", "female", 61.5, "2026-03-31"],
        ["P2", "zzSouth", "zzValidation", "male", 70, "2026-04-01"],
    ]


def test_a_dry_run_reports_and_stores_nothing(world):
    assert load(world, PEOPLE, dry_run=True)["created"] == 2
    assert people(world) == []
    assert "no such parameter" in world.data_manager.refusal("participants", body=[], dryrun="true")


def test_one_bad_row_stops_all_and_like_errors_are_grouped(world):
    rows = ["A,zzNorth,50,f", "B,East,50,", "C,West,50,", "D,zzNorth,old,", "a,zzNorth,1,"]
    content = "\n".join(["participant,site,age,sxe", *rows])
    answer = load(world, content, status=400)
    assert {(e["row"], e["field"]) for e in answer["errors"]} == {
        (None, "sxe"),
        (3, "site"),
        (4, "site"),
        (5, "age"),
        (6, "participant"),
    }
    assert (
        'people.csv: site, rows 3 ("East"), 4 ("West"): You have no such site.' in answer["detail"]
    )
    assert 'Did you mean "sex"?' in answer["detail"]
    assert people(world) == []


def test_an_ambiguous_date_is_refused(world):
    answer = load(world, "participant,site,enrolled_on\nA,zzNorth,01/02/2026\n", status=400)
    assert [(e["row"], e["field"], e["value"]) for e in answer["errors"]] == [
        (2, "enrolled_on", "01/02/2026")
    ]


def test_stored_values_change_only_on_request_and_an_empty_cell_keeps_them(world):
    load(world, PEOPLE)
    assert load(world, PEOPLE)["unchanged"] == 2
    correction = "participant,age,sex\np2,71,\n"
    assert "already stored" in load(world, correction, status=400)["detail"]
    changes = load(world, correction, update=True)["changes"]
    assert changes == [{"row": 2, "record": "P2", "field": "age", "old": 70, "new": 71}]
    assert people(world)[1] == ["P2", "zzSouth", "zzValidation", "male", 71, "2026-04-01"]
    [entry] = world.monitor.rows("audit", action="participant.changed")
    assert (entry["old"], entry["new"]) == ('{"age": 70.0}', '{"age": 71.0}')

    world.data_manager.patch("participants", body={"participant": "P2", "sex": None})
    assert people(world)[1][3] == ""


def test_outcomes_arrive_later_and_can_go_back_to_pending(world):
    world.enrol(0, 0, pending=2)
    rows = [f"zzP001,zzbaseline,{CASE.upper()}", f"zzP002,zzbaseline,{CONTROL}"]
    outcomes = "\n".join(["participant,visit,diagnosis", *rows])
    assert load(world, outcomes, "visits", update=True)["changed"] == 2
    load(world, "participant,visit,outcome\nzzP002,zzbaseline,Pending\n", "visits", update=True)
    assert [row["outcome"] for row in world.data_manager.rows("visits")] == [CASE, "pending"]
    assert len(world.data_manager.rows("visits", outcome="pending")) == 1


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_an_export_imports_again_unchanged(world, extension):
    own = [
        {"name": "smoker", "table": "participant", "type": "yes_no"},
        {"name": "biopsy", "table": "visit", "type": "date"},
        {"name": "remark", "table": "specimen", "type": "text"},
    ]
    world.coordinator.post("fields", body=own)
    by = world.enrol(1, 1, 1).data_manager
    visit = {"participant": "zzP001", "visit": "zzbaseline"}
    by.patch("participants", body={"participant": "zzP001", "smoker": False, "age": 1.234})
    by.patch("visits", body={**visit, "biopsy": "2026-02-01"})
    tube = {"barcode": "zzSu001", "remark": "=cmd()", "collected_at": "2026-02-01T09:30:15"}
    by.patch("specimens", body=tube)
    for table, count in [("participants", 3), ("visits", 3), ("specimens", 6)]:
        exported = by.get(table, export=extension)
        answer = load(world, exported, table, f"again.{extension}")
        assert (answer["created"], answer["changed"], answer["unchanged"]) == (0, 0, count)


def test_the_template_has_the_studys_own_fields_and_they_are_typed(world):
    race = {"name": "race", "table": "participant", "type": "choice", "choices": "Black, White"}
    world.coordinator.post("fields", body=race)
    template = world.data_manager.get("participant-template")
    assert "race" in read_table(template, "t.xlsx", expected=["participant", "race"]).headers
    assert (
        "'Black' or 'White'"
        in load(world, "participant,site,race\nA,zzNorth,?!\n", status=400)["detail"]
    )
    load(world, "participant,site,race\nA,zzNorth,white\n")
    assert world.data_manager.rows("participants")[0]["race"] == "White"
    retyped = {"name": "race", "type": "number"}
    assert "keeps its table and its type" in world.coordinator.refusal(
        "fields", method="patch", body=retyped
    )


def test_a_site_cannot_write_over_or_into_another_sites_participant(world):
    world.other_site.post("participants", body={"participant": "S1", "age": 50})
    assert "Another site" in world.site.refusal(
        "participants", method="patch", body={"participant": "s1", "age": 1}
    )
    assert "no such participant" in world.site.refusal(
        "visits", body={"participant": "S1", "visit": "x"}
    )
    assert people(world) == [["S1", "zzSouth", "zzValidation", "", 50, None]]


def test_a_specimen_in_a_round_keeps_its_visit(randomized):
    by, moved = randomized.data_manager, {"barcode": "zzSu001", "participant": "zzP002"}
    assert "in a round" in by.refusal("specimens", method="patch", body=moved)
    [specimen] = by.rows("specimens", barcode="zzSu001", in_round="true")
    assert "in a round" in by.refusal("specimen", specimen["id"], method="delete")


def test_only_an_unused_record_can_be_removed(world):
    by = world.enrol(1, 0).data_manager
    [spare] = by.post("participants", body={"participant": "typo", "site": "zzNorth"})["ids"]
    by.call("delete", "participant", spare, status=204)
    [kept] = by.rows("participants")
    assert "refer to" in by.refusal("participant", kept["id"], method="delete")


def test_paging_and_changed_since_miss_nothing(world):
    by = world.enrol(4, 3).data_manager
    seen, page = [], by.get("visits", page_size=3)
    while seen.extend(page["results"]) or page["next"]:
        page = by.client.get(page["next"]).json()
    assert [row["participant"] for row in seen] == [f"zzP00{n}" for n in range(1, 8)]
    by.patch("visits", body={"participant": "zzP003", "visit": "zzbaseline", "stage": "Ta"})
    since = max(row["updated_at"] for row in seen)
    assert [row["participant"] for row in by.rows("visits", changed_since=since)] == ["zzP003"]
    assert "no such filter" in by.refusal("visits", method="get", outcom=CASE)


def test_an_edit_made_while_a_client_pages_through_changes_reaches_it(world):
    by = world.enrol(4, 3).data_manager
    page = by.get("visits", page_size=3, changed_since="2000-01-01T00:00:00Z")
    seen = page["results"]
    for row in (seen[0], {"participant": "zzP007", "visit": "zzbaseline"}):
        by.patch("visits", body={**row, "stage": "Ta"})
    while page["next"]:
        page = by.client.get(page["next"]).json()
        seen += page["results"]
    assert {row["id"]: row for row in seen} == {row["id"]: row for row in by.rows("visits")}
    assert len(seen) == 8


def test_a_participant_who_moves_takes_visits_and_specimens_to_the_new_site(world):
    by = world.enrol(1, 1).data_manager
    since = max(row["updated_at"] for row in by.rows("specimens"))
    world.coordinator.patch("sites", body={"name": "ZZNORTH", "target": 5})
    world.coordinator.patch("groups", body={"name": CASE.upper(), "target": 5})
    assert [by.rows(table, changed_since=since) for table in ("participants", "visits")] == [[], []]
    assert (people(world)[0][1], by.rows("visits")[0]["outcome"]) == ("zzNorth", CASE)

    by.patch("participants", body={"participant": "zzP001", "site": "zzSouth"})
    for table, count in [("participants", 1), ("visits", 1), ("specimens", 2)]:
        heard = world.other_site.rows(table, changed_since=since)
        assert [row["participant"] for row in heard] == ["zzP001"] * count
        assert world.site.rows(table) == []

    visit = {"participant": "N1", "visit": "first"}
    world.site.post("participants", body={"participant": "N1"})
    world.site.post("visits", body=visit)
    by.patch("specimens", body={"barcode": "zzSu001", **visit})
    assert [row["barcode"] for row in world.site.rows("specimens")] == ["zzSu001"]
    assert world.other_site.rows("specimens", barcode="zzSu001") == []


def test_own_fields_filter_by_type_and_a_retried_post_changes_nothing(world):
    kinds = {"smoker": "yes_no", "packs": "number", "quit": "date", "contains": "text"}
    own = [{"name": name, "table": "participant", "type": kind} for name, kind in kinds.items()]
    own += [{"name": "arm", "table": "participant", "type": "choice", "choices": "Left, Right"}]
    world.coordinator.post("fields", body=own)
    rows = [
        {"participant": "A", "smoker": True, "packs": 20, "quit": "2020-01-02", "arm": "Left"},
        {"participant": "B", "smoker": False, "packs": 2.5, "contains": "Some Text"},
        {"participant": "C", "contains": ""},
    ]
    first, again = (world.site.post("participants", body=rows) for _ in range(2))
    assert (again["unchanged"], again["ids"]) == (3, first["ids"])
    for name, text, expected in [
        *[("smoker", "yes", "A"), ("smoker", "False", "B"), ("packs", "20", "A")],
        *[("packs", "2.50", "B"), ("quit", "2020-01-02", "A"), ("contains", "some text", "B")],
        *[("arm", "Left", "A"), ("arm", "left", "A")],
    ]:
        found = world.site.rows("participants", **{name: text})
        assert [row["participant"] for row in found] == [expected], name
    assert "a number" in world.site.refusal("participants", method="get", packs="many")
    assert "true or false" in world.site.refusal("specimens", method="get", in_round="maybe")


def test_an_error_names_its_field_and_its_place_in_the_list_or_file(world):
    rows = [{"participant": "A"}, {"participant": "B", "sex": "x"}, 7, {"participant": "a"}]
    errors = world.site.post("participants", body=rows, status=400)["errors"]
    assert [(e["row"], e["field"]) for e in errors] == [(2, "sex"), (3, None), (4, "participant")]
    world.enrol(1, 0)
    content = 'Title\n\nparticipant,visit,stage,cytology\nzzP001,a,"two\nlines",\n\nzzP001,b,,?\n'
    errors = load(world, content, "visits", status=400)["errors"]
    assert [(e["row"], e["field"]) for e in errors] == [(7, "cytology")]


def test_one_pass_names_every_fault_of_a_row_in_plain_words(world):
    content = "participant,site,sex,age,enrolled_on\nA,East,x,200,2099-01-01\n"
    errors = load(world, content, status=400)["errors"]
    assert {error["field"]: error["message"] for error in errors} == {
        "site": "You have no such site. Use: zzNorth, zzSouth.",
        "sex": "This should be 'female', 'male' or 'other'.",
        "age": "This should be less than or equal to 125.",
        "enrolled_on": "This lies in the future.",
    }
