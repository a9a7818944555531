import pytest

from tests.core.drain import drain
from tests.world import POSTS

EVERYONE = ["coordinator", *POSTS]
CENTER = {"coordinator", "data_manager", "statistician", "monitor"}


def who_sees(world, query):
    def sees(name):
        return query["id"] in [row["id"] for row in getattr(world, name).rows("queries")]

    return set(filter(sees, EVERYONE))


def first_code(world):
    return world.lab.rows("results", world.round, analyte="loh_count")[0]


def test_a_site_answers_and_the_coordinator_closes(world):
    asked = {"participant": "zzp001", "text": "Is the age right?"}
    query = world.enrol().coordinator.post("ask-about-record", body=asked)
    assert who_sees(world, query) == CENTER | {"site"}
    assert "query" in world.site.page("study").text
    assert (
        world.site.post("reply-to-query", query["id"], body={"text": "Yes"})["state"] == "answered"
    )
    world.site.post("close-query", query["id"], status=403)
    again = world.coordinator.post("reply-to-query", query["id"], body={"text": "Sure?"})
    assert again["state"] == "open"
    world.coordinator.post("close-query", query["id"])
    assert "closed" in world.site.refusal("reply-to-query", query["id"], body={"text": "Sure"})
    thread = world.monitor.get("query", query["id"])["messages"]
    assert [message["text"] for message in thread] == ["Is the age right?", "Yes", "Sure?"]


def test_a_query_about_a_run_stays_at_the_bench_until_unblinding(called):
    [run] = called.lab.get("upload", called.uploads["Main"])["runs"]
    query = called.qc_reviewer.post("ask-about-run", run["id"], body={"text": "zzWhich lot?"})
    assert who_sees(called, query) == {"qc_reviewer", "lab"}
    assert b"zzWhich" not in called.monitor.get("audit", export="csv")
    assert who_sees(called.lock().unblind(), query) == {"qc_reviewer", "lab"} | CENTER


@pytest.mark.parametrize(("asker", "also"), [("lab", {"lab"}), ("qc_reviewer", set())])
def test_a_suspected_swap_goes_to_the_repository(called, asker, also):
    body = {"text": "The caps differ"}
    query = getattr(called, asker).post("report-swap", first_code(called)["aliquot"], body=body)
    assert who_sees(called, query) == {"repository", "qc_reviewer"} | also


def test_the_repositorys_words_name_nothing_of_the_other_side(called):
    by, code = called.repository, first_code(called)
    swap = called.lab.post("report-swap", code["aliquot"], body={"text": "The caps differ"})["id"]
    elsewhere = called.tubes("Check")[0][0]
    for text, cause in [
        ("That was ZZSU003.", "barcode"),
        ("See zzsu-003_U", "barcode"),
        (f"The same as {elsewhere}-B", "other lab's code"),
    ]:
        assert cause in by.refusal("reply-to-query", swap, body={"text": text})
    by.post("reply-to-query", swap, body={"text": f"I will replace {code['code']}."})

    telling = {"barcode": "zzSu001", "text": f"Is this {code['code'].lower()}?"}
    assert "blind code" in by.refusal("ask-about-specimen", body=telling)
    query = by.post("ask-about-specimen", body={"barcode": "zzSu001", "text": "Check its label"})
    assert who_sees(called, query) == CENTER | {"site", "repository"}
    answer = {"text": "It is zzP 001's"}
    assert "no participant" in called.site.refusal("reply-to-query", query["id"], body=answer)
    assert "zzP001" not in by.page("query", query["id"]).text


def test_e_mail_says_only_that_something_waits(world, settings, mailoutbox):
    settings.EMAIL_CONFIGURED, settings.PUBLIC_URL = True, "https://portal.example"
    asked = {"participant": "zzP001", "text": "zzIs the age right?"}
    world.enrol().coordinator.post("ask-about-record", body=asked)
    drain()
    assert sorted(letter.to for letter in mailoutbox) == [
        ["data_manager@one.example"],
        ["site@one.example"],
    ]
    assert {letter.body for letter in mailoutbox} == {
        "Something is waiting for you.\n\nhttps://portal.example/"
    }


def test_a_worker_that_cannot_send_e_mail_says_so(world, settings, caplog):
    settings.EMAIL_CONFIGURED = True
    world.enrol(1, 1).coordinator.post(
        "ask-about-record", body={"participant": "zzP001", "text": "Age?"}
    )
    settings.EMAIL_CONFIGURED = False
    drain()
    assert "this worker lacks" in caplog.text
