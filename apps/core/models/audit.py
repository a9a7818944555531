from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models.functions import Now

from apps.core.models.base import append_only
from apps.core.models.user import User


class AuditEntry(models.Model):
    at = models.DateTimeField(db_default=Now())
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
        indexes = [models.Index(fields=["study_id", "-at"], name="audit_by_study")]
        triggers = append_only()
