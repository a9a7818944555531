import hashlib
import random
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pgtrigger
import pytest
from django.db import DatabaseError, connection, transaction

from apps.core import files
from apps.core.models import FileChunk, StoredFile
from biomarker_science.refusal import Refusal

pytestmark = pytest.mark.django_db


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 100)


def test_a_file_is_named_by_its_sha256():
    # The example in FIPS 180-2.
    file = files.store(b"abc")
    assert file.pk == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    assert file.size == 3


@pytest.mark.parametrize("size", [0, 1, 99, 100, 101, 1234])
def test_bytes_come_back_and_are_kept_once_however_they_arrive(small_chunks, size):
    content = random.Random(size).randbytes(size)
    whole = files.store(content)
    pieces = files.store(content[i : i + 7] for i in range(0, size, 7))
    assert whole == pieces
    assert files.read(StoredFile.objects.get()) == content
    assert FileChunk.objects.count() == -(-size // 100)


def test_text_is_compressed():
    file = files.store(b"Sample,FGA,21,2000\n" * 10_000)
    assert len(file.chunks.get().data) < file.size / 20


def test_memory_is_bounded_by_the_chunk(monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 2**16)
    files.read(files.store(b"loads the codec"))
    source = random.Random(0)
    tracemalloc.start()
    try:
        file = files.store(source.randbytes(2**16) for _ in range(128))
        assert sum(map(len, files.stream(file))) == 2**23
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2**21


def test_a_file_past_the_limit_is_refused_without_reading_on(settings):
    settings.MAX_FILE_BYTES = 10
    assert files.store(b"x" * 10).size == 10
    with pytest.raises(Refusal, match="MAX_FILE_BYTES"):
        files.store(iter(lambda: b"endless", None))
    assert StoredFile.objects.count() == 1


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE core_storedfile SET size = 0",
        "UPDATE core_filechunk SET size = 0",
        "DELETE FROM core_storedfile",
        "DELETE FROM core_filechunk",
        "TRUNCATE core_filechunk",
    ],
)
def test_the_database_refuses_changes(statement):
    files.store(b"abc")
    connection.check_constraints()
    with pytest.raises(DatabaseError, match="Cannot"), transaction.atomic():
        connection.cursor().execute(statement)


@pytest.mark.parametrize("damage", ["swapped", "garbled", "missing"])
def test_a_damaged_file_is_never_given_whole(small_chunks, damage):
    file, other = files.store(b"a" * 300), files.store(b"b" * 100)
    chunk = file.chunks.filter(position=1)
    with pgtrigger.ignore("core.FileChunk:append_only"):
        if damage == "missing":
            chunk.delete()
        else:
            chunk.update(data=other.chunks.get().data if damage == "swapped" else b"not zstd")
    given = []
    with pytest.raises(files.DamagedFile):
        given.extend(files.stream(file))
    assert len(b"".join(given)) < file.size


@pytest.mark.django_db(transaction=True)
def test_rivals_store_the_same_bytes_once(committing, small_chunks):
    content = random.Random(1).randbytes(5000)
    together = threading.Barrier(4)

    def rival(_):
        try:
            with transaction.atomic():
                together.wait(10)
                return files.read(files.store(content))
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(rival, range(4))) == [content] * 4
    assert StoredFile.objects.get().pk == hashlib.sha256(content).hexdigest()
    assert FileChunk.objects.count() == 50
