"""Requests that once gave a 500. `make bench ARGS=api_fuzz` looks for more."""

from base64 import b64encode
from urllib.parse import urlencode

from django.urls import reverse

FAR_ZONE = "2020-01-01T00:00+23:59"


def cursor(position):
    return b64encode(urlencode({"p": position}).encode()).decode()


def test_deep_json_and_impossible_time_zones_are_refused(world):
    by = world.coordinator
    for depth in (600, 100_000):
        body = '{"name":' + "[" * depth + "]" * depth + "}"
        for url in (by.url("api:sites"), reverse("api:studies")):
            answer = by.client.post(url, body, "application/json")
            assert (answer.status_code, "50 deep" in answer.text) == (400, True)
    assert "time zone" in by.refusal("specimens", method="get", changed_since=FAR_ZONE)
    position = cursor(f"{FAR_ZONE} {world.study}")
    by.get("specimens", changed_since="2020-01-01T00:00Z", cursor=position, status=404)
    world.monitor.get("audit", cursor=cursor(FAR_ZONE), status=404)


def test_an_assay_without_a_panel_has_none_to_download(world):
    by = world.coordinator
    assay = by.post("assays", body={"name": "Urine", "kind": "gcms"})["id"]
    assert "no panel" in by.refusal("panel", assay, method="get")


def test_a_no_break_space_makes_no_second_name(world):
    saved = [world.coordinator.post("sites", body={"name": f"St{gap}Mary"}) for gap in "\xa0 "]
    assert [one["created"] for one in saved] == [1, 0]
