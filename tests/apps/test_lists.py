from base64 import b64encode

from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.core import listing
from apps.randomization.key import kits
from tests import big_study
from tests.world import World

# For a page and for the API, with four for the session, its idle limit, its user and their factor.
QUERIES = {
    "participants": (10, 7),
    "visits": (9, 7),
    "specimens": (8, 7),
    "audit": (7, 6),
    "labels": (11, 8),
    "manifest": (10, 7),
    "results": (9, 7),
    "tubes": (11, 8),
    "stock": (8, 7),
    "review-queue": (12, 8),
    "repeats": (10, 8),
    "key": (10, 7),
}
# These first look up what to narrow by, which takes one more.
ONE_MORE = {
    "search": {"visits", "specimens", "audit", "labels", "tubes", "key"},
    "lab": {"labels", "tubes", "key"},
}


def test_a_list_takes_the_same_few_queries_whatever_it_shows(db):
    world, counts = big_study.build(1000), {route: (set(), set()) for route in QUERIES}
    stages = big_study.lists, big_study.revealed_lists
    for who, route, what, query in (page for pages_of in stages for page in pages_of(world)):
        for api in (False, True) if what in ("first page", "search") else (True,):
            with CaptureQueriesContext(connection) as made:
                response = big_study.fetch(world, who, route, query, api=api)
            counts[route][api].add(len(made) - (route in ONE_MORE.get(what, ())))
        assert bool(response.json()["results"]) == (what != "not in_round"), (who, route, what)
    assert counts == {route: ({page}, {api}) for route, (page, api) in QUERIES.items()}


def test_the_sheets_read_the_same_by_the_slower_way_that_kits_need(db, monkeypatch):
    world = big_study.build(200)

    def sheets():
        return [world.repository.rows(route, world.round) for route in ("labels", "tubes")]

    labels, tubes = sheets()
    assert len(labels) == len(tubes) == 220
    assert {row["warning"] for row in labels} == {"", "Do not use"}
    monkeypatch.setattr(kits, "issued", lambda round: True)
    assert sheets() == [labels, tubes]


def test_a_search_finds_the_same_rows_whether_its_hits_are_few_or_many(db, monkeypatch):
    world = big_study.build(200)
    specimens = world.other_site.rows("specimens")
    for text in ("00004", "MONTH", "-bu", "zzNorth"):
        expected = [
            row
            for row in specimens
            if any(text.lower() in row[c].lower() for c in ("barcode", "participant", "visit"))
        ]
        assert bool(expected) == (text != "zzNorth")
        for few in (500, 3):
            monkeypatch.setattr(listing, "FEW_HITS", few)
            assert world.other_site.rows("specimens", search=text) == expected


def test_a_participant_who_moves_takes_their_visits_and_specimens_to_the_new_site(db):
    world = World().enrol(1, 1)
    [mover] = world.site.rows("participants")
    world.data_manager.patch(
        "participants", body={"participant": mover["participant"], "site": "zzSouth"}
    )
    for route, count in [("visits", 2), ("specimens", 4)]:
        assert world.site.rows(route) == []
        assert len(world.other_site.rows(route)) == count


def test_a_cursor_that_no_row_could_have_is_refused(randomized):
    for route in ("review-queue", "manifest", "uploads"):
        cursor = b64encode(b"p=abc").decode()
        randomized.lab.get(route, randomized.round, status=404, cursor=cursor)
        assert randomized.lab.page(route, randomized.round, cursor=cursor).status_code == 400
