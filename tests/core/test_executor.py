from functools import partial

import numpy as np
import pytest
from django.db import OperationalError
from django.db.models.functions import Now

from apps.core import files
from apps.core.jobs import broker, cancel, executor, lease, lifecycle, run_job
from apps.core.jobs.sweeper import sweep
from apps.core.jobs.worker import run_part
from apps.core.models import JobMap, JobPart, MapChunk
from biomarker_science.executor import run_units
from biomarker_science.refusal import Refusal
from tests.core.drain import drain, run_next
from tests.core.sample_jobs import outcomes, scale, start, two_maps

pytestmark = pytest.mark.django_db
SEED = 2**70 + 1
calls = []


def expected(count):
    return two_maps(partial(run_units, SEED), count)


def leftovers():
    return sum(model.objects.count() for model in (JobMap, JobPart, MapChunk))


@pytest.fixture
def in_parts(monkeypatch):
    """The job does one unit itself, and the rest go out in threes."""
    calls.clear()
    monkeypatch.setattr(executor, "QUICK_SECONDS", 0)
    monkeypatch.setattr(executor, "_units_a_part", lambda *_: 3)
    monkeypatch.setattr(lease, "CHECK_SECONDS", 0)


def mirror(shared, unit, rng):
    return shared, unit


def eventful(event, unit, rng):
    calls.append(unit)
    if unit == 5 and calls.count(5) == 1:
        if event == "cancel":
            cancel(JobMap.objects.get().job)
        elif event == "death":
            JobPart.objects.exclude(lease_token=None).update(lease_expires_at=Now())
            sweep()
        elif event == "outage":
            raise OperationalError
        elif event == "refusal":
            raise Refusal("Split 5 has no cases.")
    return unit


@pytest.mark.parametrize("count", [0, 1, 50])
def test_quick_maps_end_in_the_first_delivery(monkeypatch, count):
    monkeypatch.setattr(executor, "QUICK_SECONDS", 60)
    job = start("analysis", seed=SEED, count=count)
    run_job(job.pk)
    assert (outcomes(job), leftovers()) == ([expected(count)], 0)


@pytest.mark.parametrize("overrun", [0, 60])
def test_parts_give_the_same_numbers_in_any_order_and_twice(in_parts, monkeypatch, overrun):
    monkeypatch.setattr(executor, "OVERRUN_SECONDS", overrun)
    monkeypatch.setattr(files, "CHUNK_BYTES", 50)
    job = start("analysis", seed=SEED, count=11)
    for _ in ["draws", "scaled", "report"]:
        run_job(job.pk)
        while part := lifecycle.due_parts().order_by("-start").first():
            run_job(job.pk)
            run_part(part.pk)
            run_part(part.pk)
    job.refresh_from_db()
    assert (job.state, job.attempts, leftovers()) == ("done", 1, 0)
    assert outcomes(job) == [expected(11)]


def test_progress_follows_the_parts(in_parts):
    job = start("analysis", seed=SEED, count=10)
    for done in [0.1, 0.4, 0.7, 1]:
        run_next()
        job.refresh_from_db()
        assert (job.state, job.step, job.progress) == ("running", "draws", pytest.approx(done))


def test_values_pass_through_parts_unchanged(in_parts, run_as_job):
    shared, units = {"x": np.eye(2, dtype="f4"), "n": None}, [(i, "a", np.nan) for i in range(5)]
    found = []
    run_as_job(lambda attempt: found.extend(attempt.executor(1).map("m", mirror, shared, units)))
    assert repr(found) == repr([(shared, unit) for unit in units])


@pytest.mark.parametrize(
    ("event", "state", "units_run"),
    [
        (None, "done", [*range(10)]),
        ("cancel", "cancelled", [*range(6)]),
        ("refusal", "failed", [*range(6)]),
        ("death", "done", [*range(6), *range(4, 10)]),
        ("outage", "done", [*range(6), *range(4, 10)]),
    ],
)
def test_trouble_in_a_part_repeats_only_that_part(in_parts, run_as_job, event, state, units_run):
    found = []
    job = run_as_job(lambda at: found.extend(at.executor(1).map("m", eventful, event, range(10))))
    assert (job.state, calls, leftovers()) == (state, units_run, 0)
    assert found == ([*range(10)] if state == "done" else [])
    assert job.error == ("Split 5 has no cases." if event == "refusal" else "")


def test_the_sweeper_sends_lost_parts_and_the_job_after_them(in_parts, empty_queues):
    job = start("analysis", queue="analyses", seed=SEED, count=4)
    run_next()
    sweep()
    assert broker.waiting("analyses") == {JobPart.objects.get().pk}
    run_next()
    sweep()
    assert job.pk in broker.waiting("analyses")
    drain()
    assert outcomes(job) == [expected(4)]


def test_stored_results_are_not_used_for_other_data(in_parts, run_as_job):
    changing = iter(range(10))
    job = run_as_job(lambda at: at.executor(1).map("m", scale, next(changing), range(4)))
    assert (job.state, leftovers()) == ("failed", 0)
    assert "data changed" in job.error


@pytest.mark.parametrize(
    ("functions", "logged"), [([lambda *_: 0], "top level"), ([scale, scale], "Two maps")]
)
def test_a_misused_map_fails_even_when_small(run_as_job, caplog, functions, logged):
    def handler(attempt):
        maps = attempt.executor(1)
        for function in functions:
            maps.map("m", function, 1, [1])

    assert run_as_job(handler).state == "failed"
    assert logged in caplog.text


@pytest.mark.parametrize(
    ("count", "seconds_a_unit", "size"),
    [(100, 0.01, 50), (3200, 0.01, 100), (3200, 1, 15), (10, 100, 1), (100_000, 1, 200)],
)
def test_parts_are_neither_tiny_nor_long_nor_countless(count, seconds_a_unit, size):
    assert executor._units_a_part(count, seconds_a_unit) == size
