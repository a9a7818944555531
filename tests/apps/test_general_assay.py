"""A general test from its set-up to its report, through the API."""

import csv
import io

import pytest

from apps.randomization.models import Qualification
from biomarker_science.formats.table import read_table
from tests.core.drain import drain
from tests.world import CASE, CONTROL, file

READER = {"name": "reader", "unit": "µg/L", "threshold": 10}
VISUAL = {"name": "visual", "type": "qualitative"}


def revise(world, *analytes, **more):
    world.coordinator.patch("assay", world.assay, body={"analytes": list(analytes), **more})


def start(world, *analytes, pass_mark=None, open=False, **more):
    """Gives the lab's codes: those of six cases, then those of six controls."""
    world.assay = world.coordinator.post("assays", body={"name": "Strip", "kind": "general"})["id"]
    revise(world, *analytes, **more)
    world.enrol().open_round(assay="Strip", pass_mark=pass_mark, open=open)
    world.randomize(qc_percent=0)
    labels = sorted(world.repository.rows("labels", world.round), key=lambda row: row["barcode"])
    return [row["label"] for row in labels]


def table(header, codes, *cells):
    return "\n".join([header, *(f"{c},{v}" for c, v in zip(codes, cells, strict=False))])


def send(world, content, **choices):
    upload = world.upload(content, "results.csv")
    world.confirm(upload, **choices)
    return upload


def results(world, code):
    rows = world.lab.rows("results", world.round, search=code)
    return {row["analyte"]: (row["qualifier"], row["value"], row["status"]) for row in rows}


def repeats(world):
    return {
        (r["code"], r.get("analyte"), r["status"]) for r in world.lab.rows("repeats", world.round)
    }


def page(person, *route, **query):
    response = person.page(*route, **query)
    assert response.status_code == 200, route
    return response.content.decode()


def test_from_the_template_to_the_report(world):
    codes = start(world, READER, VISUAL, pass_mark=75)
    lab, round = world.lab, world.round
    assert lab.url("results-template", round) in page(lab, "add-upload", round)
    template = read_table(lab.get("results-template", round), "t.xlsx", expected=["code"])
    assert template.headers == ["code", "reader (µg/L)", "visual"]
    assert sorted(template.frame["code"]) == sorted(codes)

    empty = world.upload(lab.get("results-template", round), "t.xlsx")
    assert "no values yet" in lab.get("upload", empty)["runs"][0]["reason"]

    cells = [">300,pos", "40,pos", "10,neg", "25,pos", "6,neg", "invalid,invalid"]
    cells += ["<5,neg", "<5,neg", "7,neg", "12,pos", "8,neg", "5.5,neg"]
    replicate = f"\n{codes[1].lower().replace('-', '')} rep2,44,"
    upload = world.upload(table(",".join(template.headers), codes, *cells) + replicate, "a.csv")
    review = lab.get("upload", upload)
    assert (review["review"]["counts"]["reruns"], review["acceptance"]) == (0, [])
    assert "Values below a bound: 2." in page(lab, "upload", upload)
    world.confirm(upload)
    assert results(world, codes[0])["reader"] == (">", 300, "positive")
    assert results(world, codes[1]) == {
        "reader": ("", 42, "positive"),
        "visual": ("", 1, "positive"),
    }
    assert repeats(world) == {(codes[5], "reader", "failed"), (codes[5], "visual", "failed")}
    left = read_table(lab.get("results-template", round), "t.xlsx", expected=["code"])
    assert left.frame["code"].tolist() == [codes[5]]

    repeat = file("b.csv", table("code,reader (mg/L),visual", codes[5:], "0.08,pos"))
    again = lab.submit("add-upload", round, files=[repeat]).url.split("/")[-2]
    drain()
    assert "more than once" in lab.refusal("confirm-upload", again)
    world.confirm(again, other_reruns="last")
    assert (results(world, codes[5])["reader"], repeats(world)) == (("", 80, "positive"), set())

    aliquot = lab.rows("results", round, search=codes[1])[0]["aliquot"]
    assert "42 µg/L (2 of 2 wells, CV 6.7%)" in page(lab, "aliquot", aliquot)
    routes = "round calls add-upload repeats review-queue performance control-charts runs results"
    for route in routes.split():
        shown = page(lab, route, round)
        assert not [word for word in ("peak", "DNA", "Ratio", "Your instrument") if word in shown]
    assert "needs nothing" in lab.refusal("instrument", round)
    assert "no urine DNA" in lab.refusal("dna", round, body={"rows": []})

    world.lock().unblind()
    by = world.statistician
    accuracy = [p["analysis"] for p in by.get("report", round)["parts"]]
    [summary] = [a["report"]["summary"] for a in accuracy if a["name"] == "accuracy"]
    assert [summary[cell] for cell in ("tp", "fn", "fp", "tn")] == [5, 1, 1, 5]
    assert [a["settings"]["test"] for a in accuracy if a["name"] == "accuracy"] == [["visual"]]
    assert all(analysis["report"] for analysis in accuracy)
    rows = list(csv.DictReader(io.StringIO(by.get("dataset", round).decode("utf-8-sig"))))
    assert [row["reader_qualifier"] for row in rows].count("<") == 2
    assert sum(float(row["visual"]) for row in rows if row["outcome"] == CASE) == 4
    assert Qualification.objects.values_list("concordant", "passed").get() == (10, True)
    assert "cut-offs" not in page(by, "analyses", round).lower()
    assert "another kind" in by.refusal("new-cutoffs", round, body={"control": [CONTROL]})
    assert 'value="visual"' in page(by, "new-accuracy", round)


def test_a_value_without_a_threshold_is_a_result_and_keeps_its_direction(world):
    codes = start(world, {"name": "level", "direction": "lower"})
    send(world, table("code,value", codes, *range(12)))
    assert results(world, codes[3]) == {"level": ("", 3, "measured")}
    [funnel] = world.coordinator.get("performance", world.round)["labs"]
    assert (funnel["accepted"], funnel["failure_rate"]) == (12, 0)
    aliquot = world.lab.rows("results", world.round)[0]["aliquot"]
    assert "needs no new aliquot" in world.lab.refusal("ask-for-aliquot", aliquot)
    asked = {"name": "Q", "assay": "Strip", "cohort": "zzValidation", "pass_mark": 80}
    assert "needs a threshold" in world.coordinator.refusal("rounds", body=asked)

    by = world.lock().unblind().statistician
    own = by.post("new-accuracy", world.round, body={"marker": "level", "case": [CASE]})["id"]
    drain()
    parts = [*by.get("report", world.round)["parts"], by.get("analysis", own)]
    assert all(part["analysis"]["report"] for part in parts)
    found = [part["analysis"] for part in parts if part["analysis"]["name"] == "accuracy"]
    assert [analysis["report"]["summary"]["auc"] for analysis in found] == [1, 1]


def test_spread_replicates_are_kept_or_set_aside_in_review(world):
    code = start(world, READER)[0]
    send(world, table("code,reader", [code, code], 20, 60))
    lab = world.lab
    [waiting] = lab.rows("review-queue", world.round)
    aliquot, call = waiting["aliquot"], {"analyte": "reader", "reason": "Bubble"}
    assert "Keep Positive" in page(lab, "settle-call", aliquot)
    assert "Choose one of" in lab.refusal(
        "settle-call", aliquot, body={**call, "status": "negative"}
    )
    lab.post("settle-call", aliquot, body={**call, "status": "failed"})
    assert (results(world, code), len(repeats(world))) == ({"reader": ("", None, "failed")}, 1)
    lab.post("settle-call", aliquot, body={**call, "status": "positive"})
    assert results(world, code) == {"reader": ("", 40, "positive")}
    assert lab.rows("review-queue", world.round) == []


def test_failed_controls_hold_back_their_own_analyte_until_a_run_passes(world):
    code = start(world, READER, VISUAL)[0]
    send(world, f"code,reader\n{code},20")
    send(world, f"code,visual\n{code},neg\npositive control,neg")
    assert results(world, code)["reader"] == ("", 20, "positive")
    assert repeats(world) == {(code, "visual", "incomplete")}
    without = world.upload(f"code,visual\n{code},neg")
    assert "Nothing new" in world.lab.refusal("confirm-upload", without)
    send(world, f"code,visual\n{code},neg\npositive control,pos")
    assert (results(world, code)["visual"], repeats(world)) == (("", 0, "negative"), set())


def test_controls_can_be_required_and_are_charted(world):
    codes = start(world, READER, controls_required=True)
    upload = world.upload(f"code,reader\n{codes[0]},20")
    assert "no positive control" in world.lab.refusal("confirm-upload", upload)
    send(world, f"code,reader\n{codes[1]},20\nPC,48\nPC,52\nblank,<5")
    [series] = world.lab.get("control-charts", world.round)["series"]
    assert (series["analyte"], series["values"]) == ("reader", [50])


def test_only_a_second_run_of_the_analyte_fails_it_twice(world):
    code = start(world, READER, VISUAL)[0]
    send(world, f"code,reader,visual\n{code},invalid,invalid")
    send(world, f"code,visual\n{code},pos", other_reruns="last")
    assert repeats(world) == {(code, "reader", "failed")}
    send(world, f"code,reader\n{code},invalid", other_reruns="last")
    assert repeats(world) == {(code, "reader", "qns")}


def test_a_blind_center_cannot_probe_values_with_another_threshold(world):
    code = start(world, READER)[0]
    send(world, f"code,reader\n{code},20")
    revise(world, READER | {"threshold": 30})
    asked = {"version": 3, "reason": "To see"}
    assert "give results away" in world.coordinator.refusal("recalls", world.round, body=asked)


@pytest.mark.parametrize("change", [{"threshold": 30}, {"unit": "mg/L"}])
def test_a_recall_takes_a_new_threshold_but_not_a_new_unit(world, change):
    code = start(world, READER, open=True)[0]
    send(world, f"code,reader\n{code},20")
    revise(world, READER | change, VISUAL)
    asked = {"version": 3, "reason": "The maker's new insert"}
    if "unit" in change:
        assert "another unit" in world.coordinator.refusal("recalls", world.round, body=asked)
        return
    world.coordinator.post("recalls", world.round, body=asked)
    drain()
    assert results(world, code) == {
        "reader": ("", 20, "negative"),
        "visual": ("", None, "incomplete"),
    }
