from django.db import models
from django.utils import timezone

from apps.assays.models.runs import Run
from apps.core.models import Record, append_only
from apps.randomization.models import Aliquot, Round
from apps.randomization.models.locked import final_once_locked
from apps.studies.models import AssayVersion, Lab, Member


class Rating(Record):
    """A person's word on one spectrum, which a rerun does not inherit. The last one stands."""

    aliquot = models.ForeignKey(Aliquot, models.PROTECT, related_name="+")
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    position = models.PositiveIntegerField()
    degraded = models.BooleanField()
    # The spectrum's quality measures, and the settings under which they were taken.
    measures = models.JSONField()
    processing = models.JSONField()
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        triggers = append_only()

    def __str__(self) -> str:
        return str(self.aliquot)


class QualityModel(Record):
    """A lab's model of degradation in one round. The one with the highest number stands."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="+")
    lab = models.ForeignKey(Lab, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    processing = models.JSONField()
    # None, with a `refusal`, where the ratings gave no model under a recall's new settings.
    # None, with no `refusal`, where a person removed the model.
    fitted = models.JSONField(null=True)
    refusal = models.TextField(blank=True)
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("round", "lab", "number", name="quality_model_once")]
        triggers = append_only()

    def __str__(self) -> str:
        return f"{self.lab}, quality model {self.number}"

    @property
    def is_removal(self) -> bool:
        return not (self.fitted or self.refusal)


class ReferenceSpot(models.Model):
    """A pooled reference's spectrum that has been measured. Its numbers are ControlValues."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="reference_spots")
    position = models.PositiveIntegerField()
    assay_version = models.ForeignKey(AssayVersion, models.PROTECT, related_name="+")
    name = models.TextField()
    fault = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("run", "position", name="reference_spot_once")]
        triggers = final_once_locked("run_id")
