from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from apps.core.models import Record
from apps.specimens.models import Visit
from apps.studies.models import Cohort, Study


class Selection(Record):
    """A case-control set drawn from the bank. A wave can be limited to it."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="selections")
    cohort = models.ForeignKey(Cohort, models.PROTECT, related_name="+")
    name = models.CharField(max_length=100)
    settings = models.JSONField()
    report = models.JSONField()
    visits = models.ManyToManyField(Visit, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("study", Lower("name"), name="selection_name")]

    def __str__(self) -> str:
        return self.name
