"""A worker's hold on a job or a part. Times are the database's, so clocks need not agree."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django import db
from django.db.models import QuerySet
from django.db.models.functions import Now

logger = logging.getLogger(__name__)

LEASE_SECONDS = 30
HEARTBEAT_SECONDS = 5.0
CHECK_SECONDS = 0.25
RELEASED = {"lease_token": None, "lease_expires_at": None}


class LeaseLost(BaseException):
    """The work was cancelled or given to another worker. `except Exception` lets it pass."""


def _expiry() -> Any:
    return Now() + timedelta(seconds=LEASE_SECONDS)


@dataclass
class Lease:
    # Matches the row only while it bears this lease's token.
    row: QuerySet[Any]
    checked_at: float = float("-inf")

    @classmethod
    def claim(cls, due: QuerySet[Any], pk: uuid.UUID | str, **changes: Any) -> "Lease | None":
        """Take the row if it is still among `due`. Of several rivals, one succeeds."""
        token = uuid.uuid4()
        if not due.filter(pk=pk).update(lease_token=token, lease_expires_at=_expiry(), **changes):
            return None
        return cls(due.model.objects.filter(pk=pk, lease_token=token))

    def update(self, **changes: Any) -> None:
        if not self.row.update(**changes):
            raise LeaseLost

    def get(self, *, lock: bool = False) -> Any:
        found = (self.row.select_for_update(no_key=True) if lock else self.row).first()
        if found is None:
            raise LeaseLost
        return found

    def check(self, **changes: Any) -> None:
        """Raise if the lease is lost, and note any changes. Cheap enough for an inner loop."""
        if time.monotonic() - self.checked_at >= CHECK_SECONDS:
            self.update(lease_expires_at=_expiry(), **changes)
            self.checked_at = time.monotonic()

    @contextmanager
    def renewed(self) -> Iterator[None]:
        """Keep the lease from a thread, however long the block goes without a word."""
        stop = threading.Event()
        threading.Thread(target=self._beat, args=[stop], daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def _beat(self, stop: threading.Event) -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            try:
                self.update(lease_expires_at=_expiry())
            except LeaseLost:
                return
            except db.Error as error:
                logger.warning("A lease was not renewed: %s", error)
            finally:
                db.connection.close()
