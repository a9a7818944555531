from django.db import models
from django.db.models.functions import Lower

from apps.studies.models import Cohort, OutcomeGroup, Site, StudyRecord


class ClinicalRecord(StudyRecord):
    extra = models.JSONField(default=dict)

    class Meta:
        abstract = True


class Participant(ClinicalRecord):
    code = models.CharField(max_length=60)
    site = models.ForeignKey(Site, models.PROTECT, related_name="participants")
    cohort = models.ForeignKey(Cohort, models.PROTECT, related_name="participants")
    sex = models.CharField(max_length=10, blank=True)
    age = models.FloatField(null=True)
    enrolled_on = models.DateField(null=True)
    # The day on which consent was withdrawn.
    withdrawn_on = models.DateField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("study", Lower("code"), name="participant_code")]
        indexes = [models.Index(fields=["study", "code"], name="participants_in_order")]

    def __str__(self) -> str:
        return self.code


class Visit(ClinicalRecord):
    """`outcome` is the reference standard's word, or None while it is pending."""

    participant = models.ForeignKey(Participant, models.PROTECT, related_name="visits")
    name = models.CharField(max_length=60)
    date = models.DateField(null=True)
    outcome = models.ForeignKey(OutcomeGroup, models.PROTECT, null=True, related_name="visits")
    stage = models.CharField(max_length=100, blank=True)
    grade = models.CharField(max_length=100, blank=True)
    cytology = models.CharField(max_length=20, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("participant", Lower("name"), name="visit_name")]

    def __str__(self) -> str:
        return f"{self.participant} {self.name}"


class Specimen(ClinicalRecord):
    """`in_round` is all that the clinic learns of a specimen's way to the bench."""

    visit = models.ForeignKey(Visit, models.PROTECT, related_name="specimens")
    barcode = models.CharField(max_length=60)
    type = models.CharField(max_length=100)
    collected_at = models.DateTimeField(null=True)
    frozen_at = models.DateTimeField(null=True)
    storage_celsius = models.FloatField(null=True)
    freeze_thaws = models.PositiveSmallIntegerField(null=True)
    volume_ml = models.FloatField(null=True)
    # As if each were drawn for the QC lab, so that what is left does not show who was.
    reserved_ml = models.FloatField(default=0)
    in_round = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint("study", Lower("barcode"), name="specimen_barcode")]
        indexes = [models.Index(fields=["study", "barcode"], name="specimens_in_order")]

    def __str__(self) -> str:
        return self.barcode
