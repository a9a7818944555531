"""Analyse a table, by the API."""

import io
import json

import pandas as pd
import pytest
from django.urls import reverse

from apps.analyses import dataset
from apps.analyses.models import Analysis
from apps.core import files
from apps.core.models import AuditEntry, StoredFile
from apps.randomization.models import Round
from apps.studies.models import Study
from biomarker_science.formats.export import write_xlsx
from tests.core.drain import drain
from tests.world import Person, file

# Of the nine pairs of a case and a control at North lab's baseline, the case is lower in seven.
LABS = """Patient ID,Visit,Centre,Lab,Diagnosis,Sex,Age,Visit date,PSA,Strip,Pack years,Smoker
p1,base,Leeds,North,Cancer,F,61,2020-01-31,1.5,pos,20,yes
P1,base,,South,Cancer,F,61,2020-01-31,<0.5,pos,20,yes
p2,base,Leeds,North,cancer,M,70,2020-02-01,2.5,neg,,no
p3,base,York,North,Cancer,M,55,2020-02-02,6,pos,5,no
p4,base,York,North,Healthy,F,48,2020-02-03,4,neg,0,no
p4,base,York,South,Healthy,F,48,2020-02-03,4.2,invalid,0,no
p5,base,York,North,Healthy,NA,52,2020-02-04,5,neg,0,no
p6,base,Leeds,North,Healthy,M,66,2020-02-05,9,,0,yes
p6,later,Leeds,North,,M,67,2021-02-05,8,neg,0,yes
p7,base,Leeds,North,Cyst,F,59,2020-02-06,3,neg,1,no
"""
ANSWERS = {"case": "Cancer", "control": "Healthy", "neither": "Cyst", "marker": "PSA"}
SMALL = "id,outcome,x\na,ill,3\nb,well,1\nc,ill,4\nd,well,2\n"


@pytest.fixture
def founder(db):
    return Person("founder@study.example", can_create_studies=True)


@pytest.fixture
def send(founder):
    def post(content, status=200, dry_run=False, name="data.csv", **mapping):
        url = reverse("api:table") + "?dry_run=true" * dry_run
        answer = founder.client.post(url, {"file": file(name, content), **mapping})
        assert answer.status_code == status, answer.content
        return answer.json()

    return post


def samples(made):
    return dataset.build(Round.objects.get(pk=made["round"]), "samples").table


def summary(made, **where):
    drain()
    found = Analysis.objects.get(round=made["round"], name="accuracy", **where)
    assert found.report, found.job.error
    return found.report["summary"]


def test_a_dry_run_guesses_the_columns_but_neither_the_case_nor_the_direction(send):
    tried = send(LABS, dry_run=True)
    assert [column["use"] for column in tried["columns"]] == [
        *("participant", "visit", "site", "lab", "outcome", "sex", "age", "date"),
        *("markers", "markers", "markers", "keep"),
    ]
    assert {question["field"] for question in tried["questions"]} == {"case", "marker", "direction"}
    assert [(o["value"], o["rows"], o["counts_as"]) for o in tried["outcomes"]] == [
        ("Cancer", 4, None),
        ("Cyst", 1, None),
        ("Healthy", 4, None),
    ]
    assert "Which outcome is the case?" in send(LABS, status=400)["detail"]
    assert not Study.objects.exists()
    assert not StoredFile.objects.exists()


def test_a_table_becomes_a_round_that_holds_every_row(send):
    made = send(LABS, **ANSWERS, direction="lower", threshold=3, keep="Pack years", source="Us")
    assert made["counts"] == {
        **{"participants": 7, "visits": 8, "pending_visits": 1, "sites": 2, "labs": 2},
        **{"markers": 2, "results": 18, "missing_results": 2},
    }
    table = samples(made)
    assert table["participant"].tolist() == [
        "p1",
        "p1",
        "p2",
        "p3",
        "p4",
        "p4",
        "p5",
        "p6",
        "p6",
        "p7",
    ]
    assert table["PSA"].tolist() == [1.5, 0.5, 2.5, 6, 4, 4.2, 5, 9, 8, 3]
    assert table["PSA_call"].tolist() == [1, 1, 1, 0, 0, 0, 0, 0, 0, 1]
    assert table["Strip"].fillna(-1).tolist() == [1, 1, 0, 1, 0, -1, 0, -1, 0, 0]
    assert table["pack_years"].fillna(-1).tolist() == [20, 20, -1, 5, 0, 0, 0, 0, 0, 1]
    assert table.loc[1, ["PSA_qualifier", "site", "lab"]].tolist() == ["<", "Leeds", "South"]
    assert table.loc[8, ["age", "age_at_visit", "date"]].tolist() == [66, 67, "2021-02-05"]
    assert summary(made, lab__name="North")["auc"] == pytest.approx(7 / 9)

    round = Round.objects.get(pk=made["round"])
    assert {files.read(run.file) for run in round.runs.all()} == {LABS.encode()}
    assert AuditEntry.objects.get(action="table.imported").new["mapping"]["direction"] == "lower"
    assert (
        "Source of the data: Us"
        in round.analyses.get(name="accuracy", lab__name="North").report["notes"]
    )


def test_the_pages_and_exports_of_a_study_work_on_it(founder, send):
    made = send(LABS, **ANSWERS, direction="lower")
    drain()
    founder.study, round = made["study"], Round.objects.get(pk=made["round"])
    pages = [
        ("study",),
        ("upload", round.uploads.first().pk),
        ("aliquot", round.aliquots.first().pk),
    ]
    pages += [(name, round.pk) for name in ("round", "calls", "report", "dataset", "runs")]
    assert [page for page in pages if founder.page(*page).status_code != 200] == []


def test_a_workbook_reads_as_its_text_does(send):
    header, *rows = (line.split(",") for line in LABS.splitlines())
    workbook = write_xlsx({"Data": (header, rows)})
    tables = [
        samples(send(content, name=name, **ANSWERS, direction="lower"))
        for name, content in [("data.csv", LABS), ("data.xlsx", workbook)]
    ]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize(
    ("old", "new", "row", "column", "cause"),
    [
        ("2.5,neg", "2..5,neg", 4, "PSA", "not a number"),
        ("6,pos", "6,7", 5, "Strip", "qualitative"),
        ("M,70", "M,170", 4, "Age", "125"),
        ("2020-02-02", "Tuesday", 5, "Visit date", "not a date"),
        ("p3,base", "NA,base", 5, "Patient ID", "empty"),
        ("South,Healthy", "South,Cancer", 7, "Diagnosis", "another value"),
        ("later,Leeds", "later,York", 10, "Centre", "another value"),
    ],
)
def test_a_fault_is_named_by_row_and_column(send, old, new, row, column, cause):
    [error] = send(LABS.replace(old, new), 400, **ANSWERS, direction="lower")["errors"]
    assert (error["row"], error["field"]) == (row, column)
    assert cause in error["message"]
    assert not Study.objects.exists()


def test_a_late_failure_leaves_nothing(send, monkeypatch):
    def fail(*arguments):
        raise MemoryError

    monkeypatch.setattr("apps.analyses.quick.services.queue_report", fail)
    with pytest.raises(MemoryError):
        send(SMALL, case="ill", direction="higher")
    assert not Study.objects.exists()
    assert not StoredFile.objects.exists()


def test_what_is_ambiguous_is_asked(send):
    def asked(content, **mapping):
        tried = send(content, dry_run=True, direction="higher", **mapping)
        return [problem["field"] for problem in tried["questions"] + tried["errors"]]

    assert asked(SMALL, case="ill") == []
    assert asked(SMALL + "e,cyst,1\n", case="ill") == ["control"]
    assert asked(SMALL.replace("id,", "who,"), case="ill") == ["participant"]
    assert asked(SMALL.replace("id,", "who,"), case="ill", participant="") == []
    assert asked("id,group,diagnosis,x\na,1,2,3\n") == ["outcome"]
    unpaired = "id,lab,outcome,x\na,A,ill,1\na,A,ill,2\na,B,ill,3\nb,A,well,4\n"
    assert asked(unpaired, case="ill") == ["visit"]


def test_repeated_rows_are_visits_or_replicates_of_one_person(send):
    table = samples(send(SMALL + "a,ill,5\n", case="ill", direction="higher"))
    assert table.loc[table["participant"] == "a", "visit"].tolist() == ["1", "2"]
    dated = "id,date,outcome,x\na,2020-01-31,ill,1\na,2020-01-31,ill,2\nb,2020-01-31,well,0\n"
    assert samples(send(dated, case="ill", direction="higher"))["replicate"].tolist() == [1, 2, 1]


def test_headers_that_the_portal_uses_are_renamed_and_names_are_left_out(send):
    content = "id,outcome,x,x_call,Consent withdrawn,Surname\na,ill,3,7,no,Ng\nb,well,1,8,no,Ek\n"
    made = send(content, case="ill", direction="higher", marker="x")
    table = samples(made)
    assert table["x_call_2"].tolist() == [7, 8]
    assert table["consent_withdrawn_2"].tolist() == ["no", "no"]
    assert "surname" not in table
    assert any("Surname may identify people" in note for note in made["notes"])


def test_what_is_not_read_or_looks_like_a_slip_is_said(send):
    titled = "Export of 3 May\n\n" + LABS.replace("p3,base,York", "p3,base,York.")
    notes = " ".join(send(titled, dry_run=True)["notes"])
    assert "Row 3 is taken for the header" in notes
    assert '"York." and "York", which look alike' in notes


def test_the_page_can_leave_out_the_markers_that_it_does_not_list(founder):
    names = [f"m{n}" for n in range(400)]
    content = f"id,outcome,{','.join(names)}\na,ill{',1' * 400}\nb,well{',2' * 400}\n"
    page = founder.client.post(reverse("table"), {"file": file("wide.csv", content)})
    assert page.context["folded"] == names[30:]
    form = {
        "columns": [*(written for _, written in page.context["columns"]), json.dumps(names[30:])],
        "use": ["participant", "outcome", *["markers"] * 30, "leave_out"],
    }
    page = founder.client.post(reverse("table"), {"file": file("wide.csv", content), **form})
    assert "2 participants, 2 visits, 30 markers" in page.context["summary"]


def test_past_a_limit_it_refuses(send):
    assert "30,000 rows" in send("id,outcome,x\n" + "a,ill,1\n" * 30_001, 400)["detail"]


@pytest.mark.public_data
def test_the_haemorrhage_cohort_gives_the_auc_that_proc_publishes(send, public_data):
    content = (public_data / "data/cohorts/asah.csv").read_bytes()
    made = send(content, case="Poor", marker="s100b", direction="higher")
    assert summary(made)["auc"] == pytest.approx(0.7313686, abs=1e-6)


@pytest.mark.public_data
def test_the_repeated_visits_of_caret_stay_with_their_men(send, public_data):
    content = (public_data / "data/cohorts/caret_psa_longitudinal.csv").read_bytes()
    table = samples(send(content, case="1", marker="tpsa", direction="higher"))
    rows = pd.read_csv(io.BytesIO(content), dtype={"id": str})
    for ours, theirs in [("tpsa", "tpsa"), ("t", "t"), ("age_at_visit", "age")]:
        sums = table.groupby("participant")[ours].sum().to_dict()
        assert sums == pytest.approx(rows.groupby("id")[theirs].sum().to_dict())
