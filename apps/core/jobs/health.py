"""Who is alive. Workers and the sweeper keep setting a key in Redis that soon expires."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from apps.core.jobs import broker
from apps.core.models import Job

SWEEPER = "sweeper"
REPORT_SECONDS = 2
SILENCE_SECONDS = 15


def _key(name: str) -> str:
    return f"alive:{name}"


def report_alive(names: Iterable[str]) -> None:
    with suppress(*broker.OUTAGES), broker.client() as store:
        for name in names:
            store.set(_key(name), 1, ex=SILENCE_SECONDS)


def status() -> dict[str, bool]:
    """Whether each queue has a worker, and whether the sweeper runs. All False without Redis."""
    names = [*Job.Queue.values, SWEEPER]
    found: Any = [None] * len(names)
    with suppress(*broker.OUTAGES), broker.client() as store:
        found = store.mget([_key(name) for name in names])
    return {name: value is not None for name, value in zip(names, found, strict=True)}
