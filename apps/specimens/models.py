from typing import Any

import pgtrigger
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower

from apps.core.models import searchable
from apps.studies.models import Cohort, OutcomeGroup, Site, StudyRecord


def _participants_site() -> Any:
    """Kept by triggers, so that a site's list needs no search through the other sites' rows."""
    return models.ForeignKey(
        Site, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )


class ClinicalRecord(StudyRecord):
    extra = models.JSONField(default=dict)

    class Meta:
        abstract = True
        indexes = [
            models.Index(fields=["study", "updated_at", "id"], name="%(class)s_changes"),
            models.Index(fields=["site", "updated_at", "id"], name="%(class)s_site_changes"),
            GinIndex(fields=["extra"], opclasses=["jsonb_path_ops"], name="%(class)s_own_fields"),
        ]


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
        constraints = [models.UniqueConstraint(Lower("code"), "study", name="participant_code")]
        indexes = [
            *ClinicalRecord.Meta.indexes,
            models.Index(fields=["study", "code"], name="participants_in_order"),
            models.Index(fields=["site", "code"], name="participants_of_site"),
            searchable("code", "participant_search"),
            models.Index(
                fields=["study"], condition=Q(withdrawn_on__isnull=False), name="withdrawn"
            ),
        ]
        triggers = [
            # A new site must hear of these rows as changes, and so must anyone of a withdrawal.
            pgtrigger.Trigger(
                name="reaches_visits_and_specimens",
                when=pgtrigger.After,
                operation=pgtrigger.Update,
                condition=pgtrigger.AnyChange("site", "withdrawn_on"),
                func="""
                    UPDATE specimens_visit SET site_id = NEW.site_id, updated_at = NEW.updated_at
                    WHERE participant_id = NEW.id;
                    UPDATE specimens_specimen s
                    SET site_id = NEW.site_id, updated_at = NEW.updated_at
                    FROM specimens_visit v WHERE v.id = s.visit_id AND v.participant_id = NEW.id;
                    RETURN NULL;
                """,
            )
        ]

    def __str__(self) -> str:
        return self.code


class Visit(ClinicalRecord):
    """`outcome` is the reference standard's word, or None while it is pending."""

    participant = models.ForeignKey(Participant, models.PROTECT, related_name="visits")
    site = _participants_site()
    name = models.CharField(max_length=60)
    date = models.DateField(null=True)
    outcome = models.ForeignKey(OutcomeGroup, models.PROTECT, null=True, related_name="visits")
    stage = models.CharField(max_length=100, blank=True)
    grade = models.CharField(max_length=100, blank=True)
    cytology = models.CharField(max_length=20, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("participant", Lower("name"), name="visit_name")]
        indexes = [
            *ClinicalRecord.Meta.indexes,
            models.Index("study", Lower("name"), name="visits_by_name"),
            models.Index("study", Lower("cytology"), name="visits_by_cytology"),
            searchable("name", "visit_search"),
        ]
        triggers = [
            pgtrigger.Trigger(
                name="site_of_participant",
                when=pgtrigger.Before,
                operation=pgtrigger.Insert | pgtrigger.UpdateOf("participant_id", "site_id"),
                func="""
                    SELECT site_id INTO NEW.site_id FROM specimens_participant
                    WHERE id = NEW.participant_id;
                    RETURN NEW;
                """,
            )
        ]

    def __str__(self) -> str:
        return f"{self.participant} {self.name}"


class Specimen(ClinicalRecord):
    """`in_round` is all that the clinic learns of a specimen's way to the bench."""

    visit = models.ForeignKey(Visit, models.PROTECT, related_name="specimens")
    site = _participants_site()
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
        constraints = [models.UniqueConstraint(Lower("barcode"), "study", name="specimen_barcode")]
        indexes = [
            *ClinicalRecord.Meta.indexes,
            models.Index(fields=["study", "barcode"], name="specimens_in_order"),
            models.Index(fields=["site", "barcode"], name="specimens_of_site"),
            models.Index("study", Lower("type"), "barcode", name="specimens_of_type"),
            models.Index(fields=["study", "in_round", "barcode"], name="specimens_in_rounds"),
            searchable("barcode", "specimen_search"),
        ]
        triggers = [
            pgtrigger.Trigger(
                name="site_of_participant",
                when=pgtrigger.Before,
                operation=pgtrigger.Insert | pgtrigger.UpdateOf("visit_id", "site_id"),
                func="""
                    SELECT p.site_id INTO NEW.site_id FROM specimens_visit v
                    JOIN specimens_participant p ON p.id = v.participant_id
                    WHERE v.id = NEW.visit_id;
                    RETURN NEW;
                """,
            ),
            pgtrigger.Protect(
                name="keyed_by_barcode",
                operation=pgtrigger.UpdateOf("barcode"),
                condition=pgtrigger.Condition("OLD.in_round AND OLD.barcode <> NEW.barcode"),
            ),
        ]

    def __str__(self) -> str:
        return self.barcode
