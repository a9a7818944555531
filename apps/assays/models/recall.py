from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.core.models import Record, append_only
from apps.randomization.models import Aliquot, Round
from apps.randomization.models.locked import final_once_locked
from apps.studies.models import AssayVersion, Member


class Recall(Record):
    """A round's move to a newer assay version. The round keeps the old one until it is done."""

    class State(models.TextChoices):
        PENDING = "pending", "Being called"
        DONE = "done"
        REFUSED = "refused"

    round = models.ForeignKey(Round, models.PROTECT, related_name="recalls")
    old_version = models.ForeignKey(AssayVersion, models.PROTECT, related_name="+")
    new_version = models.ForeignKey(AssayVersion, models.PROTECT, related_name="+")
    reason = models.TextField()
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    refusal = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint("round", name="one_recall", condition=Q(state="pending"))
        ]
        triggers = final_once_locked()

    def __str__(self) -> str:
        return f"{self.round}, version {self.old_version.number} to {self.new_version.number}"


class ChangedCall(models.Model):
    """As it was at the recall; later runs move the results. An empty status: not in the panel."""

    recall = models.ForeignKey(Recall, models.PROTECT, related_name="changed_calls")
    aliquot = models.ForeignKey(Aliquot, models.PROTECT, related_name="+")
    analyte = models.TextField()
    old_status = models.CharField(max_length=20, blank=True)
    old_value = models.FloatField(null=True)
    new_status = models.CharField(max_length=20, blank=True)
    new_value = models.FloatField(null=True)

    class Meta:
        triggers = append_only()
