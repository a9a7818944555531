import pgtrigger
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from apps.analyses.models import Revision
from apps.core.models import Record, StoredFile, append_only
from apps.core.models.base import no_truncate
from apps.randomization.models import Round
from apps.studies.models import Lab, Member


class Plan(Record):
    """A version of a round's primary analysis. One with no settings declares discovery."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="plans")
    number = models.PositiveIntegerField()
    settings = models.JSONField()
    lab = models.ForeignKey(Lab, models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True)
    hash = models.CharField(max_length=64)
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("round", "number", name="plan_number")]
        triggers = append_only()

    def __str__(self) -> str:
        return f"{self.round}, plan {self.number}"

    @property
    def is_discovery(self) -> bool:
        return not self.settings


class TwoPeople(Record):
    """A step that one person asks for and another approves."""

    reason = models.TextField()
    asked_by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    asked_at = models.DateTimeField(default=timezone.now)
    approved_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    approved_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True
        constraints = [
            models.CheckConstraint(
                name="%(class)s_two_people", condition=~Q(approved_by=F("asked_by"))
            )
        ]


def _final_once_approved() -> list[pgtrigger.Trigger]:
    return [
        pgtrigger.Protect(
            name="final_once_approved",
            operation=pgtrigger.Update | pgtrigger.Delete,
            condition=pgtrigger.Q(old__approved_at__isnull=False),
        ),
        no_truncate(),
    ]


class Unblinding(TwoPeople):
    round = models.OneToOneField(Round, models.PROTECT, related_name="+")

    class Meta(TwoPeople.Meta):
        triggers = _final_once_approved()


class Amendment(TwoPeople):
    """A correction to a locked round. Approving it makes `revision` out of `clinical`."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="amendments")
    clinical = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    changes = models.JSONField()
    withdrawn_codes = models.JSONField(default=list)
    revision = models.OneToOneField(Revision, models.PROTECT, null=True, related_name="+")

    class Meta(TwoPeople.Meta):
        constraints = [
            *TwoPeople.Meta.constraints,
            models.UniqueConstraint("round", name="one_open_amendment", condition=Q(revision=None)),
        ]
        triggers = _final_once_approved()

    def __str__(self) -> str:
        return f"Amendment to {self.round}"
