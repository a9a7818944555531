from apps.core.models.audit import AuditEntry
from apps.core.models.base import Record, append_only, searchable
from apps.core.models.files import FileChunk, StoredFile
from apps.core.models.jobs import Job, JobMap, JobPart, MapChunk
from apps.core.models.stamps import Stamp
from apps.core.models.user import User

__all__ = [
    "AuditEntry",
    "FileChunk",
    "Job",
    "JobMap",
    "JobPart",
    "MapChunk",
    "Record",
    "Stamp",
    "StoredFile",
    "User",
    "append_only",
    "searchable",
]
