from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def triggers_off():
    """Lets a test change what only the database's superuser could."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        yield
        cursor.execute("SET LOCAL session_replication_role = origin")
