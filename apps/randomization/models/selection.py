from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from apps.core.models import Record
from apps.specimens.models import Specimen, Visit
from apps.studies.models import Cohort, Study


class Selection(Record):
    """A case-control set drawn from the bank. A wave can be limited to it."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="selections")
    cohort = models.ForeignKey(Cohort, models.PROTECT, related_name="+")
    name = models.CharField(max_length=100)
    settings = models.JSONField()
    report = models.JSONField()
    design_check = models.JSONField(default=dict)
    visits = models.ManyToManyField(Visit, through="Selected", related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("study", Lower("name"), name="selection_name")]

    def __str__(self) -> str:
        return self.name


class Selected(Record):
    """A visit in a selection, with the specimen of it that passed the filters."""

    selection = models.ForeignKey(Selection, models.PROTECT, related_name="selected")
    visit = models.ForeignKey(Visit, models.PROTECT, related_name="+")
    specimen = models.ForeignKey(Specimen, models.PROTECT, related_name="+")
    # The outcome under which it was selected, which a later correction does not change.
    group = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint("selection", "visit", name="visit_selected_once")]
