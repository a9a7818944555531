"""Runs queued work in the test's own process and transaction, in place of the workers."""

from apps.core.jobs import lifecycle
from apps.core.jobs.worker import run_job, run_part


def run_next():
    """Run the oldest due part or job; False if there is none."""
    for due, run in [(lifecycle.due_parts(), run_part), (lifecycle.due_jobs(), run_job)]:
        if work := due.order_by("created_at").first():
            run(work.pk)
            return True
    return False


def drain():
    while run_next():
        pass
