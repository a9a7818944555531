from typing import ClassVar

from django.db import models


class Load(models.Model):
    """How far the loader has come with one of the demo's studies. Without a row, it is waiting."""

    class State(models.TextChoices):
        WAITING = "waiting"
        LOADING = "loading"
        READY = "ready"
        FAILED = "failed"

    key = models.CharField(primary_key=True, max_length=30)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    error = models.TextField(blank=True)

    objects: ClassVar[models.Manager["Load"]] = models.Manager()

    def __str__(self) -> str:
        return f"{self.key}: {self.state}"

    @property
    def is_ready(self) -> bool:
        return self.state == self.State.READY

    @property
    def is_pending(self) -> bool:
        return self.state in (self.State.WAITING, self.State.LOADING)
