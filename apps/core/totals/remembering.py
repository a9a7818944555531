import re
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

from django.apps import apps
from django.core.cache import cache
from django.db import connection
from django.db.models import Model
from redis import RedisError

from apps.core.totals import stamps

F = TypeVar("F", bound=Callable[..., Any])
KEPT_SECONDS = 7 * 24 * 3600


def _afresh(function: Callable[..., Any], records: tuple[Model, ...]) -> tuple[Any, set[str]]:
    """The value, and the tables that were read for it."""
    words: set[str] = set()

    def note(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        words.update(re.findall(r"\w+", sql))
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        # Read again, since what the caller holds may be older than the stamps.
        value = function(*(type(r)._default_manager.get(pk=r.pk) for r in records))
    return value, words & {m._meta.db_table for m in apps.get_models(include_auto_created=True)}


def remembered(function: F) -> F:
    """Keep a function's value in the cache until a table that it read is written to.

    Its arguments are records, and its value depends on nothing but the database: not on the time.
    What it gives for one member is never given to another. If it reads a table that has no stamp,
    as it does by calling another remembered function, nothing is kept.
    """

    @wraps(function)
    def recall(*records: Model) -> Any:
        key = ":".join([function.__module__, function.__name__, *(str(r.pk) for r in records)])
        # Taken first, so a write during the work leaves a value that no later visit accepts.
        now = stamps.current()
        with suppress(RedisError):
            if (kept := cache.get(key)) and kept[1].items() <= now.items():
                return kept[0]
        value, tables = _afresh(function, records)
        if tables <= now.keys():
            with suppress(RedisError):
                cache.set(key, (value, {table: now[table] for table in tables}), KEPT_SECONDS)
        return value

    return cast(F, recall)
