"""The key. No relation leads here from either side, so no query can cross it by accident."""

from django.db import models

from apps.core.models import append_only
from apps.randomization.models.rounds import Inclusion, Round, Tube, Wave
from apps.specimens.models import Specimen


class KeyEntry(models.Model):
    tube = models.OneToOneField(Tube, models.PROTECT, primary_key=True, related_name="+")
    specimen = models.ForeignKey(Specimen, models.PROTECT, related_name="+")
    inclusion = models.ForeignKey(Inclusion, models.PROTECT, related_name="+")
    replicate = models.PositiveSmallIntegerField()

    class Meta:
        triggers = append_only()


class KitTube(models.Model):
    """A tube issued ahead, and the barcode under which a site records the specimen put in it."""

    tube = models.OneToOneField(Tube, models.PROTECT, primary_key=True, related_name="+")
    barcode = models.CharField(max_length=60, unique=True)

    class Meta:
        triggers = append_only()


class RoundSeed(models.Model):
    """The secret from which each wave's seed follows, so that a preview shows the real layout."""

    round = models.OneToOneField(Round, models.PROTECT, primary_key=True, related_name="+")
    seed = models.CharField(max_length=40)

    class Meta:
        triggers = append_only()


class WaveSeed(models.Model):
    wave = models.OneToOneField(Wave, models.PROTECT, primary_key=True, related_name="+")
    seed = models.CharField(max_length=40)

    class Meta:
        triggers = append_only()
