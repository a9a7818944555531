from typing import TYPE_CHECKING

from django.db import models
from django.utils import timezone

from apps.core.models import Job, Record, StoredFile
from apps.studies.models import Member, Study

if TYPE_CHECKING:
    from apps.randomization.models import Round


class Library(Record):
    """An uploaded MSP file. The newest that could be read, and so has `entries`, is in use."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    name = models.TextField()
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    entries = models.PositiveIntegerField(null=True)
    empty_entries = models.PositiveIntegerField(default=0)
    first_entries = models.JSONField(default=list)
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("study", "number", name="library_number")]

    def __str__(self) -> str:
        return f"Library {self.number} ({self.name})"


class Identification(Record):
    """The compounds behind one contrast of an analysis, by the library that was then in use."""

    analysis = models.ForeignKey("analyses.Analysis", models.PROTECT, related_name="+")
    case = models.JSONField()
    control = models.JSONField()
    library = models.ForeignKey(Library, models.PROTECT, null=True, related_name="+")
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    report = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.round} - compounds"

    @property
    def round(self) -> "Round":
        return self.analysis.round

    @property
    def contrast(self) -> str:
        return f"{' + '.join(self.case)} vs {' + '.join(self.control) or 'the other groups'}"
