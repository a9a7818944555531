import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.core.models import AuditEntry
from apps.randomization.models import Selection
from apps.randomization.selection.check import design_check
from apps.specimens.models import Participant, Specimen, Visit
from apps.studies.models import Study
from tests.world import CASE, CONTROL

SERUM = {"name": "Training", "specimen_type": "serum"}


def stock(world, cases=12, controls=30, first=0):
    """Cases' serum is years older than controls'. Every third person smokes."""
    numbers = range(first, first + cases + controls)
    people, visits, tubes = [], [], []
    for n in numbers:
        is_case, visit = n < first + cases, {"participant": f"P{n:03d}", "visit": "first"}
        person = {"site": "zzNorth", "age": 50 + n % 10, "smoker": n % 3 == 0}
        people.append({"participant": visit["participant"], **person})
        visits.append(
            visit | ({"outcome": CASE, "stage": "T2"} if is_case else {"outcome": CONTROL})
        )
        day = f"{1990 if is_case else 1998}-03-{1 + n % 28:02d}"
        times = {"collected_at": f"{day}T08:00", "frozen_at": f"{day}T09:30"}
        tube = {"barcode": f"S{n:03d}", "type": "serum", "volume_ml": 0.3, "freeze_thaws": 1}
        tubes.append(visit | times | tube)
    for table, rows in {"participants": people, "visits": visits, "specimens": tubes}.items():
        world.data_manager.post(table, body=rows)


@pytest.fixture
def bank(world):
    world.coordinator.post(
        "fields", body={"name": "smoker", "table": "participant", "type": "yes_no"}
    )
    stock(world)
    return world


def flow(reply):
    return {row[0]: row[1:] for row in reply["report"]["tables"][0]["rows"]}


def test_the_preview_is_what_gets_saved_listed_and_downloaded(bank):
    by, body = bank.statistician, {**SERUM, "match": ["smoker"], "ratio": 2, "seed": 5}
    trial = by.post("selections", body=body, dry_run="true")
    assert trial["id"] is None
    assert not Selection.objects.exists()
    saved = by.post("selections", body=body)
    assert saved["report"] == trial["report"]
    assert saved["report"]["tables"][1]["rows"][:2] == [
        ["no", 8, 16, 20, 16, 0],
        ["yes", 4, 8, 10, 8, 0],
    ]
    check = saved["design_check"]
    assert check["answer"] == "The 12 cases and 24 controls differ in collection date."
    fields = {row[0]: row for row in check["tables"][0]["rows"]}
    assert fields["Hours to freezing"][2] == "1.5 (1.5 to 1.5)"
    assert "Smoker" in fields
    assert "stage" not in str(check).lower()

    assert bank.monitor.get("selection", saved["id"]) == saved
    [listed] = bank.monitor.rows("selections")
    assert (listed["cases"], listed["controls"], listed["short"]) == (12, 24, 0)
    sheet = bank.monitor.get("selected", saved["id"], export="csv").decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(sheet)))
    assert [row["group"] for row in rows] == [CASE] * 12 + [CONTROL] * 24
    assert all(row["barcode"][1:] == row["participant"][1:] for row in rows)
    assert Selection.objects.get().visits.count() == 36
    assert AuditEntry.objects.get(action="selection.drawn").new["seed"] == 5
    assert "already has a selection" in by.refusal("selections", body=body | {"name": "training"})


def test_who_cannot_be_used_is_counted(bank):
    bank.coordinator.post("groups", body={"name": "other cancer", "kind": "case"})
    later = {"participant": "P020", "visit": "later", "outcome": "other cancer"}
    bank.data_manager.post("visits", body=later)
    Participant.objects.filter(code__in=["P000", "P021"]).update(withdrawn_on="2020-01-01")
    Specimen.objects.filter(barcode="S001").update(type="urine")
    Specimen.objects.filter(barcode="S002").update(reserved_ml=0.2)
    Specimen.objects.filter(barcode="S003").update(reserved_ml=0.1)
    body = {**SERUM, "case_groups": [CASE], "where": ["volume_left_ml>=0.2"]}
    assert flow(bank.coordinator.post("selections", body=body)) == {
        "In the bank": [12, 30],
        "Excluded: consent withdrawn": [1, 1],
        "Excluded: a case at another visit": [0, 1],
        "Excluded: no serum specimen": [1, 0],
        "Excluded: fails volume_left_ml>=0.2": [1, 0],
        "Eligible": [9, 28],
        "Selected": [9, 9],
    }


def test_the_earliest_visit_and_its_least_thawed_passing_specimen_are_taken(bank):
    visit = {"participant": "P000", "visit": "screening"}
    bank.data_manager.post("visits", body={**visit, "outcome": CASE, "date": "1989-01-01"})
    tubes = [
        {**visit, "type": "serum", "barcode": barcode, "freeze_thaws": thaws, "volume_ml": volume}
        for barcode, thaws, volume in [("A", 3, 1), ("B", 2, 1), ("C", 0, 0.01)]
    ]
    bank.data_manager.post("specimens", body=tubes)
    made = bank.coordinator.post("selections", body={**SERUM, "where": ["volume_left_ml>0.1"]})
    [row] = bank.monitor.rows("selected", made["id"], participant="P000")
    assert (row["visit"], row["barcode"]) == ("screening", "B")


def test_the_pages_preview_save_and_drop_a_later_withdrawal(bank):
    by, form = bank.coordinator, {"name": "<b>Set</b>", "match": "age by 5\nsmoker", "ratio": 3}
    assert b"volume_left_ml" in by.page("add-selection").content
    shown = by.submit("add-selection", **form).text
    assert "Save the selection" in shown
    assert "50 to under 55" in shown
    by.submit("add-selection", **form, commit="")
    selection = Selection.objects.get()
    Participant.objects.filter(code="P000").update(withdrawn_on="2020-01-01")
    page = by.page("selection", selection.pk).text
    assert "1 of those counted here has since withdrawn" in page
    assert "<b>Set" not in page + by.page("selections").text
    names = by.page("selected", selection.pk).text
    assert "P001" in names
    assert "P000" not in names


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"specimen_type": "plasma"}, "specimen_type: Choose one of: serum."),
        ({"case_groups": [CASE], "control_groups": [CASE]}, "cannot be both"),
        ({"case_groups": [CASE, CONTROL]}, "at least one group of controls"),
        ({"where": ["collected_at>=1996-01-01"]}, f"Nobody is eligible in {CASE}"),
        ({"where": ["reserved_ml>0"]}, 'There is no field "reserved_ml"'),
    ],
)
def test_slips_are_refused(bank, body, words):
    assert words in bank.coordinator.refusal("selections", body=SERUM | body)


def test_an_empty_cohort_is_refused(bank):
    bank.coordinator.post("cohorts", body={"name": "Empty"})
    body = {**SERUM, "cohort": "Empty", "match": ["age by 5"]}
    assert "In the bank (0)" in bank.coordinator.refusal("selections", body=body)


def test_queries_do_not_grow_with_the_bank(bank):
    def queries(name):
        with CaptureQueriesContext(connection) as captured:
            bank.coordinator.post("selections", body={"name": name, "match": ["smoker"]})
        return len(captured)

    few = queries("Few")
    stock(bank, 40, 40, first=100)
    assert queries("Many") == few


def test_the_design_check_counts_whom_it_leaves_out_and_reads_only_what_it_is_given(bank):
    Participant.objects.filter(code="P000").update(withdrawn_on="2020-01-01")
    Visit.objects.filter(participant__code__in=["P001", "P002"]).update(outcome=None)
    visits = Visit.objects.filter(participant__code__lt="P030").values_list("pk", flat=True)
    study, specimens = Study.objects.get(), Specimen.objects.values_list("pk", flat=True)
    report = design_check(study, visits, specimens)
    assert report.answer == "The 9 cases and 18 controls differ in collection date."
    assert report.notes[:2] == [
        "1 visit left out: consent was withdrawn.",
        "2 visits left out: the outcome is pending.",
    ]
    assert design_check(study, visits, []).summary["differing"] == 0
    assert design_check(study, [], []).answer.startswith("Nothing can be compared")


def test_a_blinded_round_has_a_design_check_for_the_center_alone(world):
    world.enrol().open_round().randomize()
    Specimen.objects.update(freeze_thaws=0)
    Specimen.objects.filter(visit__outcome__name=CASE).update(freeze_thaws=3)
    answer = "The 6 cases and 6 controls differ in freeze-thaw count."
    assert world.monitor.get("design-check", world.round)["answer"] == answer
    assert answer in world.coordinator.page("design-check", world.round).text
    for outsider in (world.lab, world.qc_reviewer, world.repository, world.site):
        outsider.get("design-check", world.round, status=403)
        outsider.get("selections", status=403)
