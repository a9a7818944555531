"""A backup's format: a zip of each table's rows, as COPY writes them, and a manifest.

It holds no schema and no SQL. The tables are made again by the migrations that it names.
"""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from django.db import connection
from pydantic import BaseModel

from biomarker_science.refusal import Refusal

FORMAT = 1
KIND = "Biomarker Portal backup"
MANIFEST = "manifest.json"
UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


class Table(BaseModel):
    name: str
    columns: list[str]
    # For tables of bytes, which as text would double in size.
    is_binary: bool
    rows: int = 0

    @property
    def member(self) -> str:
        return f"{self.name}.{'bin' if self.is_binary else 'tsv'}"

    def statement(self, direction: str) -> str:
        quote = connection.ops.quote_name
        columns = ", ".join(map(quote, self.columns))
        return f"COPY {quote(self.name)} ({columns}) {direction}" + " BINARY" * self.is_binary


class Manifest(BaseModel):
    kind: str = KIND
    format: int = FORMAT
    release: str
    made_at: datetime
    migrations: list[tuple[str, str]]
    tables: list[Table]


def newer(release: object) -> Refusal:
    return Refusal(
        f"This backup was made by a later release ({release}). Install that one, or a newer."
    )


def damaged(cause: str) -> Refusal:
    return Refusal(f"This backup is damaged: {cause}. Use another copy.")


def _manifest(archive: zipfile.ZipFile) -> Manifest:
    stated = json.loads(archive.read(MANIFEST)) if MANIFEST in archive.namelist() else None
    if not isinstance(stated, dict) or stated.get("kind") != KIND:
        raise Refusal("This is not a backup made by `biomarker-portal backup`.")
    if stated.get("format") != FORMAT:
        raise newer(stated.get("release"))
    manifest = Manifest.model_validate(stated)
    if missing := {table.member for table in manifest.tables} - set(archive.namelist()):
        raise damaged(f"{min(missing)} is missing")
    if spoiled := archive.testzip():
        raise damaged(f"{spoiled} does not match its checksum")
    return manifest


@contextmanager
def opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Only once all of it has been read and found whole."""
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise Refusal(f"It cannot be read: {error.strerror}.") from None
    except (*UNREADABLE, ValueError):
        raise Refusal("This is not a backup, or only part of one. Use another copy.") from None
    with archive:
        try:
            manifest = _manifest(archive)
        except (*UNREADABLE, OSError, ValueError):
            raise damaged("part of it cannot be unpacked") from None
        yield archive, manifest
