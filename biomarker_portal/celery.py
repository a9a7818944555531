"""The workers' entry point: `celery -A biomarker_portal.celery worker -Q uploads` (or analyses).

Nothing else imports this module. Jobs are sent by `apps.core.jobs`.
"""

import gc
import os
from importlib import import_module
from typing import Any

import django
from celery import Celery, bootsteps, signals
from django.conf import settings

# Numeric libraries read these as they load, so they are set before any app is imported.
for library in ["OMP", "OPENBLAS", "MKL", "NUMBA"]:
    os.environ[f"{library}_NUM_THREADS"] = "1"
os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "biomarker_portal.settings")
# Django's checks would load every page's code, for a process that serves none.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
django.setup()

from apps.core.jobs import broker, health, registry, worker  # noqa: E402
from apps.core.models import Job  # noqa: E402

# Celery's Django support closes database connections before and after each task.
app = Celery("biomarker_portal")
app.conf.update(
    broker_url=settings.BROKER_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={
        # Acknowledge in memory only. An acknowledgement that fails to reach Redis takes up the
        # worker's slot for good, and the sweeper already resends what a dead worker held.
        "ack_emulation": False,
        "visibility_timeout": 2 * worker.TIME_LIMIT_SECONDS,
    },
    task_soft_time_limit=worker.TIME_LIMIT_SECONDS,
    task_time_limit=worker.TIME_LIMIT_SECONDS + 60,
    task_queues={queue: {"routing_key": queue} for queue in Job.Queue.values},
    task_default_queue=Job.Queue.UPLOADS.value,
    task_serializer="json",
    accept_content=["json"],
    task_ignore_result=True,
    # Together: a busy process holds back no message that an idle one could take.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    # A lease, not its message, says who holds a job; one lost with Redis may run on.
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_enable_remote_control=False,
)
app.task(name=broker.JOB_TASK)(worker.run_job)
app.task(name=broker.PART_TASK)(worker.run_part)


@signals.worker_init.connect
def load_before_forking(**_: Any) -> None:
    import_module("pyarrow")
    import_module("apps.core.jobs.executor")
    registry.load_handlers()
    gc.freeze()


class ReportAlive(bootsteps.StartStopStep):
    """Runs in the worker's main process while it consumes, however busy its children are."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    repeating: Any = None

    def start(self, parent: Any) -> None:
        queues = [queue.name for queue in parent.task_consumer.queues]
        health.report_alive(queues)
        self.repeating = parent.timer.call_repeatedly(
            health.REPORT_SECONDS, health.report_alive, [queues]
        )

    def stop(self, parent: Any) -> None:
        if self.repeating is not None:
            self.repeating.cancel()


app.steps["consumer"].add(ReportAlive)
