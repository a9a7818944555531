import pytest


@pytest.fixture
def world(db):
    from tests.world import World  # needs Django, which is set up after conftest files load

    return World()


@pytest.fixture
def randomized(world):
    return world.enrol().open_round().randomize()


@pytest.fixture
def called(randomized):
    return randomized.run_labs()
