"""Acceptance by controls, repeats and DNA yields, on a panel of two markers."""

import pytest

from apps.assays.models import ControlValue
from apps.core.models import AuditEntry
from apps.randomization.models import Aliquot
from tests.apps.test_uploads import HEADER, bench, calls, even, export  # noqa: F401
from tests.core.drain import drain
from tests.world import World, file

K562, NTC = ("K562", even(3000)), ("NTC", even(10))
WEAK_K562, DIRTY_NTC = ("K562", even(50)), ("NTC", even(500))
NOT_REPORTED = {"loh_count": ("incomplete", None)}


@pytest.fixture
def lab(bench):  # noqa: F811
    del bench.confirm
    return bench


def plate(lab, urine=900, blood=2000, controls=(K562, NTC)):
    return export((lab.blood, even(blood)), (lab.urine, even(urine)), *controls)


def run(lab, content, **choices):
    upload = lab.upload(content)
    lab.confirm(upload, **choices)
    return upload


def repeats(lab, by=None):
    return [
        (r["code"], r["status"], r["reason"]) for r in (by or lab.lab).rows("repeats", lab.round)
    ]


def verdicts(lab, upload):
    return {a["file"]: a["verdict"] for a in lab.lab.get("upload", upload)["acceptance"]}


@pytest.mark.parametrize("controls", [(WEAK_K562, NTC), (K562, DIRTY_NTC), (WEAK_K562,)])
def test_a_failed_control_rejects_the_run_whatever_the_reason(lab, controls):
    upload = lab.upload(plate(lab, controls=controls))
    assert b"Record as rejected" in lab.lab.page("upload", upload).content
    lab.confirm(upload, controls_reason="Please")
    [stored] = lab.qc_reviewer.rows("runs", lab.round)
    assert (stored["state"], stored["controls_reason"]) == ("rejected", "")
    assert calls(lab) == NOT_REPORTED
    listed = [(lab.code, "incomplete", "Its run's controls failed")]
    assert repeats(lab) == repeats(lab, lab.qc_reviewer) == listed
    assert repeats(lab, lab.other_lab) == []


def test_a_rejected_run_is_charted_and_cannot_come_back_but_can_be_repeated(lab):
    content = plate(lab, controls=(WEAK_K562, NTC))
    first = run(lab, content)
    charted = ControlValue.objects.filter(analyte="FGA").values_list("measure", "value")
    assert dict(charted) == {"Height (RFU)": 50, "Size (bp)": 300}
    assert lab.upload(content) == first
    without = lab.upload(plate(lab, controls=()))
    assert "Nothing new" in lab.lab.refusal(
        "confirm-upload", without, body={"controls_reason": "x"}
    )
    run(lab, plate(lab, 950, 2100))
    assert (calls(lab)["loh_count"], repeats(lab)) == (("negative", 0), [])


def test_a_rejected_part_holds_a_sample_back_until_it_is_withdrawn(lab):
    run(lab, export((lab.blood, even()), (lab.urine, {"FGA": (900, 900)}), K562, NTC))
    upload = run(lab, export((lab.urine, {"TH01": (900, 900)}), WEAK_K562, NTC))
    assert calls(lab)["loh_count"] == ("incomplete", None)
    [rejected] = lab.lab.get("upload", upload)["runs"]
    lab.lab.post("withdraw-run", rejected["id"], body={"reason": "Not to be repeated"})
    drain()
    assert (calls(lab)["loh_count"], repeats(lab)) == (("negative", 0), [])


def test_a_run_without_controls_needs_a_reason_which_the_qc_reviewer_sees(lab):
    upload = lab.upload(plate(lab, controls=(K562,)))
    [error] = lab.lab.post("confirm-upload", upload, status=400)["errors"]
    assert error["field"] == "controls_reason"
    assert "no negative control" in error["message"]
    assert lab.lab.submit("upload", upload, confirm="", controls_reason=" ").status_code == 400
    lab.lab.submit("upload", upload, confirm="", controls_reason="Out of water")
    drain()
    assert calls(lab)["loh_count"] == ("negative", 0)
    [stored] = lab.qc_reviewer.rows("runs", lab.round, controls="unproven")
    assert stored["controls_reason"] == "Out of water"
    assert b"Out of water" in lab.qc_reviewer.page("upload", upload).content
    assert AuditEntry.objects.get(action="upload.confirmed").reason == "Out of water"


@pytest.mark.parametrize("role", ["ignore", "ladder", "positive_control", "sample"])
def test_the_sample_sheet_cannot_make_a_failed_control_look_clean(lab, role):
    upload = lab.upload(plate(lab, controls=(K562, NTC, ("NTC 2", even(500)))))
    lab.lab.post("sheet", upload, body={"rows": [{"sample": "NTC 2", "role": role}]})
    choices = {"leave_out_unmatched": True}
    assert "sets it aside" in lab.lab.refusal("confirm-upload", upload, body=choices)
    lab.confirm(upload, **choices, controls_reason="A splash")
    [stored] = lab.qc_reviewer.rows("runs", lab.round)
    assert stored["controls"] == "unproven"
    assert "NTC 2 (line 10) failed at FGA" in stored["faults"]


@pytest.mark.parametrize(
    ("names", "k562", "verdict"),
    [
        (("Run 7", "Run 7"), K562, "passed"),
        (("Run 7", "Run 7"), WEAK_K562, "failed"),
        (("Run 7", "Run 8"), K562, "unproven"),
        (("", ""), K562, "unproven"),
    ],
)
def test_controls_serve_another_file_only_under_the_same_run_name(lab, names, k562, verdict):
    def named(name, text):
        rows = text[len(HEADER) :].splitlines(keepends=True)
        return f"Run Name\t{HEADER}" + "".join(f"{name}\t{row}" for row in rows)

    samples, controls = map(named, names, [plate(lab, controls=()), export(k562, NTC)])
    files = [file("samples.txt", samples), file("controls.txt", controls)]
    upload = lab.lab.post("uploads", lab.round, body={"files": files})["id"]
    drain()
    assert verdicts(lab, upload)["samples.txt"] == verdict


def test_a_simulated_plate_passes_or_fails_on_the_default_panel(db):
    world = World().enrol().open_round().randomize(qc_percent=0)
    run(world, world.export(control_fault="shifted"))
    assert len(repeats(world)) == 12
    upload = run(world, world.export(seed=1))
    assert (verdicts(world, upload), repeats(world)) == ({"zzplate.txt": "passed"}, [])
    # Two runs, 14 markers with a product, two measures.
    assert ControlValue.objects.count() == 2 * 14 * 2


@pytest.mark.parametrize("kept", ["first", "last"])
def test_a_second_failure_is_qns_and_a_rejected_run_is_none(lab, kept):
    run(lab, plate(lab, 60))
    run(lab, plate(lab, 70, 2100, (WEAK_K562, NTC)))
    assert repeats(lab) == [(lab.code, "failed", "Too few called markers")]
    run(lab, plate(lab, 80, 2200), other_reruns=kept)
    assert repeats(lab) == [(lab.code, "qns", "Failed again on a repeat")]
    run(lab, plate(lab, 900, 2300), other_reruns="last")
    assert (calls(lab)["loh_count"], repeats(lab)) == (("negative", 0), [])


def test_no_signal_twice_is_two_failures_and_no_copy(lab):
    empty = "".join(f"{lab.urine}\t{marker}\n" for marker in ("FGA", "TH01"))
    run(lab, export((lab.blood, even()), K562, NTC) + empty)
    run(lab, export(("K562", even(3100)), NTC) + empty, other_reruns="last")
    assert calls(lab)["loh_count"] == ("qns", None)


@pytest.mark.parametrize("first", [even(900), {"FGA": (60, 60)}])
def test_one_failure_is_not_qns_after_a_pass_or_after_half_a_panel(lab, first):
    run(lab, export((lab.blood, even()), (lab.urine, first), K562, NTC))
    run(lab, plate(lab, 70, 2100), other_reruns="last")
    assert calls(lab)["loh_count"] == ("failed", None)


def test_a_lab_asks_for_a_new_aliquot_only_without_a_call_and_tells_no_result(lab):
    run(lab, plate(lab, 60))
    [row] = lab.lab.rows("repeats", lab.round)
    lab.other_lab.post("ask-for-aliquot", row["aliquot"], status=404)
    assert b"Ask for a new aliquot" in lab.lab.page("repeats", lab.round).content
    lab.lab.post("ask-for-aliquot", row["aliquot"])
    aliquot = Aliquot.objects.get(code=lab.code)
    assert aliquot.replacement_reason == "The lab asks for a new aliquot."
    assert b"has been asked for" in lab.lab.get("repeats", lab.round, export="csv")

    run(lab, plate(lab, 900, 2100), other_reruns="last")
    assert "cancel" in lab.lab.rows("repeats", lab.round)[0]["next_step"]
    lab.lab.post("cancel-aliquot-request", row["aliquot"])
    assert repeats(lab) == []
    assert "has a call" in lab.lab.refusal("ask-for-aliquot", row["aliquot"])


def test_a_retired_code_takes_no_readings_and_no_yield(lab):
    Aliquot.objects.filter(code=lab.code).update(is_retired=True)
    upload = lab.upload(plate(lab))
    causes = [item["note"] for item in lab.lab.get("upload", upload)["review"]["unmatched"]]
    causes.append(
        lab.lab.refusal("sheet", upload, body={"rows": [{"sample": "a", "code": lab.urine}]})
    )
    causes.append(lab.lab.refusal("dna", lab.round, body=yields((lab.code, 40))))
    assert ["replaced under a new code" in cause for cause in causes] == [True] * 4


def yields(*rows):
    return {"rows": [{"code": code, "urine_dna_ng": ng} for code, ng in rows]}


def test_little_dna_flags_a_sample_and_leaves_its_call(lab):
    def enter(ng):
        lab.lab.post("dna", lab.round, body=yields((lab.urine.lower(), ng)))
        drain()

    def score():
        [row] = lab.lab.rows("results", lab.round, analyte="loh_count")
        return row["status"], row["positive"], row["flags"]

    enter(29.95)
    assert calls(lab) == {**NOT_REPORTED, "urine_dna_ng": ("low_dna", 29.95)}
    run(lab, plate(lab))
    assert score() == ("negative", False, "Little urine DNA")
    enter(30)
    assert (score(), calls(lab)["urine_dna_ng"]) == (("negative", False, ""), ("enough_dna", 30))
    entry = AuditEntry.objects.filter(action="dna.entered").latest("pk")
    assert (entry.old, str(entry.sealed_by)) == ({lab.code: 29.95}, lab.round)
    assert lab.other_lab.rows("dna", lab.round) == []


def test_a_yield_too_low_to_measure_is_zero_if_the_bound_settles_its_flag(lab):
    def table(cell):
        return {"file": file("dna.csv", f"code,ng\n{lab.code},{cell}\n")}

    for unclear in ("<31", "≤30", ">5"):
        assert "<30 or lower" in lab.lab.refusal("dna", lab.round, body=table(unclear))
    lab.lab.post("dna", lab.round, body=table("< 5"))
    drain()
    assert calls(lab)["urine_dna_ng"] == ("low_dna", 0)


def test_a_table_of_yields_is_taken_whole_or_refused_by_row(lab):
    (a, _), (b, _), (c, _), (d, _) = lab.tubes()[:4]
    theirs = lab.tubes("Check")[0][0]
    good = f"Code,Urine DNA (ng),Note\n{a},45.5,\n{b},,later\n"
    wrong = {f"{theirs},40,\n{c},-1,\n{a},50,\n{d}-B,900,\n": [4, 5, 6, 7], f"{d},lots,\n": [4]}
    for rows, lines in wrong.items():
        body = {"file": file("dna.csv", good + rows)}
        errors = lab.lab.post("dna", lab.round, body=body, status=400)["errors"]
        assert [error["row"] for error in errors] == lines
    drain()
    assert lab.lab.rows("dna", lab.round) == []
    assert lab.lab.submit("add-dna", lab.round, file=file("dna.csv", good)).status_code == 302
    typed = {"rows.code": [b, c, ""], "rows.urine_dna_ng": ["12", "", ""]}
    assert lab.lab.submit("add-dna", lab.round, **typed).status_code == 302
    drain()
    assert {r["code"]: r["urine_dna_ng"] for r in lab.lab.rows("dna", lab.round)} == {
        a: 45.5,
        b: 12,
    }
    template = file("dna.xlsx", lab.lab.get("dna-template", lab.round))
    assert "No row has a yield" in lab.lab.refusal("dna", lab.round, body={"file": template})
