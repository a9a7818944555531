"""Rows in and out of Postgres by COPY, for tables too long to pass through model instances."""

import io
from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
from django.db import connection
from django.db.models import Model, QuerySet
from pyarrow import csv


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


def frame(rows: QuerySet[Any], **paths: Any) -> pd.DataFrame:
    """A query's rows as a data frame, with a column for each `name=path`."""
    return pd.DataFrame(list(rows.values_list(*paths.values())), columns=list(paths))
