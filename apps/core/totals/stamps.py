"""Postgres itself stamps a table at each write, so no writer can forget to."""

from typing import Any

from django.apps import apps
from django.db import connection, connections

_FILES = ("StoredFile", "FileChunk")
# Writers never wait for each other here: each adds its own stamp, and clears those that are free.
# A transaction's later statements go straight to its last stamp, past the rows that it has deleted.
_FUNCTION = """
    CREATE OR REPLACE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql
    SET enable_seqscan = off SET jit = off AS $$
    DECLARE
        own text := current_setting('stamp.' || TG_TABLE_NAME, true);
    BEGIN
        IF own <> '' THEN
            DELETE FROM core_stamp WHERE id = own::uuid;
        ELSE
            DELETE FROM core_stamp WHERE id = ANY (ARRAY(
                SELECT id FROM core_stamp WHERE source = TG_TABLE_NAME::text FOR UPDATE SKIP LOCKED
            ));
        END IF;
        INSERT INTO core_stamp (id, source) VALUES (gen_random_uuid(), TG_TABLE_NAME)
        RETURNING set_config('stamp.' || TG_TABLE_NAME, id::text, true) INTO own;
        RETURN NULL;
    END $$
"""


def install(using: str, **_: Any) -> None:
    """After each migration, stamp every table of study data anew, since the code may be new too."""
    present = connections[using].introspection.table_names()
    if "core_stamp" not in present:
        return
    tables = [
        model._meta.db_table
        for app in apps.get_app_configs()
        if app.name.startswith("apps.")
        for model in app.get_models(include_auto_created=True)
        if model._meta.db_table in present and (app.label != "core" or model.__name__ in _FILES)
    ]
    with connections[using].cursor() as cursor:
        cursor.execute(_FUNCTION)
        for table in tables:
            cursor.execute(
                f"CREATE OR REPLACE TRIGGER stamp AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE "
                f"ON {table} FOR EACH STATEMENT EXECUTE FUNCTION stamp()"
            )
        cursor.execute(
            "WITH old AS (DELETE FROM core_stamp) INSERT INTO core_stamp (id, source) "
            "SELECT gen_random_uuid(), unnest(%s::text[])",
            [tables],
        )


def current() -> dict[str, str]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT source, string_agg(id::text, '' ORDER BY id) FROM core_stamp GROUP BY source"
        )
        return dict(cursor.fetchall())
