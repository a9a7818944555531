"""A row by COPY's binary format. An INSERT sends bytes as hex, which more than doubles its time."""

import io
import struct
from collections.abc import Callable
from typing import Any

from django.db import connection
from django.db.models import Model

# The signature, no flags and no extension; then a row of -1 fields, which ends the data.
_HEADER, _TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), struct.pack("!h", -1)
_ENCODERS: dict[str, Callable[[Any], bytes]] = {
    "bytea": bytes,
    "varchar": str.encode,
    "integer": struct.Struct("!i").pack,
    "bigint": struct.Struct("!q").pack,
    "uuid": lambda value: value.bytes,
}


def insert_binary(record: Model) -> None:
    """It has no nulls. What the database fills in is not read back."""
    fields = [field for field in record._meta.concrete_fields if not field.db_returning]
    parts = [_HEADER, struct.pack("!h", len(fields))]
    for field in fields:
        encode = _ENCODERS[str(field.db_type(connection)).partition("(")[0]]
        value = encode(getattr(record, field.attname))
        parts += [struct.pack("!i", len(value)), value]
    quote = connection.ops.quote_name
    names = ", ".join(quote(str(field.column)) for field in fields)
    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.copy_expert(
            f"COPY {quote(record._meta.db_table)} ({names}) FROM STDIN BINARY",
            io.BytesIO(b"".join([*parts, _TRAILER])),
            2**20,
        )
