from functools import cache

import pytest


@pytest.fixture(scope="package")
def study(django_db_setup, django_db_blocker):
    from tests.access.crawl import kept
    from tests.access.study import FourRounds

    yield from kept(FourRounds, django_db_blocker)


@pytest.fixture(scope="package")
def answer(study):
    from tests.access.crawl import answers_of

    return answers_of(study)


@pytest.fixture(scope="package")
def marks(study, django_db_blocker):
    from tests.access.marks import marks_of

    with django_db_blocker.unblock():
        return marks_of(study)


@pytest.fixture(scope="package")
def alike(marks):
    """Objects so many that the page of one, at each lab or site, stands for the others."""
    many = {"aliquot ID", "participant ID", "visit ID", "specimen ID", "shipment ID"}
    return {value: mark for value, mark in marks.items() if mark.kind in many}


@pytest.fixture(scope="package")
def shown(study, answer, alike):
    """`shown(who)`: all that they can reach, by address."""
    from tests.access.crawl import crawl

    return cache(lambda who: crawl(study, lambda url: answer(who, "get", url), alike))
