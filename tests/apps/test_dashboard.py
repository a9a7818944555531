from datetime import timedelta

import pytest
from django.db.models import F

from apps.randomization.models import Tube
from tests.world import CASE, CONTROL


def test_accrual_counts_each_participant_once_and_leads_to_its_rows(world):
    by = world.enrol(4, 2, pending=1).data_manager
    world.coordinator.patch("sites", body={"name": "zzNorth", "target": 50})
    by.patch("participants", body={"participant": "zzP001", "enrolled_on": "2026-01-05"})
    later = {"participant": "zzP003", "visit": "later", "date": "2026-02-01", "outcome": CASE}
    by.post("visits", body=later)

    accrual = world.monitor.get("dashboard")["accrual"]
    north, south = accrual["sites"]
    assert (north["enrolled"], north["target"], south["enrolled"]) == (4, 50, 3)
    assert north["by_group"] == {CASE: 2, CONTROL: 1, "pending": 1}
    assert (north["by_day"], accrual["undated"]) == ({"2026-01-05": 1, "2026-02-01": 1}, 5)
    assert "4 rows" in world.monitor.client.get(north["link"]).text
    for group, count in north["by_group"].items():
        assert len(world.monitor.rows("enrolled", site="zzNorth", outcome=group)) == count
    assert accrual["enrolled"] == 7
    assert [site["name"] for site in world.other_site.get("accrual")["sites"]] == ["zzSouth"]


def test_the_funnel_follows_codes_from_shipping_to_a_call(randomized):
    world = randomized
    world.ship().receive()
    Tube.objects.update(received_at=F("received_at") - timedelta(days=3))
    codes = [code for code, _ in world.tubes()]
    world.confirm(world.upload(world.export(only=slice(8), swaps=[codes[:2]])))

    [round] = world.coordinator.get("dashboard")["rounds"]
    main, check = round["labs"]
    stages = ["codes", "shipped", "received", "assayed", "accepted"]
    assert [main[stage] for stage in stages] == [12, 12, 12, 8, 6]
    assert [check[stage] for stage in stages] == [6, 0, 0, 0, 0]
    assert (main["failure_rate"], check["failure_rate"]) == (0.25, None)
    assert main["turnaround_days"] == pytest.approx(3, abs=0.01)
    assert [lab["lab"] for lab in world.lab.get("performance", world.round)["labs"]] == ["Main"]


def test_control_charts_lead_to_uploads_only_for_the_bench(called):
    blind = called.coordinator.get("control-charts", called.round)["series"]
    own = called.lab.get("control-charts", called.round)["series"]
    assert ({s["lab"] for s in blind}, {s["lab"] for s in own}) == ({"Main", "Check"}, {"Main"})
    [size] = [s for s in own if (s["analyte"], s["measure"]) == ("FGA", "Size (bp)")]
    assert size["values"][0] == pytest.approx(328, abs=1)
    assert size["links"][0] == called.lab.url("upload", called.uploads["Main"])
    assert not any(link for series in blind for link in series["links"])
