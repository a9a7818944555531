"""Further databases on the benchmarks' Postgres, so that one size's rows do not slow another's."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from uuid import uuid4

from django.core.management import call_command
from django.db import connection, connections


@contextmanager
def using(database: Any) -> Iterator[None]:
    usual, connections["default"] = connections["default"], database
    try:
        yield
    finally:
        connections["default"] = usual


def _created(template: str) -> Any:
    database = connections["default"].copy()
    database.settings_dict["NAME"] = name = f"bench_{uuid4().hex}"
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return database


@cache
def _template() -> str:
    with using(database := _created("template1")):
        call_command("migrate", verbosity=0)
    database.close()
    return database.settings_dict["NAME"]


def migrated() -> Any:
    """A connection to a new, empty portal."""
    return _created(_template())


@contextmanager
def empty_portal() -> Iterator[None]:
    with using(database := migrated()):
        yield
    database.close()
    with connection.cursor() as cursor:
        cursor.execute(f"DROP DATABASE {database.settings_dict['NAME']} WITH (FORCE)")
