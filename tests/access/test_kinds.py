"""The matrices and the crawl, on rounds of each of the other assay kinds."""

import pytest

from tests.access.crawl import answers_of, kept
from tests.access.kinds import KINDS
from tests.access.matrix import admitted
from tests.access.routes import ROUTES

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module", params=KINDS)
def world(request, django_db_setup, django_db_blocker):
    yield from kept(lambda: KINDS[request.param](request.param).build(), django_db_blocker)


@pytest.fixture(scope="module")
def answer(world):
    return answers_of(world)


def test_each_of_the_kinds_routes_opens_for_someone(world, answer):
    own = [r for r in ROUTES if r.name.removeprefix("api:") in world.routes and "get" in r.methods]
    shut = [
        route.name
        for route in own
        if not any(
            answer(who, "get", url).status == 200
            for state, url in route.addresses(world).items()
            for who in admitted(route.name, "get", state)
        )
    ]
    assert {route.name.removeprefix("api:") for route in own} == world.routes
    assert shut == []
