"""Restoring a backup into an empty instance, in one transaction."""

import zipfile
from collections.abc import Iterable

from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.backends.utils import CursorWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from biomarker_portal.backups import schema
from biomarker_portal.backups.archive import Manifest, damaged, newer
from biomarker_portal.services.server import MIGRATION_LOCK
from biomarker_science.refusal import Refusal

# These have rows as soon as a portal has been started.
FILLED_AT_START = {"django_migrations", "django_content_type", "auth_permission", *schema.NOT_KEPT}


def _listed(tables: Iterable[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, sorted(tables)))


def _require_empty(cursor: CursorWrapper, tables: set[str]) -> None:
    for table in sorted(tables - FILLED_AT_START):
        cursor.execute(f"SELECT EXISTS (SELECT FROM {_listed([table])})")
        if cursor.fetchone()[0]:
            raise Refusal(
                f"A backup goes only into an empty instance, and this one has data (in {table}). "
                "Give --data a new directory, or DATABASE_URL a new database."
            )


def _make_tables(cursor: CursorWrapper, loader: MigrationLoader, manifest: Manifest) -> None:
    """Leave the database empty, with the tables that the backup's release had."""
    applied = set(loader.applied_migrations or ())
    if schema.unknown(loader, applied):
        raise Refusal("A later release has migrated this database. Restore into a new one.")
    present = set(connection.introspection.table_names(cursor))
    # First without the lock, so that a portal in use is never held up by a mistaken restore.
    _require_empty(cursor, present)
    if present:
        cursor.execute(f"LOCK TABLE {_listed(present)}")
        _require_empty(cursor, present)
    if applied == set(manifest.migrations):
        return
    if applied:
        own = {"django_migrations", *schema.models_after(loader, applied)}
        cursor.execute(f"DROP TABLE {_listed(own)} CASCADE")
    executor = MigrationExecutor(connection)
    graph, wanted = executor.loader.graph, set(manifest.migrations)
    # Only the last of them: Django takes an earlier target as one to go back to.
    executor.migrate([m for m in manifest.migrations if not graph.node_map[m].children & wanted])


def _fill(cursor: CursorWrapper, archive: zipfile.ZipFile, manifest: Manifest) -> None:
    names = [_listed([table.name]) for table in manifest.tables]
    # A migration leaves the references that it added to be checked at once.
    cursor.execute("SET CONSTRAINTS ALL DEFERRED")
    # Rows come back as they were, with nothing filled in. References are still checked.
    for name in names:
        cursor.execute(f"ALTER TABLE {name} DISABLE TRIGGER USER")
    for name in names:
        cursor.execute(f"DELETE FROM {name}")
    for table in manifest.tables:
        with archive.open(table.member) as member, connection.wrap_database_errors:
            cursor.copy_expert(table.statement("FROM STDIN"), member, size=2**20)
        if cursor.rowcount != table.rows:
            raise damaged(f"{table.name} has {cursor.rowcount:,} rows of {table.rows:,}")
    cursor.execute(f"ANALYZE {', '.join(names)}")
    connection.check_constraints()
    for name in names:
        cursor.execute(f"ALTER TABLE {name} ENABLE TRIGGER USER")


def load(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    """All or nothing. An older backup is then migrated, as its portal would have been."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK])
        loader = MigrationLoader(connection)
        if schema.unknown(loader, manifest.migrations):
            raise newer(manifest.release)
        models = schema.models_after(loader, manifest.migrations)
        if odd := (set(models) - schema.NOT_KEPT) ^ {table.name for table in manifest.tables}:
            raise damaged(f"its tables are not those of its release (see {min(odd)})")
        _make_tables(cursor, loader, manifest)
        try:
            _fill(cursor, archive, manifest)
        except (DataError, IntegrityError) as error:
            # Further lines would quote a row, which may be part of the key.
            raise damaged(str(error).splitlines()[0]) from None
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
