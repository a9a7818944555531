"""Every route and method, asked by everyone, against the matrices."""

from collections import Counter

import pytest
from django.urls import reverse

from tests.access.crawl import ask
from tests.access.kinds import KINDS
from tests.access.marks import leaks
from tests.access.matrix import (
    CENTER,
    ENTRIES,
    EVERYONE,
    MATRIX,
    OUTSIDERS,
    PEERS,
    ROLES,
    STATES,
    WHEN,
    admitted,
)
from tests.access.routes import ROUTES

LISTED = [route for route in ROUTES if all((route.name, m) in MATRIX for m in route.methods)]
SIGN_IN = "sign in"
# A write with an empty body, or a step that the round is not ready for, is refused with 400.
LET_IN = {200, 204, 302, 400}
OPENS = {"next-review": 302}
# What else someone who is let in gets, since no worker runs and nobody has a second factor.
ALSO = {
    "healthz": {405, 503},
    "revoke-token": {405},
    "account_logout": {SIGN_IN},
    "mfa_authenticate": {SIGN_IN},
    "mfa_deactivate_totp": {404},
    "mfa_view_recovery_codes": {404},
    "mfa_download_recovery_codes": {404},
}


def test_every_route_and_method_has_an_entry():
    served = {(route.name, method) for route in ROUTES for method in route.methods}
    assert sorted(served - set(MATRIX)) == [], "Add these to a file in tests/access/matrices."


def test_every_entry_has_a_route():
    served = {(route.name, method) for route in ROUTES for method in route.methods}
    assert sorted(set(MATRIX) - served) == []


def test_no_name_and_no_entry_stands_twice():
    counts = Counter([*(route.name for route in ROUTES), *(key for key, _ in ENTRIES)])
    assert [key for key, count in counts.items() if count > 1] == []


def expected(route, method, state, who):
    allowed = admitted(route.name, method, state)
    role = PEERS.get(who, who)
    is_anothers = who in PEERS and role in route.owners
    is_sealed = who in CENTER and "lab" in route.owners and state not in WHEN["revealed"]
    if role in allowed:
        return {404} if is_anothers else LET_IN | ALSO.get(route.name, set())
    if MATRIX[route.name, method] == "no_one" or (who in OUTSIDERS and route.in_study):
        return {404}
    if role in route.hidden_from:
        return {404}
    if who == "nobody":
        return {401} if route.name.startswith("api") else {SIGN_IN}
    # With both the wrong role and an object that is hidden from them, either answer is true.
    return {403, 404} if is_anothers or is_sealed else {403}


def outcome(answer):
    return SIGN_IN if answer.location.startswith(reverse("account_login")) else answer.status


def states_for(who):
    """Only the center's rights turn on a round's state. The bench is asked on each side of
    unblinding, and those who have no part in rounds are asked where there is most to see."""
    if who in CENTER:
        return STATES
    if who in ("lab", "qc_reviewer", "repository"):
        return ["blinded", "unblinded"]
    return ["unblinded"]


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
    wrong, answers = [], {}
    for route, method, state, url in requests:
        if state and state not in states_for(who):
            continue
        request = f"{method} {route.name}" + (f" ({state} round)" if state else "")
        answers[request] = answer(who, method, url)
        got, wanted = outcome(answers[request]), expected(route, method, state, who)
        if got not in wanted:
            wrong.append(f"{request}: {got}, not {' or '.join(map(str, wanted))}")
    assert not wrong, "\n".join(wrong)
    assert leaks(answers, marks, who) == []


@pytest.mark.django_db
def test_every_route_is_asked_and_every_read_opens_for_someone(requests, answer):
    """Otherwise a route whose object is missing, or that refuses everyone, would pass unseen."""
    assert {route for route, _, state, _ in requests if state in (None, "unblinded")} == set(LISTED)
    opened = {
        route.name
        for route, method, state, url in requests
        if method == "get"
        and any(
            answer(who, method, url).status == OPENS.get(route.name, 200)
            for who in admitted(route.name, "get", state)
        )
    }
    reads = {route.name for route in LISTED if route.in_study and "get" in route.methods}
    of_kinds = {name for world in KINDS.values() for name in world.routes}  # see test_kinds.py
    assert {name.removeprefix("api:") for name in reads - opened} - of_kinds == set()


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
