from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.core.models import Job, Record, StoredFile, append_only
from apps.randomization.models import Aliquot, Round
from apps.randomization.models.locked import final_once_locked
from apps.studies.models import AssayVersion, Lab, Member

IN_LIST_ORDER = ["assay_version", "aliquot", "analyte"]
FLAGGED = ~Q(flags="")
# A number needs no threshold, and so no call, to be a result.
HAS_RESULT = Q(value__isnull=False) | Q(positive__isnull=False)
UNFIT_STATUSES = ["incomplete", "failed", "qns", "mismatch"]
UNFIT = Q(status__in=UNFIT_STATUSES)


class LabSetup(models.Model):
    """What a lab states about its own instrument. Kept by round, so that a lock covers it."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="+")
    lab = models.ForeignKey(Lab, models.PROTECT, related_name="+")
    settings = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint("round", "lab", name="lab_setup_once")]
        triggers = final_once_locked()


class Upload(Record):
    """Files that were dropped together, and are reviewed and confirmed together."""

    class State(models.TextChoices):
        READING = "reading", "Being read"
        REVIEW = "review", "Waiting for confirmation"
        CONFIRMED = "confirmed"
        UNREADABLE = "unreadable", "Could not be read"
        DISCARDED = "discarded"

    UNSETTLED = (State.READING, State.REVIEW)

    round = models.ForeignKey(Round, models.PROTECT, related_name="uploads")
    lab = models.ForeignKey(Lab, models.PROTECT, related_name="+")
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    name = models.TextField()
    state = models.CharField(max_length=12, choices=State, default=State.READING)
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    sheet = models.JSONField(default=list)
    # Names of files that were passed over, because the lab had sent the same bytes before.
    repeated = models.JSONField(default=list)
    # Files that made no run, each with its `name` and the `cause`.
    passed_over = models.JSONField(default=list)
    # The review's counts as they stood when it was confirmed.
    confirmed = models.JSONField(null=True)
    confirmed_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        triggers = final_once_locked()

    def __str__(self) -> str:
        return self.name


class Run(Record):
    """One instrument file. It is never edited: it is superseded by a rerun, or withdrawn."""

    class State(models.TextChoices):
        PENDING = "pending"
        ACTIVE = "active", "In use"
        REJECTED = "rejected", "Controls failed"
        WITHDRAWN = "withdrawn"
        UNREADABLE = "unreadable"
        DISCARDED = "discarded"

    class Controls(models.TextChoices):
        PASSED = "passed"
        FAILED = "failed"
        UNPROVEN = "unproven", "Accepted with a reason"

    CONFIRMED = (State.ACTIVE, State.REJECTED)
    LIVE = (State.PENDING, *CONFIRMED)

    upload = models.ForeignKey(Upload, models.PROTECT, related_name="runs")
    round = models.ForeignKey(Round, models.PROTECT, related_name="runs")
    lab = models.ForeignKey(Lab, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    name = models.TextField()
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    # For an export that names only wells. It can be changed until the run is confirmed.
    plate_map = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    plate_map_name = models.TextField(blank=True)
    state = models.CharField(max_length=12, choices=State, default=State.PENDING)
    reason = models.TextField(blank=True)
    layout = models.CharField(max_length=100, blank=True)
    summary = models.JSONField(default=dict)
    # The controls' verdict, its causes and each check, as they stood when the run was confirmed.
    controls = models.CharField(max_length=10, choices=Controls, blank=True)
    faults = models.JSONField(default=list)
    checks = models.JSONField(default=list)
    controls_reason = models.TextField(blank=True)
    # Arrow tables, as in RunFile: a row per injection, well or spot, and their measurements.
    readings = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    arrays = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    # The settings of the kind's `reread_for`, as they stood when the tables were made.
    read_with = models.JSONField(default=dict)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(
                "round",
                "lab",
                "file",
                name="same_bytes_once",
                condition=Q(state__in=["pending", "active", "rejected"]),
            )
        ]
        triggers = final_once_locked()

    def __str__(self) -> str:
        return self.name

    @property
    def base_name(self) -> str:
        """Without the folders that it came in."""
        return self.name.rpartition("/")[2]


class Assignment(models.Model):
    """A code's confirmed readings in one run, each as [tube, position in the run, analytes].

    A fourth item lists the analytes for which another reading was chosen, if there are any.
    Of a tube's readings in the runs in use, the one confirmed last supplies each analyte.
    """

    run = models.ForeignKey(Run, models.PROTECT, related_name="assignments")
    aliquot = models.ForeignKey(Aliquot, models.PROTECT, related_name="assignments")
    readings = models.JSONField()

    class Meta:
        triggers = append_only()


class ControlValue(models.Model):
    """One measure of one analyte in a confirmed run's reference sample, for control charts."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="control_values")
    position = models.PositiveIntegerField()
    analyte = models.TextField()
    measure = models.TextField()
    value = models.FloatField()

    class Meta:
        triggers = final_once_locked("run_id")


class Entry(models.Model):
    """A value that a lab entered for a code, such as a DNA yield. The last one stands."""

    aliquot = models.ForeignKey(Aliquot, models.PROTECT, related_name="entries")
    analyte = models.TextField()
    value = models.FloatField()

    class Meta:
        triggers = append_only()


class PendingCalls(models.Model):
    """Codes whose results are out of date. While any stand, the round cannot be locked."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="pending_calls")
    lab = models.ForeignKey(Lab, models.PROTECT, related_name="+")
    aliquots = models.JSONField()
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")


class Result(models.Model):
    """`positive` is None where there is no call; `status` is the assay kind's own word."""

    INCOMPLETE, FAILED, QNS, MISMATCH = "incomplete", "failed", "qns", "mismatch"
    RUN_REJECTED = "Its run's controls failed"

    pk = models.CompositePrimaryKey("aliquot_id", "assay_version_id", "analyte")
    # Neither an aliquot nor a version can be deleted, so a check on each row would guard nothing.
    aliquot = models.ForeignKey(
        Aliquot, models.PROTECT, related_name="results", db_index=False, db_constraint=False
    )
    assay_version = models.ForeignKey(
        AssayVersion, models.PROTECT, related_name="+", db_index=False, db_constraint=False
    )
    analyte = models.TextField()
    value = models.FloatField(null=True)
    qualifier = models.CharField(max_length=1, blank=True)
    status = models.CharField(max_length=20)
    positive = models.BooleanField(null=True)
    reason = models.TextField(blank=True)
    flags = models.TextField(blank=True)
    # In the order of the assay kind's `details`.
    numbers = ArrayField(models.FloatField(null=True))

    class Meta:
        # Only the few rows that need a person are indexed, so storing calls stays quick.
        indexes = [
            models.Index(fields=IN_LIST_ORDER, condition=FLAGGED, name="results_flagged"),
            models.Index(fields=IN_LIST_ORDER, condition=UNFIT, name="results_unfit"),
        ]
        triggers = final_once_locked("aliquot_id")
