import io

import pandas as pd
from django.utils import timezone

from tests.core.drain import drain
from tests.world import CASE


def test_a_rounds_audit_offers_repeats_that_run_as_exploratory(world):
    world.enrol(cases=24, controls=12)
    tubes = [{"barcode": f"zzS{kind}{n:03d}", "n": n} for n in range(1, 37) for kind in "bu"]
    thawed = [{"barcode": t["barcode"], "freeze_thaws": 3 * (t["n"] <= 14)} for t in tubes]
    own = {"name": "ph_level", "table": "specimen", "type": "number", "label": "Acidity (pH)"}
    world.coordinator.post("fields", body=own)
    dated = [t | {"collected_at": "2001-02-03T10:00:00Z", "ph_level": 6} for t in thawed]
    world.data_manager.patch("specimens", body=dated)
    world.open_round().randomize().run_labs().lock().unblind()
    by = world.statistician

    table = pd.read_csv(io.BytesIO(by.get("dataset", world.round)))
    assert set(table["assayed_on"]) == {str(timezone.localdate())}
    assert table["batch"].min() == 1

    parts = {p["analysis"]["name"]: p["analysis"] for p in by.get("report", world.round)["parts"]}
    audit = parts["bias"]
    assert "Storage time (days)" in [row[0] for row in audit["report"]["tables"][0]["rows"]]
    offers = [repeat["where"] for repeat in audit["report"]["repeats"]]
    number = offers.index(["freeze_thaws<3"]) + 1
    assert b"Repeat accuracy" in by.page("report", world.round).content
    assert b"Repeat accuracy" not in world.monitor.page("report", world.round).content

    again = by.post("repeat-analysis", audit["id"], body={"offer": number})
    assert again["settings"] == audit["settings"] | {"where": ["freeze_thaws<3"]}
    page = by.submit("repeat-analysis", audit["id"], offer=number, accuracy="true")
    plain = by.post(
        "new-bias", world.round, body={"case": [CASE], "fields": ["freeze_thaws", "ph_level"]}
    )
    drain()
    assert "Acidity (pH)" in str(by.get("analysis", plain["id"])["analysis"]["report"]["tables"])
    assert "loh_count" in plain["settings"]["features"]
    assert by.get("analysis", plain["id"])["analysis"]["report"]["repeats"]
    accuracy = by.get("analysis", page.url.split("/")[-2])["analysis"]
    assert (accuracy["name"], accuracy["lab"]) == ("accuracy", "Main")
    assert accuracy["report"]["summary"]["participants"] == 22
    assert accuracy["report"]["notes"][0].startswith("Exploratory")
    assert "whose freeze-thaw count is 3 or more" in accuracy["report"]["notes"][1]
    listed = {row["id"]: row["is_standard"] for row in by.rows("analyses", world.round)}
    assert not listed[again["id"]]
    assert not listed[accuracy["id"]]

    assert "last offer" in by.refusal("repeat-analysis", audit["id"], body={"offer": 99})
    assert "no repeat" in by.refusal("repeat-analysis", parts["agreement"]["id"], body={"offer": 1})
