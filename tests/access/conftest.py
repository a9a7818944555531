from functools import cache

import pytest


@pytest.fixture(scope="package")
def study(django_db_setup, django_db_blocker):
    """Built once, in a transaction that outlasts each test's own and is then rolled back."""
    from django.db import connection, transaction

    from tests.access.study import FourRounds

    whole = transaction.atomic()
    with django_db_blocker.unblock():
        whole.__enter__()
    try:
        with django_db_blocker.unblock():
            built = FourRounds()
            connection.cursor().execute("ANALYZE")  # as autovacuum would, were it committed
        yield built
    finally:
        with django_db_blocker.unblock():
            transaction.set_rollback(True)
            whole.__exit__(None, None, None)


@pytest.fixture(scope="package")
def answer(study):
    """`answer(who, method, url)`, kept for later tests: only for those that change nothing."""
    from tests.access.crawl import ask

    return cache(lambda who, method, url: ask(getattr(study, who), method, url))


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
