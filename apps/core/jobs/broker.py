"""The sending side of Redis. Every call gives up quickly: the sweeper makes good what is lost."""

import json
import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

import kombu
import redis
from celery import Celery
from django.conf import settings
from django.db import transaction

logger = logging.getLogger(__name__)

JOB_TASK = "run_job"
PART_TASK = "run_part"
TIMEOUT_SECONDS = 1
PAUSE_SECONDS = 5
OUTAGES = (kombu.exceptions.OperationalError, redis.RedisError)

# Only builds messages; the workers' app is biomarker_portal.celery.
_sender = Celery(set_as_current=False, fixups=[])
_paused_until = 0.0


@contextmanager
def _connection() -> Iterator[Any]:
    options = {
        "max_retries": 0,
        "socket_timeout": TIMEOUT_SECONDS,
        "socket_connect_timeout": TIMEOUT_SECONDS,
    }
    with kombu.Connection(settings.BROKER_URL, transport_options=options) as connection:
        yield connection


@contextmanager
def client() -> Iterator[redis.Redis]:
    """Redis itself, at the address and database that hold the queues."""
    with _connection() as connection:
        yield connection.default_channel.client


def publish(task: str, queue: str, ids: Iterable[UUID]) -> None:
    with _connection() as connection:
        producer = kombu.Producer(connection.default_channel)
        for id_ in map(str, ids):
            _sender.send_task(
                task,
                [id_],
                task_id=id_,
                queue=queue,
                producer=producer,
                retry=False,
                ignore_result=True,
            )


def publish_on_commit(task: str, queue: str, ids: list[UUID]) -> None:
    def send() -> None:
        global _paused_until
        if time.monotonic() < _paused_until:
            return
        try:
            publish(task, queue, ids)
        except OUTAGES as error:
            # A request that queues many jobs must not wait out a timeout for each.
            _paused_until = time.monotonic() + PAUSE_SECONDS
            logger.warning("Redis took no message (%s). The sweeper will send it.", error)

    transaction.on_commit(send, robust=True)


def waiting(queue: str) -> set[UUID]:
    """The jobs and parts that have a message in this queue, which is a Redis list."""
    with client() as store:
        messages: Any = store.lrange(queue, 0, -1)
    return {UUID(json.loads(message)["headers"]["id"]) for message in messages}
