import pytest
from django.db import connection


@pytest.fixture
def committing(transactional_db):
    """A database whose commits are real, so that other threads and processes see them."""
    yield
    # Lets Django empty the append-only tables; it closes this connection afterwards.
    with connection.cursor() as cursor:
        cursor.execute("SET session_replication_role = replica")


@pytest.fixture
def empty_queues(services, monkeypatch):
    from apps.core.jobs import broker

    monkeypatch.setattr(broker, "_paused_until", 0)
    with broker.client() as redis:
        redis.delete("uploads", "analyses")


@pytest.fixture
def run_as_job(db, monkeypatch):
    """Run a handler as a job, in this process, and give the job as it ended."""
    from apps.core.jobs import enqueue, registry
    from tests.core.drain import drain

    def run(handler):
        monkeypatch.setitem(registry._handlers, "test.handler", handler)
        job = enqueue("test.handler", queue="uploads")
        drain()
        job.refresh_from_db()
        return job

    return run
