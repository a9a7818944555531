"""The portal's own processes, which take their settings from this one's environment."""

import os
import socket
import sys
from typing import Any

from django.conf import settings

from biomarker_portal.services.supervisor import Program

# -P keeps the working directory's files from standing in for installed modules.
PYTHON = (sys.executable, "-P")
# Celery's advice, to pass it --uid, is nothing that our user can do; `serve` gives its own.
QUIET_ABOUT_ROOT = "-Wignore:You're running the worker with superuser privileges"


def django_command(*arguments: str, **options: Any) -> Program:
    return Program(f"`manage {arguments[0]}`", [*PYTHON, "-m", "django", *arguments], options)


def migrate(*arguments: str) -> Program:
    # Django's checks would load every page's code, which takes longer than migrating.
    return django_command("migrate", "--no-input", "--skip-checks", "--verbosity=0", *arguments)


def web(listener: socket.socket) -> Program:
    return Program(
        "The web server",
        [
            *(*PYTHON, "-m", "gunicorn", "biomarker_portal.wsgi"),
            f"--bind=fd://{listener.fileno()}",
            # With threads, the timeout watches the process and not a request, so an upload may
            # take as long as it needs.
            *("--worker-class=gthread", "--threads=8", f"--workers={settings.WEB_PROCESSES}"),
            *("--preload", "--graceful-timeout=5", "--log-level=warning", "--no-control-socket"),
            # Otherwise it would run any gunicorn.conf.py in the working directory.
            "--config=python:biomarker_portal",
        ],
        {"pass_fds": [listener.fileno()]},
    )


def workers() -> list[Program]:
    """A pool for each queue, so that an analysis never delays an upload.

    The Celery app itself holds each worker to one numeric thread.
    """
    pools = {"uploads": settings.UPLOAD_WORKERS, "analyses": settings.ANALYSIS_WORKERS}
    return [
        Program(
            f"The {queue} worker",
            [
                *(*PYTHON, QUIET_ABOUT_ROOT, "-m", "celery", "--app=biomarker_portal.celery"),
                *("--quiet", "worker", f"--queues={queue}", f"--concurrency={size}"),
                *(f"--hostname={queue}-{os.getpid()}@%h", "--without-mingle", "--without-gossip"),
            ],
        )
        for queue, size in pools.items()
    ]


def demo_loader() -> Program:
    return Program("The demo's loader", django_command("load_demo").command, ends=True)


def sweeper() -> Program:
    return Program("The sweeper", django_command("sweep").command)
