import pgtrigger
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from apps.core.models import Record
from apps.specimens.models import Specimen, Visit
from apps.studies.models import AssayVersion, Cohort, Lab, Study
from biomarker_science.assay_kind import AssayKind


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
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("study", Lower("name"), name="round_name")]
        triggers = [
            pgtrigger.FSM(
                name="never_back",
                field="state",
                transitions=[("blinded", "locked"), ("locked", "unblinded")],
            )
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
    def method(self) -> AssayKind:
        return self.assay_version.assay.method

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


class Aliquot(Record):
    """The bench's side: a visit's material at one lab, known only by its blind code."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="aliquots")
    wave = models.ForeignKey(Wave, models.PROTECT, related_name="aliquots")
    lab = models.ForeignKey(Lab, models.PROTECT, related_name="+")
    code = models.CharField(max_length=9, unique=True)
    position = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("round", "position", "lab", name="run_order")]

    def __str__(self) -> str:
        return self.code


class Tube(Record):
    aliquot = models.ForeignKey(Aliquot, models.PROTECT, related_name="tubes")
    suffix = models.CharField(max_length=4, blank=True)
    label = models.CharField(max_length=14, unique=True)
    type = models.CharField(max_length=100)

    def __str__(self) -> str:
        return self.label
