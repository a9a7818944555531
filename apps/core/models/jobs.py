from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models.functions import Now

from apps.core.models.base import Record
from apps.core.models.files import Chunk


class Leased(Record):
    """Work that one worker at a time holds, for as long as it keeps renewing its lease."""

    attempts = models.PositiveSmallIntegerField(default=0)
    lease_token = models.UUIDField(null=True)
    lease_expires_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(db_default=Now())

    class Meta:
        abstract = True


class Job(Leased):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Queue(models.TextChoices):
        UPLOADS = "uploads"
        ANALYSES = "analyses"

    PENDING = (State.QUEUED, State.RUNNING)

    name = models.CharField(max_length=100)
    queue = models.CharField(max_length=20, choices=Queue)
    arguments = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    progress = models.FloatField(default=0)
    # The map that `progress` measures, if any: a job cannot know how many it will ask for.
    step = models.TextField(blank=True)
    parts_left = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    # This job is not due until that one has ended, in whatever way.
    after = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="job_progress_is_a_fraction", condition=models.Q(progress__range=(0, 1))
            ),
            models.CheckConstraint(
                name="job_leased_only_while_running",
                condition=models.Q(lease_token=None) | models.Q(state="running"),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} {self.pk}"

    @property
    def is_pending(self) -> bool:
        return self.state in self.PENDING


class JobMap(models.Model):
    """One call of `Executor.map`. It, its parts and its data last only until the job ends."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="maps", db_index=False)
    name = models.TextField()
    function = models.TextField()
    # As digits, because a seed may be wider than 64 bits.
    seed = models.TextField()
    size = models.PositiveIntegerField()
    input_sha256 = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(name="job_map_once", fields=["job", "name"])]


class JobPart(Leased):
    """Units `start` up to, but without, `stop` of a map."""

    map = models.ForeignKey(JobMap, models.CASCADE, related_name="parts")
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    is_done = models.BooleanField(default=False)


class MapChunk(Chunk):
    """A map's shared data, or the units or results of the part that begins at `start`."""

    class Kind(models.TextChoices):
        SHARED = "shared"
        UNITS = "units"
        RESULTS = "results"

    map = models.ForeignKey(JobMap, models.CASCADE, related_name="chunks", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    start = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="map_chunk_once", fields=["map", "kind", "start", "position"]
            )
        ]
