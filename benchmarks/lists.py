"""Every long list at 100,000 specimens, beside the same page at 1,000.

Each study has a database of its own, so that the small one does not pay for the large one's tables.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from django.core.management import call_command
from django.db import connection, connections, transaction
from django.test.utils import CaptureQueriesContext

from benchmarks.timing import Row, seconds, typical
from tests import big_study

SMALL, LARGE, RUNS = 1_000, 100_000, 6


@contextmanager
def _using(database: Any) -> Iterator[None]:
    usual, connections["default"] = connections["default"], database
    try:
        yield
    finally:
        connections["default"] = usual


def _study(specimens: int) -> tuple[Any, Any]:
    database = connections["default"].copy()
    database.settings_dict["NAME"] = name = f"lists_{specimens}"
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {name}")
    with _using(database), connection.cursor() as cursor:
        call_command("migrate", verbosity=0)
        with transaction.atomic():
            world = big_study.build(specimens)
        # As autovacuum leaves a database a minute after a large import.
        cursor.execute("VACUUM ANALYZE")
        return database, world


def _compare(studies: list[tuple[Any, Any]], pages: Any, api: bool) -> Row:
    """The two sizes take turns, so that a busy machine slows both alike."""
    times: list[list[float]] = [[], []]
    queries = [0, 0]
    for _ in range(RUNS):
        for at, (database, world) in enumerate(studies):
            who, route, what, query = pages[at]
            with _using(database), CaptureQueriesContext(database) as made:
                fetch = partial(big_study.fetch, world, who, route, query, api=api)
                times[at].append(seconds(fetch))
            queries[at] = len(made)
    slow = np.percentile(times[1][1:], 95) * 1000
    return Row(
        f"{route}, {what}, as {who} ({'API' if api else 'page'}), {LARGE:,} specimens",
        f"at {SMALL:,}",
        typical(times[1]),
        typical(times[0]),
        within=2,
        note=f"p95 {slow:.0f} ms; {queries[1]} queries against {queries[0]}",
    )


def rows() -> Iterator[Row]:
    studies, lists = [_study(SMALL), _study(LARGE)], []
    for database, world in studies:
        with _using(database):
            lists.append(list(big_study.lists(world)))
    for pages in zip(*lists, strict=True):
        for api in (False, True):
            yield _compare(studies, pages, api)
    for database, _ in studies:
        database.close()
