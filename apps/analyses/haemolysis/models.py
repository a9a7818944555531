from django.db import models
from django.utils import timezone

from apps.core.models import Record, StoredFile
from apps.studies.models import Assay, Member


class DilutionSeries(Record):
    """An uploaded series with its report. Its files are kept, and shown to nobody."""

    assay = models.ForeignKey(Assay, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    tubes = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    settings = models.JSONField()
    report = models.JSONField()
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("assay", "number", name="dilution_series_number")]

    def __str__(self) -> str:
        return f"{self.assay} - dilution series {self.number}"
