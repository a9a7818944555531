"""What a worker does with a message. Both entry points are safe to call twice, or at once."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from celery.exceptions import SoftTimeLimitExceeded
from django import db
from django.db.models import Case, F, When
from django.db.models.functions import Coalesce, Now

from apps.core.jobs import broker, lifecycle
from apps.core.jobs.attempt import Attempt
from apps.core.jobs.lease import Lease, LeaseLost
from apps.core.jobs.registry import handler_for
from apps.core.models import Job
from biomarker_science.refusal import Refusal

logger = logging.getLogger(__name__)

TIME_LIMIT_SECONDS = 3600
OUTAGES = (db.OperationalError, db.InterfaceError, *broker.OUTAGES)


def run_job(job_id: UUID | str) -> None:
    lease = Lease.claim(
        lifecycle.due_jobs(),
        job_id,
        state=Job.State.RUNNING,
        started_at=Coalesce("started_at", Now()),
        # Going on after a map is still the same attempt.
        attempts=F("attempts") + Case(When(state=Job.State.QUEUED, then=1), default=0),
    )
    if lease is None:
        return
    with suppress(LeaseLost):
        job = lease.get()
        with _working(job.pk, lease):
            attempt = Attempt(job, lease)
            handler_for(job.name)(attempt, **job.arguments)
            if not attempt.is_committed:
                with attempt.commit():
                    pass


def run_part(part_id: UUID | str) -> None:
    from apps.core.jobs.executor import work_on_part  # Loads NumPy, which only a worker needs.

    lease = Lease.claim(lifecycle.due_parts(), part_id, attempts=F("attempts") + 1)
    if lease is None:
        return
    for part in lease.row.select_related("map"):
        with suppress(LeaseLost), _working(part.map.job_id, lease):
            work_on_part(part, lease)


@contextmanager
def _working(job_id: UUID, lease: Lease) -> Iterator[None]:
    """Hold the lease through the block, and turn whatever goes wrong into the job's state."""
    try:
        with lease.renewed():
            yield
        return
    except Refusal as refusal:
        # It may quote a file, and Postgres stores no NUL.
        error: str | None = str(refusal).replace("\0", "\ufffd")
    except OUTAGES:
        logger.warning("Job %s met an outage.", job_id, exc_info=True)
        error = None
    except SoftTimeLimitExceeded:
        logger.exception("Job %s ran out of time.", job_id)
        error = (
            f"The work was stopped at its limit of {TIME_LIMIT_SECONDS // 60} minutes. "
            "Try again with less data at a time."
        )
    except Exception:
        # An exception's text may hold what the job's reader is blinded to.
        logger.exception("Job %s failed.", job_id)
        error = (
            "The portal met an unexpected error. "
            f"Ask the administrator to look for job {job_id} in the server's log."
        )
    if not db.connection.in_atomic_block:
        db.connection.close()  # It may be broken; the next query opens another.
    # Should this fail too, the lease runs out and the sweeper takes the work back.
    lifecycle.take_back(job_id, lease.row, error)
