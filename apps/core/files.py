"""Files kept in Postgres: compressed, in chunks, addressed by SHA-256, never changed."""

import hashlib
import io
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING, Any

from django.conf import settings
from django.db import connection, transaction

from apps.core.binary_copy import insert_binary
from apps.core.models import FileChunk, StoredFile
from apps.core.models.files import Chunk
from biomarker_science.refusal import Refusal

if TYPE_CHECKING:
    from pyarrow import RecordBatch, Table

CHUNK_BYTES = 2 * 2**20
CHUNKS_A_QUERY = 2
BATCH_ROWS = 2**18
SMALL_BYTES, SMALL_A_QUERY = 2**19, 32
Narrow = Callable[["RecordBatch"], "RecordBatch"]
_CLAIM = "INSERT INTO core_storedfile (sha256, size) VALUES (%s, %s) ON CONFLICT DO NOTHING"


class DamagedFile(Exception):
    """What the database holds is not what was stored."""

    def __init__(self, file: StoredFile) -> None:
        super().__init__(f"Stored file {file.sha256} does not match its hash.")


def store(chunks: Iterable[bytes] | bytes) -> StoredFile:
    """Keep these bytes, or find them already kept."""
    digest = hashlib.sha256()
    # The hash is the key, so the bytes wait until it is known: on disk, if they are many.
    with SpooledTemporaryFile(8 * CHUNK_BYTES) as spool:
        for piece in [chunks] if isinstance(chunks, bytes) else chunks:
            if spool.tell() + len(piece) > settings.MAX_FILE_BYTES:
                raise Refusal(
                    f"The file is larger than {settings.MAX_FILE_BYTES / 2**20:,g} MB "
                    "(MAX_FILE_BYTES). Split it, or ask the administrator to raise the limit."
                )
            digest.update(piece)
            spool.write(piece)
        file = StoredFile.from_db(
            connection.alias, ["sha256", "size"], [digest.hexdigest(), spool.tell()]
        )
        # No savepoint: an upload stores thousands of files in one transaction.
        with transaction.atomic(savepoint=False), connection.cursor() as cursor:
            # A rival with the same bytes waits on the primary key, then finds the file whole.
            cursor.execute(_CLAIM, [file.sha256, file.size])
            if cursor.rowcount:
                spool.seek(0)
                write_chunks(spool, FileChunk, file=file)
    return file


def _chunks(file: StoredFile) -> Iterator[FileChunk]:
    """A few to a query, so that a small file takes one."""
    rest = in_order = FileChunk.objects.filter(file=file.pk).order_by("position")
    while len(some := list(rest[:CHUNKS_A_QUERY])) == CHUNKS_A_QUERY:
        yield from some
        rest = in_order.filter(position__gt=some[-1].position)
    yield from some


def stream(file: StoredFile) -> Iterator[bytes]:
    """The bytes, a chunk at a time. A damaged file raises before its last chunk is given."""
    digest = hashlib.sha256()
    last = b""
    for chunk in _chunks(file):
        if last:
            yield last
        try:
            last = expand(chunk)
        except OSError as error:
            raise DamagedFile(file) from error
        digest.update(last)
    if digest.hexdigest() != file.sha256:
        raise DamagedFile(file)
    yield last


def read(file: StoredFile) -> bytes:
    return b"".join(stream(file))


def store_table(table: "Table") -> StoredFile:
    import pyarrow

    sink = pyarrow.BufferOutputStream()
    with pyarrow.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=BATCH_ROWS)
    return store(iter(partial(pyarrow.BufferReader(sink.getvalue()).read, CHUNK_BYTES), b""))


class _Unread(io.RawIOBase):
    def __init__(self, file: StoredFile) -> None:
        self.chunks, self.chunk = stream(file), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self.chunk.readinto(buffer)):
            self.chunk = io.BytesIO(next(self.chunks, b""))
            return self.chunk.readinto(buffer)
        return count


def whole(rows: "RecordBatch") -> "RecordBatch":
    return rows


def read_table(file: StoredFile, narrow: Narrow = whole) -> "Table":
    """What `narrow` leaves out of each stretch of rows is not held in memory."""
    import pyarrow

    batches = pyarrow.ipc.open_stream(io.BufferedReader(_Unread(file)))
    return pyarrow.Table.from_batches([narrow(rows) for rows in batches], batches.schema)


def read_tables(hashes: Collection[str]) -> dict[str, "Table"]:
    """Many small tables in one query."""
    import pyarrow

    pieces: dict[str, list[bytes]] = {sha256: [] for sha256 in hashes}
    for chunk in FileChunk.objects.filter(file__in=pieces).order_by("file", "position"):
        try:
            pieces[chunk.file_id].append(expand(chunk))
        except OSError as error:
            raise DamagedFile(chunk.file) from error
    tables = {}
    for sha256, own in pieces.items():
        if hashlib.sha256(content := b"".join(own)).hexdigest() != sha256:
            raise DamagedFile(StoredFile(sha256=sha256))
        tables[sha256] = pyarrow.ipc.open_stream(content).read_all()
    return tables


def each_table(stored: Iterable[StoredFile], narrows: Iterable[Narrow]) -> Iterator["Table"]:
    """As `read_table` on each in turn, but small files share a query."""
    import pyarrow

    pairs = iter(zip(stored, narrows, strict=False))
    while some := list(islice(pairs, SMALL_A_QUERY)):
        small = read_tables({file.pk for file, _ in some if file.size <= SMALL_BYTES})
        for file, narrow in some:
            if (table := small.get(file.pk)) is None:
                yield read_table(file, narrow)
            else:
                yield pyarrow.Table.from_batches(map(narrow, table.to_batches()), table.schema)


def write_chunks(source: IO[bytes], model: type[Chunk], **owner: Any) -> None:
    import pyarrow  # Slow to load, and most commands touch no file.

    for position, raw in enumerate(iter(lambda: source.read(CHUNK_BYTES), b"")):
        data = pyarrow.compress(raw, "zstd", asbytes=True)
        insert_binary(model(position=position, size=len(raw), data=data, **owner))


def expand(chunk: Chunk) -> bytes:
    import pyarrow

    return pyarrow.decompress(chunk.data, chunk.size, "zstd", asbytes=True)
