from django.contrib.postgres.indexes import HashIndex
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models.functions import Lower

from apps.core.models.base import append_only, searchable
from apps.core.models.user import User


class AuditEntry(models.Model):
    # Each row's own time, not its statement's, so that pages of one import can be found by it.
    at = models.DateTimeField(
        db_default=models.Func(function="clock_timestamp", output_field=models.DateTimeField())
    )
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    study_id = models.UUIDField(null=True)
    # Set on whatever names a code, a file or a result: such an entry opens with its round.
    sealed_by = models.UUIDField(null=True)
    action = models.CharField(max_length=60)
    subject_id = models.CharField(max_length=64)
    subject = models.TextField()
    old = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    new = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    reason = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["study_id", "-at"], name="audit_by_study"),
            models.Index("study_id", Lower("action"), "at", name="audit_by_action"),
            HashIndex(Lower("subject"), name="audit_by_subject"),
            searchable("action", "audit_search_action"),
            searchable("subject", "audit_search_subject"),
        ]
        triggers = append_only()
