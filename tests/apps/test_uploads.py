"""Heights here are chosen so that each ratio can be worked out by eye."""

from functools import partial

import pytest

from tests.core.drain import drain
from tests.world import file

HEADER = "Sample Name\tMarker\tSize 1\tSize 2\tHeight 1\tHeight 2\n"
SIZES = {"FGA": (300, 312), "TH01": (180, 192)}


def export(*injections):
    """Each is (sample name, {marker: (height 1, height 2)})."""
    return HEADER + "".join(
        "\t".join(map(str, [name, marker, *SIZES[marker], *heights])) + "\n"
        for name, markers in injections
        for marker, heights in markers.items()
    )


def even(height=2000):
    return {"FGA": (height, height), "TH01": (height, height)}


@pytest.fixture
def bench(world):
    panel = [{"name": name, "lower": 0.6, "upper": 1.4, "repeat_length": 4} for name in SIZES]
    rules = {"markers": panel, "min_called": 1, "min_informative": 1, "mismatch_markers": 2}
    world.coordinator.patch("assay", world.assay, body=rules)
    world.enrol().open_round().randomize()
    world.code = world.tubes()[0][0]
    world.blood, world.urine = f"{world.code}-B", f"{world.code}-U"
    world.confirm = partial(world.confirm, controls_reason="These files have no controls")
    return world


def calls(world):
    rows = world.lab.rows("results", world.round, code=world.code)
    return {row["analyte"]: (row["status"], row["value"]) for row in rows}


def pair(world, urine):
    return export((world.blood, even()), (world.urine, urine))


def test_nothing_counts_until_the_lab_confirms(bench):
    controls = export(("Ladder", even()), ("NTC", even(10)))[len(HEADER) :]
    upload = bench.upload(pair(bench, {"FGA": (1000, 2000), "TH01": (900, 900)}) + controls)
    review = bench.lab.get("upload", upload)["review"]
    assert [item["note"] for item in review["matched"]] == [bench.blood, bench.urine]
    assert [item["note"] for item in review["set_aside"]] == ["ladder", "negative_control"]
    assert calls(bench) == {}
    bench.confirm(upload)
    assert calls(bench) == {"FGA": ("loh", 0.5), "TH01": ("negative", 1), "loh_count": ("low", 1)}
    assert "no longer" in bench.lab.refusal("confirm-upload", upload)


def test_the_same_bytes_twice_make_no_second_run(bench):
    content = pair(bench, even(900))
    first = bench.upload(content)
    bench.confirm(first)
    again = bench.lab.post("uploads", bench.round, body={"files": [file("copy.txt", content)]})
    assert (again["id"], again["repeated"]) == (first, ["copy.txt"])
    assert len(bench.lab.rows("uploads", bench.round)) == 1


def test_an_injection_exported_again_is_no_rerun(bench):
    bench.confirm(bench.upload(export((bench.blood, even()))))
    assert calls(bench)["loh_count"] == ("incomplete", None)
    upload = bench.upload(pair(bench, even(900)))
    counts = bench.lab.get("upload", upload)["review"]["counts"]
    assert (counts["repeats"], counts["reruns"], counts["matched"]) == (1, 0, 1)
    bench.confirm(upload)
    assert calls(bench)["loh_count"] == ("negative", 0)


@pytest.mark.parametrize(("chosen", "ratio"), [(0, 0.5), (1, 1.25)])
def test_a_rerun_within_a_file_needs_a_choice(bench, chosen, ratio):
    injections = [
        (bench.urine, {"FGA": (1000, 2000)}),
        (f"{bench.urine} redo", {"FGA": (1250, 1000)}),
    ]
    upload = bench.upload(export((bench.blood, even()), *injections))
    assert "run more than once" in bench.lab.refusal("confirm-upload", upload)
    [rerun] = bench.lab.get("upload", upload)["review"]["reruns"]
    names = [option["id"] for option in rerun["options"]]
    assert "Choose the one" in bench.lab.refusal("confirm-upload", upload, body={"choices": names})
    bench.confirm(upload, choices=[names[chosen]])
    assert calls(bench)["FGA"][1] == ratio


@pytest.mark.parametrize(("rule", "ratio"), [("first", 0.5), ("last", 1.25)])
def test_a_later_rerun_replaces_only_its_own_markers_until_it_is_withdrawn(bench, rule, ratio):
    bench.confirm(bench.upload(pair(bench, {"FGA": (1000, 2000), "TH01": (800, 1000)})))
    later = bench.upload(export((bench.urine, {"FGA": (1250, 1000)})))
    assert "run more than once" in bench.lab.refusal("confirm-upload", later)
    bench.confirm(later, other_reruns=rule)
    assert (calls(bench)["FGA"][1], calls(bench)["TH01"][1]) == (ratio, 0.8)

    [run] = bench.lab.get("upload", later)["runs"]
    bench.qc_reviewer.post("withdraw-run", run["id"], body={"reason": "Bad size standard"})
    drain()
    assert calls(bench)["FGA"][1] == 0.5


def test_a_withdrawn_run_leaves_no_result_and_keeps_its_file(bench):
    content = pair(bench, even(900))
    upload = bench.upload(content)
    bench.confirm(upload)
    [run] = bench.lab.get("upload", upload)["runs"]
    bench.lab.post("withdraw-run", run["id"], body={"reason": "Wrong plate"})
    drain()
    assert calls(bench) == {}
    assert bench.lab.get("run-file", run["id"]) == content.encode()
    assert bench.upload(content) != upload


def test_a_mistyped_code_is_named_and_can_be_mended(bench):
    typed = ("C" if bench.code[0] != "C" else "D") + bench.urine[1:]
    upload = bench.upload(export((bench.blood, even()), (typed, even(900))))
    review = bench.lab.get("upload", upload)["review"]
    [item] = review["unmatched"]
    assert (item["reading"]["line"], review["lacking_tubes"]) == (4, [bench.urine])
    assert f"Did you mean {bench.code}?" in item["note"]
    assert "no match" in bench.lab.refusal("confirm-upload", upload)
    bench.lab.post("sheet", upload, body={"rows": [{"sample": typed, "code": bench.urine}]})
    bench.confirm(upload)
    assert calls(bench)["loh_count"] == ("negative", 0)


def test_a_sheet_with_another_labs_code_or_a_contradiction_is_refused_by_row(bench):
    theirs = bench.tubes("Check")[0][0]
    rows = [f"a,{theirs},B", f"b,{bench.blood},urine", f"c,{bench.code},", f"d,{bench.code},u"]
    sheet = "\n".join(["sample,code,tube", *rows])
    body = {"files": [file("x.txt", export(("a", even())))], "sheet": file("sheet.csv", sheet)}
    errors = bench.lab.post("uploads", bench.round, body=body, status=400)["errors"]
    assert [error["row"] for error in errors] == [2, 3, 4]


def test_one_injection_cannot_be_both_tubes(bench):
    sheet = file("sheet.csv", f"sample,code\na,{bench.blood}\na,{bench.urine}\n")
    upload = bench.upload(export(("a", even())), sheet=sheet)
    assert "very same peaks" in bench.lab.refusal("confirm-upload", upload)


def test_one_bad_file_is_named_and_the_rest_go_on(bench):
    files = [file("notes.txt", "to do\nbuy milk\n"), file("plate.txt", pair(bench, even(900)))]
    upload = bench.lab.post("uploads", bench.round, body={"files": files})["id"]
    drain()
    bad, good = bench.lab.get("upload", upload)["runs"]
    assert (bad["state"], good["state"]) == ("unreadable", "pending")
    assert bad["reason"].startswith("notes.txt")
    bench.confirm(upload)
    assert calls(bench)["loh_count"] == ("negative", 0)


def test_a_discarded_upload_is_never_read_and_can_be_sent_again(bench):
    content = pair(bench, even(900))
    upload = bench.lab.post("uploads", bench.round, body={"files": [file("a.txt", content)]})["id"]
    bench.lab.post("discard-upload", upload)
    drain()
    assert bench.lab.get("upload", upload)["upload"]["state"] == "discarded"
    assert bench.upload(content) != upload


def test_a_labs_own_ceiling_applies_to_its_calls(bench):
    bench.confirm(bench.upload(pair(bench, {"FGA": (8200, 8000), "TH01": (900, 900)})))
    bench.other_lab.post("instrument", bench.round, body={"ceiling": 1500})
    drain()
    assert calls(bench)["FGA"] == ("negative", 1.025)
    bench.lab.post("instrument", bench.round, body={"ceiling": 8000})
    drain()
    assert (calls(bench)["FGA"], calls(bench)["TH01"]) == (("non_evaluable", None), ("negative", 1))


def test_a_file_past_the_limit_is_refused_by_name(bench, settings):
    settings.MAX_FILE_BYTES = 10
    body = {"files": [file("big.txt", HEADER)]}
    assert "big.txt: A file may hold 10\xa0bytes at most (MAX_FILE_BYTES)" in bench.lab.refusal(
        "uploads", bench.round, body=body
    )
