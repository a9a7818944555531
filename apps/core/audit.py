"""The audit trail. Services write it, in the transaction of the change that it records."""

from collections.abc import Mapping
from typing import Any, Protocol
from uuid import UUID

from django.db.models import Model

from apps.core.models import AuditEntry, User


class StudyActor(Protocol):
    @property
    def user(self) -> User: ...
    @property
    def study_id(self) -> UUID: ...


def entry(
    action: str,
    subject: Model,
    *,
    by: StudyActor | User,
    label: str = "",
    old: Mapping[str, Any] | None = None,
    new: Mapping[str, Any] | None = None,
    reason: str = "",
    sealed_by: UUID | None = None,
) -> AuditEntry:
    """An unsaved entry. Give `sealed_by` (a round's ID) to whatever is from its bench or key."""
    return AuditEntry(
        actor_id=by.pk if isinstance(by, User) else by.user.pk,
        study_id=None if isinstance(by, User) else by.study_id,
        sealed_by=sealed_by,
        action=action,
        subject_id=str(subject.pk),
        subject=label or str(subject),
        old=old,
        new=new,
        reason=reason,
    )


def record(action: str, subject: Model, **details: Any) -> None:
    entry(action, subject, **details).save()
