"""The part of the key that the repository's handling adds."""

from django.db import models
from django.db.models.functions import Now

from apps.core.models import append_only
from apps.randomization.models.rounds import Aliquot, Tube
from apps.specimens.models import Specimen
from apps.studies.models import Member


class Draw(models.Model):
    """What one sitting took from a specimen. Summed, these would show who went to the QC lab."""

    specimen = models.ForeignKey(Specimen, models.PROTECT, related_name="+")
    volume_ml = models.FloatField()
    thawed = models.BooleanField()

    class Meta:
        triggers = append_only()


class Disposal(models.Model):
    """A specimen was pulled from the bank, with its tubes, after consent was withdrawn."""

    specimen = models.OneToOneField(Specimen, models.PROTECT, primary_key=True, related_name="+")
    at = models.DateTimeField(db_default=Now())

    class Meta:
        triggers = append_only()


class CustodyEvent(models.Model):
    """`tube` is None for what befell the whole aliquot."""

    aliquot = models.ForeignKey(Aliquot, models.PROTECT, related_name="+")
    tube = models.ForeignKey(Tube, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(db_default=Now())
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    event = models.CharField(max_length=20)
    detail = models.TextField(blank=True)

    class Meta:
        triggers = append_only()
