from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from apps.core.models import Record, append_only
from apps.randomization.models import Aliquot, Round
from apps.randomization.models.locked import final_once_locked
from apps.studies.models import AssayVersion, Member


class Decision(Record):
    """A person's word on one call. It is an override where `status` is not the automatic one."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="decisions")
    aliquot = models.ForeignKey(Aliquot, models.PROTECT, related_name="+")
    analyte = models.TextField()
    assay_version = models.ForeignKey(AssayVersion, models.PROTECT, related_name="+")
    automatic_status = models.CharField(max_length=20)
    automatic_value = models.FloatField(null=True)
    # The rest of the automatic call: its qualifier, reason, flags and numbers.
    automatic = models.JSONField()
    status = models.CharField(max_length=20)
    reason = models.TextField(blank=True)
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    by_qc_reviewer = models.BooleanField()
    replaces = models.OneToOneField("self", models.PROTECT, null=True, related_name="replaced_by")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="override_has_reason",
                condition=Q(status=F("automatic_status")) | ~Q(reason=""),
            )
        ]
        triggers = append_only()

    def __str__(self) -> str:
        return f"{self.aliquot}, {self.analyte}"


class Settlement(models.Model):
    """The last decision on a call, and whether it still holds."""

    class State(models.TextChoices):
        KEPT = "kept"
        OVERRIDDEN = "overridden"
        LAPSED = "lapsed"

    aliquot = models.ForeignKey(Aliquot, models.PROTECT, related_name="settlements")
    analyte = models.TextField()
    decision = models.OneToOneField(Decision, models.PROTECT, related_name="settlement")
    state = models.CharField(max_length=10, choices=State)

    class Meta:
        constraints = [models.UniqueConstraint("aliquot", "analyte", name="settled_once")]
        triggers = final_once_locked("aliquot_id")
