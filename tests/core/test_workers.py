"""Real Celery workers and the real sweeper, as subprocesses, with a lease of three seconds."""

import os
import signal
import subprocess
import sys
import time
from functools import partial
from urllib.parse import urlsplit

import pytest
from django.db import connection

from apps.core.jobs import broker, cancel, health
from apps.core.models import Job, JobMap, JobPart
from biomarker_science.executor import run_units
from tests.core.sample_jobs import outcomes, start, two_maps

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.usefixtures("committing", "processes"),
]
WORKER = ["celery", "-A", "biomarker_portal.celery", "worker", "-I", "tests.core.sample_jobs"]
COMMANDS = {
    "uploads": [*WORKER, "--without-mingle", "-Q", "uploads", "-c", "1"],
    "analyses": [*WORKER, "--without-mingle", "-Q", "analyses", "-c", "2"],
    "sweeper": ["django", "sweep"],
}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def ended(job):
    wait_for(lambda: job.refresh_from_db() or not job.is_pending)
    return job


def holder(folder):
    """The process that is inside the gated job."""
    return int(wait_for(lambda: next(folder.glob("*.pid"), None)).stem)


def expected(count):
    return two_maps(partial(run_units, 7), count)


class Processes:
    def __init__(self, root):
        url = urlsplit(os.environ["DATABASE_URL"])._replace(path=connection.settings_dict["NAME"])
        environment = {**os.environ, "DATABASE_URL": url.geturl()}
        self.launch = partial(subprocess.Popen, cwd=root, env=environment, start_new_session=True)
        self.running = {}

    def start(self, name):
        self.running[name] = self.launch([sys.executable, "-m", *COMMANDS[name]])

    def kill(self, name):
        process = self.running.pop(name)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(scope="module")
def processes(django_db_setup, pytestconfig):
    processes = Processes(pytestconfig.rootpath)
    with broker.client() as redis:
        redis.flushdb()
    assert not any(health.status().values())
    try:
        for name in COMMANDS:
            processes.start(name)
        wait_for(lambda: all(health.status().values()))
        yield processes
    finally:
        for name in list(processes.running):
            processes.kill(name)


def test_a_worker_has_one_numeric_thread_and_no_heavy_library():
    assert outcomes(ended(start("process"))) == [{"threads": [1], "heavy": []}]


def test_one_worker_two_workers_and_a_plain_loop_agree(tmp_path_factory):
    for queue, workers in [("uploads", 1), ("analyses", 2)]:
        folder = tmp_path_factory.mktemp(queue)
        job = ended(start("analysis", queue, seed=7, count=40, pause=0.02, folder=str(folder)))
        assert (outcomes(job), job.attempts) == ([expected(40)], 1)
        assert len({unit.suffix for unit in folder.iterdir()}) == workers
        assert len(list(folder.iterdir())) == 40


def test_a_silent_job_keeps_its_lease_through_further_deliveries(tmp_path):
    job = start("gated", "analyses", folder=str(tmp_path))
    holder(tmp_path)
    broker.publish(broker.JOB_TASK, "analyses", [job.pk] * 3)
    job.refresh_from_db()
    lease_then = job.lease_expires_at
    wait_for(lambda: Job.objects.filter(lease_expires_at__gt=lease_then).exists())
    assert outcomes(ended(start("echo"))) == ["done"]
    wait_for(lambda: not broker.waiting("analyses"))
    (tmp_path / "go").touch()
    assert (outcomes(ended(job)), job.attempts) == (["done"], 1)
    assert len(list(tmp_path.glob("*.pid"))) == 1


def test_an_emptied_redis_loses_nothing(tmp_path):
    jobs = [start("gated", folder=str(tmp_path)), start("echo"), start("echo")]
    holder(tmp_path)
    analysis = start("analysis", "analyses", seed=7, count=40, pause=0.02)
    wait_for(JobPart.objects.exists)
    with broker.client() as redis:
        redis.flushdb()
    (tmp_path / "go").touch()
    assert [outcomes(ended(job)) for job in jobs] == [["done"]] * 3
    assert outcomes(ended(analysis)) == [expected(40)]
    wait_for(lambda: all(health.status().values()))


def test_a_worker_that_finishes_while_redis_is_away_goes_on_working(services, tmp_path):
    job = start("gated", folder=str(tmp_path))
    holder(tmp_path)
    address = services.sockets / "redis"
    with broker.client() as redis:
        away = address.rename(address.with_name("away"))
        try:
            redis.client_kill_filter(_type="normal")
            (tmp_path / "go").touch()
            assert outcomes(ended(job)) == ["done"]
            time.sleep(0.3)  # The worker acknowledges its message just after the commit.
        finally:
            away.rename(address)
    assert outcomes(ended(start("echo"))) == ["done"]


def test_a_job_survives_losing_its_database_connection(tmp_path):
    job = start("gated", folder=str(tmp_path))
    holder(tmp_path)
    connection.cursor().execute(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND pid <> pg_backend_pid() "
        "AND backend_type = 'client backend'"
    )
    (tmp_path / "go").touch()
    assert (outcomes(ended(job)), job.attempts) == (["done"], 2)


def test_cancel_stops_the_parts_and_frees_the_workers(tmp_path):
    job = start("analysis", "analyses", seed=7, count=20_000, pause=0.02, folder=str(tmp_path))
    wait_for(lambda: JobPart.objects.exclude(lease_token=None).count() == 2)
    part = JobPart.objects.earliest("start")
    assert cancel(job)
    assert outcomes(ended(start("echo", "analyses"))) == ["done"]
    assert len(list(tmp_path.iterdir())) < part.stop - part.start
    assert (outcomes(job), JobMap.objects.count()) == ([], 0)


def test_killed_workers_lose_nothing(processes, tmp_path):
    job = start("gated", folder=str(tmp_path))
    child = holder(tmp_path)
    analysis = start("analysis", "analyses", seed=7, count=8, pause=0.3)
    wait_for(lambda: JobPart.objects.exclude(lease_token=None).exists())
    # One worker goes whole; the other loses only the process that holds the job.
    processes.kill("analyses")
    os.kill(child, signal.SIGKILL)
    processes.start("analyses")
    (tmp_path / "go").touch()
    assert (outcomes(ended(job)), job.attempts) == (["done"], 2)
    assert outcomes(ended(analysis)) == [expected(8)]
