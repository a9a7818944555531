import re
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from hashlib import sha256
from typing import Any, TypeVar, cast

from django.apps import apps
from django.core.cache import cache
from django.db import connection
from django.db.models import Model, QuerySet
from redis import RedisError

from apps.core.totals import stamps

F = TypeVar("F", bound=Callable[..., Any])
Arguments = tuple[Model | str, ...]
KEPT_SECONDS = 24 * 3600


def _afresh(function: Callable[..., Any], given: Arguments) -> tuple[Any, set[str]]:
    """The value, and the tables that were read for it."""
    words: set[str] = set()

    def note(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        words.update(re.findall(r"\w+", sql))
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        # Records are read again, since what the caller holds may be older than the stamps.
        fresh = [a if isinstance(a, str) else type(a)._default_manager.get(pk=a.pk) for a in given]
        value = function(*fresh)
    return value, words & {m._meta.db_table for m in apps.get_models(include_auto_created=True)}


def _recall(name: str, function: Callable[..., Any], given: Arguments) -> Any:
    if "<" in name:
        raise TypeError(f"{name} has no name of its own to be remembered by.")
    asked = repr([name, *(a if isinstance(a, str) else a.pk for a in given)])
    key = f"total:{sha256(asked.encode()).hexdigest()}"
    # Taken first, so a write during the work leaves a value that no later visit accepts.
    now = stamps.current()
    with suppress(RedisError):
        if (kept := cache.get(key)) and kept[1].items() <= now.items():
            return kept[0]
    value, tables = _afresh(function, given)
    if tables <= now.keys():
        with suppress(RedisError):
            cache.set(key, (value, {table: now[table] for table in tables}), KEPT_SECONDS)
    return value


def _name(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def remembered(function: F) -> F:
    """Keep a function's value in the cache until a table that it read is written to.

    Its arguments are records or text, and its value depends on the database alone: not on the time.
    What it gives for one member is never given to another. If it reads a table that has no stamp,
    as it does by calling another remembered function, nothing is kept.
    """
    return cast(F, wraps(function)(lambda *given: _recall(_name(function), function, given)))


def count_of(selector: Callable[..., QuerySet[Any]], *given: Model | str) -> int:
    """`selector(*given).count()`, remembered."""
    return _recall(f"{_name(selector)}.count", lambda *fresh: selector(*fresh).count(), given)
