"""The demo's loader, on two stand-in studies. tests/browser/test_demo.py runs the real ones."""

from unittest.mock import patch

import pytest
from django.db import connection

from apps.studies.models import Study
from biomarker_portal.demo import cast
from biomarker_science.refusal import Refusal


@pytest.fixture
def demo(db, settings):
    """Each study is founded, and then its load raises the next of its `faults`, if any is left."""
    settings.INSTALLED_APPS = [*settings.INSTALLED_APPS, "biomarker_portal.demo"]
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, "biomarker_portal.demo.loading.ClosedUntilLoaded"]
    settings.ROOT_URLCONF, settings.DEMO_STUDIES = "biomarker_portal.demo.urls", ["one", "two"]
    settings.SECOND_FACTOR_REQUIRED = False
    from biomarker_portal.demo import catalogue, loading, models

    with connection.schema_editor() as editor:
        editor.create_model(models.Load)
    faults = {"one": [], "two": []}

    def exhibit(key):
        find = Study.objects.filter(name=key).first

        def load():
            find() or cast.found_study(key, "")
            if faults[key]:
                raise faults[key].pop()

        return catalogue.Exhibit(key, "", find, load)

    with patch.dict(catalogue.EXHIBITS, {key: exhibit(key) for key in faults}, clear=True):
        yield faults, lambda: [(load.key, load.state) for load in loading.load_all()]


def test_an_interrupted_study_is_closed_until_the_next_start_finishes_it(demo, client):
    faults, load = demo
    assert client.get("/demo/").text.count("Waiting to load") == 2
    faults["two"].append(KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        load()
    one, two = Study.objects.order_by("name")
    home = client.post("/demo/?study=one", {"role": "coordinator"}).url
    assert client.get(home).status_code == 200
    half = home.replace(str(one.pk), str(two.pk))
    assert "still loading" in client.get(half, follow=True).text
    assert client.get(f"/api/v1/studies/{two.pk}/members/").status_code == 409

    assert load() == [("two", "ready")]
    assert client.get(half).status_code == 200
    assert Study.objects.count() == 2
    assert "data-reload" not in client.get("/demo/").text


def test_a_failed_load_is_reported_stops_no_other_and_is_tried_again(demo, client):
    faults, load = demo
    faults["one"].append(Refusal("The disk is full."))
    assert load() == [("one", "failed"), ("two", "ready")]
    page = client.post("/demo/?study=one", {"role": "coordinator"})
    assert "could not be loaded: The disk is full." in page.text
    assert load() == [("one", "ready")]
