import errno

import pytest
from django.db import OperationalError, connection
from django.test import Client

from tests.world import World

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [(OperationalError, 503, "Try again in a minute"), (ZeroDivisionError, 500, "server’s log")],
)
def test_a_database_out_of_reach_is_told_apart_from_a_fault(error, status, words):
    def fail(*query):
        raise error("a secret of the server's")

    client = Client(raise_request_exception=False)
    client.cookies = World().coordinator.client.cookies
    with connection.execute_wrapper(fail):
        page, api = client.get("/"), client.get("/api/v1/studies/")
    assert (page.status_code, api.status_code) == (status, status)
    assert ("Retry-After" in page, "Retry-After" in api) == (status == 503, status == 503)
    assert words in page.text
    assert words in api.json()["detail"]
    assert "secret" not in page.text + api.text


@pytest.mark.parametrize("in_postgres", [True, False])
def test_a_full_disk_is_named_to_the_person_and_in_the_log(client, caplog, in_postgres):
    def fail(*query):
        if in_postgres:
            with connection.wrap_database_errors, connection.connection.cursor() as cursor:
                cursor.execute(
                    "DO $$ BEGIN RAISE disk_full USING MESSAGE = 'No space left', "
                    "DETAIL = 'a row'; END $$"
                )
        raise OSError(errno.ENOSPC, "No space left on device")

    client.raise_request_exception = False
    with connection.execute_wrapper(fail):
        answer = client.get("/api/v1/studies/", headers={"Authorization": "Token abc"})
    assert answer.status_code == 503
    assert "disk is full" in answer.json()["detail"]
    assert "No space left" in caplog.text
    assert "a row" not in caplog.text
