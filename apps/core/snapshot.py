from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def snapshot() -> Iterator[None]:
    """Only reads, which see the database as the first did, unless a transaction is open already."""
    is_outermost = not connection.in_atomic_block
    with transaction.atomic(), connection.cursor() as cursor:
        if is_outermost:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        cursor.execute("SET TRANSACTION READ ONLY")  # In an open one, until the savepoint ends.
        # Whatever the server's own settings: no time limit, and dates and numbers in full.
        cursor.execute(
            "SET LOCAL statement_timeout = 0; SET LOCAL DateStyle = ISO; "
            "SET LOCAL extra_float_digits = 3"
        )
        yield
