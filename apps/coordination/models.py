from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.assays.models import Run
from apps.core.models import Record, append_only
from apps.randomization.models import Aliquot, Round
from apps.specimens.models import Participant
from apps.studies.models import Lab, Member, Study


class Query(Record):
    """A question about a participant or about the bench's material, never both.

    The clinic and the bench never share one. The repository, which stands between them, may ask a
    site about a barcode, and is asked about a code.
    """

    class Kind(models.TextChoices):
        RECORD = "record", "To a site, about a record"
        SPECIMEN = "specimen", "To a site, from the repository"
        RUN = "run", "To a lab, about a run"
        SWAP = "swap", "To the repository: suspected swap"

    class State(models.TextChoices):
        OPEN = "open", "Waiting for an answer"
        ANSWERED = "answered"
        CLOSED = "closed"

    study = models.ForeignKey(Study, models.PROTECT, related_name="queries")
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    # What everyone who sees the query knows its subject by.
    subject = models.TextField()
    participant = models.ForeignKey(Participant, models.PROTECT, null=True, related_name="+")
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="+")
    lab = models.ForeignKey(Lab, models.PROTECT, null=True, related_name="+")
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")
    aliquot = models.ForeignKey(Aliquot, models.PROTECT, null=True, related_name="+")
    asked_by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="query_on_one_side",
                condition=Q(participant__isnull=False, round=None, lab=None, run=None, aliquot=None)
                | Q(participant=None, round__isnull=False, lab__isnull=False),
            )
        ]

    def __str__(self) -> str:
        return self.subject


class Message(models.Model):
    query = models.ForeignKey(Query, models.PROTECT, related_name="messages")
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        triggers = append_only()
