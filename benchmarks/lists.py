"""Every long list at 100,000 specimens, beside the same page at 1,000.

Each study has a database of its own, so that the small one does not pay for the large one's tables.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from django.core.cache import cache
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from benchmarks.databases import migrated, using
from benchmarks.timing import Row, seconds, typical
from tests import big_study

SMALL, LARGE, RUNS, WITHIN = 1_000, 100_000, 6, 2
# In seconds. A page that has used up the patience gets no more runs.
P95, PATIENCE = 0.2, 2
Study = tuple[Any, Any]


class Page(NamedTuple):
    row: Row
    p95: float
    no_more_queries: bool


def _study(specimens: int) -> Study:
    with using(database := migrated()), connection.cursor() as cursor:
        with transaction.atomic():
            world = big_study.build(specimens)
        # As autovacuum leaves a database a minute after a large import.
        cursor.execute("VACUUM ANALYZE")
        return database, world


def _compare(studies: list[Study], pages: Any, api: bool, first: bool = False) -> Page:
    """The two sizes take turns, so that a busy machine slows both alike.

    With `first`, each run finds no total kept, as if every table had just been written to.
    """
    times: list[list[float]] = [[], []]
    queries = [0, 0]
    while len(times[1]) < RUNS and sum(times[1][1:]) < PATIENCE:
        for at, (database, world) in enumerate(studies):
            who, route, what, query = pages[at]
            if first:
                cache.clear()
            database.queries_log.clear()  # once full, it would count none
            with using(database), CaptureQueriesContext(database) as made:
                fetch = partial(big_study.fetch, world, who, route, query, api=api)
                times[at].append(seconds(fetch))
            queries[at] = len(made)
    p95 = float(np.percentile(times[1][1:], 95))
    row = Row(
        f"{route}, {what}, as {who} ({'API' if api else 'page'}), {LARGE:,} specimens",
        f"at {SMALL:,}",
        typical(times[1]),
        typical(times[0]),
        within=WITHIN,
        note=f"p95 {p95 * 1000:,.0f} ms; {queries[1]} queries against {queries[0]}",
        also=queries[1] <= queries[0] and p95 <= P95,
    )
    return Page(row, p95, queries[1] <= queries[0])


def _measure(
    studies: list[Study], pages_of: Any, apis: tuple[bool, ...], first: bool = False
) -> list[Page]:
    listed = []
    for database, world in studies:
        with using(database):
            listed.append(pages_of(world))
    pairs = zip(*listed, strict=True)
    return [_compare(studies, pages, api, first) for pages in pairs for api in apis]


def _report(kind: str, pages: list[Page]) -> Iterator[Row]:
    """The worst page with the counts, then each miss."""
    rows = sorted((page.row for page in pages), key=lambda row: row.theirs / row.ours)
    misses = [row for row in rows if not row.reached]
    quick = sum(page.p95 <= P95 for page in pages)
    note = (
        f"{len(rows) - len(misses)} of {len(rows)} within the goal; {quick} with p95 within "
        f"{P95 * 1000:.0f} ms; {sum(page.no_more_queries for page in pages)} with no more queries"
    )
    yield replace(rows[0], job=f"{kind}, the worst: {rows[0].job}", note=note, also=not misses)
    yield from misses


def rows() -> Iterator[Row]:
    studies = [_study(SMALL), _study(LARGE)]
    lists = _measure(studies, big_study.lists, (False, True))
    overviews = _measure(studies, lambda world: big_study.overviews(), (False,))
    afresh = _measure(studies, lambda world: big_study.overviews(), (False,), first=True)
    lists += _measure(studies, big_study.revealed_lists, (False, True))
    for database, _ in studies:
        database.close()
    yield from _report("Lists", lists)
    yield from _report("Pages of totals, visited again", overviews)
    yield from _report("Pages of totals, the first visit after a change", afresh)
