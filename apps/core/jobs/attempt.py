from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.db import transaction

from apps.core.jobs import lifecycle
from apps.core.jobs.lease import Lease
from apps.core.models import Job

if TYPE_CHECKING:
    from biomarker_science.executor import Executor


class Attempt:
    """One worker's go at a job. There may be others, so a handler writes only in `commit`."""

    def __init__(self, job: Job, lease: Lease) -> None:
        self.job = job
        self.is_committed = False
        self._lease = lease
        self._is_committing = False

    def progress(self, fraction: float) -> None:
        """Show how far the job is, and stop here if it was cancelled or given to another."""
        # Inside `commit` nobody would see it, and it would lock the job's row out of turn.
        if not self._is_committing:
            self._lease.check(progress=min(1.0, max(0.0, fraction)), step="")

    @contextmanager
    def commit(self) -> Iterator[None]:
        """One transaction that writes the outcome and marks the job done, or does neither."""
        self._lease.get()
        self._is_committing = True
        try:
            with transaction.atomic():
                yield
                # Locked last: a service may hold a round while it cancels this job, and the
                # block above may be waiting for that round.
                self._lease.get(lock=True)
                lifecycle.end(self.job.pk, Job.State.DONE, progress=1)
        finally:
            self._is_committing = False
        self.is_committed = True

    def executor(self, seed: int) -> "Executor":
        """Maps that all workers share. The handler is run again after each long one."""
        # Loads NumPy, which only a worker needs.
        from apps.core.jobs.executor import JobExecutor

        return JobExecutor(self.job, self._lease, seed)
