from django.db import models

from apps.core.models.base import append_only


class StoredFile(models.Model):
    """Bytes, addressed by their hash. Names and owners belong to whatever points here."""

    sha256 = models.CharField(primary_key=True, max_length=64)
    size = models.PositiveBigIntegerField()

    class Meta:
        triggers = append_only()


class Chunk(models.Model):
    """A stretch of bytes as one zstd frame; `size` is its length before compression."""

    position = models.PositiveIntegerField()
    size = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        abstract = True


class FileChunk(Chunk):
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="chunks", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="file_chunk_once", fields=["file", "position"])]
        triggers = append_only()
