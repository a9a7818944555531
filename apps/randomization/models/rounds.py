import pgtrigger
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from apps.core.models import Record, searchable
from apps.core.models.base import no_truncate
from apps.randomization.models.locked import final_once_locked
from apps.specimens.models import Specimen, Visit
from apps.studies.models import AssayVersion, Cohort, Lab, Study
from biomarker_science.assay_kind import Method


class Round(Record):
    """One assay run on a set of visits: what is blinded, locked and unblinded."""

    class State(models.TextChoices):
        BLINDED = "blinded"
        LOCKED = "locked"
        UNBLINDED = "unblinded"
        OPEN = "open"

    REVEALED = (State.UNBLINDED, State.OPEN)

    study = models.ForeignKey(Study, models.PROTECT, related_name="rounds")
    name = models.CharField(max_length=100)
    assay_version = models.ForeignKey(AssayVersion, models.PROTECT, related_name="+")
    cohort = models.ForeignKey(Cohort, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State)
    # Set on a round of known samples that qualifies labs: the concordance needed, in percent.
    pass_mark = models.FloatField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("study", Lower("name"), name="round_name")]
        triggers = [
            pgtrigger.FSM(
                name="never_back",
                field="state",
                transitions=[("blinded", "locked"), ("locked", "unblinded")],
            ),
            pgtrigger.Protect(
                name="final_once_locked",
                operation=pgtrigger.Update,
                condition=pgtrigger.Condition(
                    "OLD.state IN ('locked', 'unblinded') AND "
                    "(OLD.study_id, OLD.assay_version_id, OLD.cohort_id, OLD.pass_mark) "
                    "IS DISTINCT FROM "
                    "(NEW.study_id, NEW.assay_version_id, NEW.cohort_id, NEW.pass_mark)"
                ),
            ),
            pgtrigger.Protect(name="round_stays", operation=pgtrigger.Delete),
            no_truncate(),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_revealed(self) -> bool:
        """Whether the coordinating center may see its codes and results."""
        return self.state in self.REVEALED

    @property
    def is_frozen(self) -> bool:
        return self.state in (self.State.LOCKED, self.State.UNBLINDED)

    @property
    def method(self) -> Method:
        return self.assay_version.method

    @property
    def tube_types(self) -> dict[str, str]:
        return self.method.tubes(self.assay_version.rules)


class Wave(Record):
    round = models.ForeignKey(Round, models.PROTECT, related_name="waves")
    number = models.PositiveIntegerField()
    settings = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("round", "number", name="wave_number")]
        triggers = final_once_locked()

    def __str__(self) -> str:
        return f"{self.round}, wave {self.number}"


class Inclusion(Record):
    """The clinic's side: a visit is in a round. `specimen` is the one under test."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="inclusions")
    wave = models.ForeignKey(Wave, models.PROTECT, related_name="inclusions")
    visit = models.ForeignKey(Visit, models.PROTECT, related_name="+")
    specimen = models.ForeignKey(Specimen, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("round", "visit", name="visit_once_a_round")]
        triggers = final_once_locked()


class Batch(Record):
    """A chip, a plate or an injection sequence at one lab. Its tubes know their own places."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="batches")
    wave = models.ForeignKey(Wave, models.PROTECT, related_name="batches")
    lab = models.ForeignKey(Lab, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    layout = models.CharField(max_length=20)
    # The places that hold no sample: {place: role}.
    controls = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint("round", "lab", "number", name="batch_number")]
        triggers = final_once_locked()

    def __str__(self) -> str:
        return f"Batch {self.number}"


class Shipment(Record):
    round = models.ForeignKey(Round, models.PROTECT, related_name="shipments")
    lab = models.ForeignKey(Lab, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    carrier = models.CharField(max_length=100, blank=True)
    shipped_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("round", "lab", "number", name="shipment_number")]
        triggers = final_once_locked()

    def __str__(self) -> str:
        return f"Shipment {self.number}"


class Aliquot(Record):
    """The bench's side: a visit's material at one lab, known only by its blind code."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="aliquots")
    wave = models.ForeignKey(Wave, models.PROTECT, related_name="aliquots")
    lab = models.ForeignKey(Lab, models.PROTECT, related_name="+")
    code = models.CharField(max_length=9, unique=True)
    position = models.PositiveIntegerField()
    # None for a replacement, which the lab fits in where it can.
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="aliquots")
    # Why the lab or the repository wants a new aliquot in this one's place; empty if nobody does.
    replacement_reason = models.TextField(blank=True)
    # A retired code has been replaced under a new one. It takes no readings and is not analysed.
    is_retired = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint("round", "position", "lab", name="run_order")]
        indexes = [
            models.Index(fields=["round", "code"], name="codes_in_order"),
            models.Index(Lower("code"), name="aliquot_by_code"),
            searchable("code", "aliquot_search"),
            models.Index(
                fields=["round"], condition=~models.Q(replacement_reason=""), name="to_replace"
            ),
        ]
        triggers = final_once_locked()

    def __str__(self) -> str:
        return self.code


class Tube(Record):
    class State(models.TextChoices):
        PLANNED = "planned"
        ALIQUOTED = "aliquoted"
        SHIPPED = "shipped"
        RECEIVED = "received"
        THAWED = "thawed", "Received thawed"
        DAMAGED = "damaged", "Received damaged"
        MISSING = "missing"

    ARRIVED = (State.RECEIVED, State.THAWED, State.DAMAGED)

    aliquot = models.ForeignKey(Aliquot, models.PROTECT, related_name="tubes")
    suffix = models.CharField(max_length=4, blank=True)
    label = models.CharField(max_length=14, unique=True)
    type = models.CharField(max_length=100)
    # Its well, spot or injection in the aliquot's batch.
    place = models.CharField(max_length=8, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.PLANNED)
    volume_ml = models.FloatField(null=True)
    shipment = models.ForeignKey(Shipment, models.PROTECT, null=True, related_name="tubes")
    received_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(Lower("label"), name="tube_by_label"),
            searchable("label", "tube_search"),
        ]
        triggers = final_once_locked("aliquot_id")

    def __str__(self) -> str:
        return self.label
