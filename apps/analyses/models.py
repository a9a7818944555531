import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from apps.analyses.compounds.models import Identification, Library  # noqa: F401
from apps.analyses.haemolysis.models import DilutionSeries  # noqa: F401
from apps.core.models import Job, Record, StoredFile, append_only
from apps.core.models.base import no_truncate
from apps.randomization.models import Round
from apps.studies.models import AssayVersion, Lab, Member, Study
from biomarker_science.analyses.frozen.kinds import FREEZABLE
from biomarker_science.learning.models import MODELS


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

    @property
    def has_model(self) -> bool:
        return self.name in FREEZABLE and bool(self.report)


class FeatureTable(Record):
    """What a feature step made of some traces, kept so that it is worked out only once.

    `traces` is the hash of their hashes, and `source` that of the step's settings or of a model.
    """

    round = models.ForeignKey(Round, models.PROTECT, related_name="+")
    traces = models.CharField(max_length=64)
    source = models.CharField(max_length=64)
    features = models.PositiveIntegerField()
    state = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    # Null between fitting the step and applying it.
    measured = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("round", "traces", "source", name="feature_table")]

    def __str__(self) -> str:
        return f"{self.round}, {self.features:,} features"


class FrozenModel(Record):
    """A model, refitted on everyone in its analysis. Once it has its file it never changes.

    The fields after `file` repeat what a web process needs of it, since only workers load models.
    """

    study = models.ForeignKey(Study, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    label = models.CharField(max_length=100, blank=True)
    analysis = models.ForeignKey(Analysis, models.PROTECT, related_name="+")
    # Its own, since an open round can be recalled under another.
    assay_version = models.ForeignKey(AssayVersion, models.PROTECT, related_name="+")
    learner = models.CharField(max_length=40)
    most_blank = models.PositiveIntegerField(null=True)
    # Of a signature analysis's ranked table, if one was picked.
    row = models.PositiveIntegerField(null=True)
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    trained_on = ArrayField(models.UUIDField(), default=list)
    file = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    card = models.JSONField(null=True)
    features = models.JSONField(default=list)
    covariates = models.JSONField(default=list)
    threshold = models.FloatField(null=True)
    holds_rows = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint("study", "number", name="frozen_model_number")]
        triggers = [
            pgtrigger.Protect(
                name="final_once_frozen",
                operation=pgtrigger.Update | pgtrigger.Delete,
                condition=pgtrigger.Q(old__file__isnull=False),
            ),
            no_truncate(),
        ]

    def __str__(self) -> str:
        return f"{self.title} “{self.label}”" if self.label else self.title

    @property
    def title(self) -> str:
        """All that the bench is told of it."""
        return f"Model {self.number}"

    @property
    def kind(self) -> str:
        return MODELS[self.learner].title


class Scoring(Record):
    """How often labs agreed on a model's calls at one moment. No score or call is kept.

    `shared` counts the samples that two labs had run. `report` is not for a blind center.
    """

    round = models.ForeignKey(Round, models.PROTECT, related_name="scorings")
    model = models.ForeignKey(FrozenModel, models.PROTECT, related_name="+")
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    was_revealed = models.BooleanField(default=False)
    shared = models.PositiveIntegerField(default=0)
    report = models.JSONField(null=True)
    blind_report = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"{self.round}, scored by {self.model.title}"
