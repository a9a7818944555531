import socket
import subprocess
import sys
import tempfile
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from celery.exceptions import SoftTimeLimitExceeded
from django.db import OperationalError, connection, transaction
from django.db.models.functions import Now

from apps.core.jobs import broker, cancel, enqueue, health, lifecycle, register, registry, run_job
from apps.core.jobs.sweeper import sweep
from apps.core.models import Job, User
from biomarker_science.refusal import Refusal
from tests.core.drain import drain
from tests.core.sample_jobs import echo, outcomes, start, write

pytestmark = pytest.mark.django_db
really_committing = pytest.mark.django_db(transaction=True)


def messages(queue="uploads"):
    with broker.client() as redis:
        return redis.llen(queue)


def expire():
    Job.objects.exclude(lease_token=None).update(lease_expires_at=Now())


def test_a_job_delivered_twice_runs_once():
    value = uuid.uuid4()
    job = start("echo", value=value)
    assert (job.state, job.is_pending, job.started_at) == ("queued", True, None)
    run_job(job.pk)
    run_job(job.pk)
    job.refresh_from_db()
    assert (job.state, job.progress, job.attempts, job.is_pending) == ("done", 1, 1, False)
    assert job.created_at < job.started_at < job.finished_at
    assert outcomes(job) == [str(value)]


def test_a_job_that_is_held_is_not_claimed_again(run_as_job):
    job = run_as_job(lambda attempt: run_job(attempt.job.pk))
    assert (job.state, job.attempts) == ("done", 1)


def test_a_job_waits_until_the_one_before_it_has_ended(db):
    first = enqueue("test.unknown", queue="analyses")
    second = enqueue("test.unknown", queue="analyses", after=first)
    run_job(second.pk)
    assert list(lifecycle.due_jobs()) == [first]
    cancel(first)
    assert list(lifecycle.due_jobs()) == [second]


def test_a_name_has_one_handler():
    with pytest.raises(ValueError, match="Two handlers"):
        register("test.echo")(lambda attempt: None)


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (Refusal("Line 4 has no marker.\0"), "Line 4 has no marker."),
        (KeyError("P-017 has cancer"), "unexpected error"),
        (SoftTimeLimitExceeded(), "60 minutes"),
    ],
)
def test_an_error_fails_the_job_and_undoes_its_writes(run_as_job, error, shown):
    def handler(attempt):
        with attempt.commit():
            write(attempt, "half")
            raise error

    job = run_as_job(handler)
    assert (job.state, job.attempts, outcomes(job)) == ("failed", 1, [])
    assert shown in job.error
    assert "P-017" not in job.error


def test_an_unknown_name_fails_and_is_logged(caplog):
    job = start("never registered")
    drain()
    job.refresh_from_db()
    assert job.state == "failed"
    assert str(job.pk) in job.error
    assert str(job.pk) in caplog.text


@pytest.mark.parametrize(("outages", "state", "attempts"), [(2, "done", 3), (99, "failed", 5)])
def test_outages_are_retried_a_few_times(run_as_job, outages, state, attempts):
    def handler(attempt):
        if attempt.job.attempts <= outages:
            raise OperationalError

    job = run_as_job(handler)
    assert (job.state, job.attempts) == (state, attempts)


def test_progress_is_shown(run_as_job):
    def handler(attempt):
        attempt.progress(0.25)
        echo(attempt, Job.objects.get().progress)

    assert outcomes(run_as_job(handler)) == [0.25]


def test_cancel_stops_a_queued_job_and_leaves_a_finished_one():
    queued, finished = start("echo"), start("echo")
    assert cancel(queued)
    drain()
    assert not cancel(finished)
    assert (queued.state, outcomes(queued), finished.state) == ("cancelled", [], "done")


def test_progress_stops_a_cancelled_handler_that_catches_everything(run_as_job):
    reached = []

    def handler(attempt):
        cancel(attempt.job)
        try:
            attempt.progress(0.5)
        except Exception:
            reached.append("caught")
        reached.append("went on")

    assert (run_as_job(handler).state, reached) == ("cancelled", [])


@pytest.mark.parametrize("then", ["commits", "fails"])
def test_a_worker_given_up_for_dead_cannot_undo_its_successor(run_as_job, then):
    def handler(attempt):
        if attempt.job.attempts == 1:
            expire()
            sweep()
            run_job(attempt.job.pk)
            if then == "fails":
                raise Refusal("Too late.")
        echo(attempt, attempt.job.attempts)

    job = run_as_job(handler)
    assert (job.state, job.error, outcomes(job)) == ("done", "", [2])


def test_a_job_that_keeps_killing_its_worker_fails(run_as_job):
    def handler(attempt):
        expire()
        sweep()

    job = run_as_job(handler)
    assert (job.state, job.attempts) == ("failed", lifecycle.MAX_ATTEMPTS)
    assert "interrupted" in job.error


def test_the_sweeper_sends_only_what_is_missing(empty_queues):
    waiting, lost = [start("echo") for _ in range(20)], start("echo")
    start("echo", queue="analyses")
    cancel(start("echo"))
    broker.publish(broker.JOB_TASK, "uploads", [job.pk for job in waiting])
    assert [sweep(), sweep()] == [2, 0]
    assert (messages(), messages("analyses")) == (21, 1)
    assert lost.pk in broker.waiting("uploads")


@really_committing
def test_a_job_is_published_on_commit_only(committing, empty_queues):
    with transaction.atomic():
        start("echo")
        transaction.set_rollback(True)
    with transaction.atomic():
        job = start("echo")
        assert messages() == 0
    assert broker.waiting("uploads") == {job.pk}


@really_committing
@pytest.mark.parametrize("redis", ["absent", "silent"])
def test_a_failed_publish_fails_nothing(committing, empty_queues, settings, caplog, redis):
    working_url = settings.BROKER_URL
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as mute:
        if redis == "silent":
            mute.bind(f"{folder}/redis")
            mute.listen()
        settings.BROKER_URL = f"redis+socket://{folder}/redis"
        jobs = [start("echo") for _ in range(5)]
        assert health.status() == {"uploads": False, "analyses": False, "sweeper": False}
    assert caplog.text.count("Redis took no message") == 1
    settings.BROKER_URL = working_url
    sweep()
    assert broker.waiting("uploads") == {job.pk for job in jobs}


@really_committing
def test_cancelling_under_a_lock_that_the_handler_wants_is_no_deadlock(committing, monkeypatch):
    round_ = User.objects.filter(pk=User.objects.create(email="round@example.org").pk)
    committing_began = threading.Event()

    def handler(attempt):
        with attempt.commit():
            write(attempt, "too late")
            attempt.progress(0.9)
            committing_began.set()
            round_.select_for_update().get()

    def work():
        try:
            run_job(job.pk)
        finally:
            connection.close()

    monkeypatch.setitem(registry._handlers, "test.locking", handler)
    job = start("locking")
    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            connection.cursor().execute("SET LOCAL lock_timeout = '500ms'")
            round_.select_for_update().get()
            worker = pool.submit(work)
            assert committing_began.wait(10)
            assert cancel(job)
        worker.result()
    job.refresh_from_db()
    assert (job.state, outcomes(job)) == ("cancelled", [])


def test_sending_a_job_loads_no_handler():
    script = (
        "import django, sys; django.setup()\n"
        "from apps.core.jobs import broker\n"
        "broker.publish(broker.JOB_TASK, 'uploads', ['0' * 32])\n"
        "print([m for m in sys.modules if m.startswith('apps.') and m.endswith('.tasks')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
