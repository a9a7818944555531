"""A real `serve` with its own Postgres and Redis, workers installed apart, and ways to hurt them.

Every process that is signalled here descends from one that this module started.
"""

import random
import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import psutil
from django.conf import settings
from django.db import connection
from django.db.models.functions import Now
from django.test import override_settings

from apps.core.jobs import broker, lease
from apps.core.models import Job, JobPart
from tests.portal import Portal, data_directory, running_portal, unpack_wheel, wait_for

POOLS = {"UPLOAD_WORKERS": "1", "ANALYSIS_WORKERS": "1", "WEB_PROCESSES": "1"}
# A lease that has missed a heartbeat by this long is ended at once, to spare the wait.
OVERDUE_SECONDS = 3


def _children(portal: Portal, word: str) -> list[psutil.Process]:
    found = []
    for child in psutil.Process(portal.process.pid).children():
        with suppress(psutil.Error):
            found += [child] * any(word in part for part in child.cmdline())
    return found


def _with_children(parents: list[psutil.Process]) -> list[psutil.Process]:
    found = list(parents)
    for parent in parents:
        with suppress(psutil.NoSuchProcess):
            found += parent.children(recursive=True)
    return found


def _send(number: int, processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class Installation:
    def __init__(self, stack: ExitStack) -> None:
        """Also points this process at the new server's Postgres and Redis."""
        self._stack = stack
        self._data = stack.enter_context(data_directory())
        self._starts = [Portal("serve", self._data, [], POOLS)]
        stack.callback(lambda: self._server.stop())
        self._server.wait_until_ready()
        self.address = self._server.address
        # A link, which outlasts a restart as a host's name would.
        sockets = self._data / "sockets"
        self._urls = {
            "DATABASE_URL": f"postgres://portal@:5432/postgres?host={sockets}",
            "REDIS_URL": f"unix://{sockets}/redis",
        }
        connection.close()
        stack.enter_context(mock.patch.dict(connection.settings_dict["OPTIONS"], host=str(sockets)))
        stack.callback(connection.close)
        cache = {**settings.CACHES["default"], "LOCATION": self._urls["REDIS_URL"]}
        stack.enter_context(
            override_settings(
                BROKER_URL=f"redis+socket://{sockets}/redis", CACHES={"default": cache}
            )
        )

    @property
    def _server(self) -> Portal:
        return self._starts[-1]

    @property
    def log(self) -> str:
        return "".join(portal.log for portal in [*self._starts, self._apart])

    def add_workers(self) -> None:
        """From a wheel in another folder, knowing only the two URLs."""
        folder = self._stack.enter_context(tempfile.TemporaryDirectory())
        unpack_wheel(Path(folder))
        self._apart: Portal = self._stack.enter_context(
            running_portal("serve", "--only=workers", PYTHONPATH=folder, **self._urls, **POOLS)
        )

    @contextmanager
    def workers_paused(self, *, apart: bool) -> Iterator[None]:
        """The server's own workers or those apart, so that the others have to do everything."""
        portal = self._apart if apart else self._server
        paused = _with_children(_children(portal, "--queues="))
        _send(signal.SIGSTOP, paused)
        try:
            yield
        finally:
            _send(signal.SIGCONT, paused)

    def end_overdue_leases(self) -> None:
        left = lease.LEASE_SECONDS - lease.HEARTBEAT_SECONDS - OVERDUE_SECONDS
        for model in (Job, JobPart):
            overdue = model.objects.filter(lease_expires_at__lt=Now() + timedelta(seconds=left))
            overdue.update(lease_expires_at=Now())

    def kill_a_worker(self, rng: random.Random) -> None:
        """The busiest process of a pool, or one time in four the whole pool."""
        whole = rng.random() < 0.25
        queue = "--queues=" + rng.choice(Job.Queue.values)

        def workers() -> list[psutil.Process]:
            pools = _children(self._server, queue) + _children(self._apart, queue)
            return [process for process in _with_children(pools) if process not in pools]

        def is_busy(process: psutil.Process) -> bool:
            with suppress(psutil.NoSuchProcess):
                return process.status() == psutil.STATUS_RUNNING
            return False

        chosen = max(wait_for(workers, 300), key=is_busy)
        with suppress(psutil.NoSuchProcess):
            pool = psutil.Process(chosen.ppid())
            _send(signal.SIGKILL, [pool, chosen] if whole and queue in pool.cmdline() else [chosen])

    def restart_postgres(self, rng: random.Random) -> None:
        """A fast shutdown or a crash. `serve` starts it again."""
        running = wait_for(lambda: _children(self._server, "bin/postgres"))
        _send(rng.choice([signal.SIGINT, signal.SIGKILL]), running)
        psutil.wait_procs(running, 60)

    def empty_redis(self, rng: random.Random) -> None:
        """By FLUSHALL, or one time in four by killing it."""
        if rng.random() < 0.25:
            _send(signal.SIGKILL, wait_for(lambda: _children(self._server, "redis-server")))
        else:
            with broker.client() as store:
                store.flushall()

    def deliver_twice(self, rng: random.Random) -> None:
        """Another message for the newest jobs and for every part, whether due, held or done."""
        for job in Job.objects.order_by("-created_at")[:8]:
            broker.publish(broker.JOB_TASK, job.queue, [job.pk])
        parts: Any = JobPart.objects.values_list("pk", flat=True)
        broker.publish(broker.PART_TASK, Job.Queue.ANALYSES.value, parts)

    def kill_the_server(self, rng: random.Random) -> None:
        """`serve` with all its processes, Postgres among them. The workers apart stay."""
        everything = _with_children([psutil.Process(self._server.process.pid)])
        _send(signal.SIGKILL, everything)
        self._server.process.wait()
        port = f"--port={urlsplit(self.address).port}"
        self._starts.append(Portal("serve", self._data, [port], POOLS))
        self._server.wait_until_ready()
