"""Runs queued work in the test's own process and transaction, in place of the workers."""

from apps.core.jobs import lifecycle
from apps.core.jobs.worker import run_job, run_part


def run_next():
    """Run the oldest due part or job; False if there is none."""
    if part := lifecycle.due_parts().order_by("created_at", "start").first():
        run_part(part.pk)
    elif job := lifecycle.due_jobs().order_by("created_at").first():
        run_job(job.pk)
    else:
        return False
    return True


def drain():
    while run_next():
        pass
