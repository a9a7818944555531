"""What each role is shown, in a study that has a round in every state."""

import json
from urllib.parse import urlencode

import pytest

from biomarker_science.design.codes import new_code
from tests.access.crawl import API, UUID
from tests.access.marks import found_in, leaks
from tests.access.matrix import ENTERS, MEMBERS, STATES
from tests.access.routes import ARGUMENTS
from tests.world import CASE

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("who", MEMBERS)
def test_nobody_is_shown_what_is_not_theirs(shown, marks, who):
    """With it, an unblinded round is shown to open no other round on the same people."""
    assert leaks(shown(who), marks, who) == []


@pytest.mark.parametrize("who", MEMBERS)
def test_the_crawl_finds_all_that_is_theirs(shown, marks, who):
    theirs = {value for value, mark in marks.items() if who in mark.seen_by and mark.listed}
    theirs = {value for value in theirs if marks[value].state in ("", *ENTERS[who])}
    missed = theirs - found_in((answer.text for answer in shown(who).values()), theirs)
    assert theirs
    assert {value: marks[value].kind for value in missed} == {}


def test_every_round_has_marked_results_and_files_at_both_labs(marks):
    places = {f"{lab}, {state} round" for lab in ("Main", "Check") for state in STATES}
    for kind in (
        *("code", "tube label", "aliquot ID", "upload ID", "file name", "result", "DNA yield"),
        *("batch ID", "shipment ID", "carrier", "tube volume", "run query", "swap query"),
    ):
        assert {mark.place for mark in marks.values() if mark.kind == kind} == places


@pytest.mark.parametrize(
    ("who", "ending", "kind"),
    [
        ("site", "participants/?export=xlsx", "participant"),
        ("site", "visits/?outcome=zzcancer", "participant"),
        ("repository", "labels/?export=csv", "tube label"),
        ("lab", "results/?export=xlsx", "result"),
        ("lab", "/file/", "code"),
        ("repository", "stock/?export=csv", "volume in the bank"),
        ("lab", "dna/?export=csv", "DNA yield"),
        ("data_manager", "/export/", "code"),
        ("data_manager", "/export/?export=xlsx", "participant"),
        ("monitor", "audit/?export=csv", "file name"),
    ],
)
def test_the_crawl_reads_exports_filters_and_downloads(shown, marks, who, ending, kind):
    texts = [answer.text for url, answer in shown(who).items() if url.endswith(ending)]
    assert found_in(texts, [value for value, mark in marks.items() if mark.kind == kind])


@pytest.mark.parametrize("who", MEMBERS)
def test_a_search_for_what_is_not_theirs_finds_nothing(shown, answer, marks, who):
    searched = {"participant", "barcode", "code", "file name"}
    hidden = [(m, v) for v, m in marks.items() if m.kind in searched and who not in m.seen_by]
    # The first of each kind is of the blinded round, or of the site that is not theirs.
    guesses = {mark.kind: value for mark, value in reversed(hidden)}.values()
    # Each list once, in the first round that they may see.
    first = {
        UUID.sub("", url): url
        for url, found in reversed(shown(who).items())
        if url.startswith(API) and "?" not in url and found.text.lstrip().startswith('{"next"')
    }
    lists = [url for url in first.values() if answer(who, "get", f"{url}?search=-").status == 200]
    assert guesses
    assert lists
    for url in lists:
        for guess in guesses:
            found = answer(who, "get", f"{url}?{urlencode({'search': guess})}")
            assert json.loads(found.text)["results"] == [], (url, guess)


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("who", ["statistician", "qc_reviewer"])
def test_pooled_agreement_holds_no_id(study, marks, who, state):
    report = getattr(study, who).get("agreement", study.rounds[state])["report"]
    assert report["tables"]
    text = json.dumps(report)
    assert found_in([text], marks) == set()
    assert UUID.findall(text) == []


def _code(marks, place):
    return next(v for v, mark in marks.items() if (mark.kind, mark.place) == ("code", place))


def test_a_sample_sheet_cannot_tell_another_labs_code_from_one_never_issued(study, marks):
    waiting = study.lab.rows("uploads", study.rounds["blinded"], state="review")[0]["id"]

    def sheet(code):
        return {"rows": [{"sample": "A01", "code": code, "tube": "urine"}]}

    def refusal(code):
        return study.lab.refusal("sheet", waiting, body=sheet(code)).replace(code, "CODE")

    def slip(code):
        return code[:-1] + ("C" if code[-1] != "C" else "D")

    own, other = _code(marks, "Main, blinded round"), _code(marks, "Check, blinded round")
    study.lab.post("sheet", waiting, body=sheet(own))
    assert own in refusal(slip(own))
    assert refusal(other) == refusal(new_code())
    assert refusal(slip(other)) == refusal(slip(new_code()))


def test_an_amendment_cannot_confirm_a_guessed_code(study, marks):
    locked = study.rounds["locked"]
    waiting = ARGUMENTS["amendment"].find(study, locked)
    study.coordinator.post("reject-amendment", waiting, body={"reason": "Not yet"})
    real, invented = (
        study.statistician.refusal(
            "amendments", locked, body={"reason": "Mislabelled", "withdraw_codes": [code]}
        )
        for code in (_code(marks, "Main, locked round"), new_code())
    )
    assert "after unblinding" in real
    assert real == invented


@pytest.mark.parametrize(
    ("who", "route"), [("lab", "manifest"), ("qc_reviewer", "results"), ("repository", "labels")]
)
def test_no_list_is_filtered_or_ordered_by_the_other_sides_columns(study, answer, who, route):
    url = getattr(study, who).url(f"api:{route}", study.rounds["blinded"]) + "?page_size=5000"
    plain = answer(who, "get", url)
    assert json.loads(plain.text)["results"]
    for query in (f"outcome={CASE}", "site=zzNorth", "participant=zzP001", "ordering=-outcome"):
        asked = answer(who, "get", f"{url}&{query}")
        assert asked.status == 400 or asked == plain, query
