"""Rows in and out of Postgres by COPY, for tables too long to pass through model instances."""

import io
from collections.abc import Iterable, Mapping, Sequence
from json import JSONEncoder, loads
from operator import attrgetter
from typing import Any

import pandas as pd
import pyarrow as pa
from django.db import connection
from django.db.models import CharField, JSONField, Model, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast
from pyarrow import compute, csv

# From this many rows on, an insert may mislead Postgres about a table.
LONG = 1000


def copy_rows(model: type[Model], columns: Mapping[str, Any]) -> None:
    """Insert equally long columns, keyed by database name. NaN and None become NULL."""
    table = pa.table({name: pa.array(c, from_pandas=True) for name, c in columns.items()})
    text = io.BytesIO()
    # Arrow quotes every string and leaves nulls bare, which is how COPY tells "" from NULL.
    csv.write_csv(table, text, csv.WriteOptions(include_header=False))
    text.seek(0)
    quote = connection.ops.quote_name
    names = ", ".join(map(quote, columns))
    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.copy_expert(f"COPY {quote(model._meta.db_table)} ({names}) FROM STDIN CSV", text)


def insert(records: Sequence[Model], *, joined: bool = True) -> None:
    """As `bulk_create`, in a fraction of its time. What the database fills in is not read back.

    A table that is never `joined` to another can wait for Postgres to sample it in its own time.
    """
    if not records:
        return
    model, columns = type(records[0]), {}
    for field in model._meta.concrete_fields:
        if not field.db_returning:
            as_text = (
                (field.encoder or JSONEncoder)().encode if isinstance(field, JSONField) else str
            )
            values = map(attrgetter(field.attname), records)
            texts = [None if value is None else as_text(value) for value in values]
            columns[field.attname] = pa.array(texts, pa.string())
    copy_rows(model, columns)
    if joined and len(records) >= LONG:
        refresh_statistics(model)


def refresh_statistics(*models: type[Model]) -> None:
    """After a long insert that this request or the next goes on to join.

    Postgres takes a study that it has not sampled yet for a row or two, and then picks joins
    whose time grows with the square of the rows.
    """
    tables = ", ".join(connection.ops.quote_name(model._meta.db_table) for model in models)
    with connection.cursor() as cursor:
        # Its lock lasts until the commit, so two studies' imports would wait for each other.
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {tables}")


def expected_rows(rows: QuerySet[Any]) -> int:
    """How many Postgres takes them to be, from its last sample of the table."""
    return loads(rows.explain(format="json"))[0]["Plan"]["Plan Rows"]


def as_arrays(numbers: pd.DataFrame) -> Any:
    """Each row as the text of a Postgres array, for `copy_rows`."""
    cells = [pa.array(numbers[name], from_pandas=True).cast(pa.string()) for name in numbers]
    joined = compute.binary_join_element_wise(
        *cells, ",", null_handling="replace", null_replacement="NULL"
    )
    return compute.binary_join_element_wise("{", joined, "}", "")


def frame(rows: QuerySet[Any], **paths: Any) -> pd.DataFrame:
    """A query's rows as a data frame, with a column for each `name=path`."""
    return pd.DataFrame(list(rows.values_list(*paths.values())), columns=list(paths))


def text(path: str) -> Cast:
    """An ID as text, which is much quicker to fetch and to group by than UUID objects."""
    return Cast(path, CharField())


def among(ids: Iterable[Any]) -> RawSQL:
    """For `__in`: thousands of IDs as one parameter, which Django need not check one by one."""
    return RawSQL("SELECT unnest(%s::uuid[])", [list(map(str, ids))])
