import html
import json
import re

import pytest

from apps.core.models import AuditEntry
from tests.access.crawl import readable
from tests.apps.test_withdrawal_in_analyses import withdraw
from tests.core.drain import drain
from tests.world import CASE, CONTROL, PASSWORD

N = r"n = (\d+)"


def read(world):
    return world.monitor.get("study-report", world.round).decode().partition("<script>")[0]


def table(page, title):
    body = page.partition(f">{title}</h")[2].partition("</table>")[0]
    cells = (re.findall(r"<t[dh][ >].*?(?=</t[dh]>)", row) for row in body.split("<tr>")[1:])
    return [[html.unescape(cell.partition(">")[2]) for cell in row] for row in cells]


def boxes(page):
    """The text of each box of the diagram as it is drawn, from the top."""
    drawn = re.search(r'data-figure="(.*?)"', page.partition("Flow of participants")[2])[1]
    notes = json.loads(html.unescape(drawn))["layout"]["annotations"]
    return [" ".join(re.sub("<.*?>", " ", note["text"]).split()) for note in notes]


def assert_adds_up(drawn):
    *chain, left, right = drawn
    remaining = int(re.search(N, chain[0])[1])
    for box in chain:
        n = int(re.search(N, box)[1])
        if re.search(f": {N}", box):
            remaining -= n
        else:
            assert n == remaining, box
    assert sum(int(re.search(N, box)[1]) for box in (left, right)) == remaining


@pytest.fixture
def eventful(world):
    """Of 24 enrolled, someone leaves at every step."""
    world.enrol(cases=7, controls=7, pending=5).open_round().randomize()
    world.enrol(cases=2, controls=1, first=100)
    world.data_manager.post("participants", body=[{"participant": "zzP200", "site": "zzNorth"}])
    world.coordinator.post("cohorts", body={"name": "Pilot"})
    pilot = {"participant": "zzP201", "site": "zzNorth", "cohort": "Pilot"}
    world.data_manager.post("participants", body=[pilot])
    withdraw(world, "zzP001")
    withdraw(world, "zzP100")
    unrun = next(code for code, barcode in world.tubes() if barcode == "zzSu008")
    lines = [line for line in world.export().splitlines(True) if unrun.encode() not in line]
    world.confirm(world.upload(b"".join(lines)))
    return world


START = [
    "Enrolled in the study n = 24",
    "Left out: n = 5 2 Not taken into this round 1 Consent withdrawn 1 In another cohort (Pilot) "
    "1 No specimen recorded",
    "In this round n = 19",
    "Left out: n = 1 1 Consent withdrawn",
    "With a sample for this test n = 18",
]


def test_the_verdict_comes_first_and_everyone_enrolled_is_accounted_for(eventful):
    world = eventful.plan().lock().unblind()
    settings = {"marker": "loh_count", "case": [CASE], "threshold": 3}
    world.statistician.post("new-accuracy", world.round, body=settings)
    page = read(world)
    verdict = world.monitor.get("report", world.round)["parts"][0]["analysis"]["report"]
    assert f"Verdict. {verdict['answer']}" in html.unescape(page.partition("</p>")[0])

    drawn = boxes(page)
    assert drawn[:5] == START
    assert "Left out: n = 5 5 Outcome pending" in drawn
    assert "Cases and controls n = 13" in drawn
    assert "1 No result from the lab" in drawn[-4]
    assert drawn[-1].endswith(f"Controls: {verdict['summary']['tn']}")
    assert_adds_up(drawn)
    assert table(page, "Participants by outcome group")[:3] == [
        ["Characteristic", "Level", CASE, CONTROL, "Pending", "All"],
        ["Participants", "", "6", "7", "5", "18"],
        ["Site", "zzNorth", "3 (50%)", "3 (43%)", "3 (60%)", "9 (50%)"],
    ]

    hashes = dict(table(page, "SHA-256 hashes"))
    assert hashes["Lock"] == world.revision["hash"]
    assert (
        hashes["Plan, version 1"] == world.monitor.get("plan", world.round)["versions"][0]["hash"]
    )
    assert [row[2] for row in table(page, "When")[-3:]] == [
        "coordinator",
        "statistician",
        "coordinator",
    ]
    assert "threshold: 3" in table(page, "Every exploratory analysis")[-1][2]
    assert not re.search(r"(src|href)=\"(?!#|data:)", page)
    # Embedded files are searched as what they hold; their base64 spells short words by chance.
    assert not re.search(r"zzP\d|zzS[bu]\d", readable(page.encode()))
    assert AuditEntry.objects.filter(action="downloaded", subject="First - study report.html")


def test_discovery_has_no_verdict_and_its_flow_adds_up_too(eventful):
    page = read(eventful.lock().unblind())
    assert "Discovery: no verdict." in page.partition("</p>")[0]
    drawn = boxes(page)
    assert drawn[:6] == [*START, "Left out: n = 5 5 Outcome pending"]
    assert_adds_up(drawn)


def test_it_waits_for_the_analyses_and_tells_of_amendments(called):
    def refusal():
        return called.monitor.refusal("study-report", called.round, method="get")

    called.plan().lock().monitor.get("study-report", called.round, status=403)
    withdraw(called.unblind())
    assert "withdrawn consent" in refusal()
    amendment = called.data_manager.post("amendments", called.round, body={"reason": "<b>Left"})
    called.coordinator.post("approve-amendment", amendment["id"], body={"password": PASSWORD})
    assert refusal().startswith("Still running: Verdict at Main, Accuracy at Main")
    drain()
    page = read(called)
    _, (number, when, changed, reason, _) = table(page, "Every amendment")
    assert (number, changed, reason) == ("2", "consent withdrawn (1 visit)", "<b>Left")
    assert when.endswith("after unblinding")
    assert "zzP001" not in page
    assert "<b>Left" not in page


def test_an_open_round_says_so_and_is_refused_while_stale(world):
    def refusal():
        return world.monitor.refusal("study-report", world.round, method="get")

    world.enrol().open_round(open=True).randomize().run_labs()
    assert "no report yet" in refusal()
    world.statistician.post("report", world.round)
    drain()
    page = read(world)
    assert "Open round: no verdict." in page.partition("</p>")[0]
    assert_adds_up(boxes(page))
    withdraw(world)
    assert "data have changed since these ran: Accuracy at Main" in refusal()
