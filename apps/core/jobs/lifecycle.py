"""How a job begins and ends, and what is due for a worker."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now

from apps.core.jobs import broker
from apps.core.jobs.lease import RELEASED
from apps.core.models import Job, JobMap, JobPart

MAX_ATTEMPTS = 5


def enqueue(name: str, /, *, queue: str, after: Job | None = None, **arguments: Any) -> Job:
    """Queue a job with the caller's transaction. Arguments travel as JSON, a UUID as text.

    If it has to wait for `after` to end, the sweeper sends its message again then.
    """
    job = Job.objects.create(name=name, queue=Job.Queue(queue), arguments=arguments, after=after)
    broker.publish_on_commit(broker.JOB_TASK, queue, [job.pk])
    return job


def cancel(job: Job) -> bool:
    """Stop a job; False if it had already ended. After True, nothing of it will be committed."""
    was_pending = end(job.pk, Job.State.CANCELLED)
    job.refresh_from_db()
    return was_pending


@transaction.atomic
def end(job_id: UUID, state: Job.State, **changes: Any) -> bool:
    ended = Job.objects.filter(pk=job_id, state__in=Job.PENDING).update(
        state=state, finished_at=Now(), parts_left=0, step="", **RELEASED, **changes
    )
    JobMap.objects.filter(job=job_id).delete()
    return bool(ended)


def lock(job_id: UUID) -> Job:
    return Job.objects.select_for_update(no_key=True).get(pk=job_id)


@transaction.atomic
def take_back(job_id: UUID, held: QuerySet[Any], error: str | None = None) -> None:
    """Take a job, or a part of it, from its worker, provided that `held` still matches it.

    With an error the job fails. Without one the work is due again, a few times at most.
    """
    lock(job_id)
    work = held.select_for_update(no_key=True).first()
    if work is None:
        return
    if error is None and work.attempts >= MAX_ATTEMPTS:
        error = (
            f"The work was interrupted {MAX_ATTEMPTS} times. Start it again; if that fails too, "
            "ask the administrator to check the workers' memory and the server's log."
        )
    if error is not None:
        end(job_id, Job.State.FAILED, error=error)
    elif isinstance(work, Job):
        held.update(state=Job.State.QUEUED, **RELEASED)
    else:
        held.update(**RELEASED)


def due_jobs() -> QuerySet[Job]:
    """Queued jobs, and running ones whose parts have all come back."""
    pending = Job.objects.filter(state__in=Job.PENDING)
    # No join: with one, a claim would test its conditions in a subquery, and two could succeed.
    waits = Exists(pending.filter(pk=OuterRef("after")))
    return pending.filter(~waits, lease_token=None, parts_left=0)


def due_parts() -> QuerySet[JobPart]:
    return JobPart.objects.filter(is_done=False, lease_token=None)
