from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query sees the database as the first one did. An open transaction is used as it is."""
    is_outermost = not connection.in_atomic_block
    with transaction.atomic(), connection.cursor() as cursor:
        if is_outermost:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        # Whatever the server's own settings: no time limit, and dates and numbers in full.
        cursor.execute(
            "SET LOCAL statement_timeout = 0; SET LOCAL DateStyle = ISO; "
            "SET LOCAL extra_float_digits = 3"
        )
        yield
