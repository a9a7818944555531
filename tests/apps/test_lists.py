from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests import big_study

# For a page and for the API, the session and its user included.
QUERIES = {
    "participants": (8, 5),
    "visits": (7, 5),
    "specimens": (6, 5),
    "audit": (5, 4),
    "labels": (8, 5),
    "manifest": (8, 5),
    "results": (7, 5),
}


def test_a_list_takes_the_same_few_queries_whatever_it_shows(db):
    world, counts = big_study.build(1000), {route: (set(), set()) for route in QUERIES}
    for who, route, what, query in big_study.lists(world):
        for api in (False, True) if what in ("first page", "search") else (True,):
            with CaptureQueriesContext(connection) as made:
                response = big_study.fetch(world, who, route, query, api=api)
            counts[route][api].add(len(made))
        assert bool(response.json()["results"]) == (what != "not in_round"), (who, route, what)
    assert counts == {route: ({page}, {api}) for route, (page, api) in QUERIES.items()}
