"""Every route and method, asked by everyone, against the matrices."""

from collections import Counter

import pytest

from tests.access.crawl import ask
from tests.access.expected import put
from tests.access.kinds import OF_KINDS, TWO_STATES
from tests.access.marks import leaks
from tests.access.matrix import (
    ENTRIES,
    EVERYONE,
    MATRIX,
    ROLES,
    admitted,
    states_for,
)
from tests.access.routes import ROUTES

LISTED = [route for route in ROUTES if all((route.name, m) in MATRIX for m in route.methods)]
OPENS = {"next-review": 302}


def test_every_route_and_method_has_an_entry():
    served = {(route.name, method) for route in ROUTES for method in route.methods}
    assert sorted(served - set(MATRIX)) == [], "Add these to a file in tests/access/matrices."


def test_every_entry_has_a_route():
    served = {(route.name, method) for route in ROUTES for method in route.methods}
    assert sorted(set(MATRIX) - served) == []


def test_no_name_and_no_entry_stands_twice():
    counts = Counter([*(route.name for route in ROUTES), *(key for key, _ in ENTRIES)])
    assert [key for key, count in counts.items() if count > 1] == []


@pytest.fixture(scope="module")
def requests(study, django_db_blocker):
    with django_db_blocker.unblock():
        return [
            (route, method, state, url)
            for route in LISTED
            for state, url in route.addresses(study).items()
            for method in route.methods
        ]


@pytest.mark.django_db
@pytest.mark.parametrize("who", EVERYONE)
def test_only_those_in_the_matrix_are_let_in(requests, answer, marks, who):
    # Of a kind's own routes, test_kinds.py asks the states that it has.
    asked = [
        (route, method, state, url)
        for route, method, state, url in requests
        if not state or state in states_for(who)
        if not (route.plain_name in OF_KINDS and state in TWO_STATES)
    ]
    wrong, answers = put(asked, answer, who)
    assert not wrong, "\n".join(wrong)
    assert leaks(answers, marks, who) == []


@pytest.mark.django_db
def test_every_route_is_asked_and_every_read_opens_for_someone(requests, answer):
    """Otherwise a route whose object is missing, or that refuses everyone, would pass unseen."""
    assert {route for route, _, state, _ in requests if state in (None, "unblinded")} == set(LISTED)
    opened = set()
    for route, method, state, url in requests:
        if method == "get" and route.name not in opened and route.plain_name not in OF_KINDS:
            asked = admitted(route.name, "get", state)
            asked = (who for who in asked if not state or state in states_for(who))
            if any(answer(who, method, url).status == OPENS.get(route.name, 200) for who in asked):
                opened.add(route.name)
    reads = {route.name for route in LISTED if route.in_study and "get" in route.methods}
    assert {name.removeprefix("api:") for name in reads - opened} - OF_KINDS == set()


@pytest.mark.django_db
def test_an_object_is_not_found_through_another_study(study):
    """Those who hold the right role elsewhere put this study's object into their own address."""
    wrong, other = [], study.elsewhere
    for route in (route for route in LISTED if route.in_study and len(route.arguments) > 1):
        state, url = list(route.addresses(study, study=other.study).items())[-1]
        for method in route.methods:
            for who in sorted(admitted(route.name, method, state) & ROLES):
                if (status := ask(getattr(other, who), method, url).status) != 404:
                    wrong.append(f"{method} {route.name} as {who}: {status}")
    assert wrong == []
