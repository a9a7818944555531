from apps.core.models.audit import AuditEntry
from apps.core.models.base import Record, append_only
from apps.core.models.user import User

__all__ = ["AuditEntry", "Record", "User", "append_only"]
