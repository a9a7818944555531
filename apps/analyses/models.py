from django.db import models
from django.utils import timezone

from apps.core.models import Job, Record, StoredFile, append_only
from apps.randomization.models import Round
from apps.studies.models import Lab, Member


class Revision(Record):
    """A round's data as they stood at its lock, or after an amendment. Analyses read only these.

    `clinical` holds the visits as JSON, so that later edits to the study's records, which other
    rounds may need, cannot move this round's numbers.
    """

    round = models.ForeignKey(Round, models.PROTECT, related_name="revisions")
    number = models.PositiveIntegerField()
    clinical = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    withdrawn_codes = models.JSONField(default=list)
    hashes = models.JSONField()
    hash = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("round", "number", name="revision_number")]
        get_latest_by = "number"
        triggers = append_only()

    def __str__(self) -> str:
        return f"{self.round}, revision {self.number}"


class Analysis(Record):
    """One run of an analysis. A standard one is part of the round's report."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="analyses")
    revision = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+")
    lab = models.ForeignKey(Lab, models.PROTECT, null=True, related_name="+")
    name = models.CharField(max_length=40)
    settings = models.JSONField()
    # What its report is to open with, beside the analysis's own notes.
    notes = models.JSONField(default=list)
    is_standard = models.BooleanField(default=False)
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    input_hash = models.CharField(max_length=64, blank=True)
    versions = models.JSONField(default=dict)
    report = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.round} - {self.name}" + (f" at {self.lab}" if self.lab else "")
