"""Makes Redis agree with Postgres after a dead worker, a failed publish or an emptied Redis."""

import logging

from django.db.models.functions import Now

from apps.core.jobs import broker, lifecycle
from apps.core.models import Job, JobPart

logger = logging.getLogger(__name__)


def sweep() -> int:
    """Take back expired leases, and send a message for all due work that has none."""
    _take_back_expired()
    return sum(_send_missing(queue) for queue in Job.Queue.values)


def _take_back_expired() -> None:
    jobs = Job.objects.filter(state=Job.State.RUNNING, lease_expires_at__lt=Now())
    parts = JobPart.objects.filter(lease_expires_at__lt=Now())
    for expired, job_field in [(jobs, "id"), (parts, "map__job")]:
        for pk, job_id in expired.values_list("pk", job_field):
            logger.warning("A worker on job %s stopped answering.", job_id)
            lifecycle.take_back(job_id, expired.filter(pk=pk))


def _send_missing(queue: str) -> int:
    sent = 0
    for task, rows in [
        (broker.JOB_TASK, lifecycle.due_jobs().filter(queue=queue)),
        (broker.PART_TASK, lifecycle.due_parts().filter(map__job__queue=queue)),
    ]:
        due = list(rows.order_by("created_at").values_list("pk", flat=True))
        if not due:
            continue
        # A message on its way to or from Redis is sent once more, which does no harm.
        waiting = broker.waiting(queue)
        missing = [pk for pk in due if pk not in waiting]
        if missing:
            broker.publish(task, queue, missing)
            sent += len(missing)
    return sent
