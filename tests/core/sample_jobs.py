"""Handlers for the tests, which real workers load too. An outcome is a row in the audit trail."""

import os
import sys
import time
from pathlib import Path

import numpy as np
from celery import signals
from threadpoolctl import threadpool_info

from apps.core.jobs import Attempt, enqueue, executor, lease, register
from apps.core.models import AuditEntry, Job


@signals.worker_init.connect
def hurry(**_):
    lease.LEASE_SECONDS, lease.HEARTBEAT_SECONDS = 3, 0.2
    executor.QUICK_SECONDS = executor.SHORTEST_PART_SECONDS = 0.05


def write(attempt: Attempt, outcome):
    AuditEntry.objects.create(action="test", subject_id=str(attempt.job.pk), new=outcome)


def outcomes(job):
    return list(AuditEntry.objects.filter(subject_id=str(job.pk)).values_list("new", flat=True))


def start(name, queue=Job.Queue.UPLOADS, **arguments):
    return enqueue(f"test.{name}", queue=queue, **arguments)


@register("test.echo")
def echo(attempt, value="done"):
    with attempt.commit():
        write(attempt, value)


@register("test.gated")
def gated(attempt, folder):
    """Leave this process's ID in the folder, then keep silent until a file `go` appears."""
    (Path(folder) / f"{os.getpid()}.pid").touch()
    while not (Path(folder) / "go").exists():
        time.sleep(0.02)
    echo(attempt)


@register("test.process")
def process(attempt):
    threads = sorted({pool["num_threads"] for pool in threadpool_info()})
    echo(attempt, {"threads": threads, "heavy": sorted({"numba", "xgboost"} & set(sys.modules))})


def draw(shared, unit, rng):
    time.sleep(shared["pause"])
    if shared["folder"]:
        (Path(shared["folder"]) / f"{unit}.{os.getpid()}").touch()
    return float(shared["weights"] @ rng.normal(size=3)) + unit


def scale(shared, unit, rng):
    return unit * shared + rng.random()


def two_maps(map_, count, pause=0, folder=""):
    shared = {"weights": np.array([0.1, 0.2, 0.7]), "pause": pause, "folder": folder}
    draws = map_("draws", draw, shared, range(count))
    return map_("scaled", scale, sum(draws), draws)


@register("test.analysis")
def analysis(attempt, seed, **arguments):
    echo(attempt, two_maps(attempt.executor(seed).map, **arguments))
