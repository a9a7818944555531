"""Writing a backup."""

import io
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO, cast

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import BinaryField, Model
from django.utils import timezone

from apps.core.snapshot import snapshot
from biomarker_portal.backups import schema
from biomarker_portal.backups.archive import MANIFEST, Manifest, Table
from biomarker_science.refusal import Refusal


def require_free(path: Path) -> None:
    if os.path.lexists(path):
        raise Refusal("This file exists. Name another, or add --overwrite.")


@contextmanager
def _whole_or_absent(path: Path, overwrite: bool) -> Iterator[IO[bytes]]:
    """A file for its owner only, which gets its name once all of it is on the disk."""
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".backup-", suffix=".part")
    try:
        with open(handle, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(handle)
        try:
            # Unlike a rename, a link cannot replace a file that has appeared meanwhile.
            os.link(draft, path)
        except OSError:  # It exists, or this file system has no links.
            if not overwrite:
                require_free(path)
            os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    with suppress(OSError):  # Not every file system can sync a directory.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _write_table(archive: zipfile.ZipFile, model: type[Model]) -> Table:
    fields = model._meta.local_concrete_fields
    table = Table(
        name=model._meta.db_table,
        columns=[str(field.column) for field in fields if not field.generated],
        is_binary=any(isinstance(field, BinaryField) for field in fields),
    )
    # Stored bytes are compressed already.
    archive.compression = zipfile.ZIP_STORED if table.is_binary else zipfile.ZIP_DEFLATED
    with (
        archive.open(table.member, "w", force_zip64=True) as member,
        io.BufferedWriter(cast(io.RawIOBase, member), 2**20) as buffered,
        connection.cursor() as cursor,
        connection.wrap_database_errors,
    ):
        cursor.copy_expert(table.statement("TO STDOUT"), buffered)
        table.rows = cursor.rowcount
    return table


def _write(stream: IO[bytes]) -> Manifest:
    with snapshot(), zipfile.ZipFile(stream, "w", compresslevel=3) as archive:
        loader = MigrationLoader(connection)
        applied = sorted(loader.applied_migrations or ())
        if not applied:
            raise Refusal("The database holds no portal, so there is nothing to back up.")
        if schema.unknown(loader, applied):
            raise Refusal("A later release has migrated this database. Back it up with that one.")
        models = schema.models_after(loader, applied)
        manifest = Manifest(
            release=version("biomarker-portal"),
            made_at=timezone.now(),
            migrations=applied,
            tables=[
                _write_table(archive, models[n]) for n in sorted(set(models) - schema.NOT_KEPT)
            ],
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(), zipfile.ZIP_DEFLATED)
    return manifest


def save(path: Path, *, overwrite: bool = False) -> Manifest:
    """The database as it stands at one moment. Nobody's work waits for it."""
    try:
        with _whole_or_absent(path, overwrite) as stream:
            return _write(stream)
    except OSError as error:
        raise Refusal(f"It cannot be written: {error.strerror}.") from None
