"""A GeneMapper export of 500 pairs, from its bytes to stored calls."""

import io
import warnings
from collections.abc import Iterator
from functools import partial

import pandas as pd
from django.db import connection

from benchmarks.timing import Row, seconds, typical
from tests.world import World

PAIRS, RUNS = 500, 8
NUMERIC = ("Size", "Height", "Peak Area", "Data Point")


def _make_bare_table(export: bytes) -> None:
    """With the file's own columns, and no index, key or check."""
    headers = export.partition(b"\n")[0].decode().split("\t")
    columns = ", ".join(
        f"c{at} {'float8' if header.startswith(NUMERIC) else 'text'}"
        for at, header in enumerate(headers)
    )
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE IF EXISTS bare; CREATE TABLE bare ({columns})")


def _floor(export: bytes) -> int:
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        pd.read_csv(io.BytesIO(export), sep="\t")
    with connection.cursor() as cursor:
        cursor.copy_expert(
            "COPY bare FROM STDIN (FORMAT csv, DELIMITER E'\\t', HEADER)", io.BytesIO(export)
        )
        return cursor.rowcount


def _portal(world: World, export: bytes) -> None:
    """Both API requests and both jobs, which run here in turn so that no queue's wait is timed."""
    world.confirm(world.upload(export))


def rows() -> Iterator[Row]:
    world = World("genemapper").enrol(300, PAIRS - 300)
    ours, theirs = [], []
    for run in range(RUNS):
        export = world.open_round(f"Run {run}").randomize(qc_percent=0).export(seed=run)
        _make_bare_table(export)
        theirs.append(seconds(partial(_floor, export)))
        ours.append(seconds(partial(_portal, world, export)))
        scores = world.lab.rows("results", world.round, analyte="loh_count")
        assert len(scores) == PAIRS
        assert sum(score["positive"] is not None for score in scores) > 0.95 * PAIRS
    yield Row(
        f"GeneMapper export of {PAIRS} pairs to stored calls",
        "pandas.read_csv and a bare COPY",
        typical(ours),
        typical(theirs),
        within=5,
        note=f"{_floor(export):,} rows, {len(export) / 1e6:.1f} MB; median of {RUNS - 1} runs",
    )
