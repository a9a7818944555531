from tests.core.drain import drain
from tests.world import CASE


def test_all_labs_are_compared_in_one_report(called):
    by = called.lock().unblind().statistician
    assert "All labs" in by.page("new-accuracy", called.round).content.decode()
    settings = {"marker": "loh_count", "threshold": 1, "case": [CASE]}
    ids = [
        by.post("new-accuracy", called.round, body=settings | {"lab": lab})["id"]
        for lab in ("All labs", "Main")
    ]
    drain()
    pooled, main = (by.get("analysis", pk)["analysis"] for pk in ids)
    assert pooled["lab"] is None
    table = next(t for t in pooled["report"]["tables"] if t["title"] == "Accuracy by lab")
    found = {(row[0], row[4]): row[6] for row in table["rows"]}
    assert len({lab for lab, _ in found}) == 2
    assert found["Main", "Sensitivity"] == main["report"]["summary"]["sensitivity"]
    assert any("are pooled" in note for note in pooled["report"]["notes"])
