"""The real command, with real processes."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import psutil
import pytest

from biomarker_portal.services.private import temporary_services
from tests.portal import data_directory, environment, run, running_portal, unpack_wheel, wait_for

ALL_UP = dict.fromkeys(["postgres", "redis", "uploads", "analyses", "sweeper"], True)


def fetch(url, method="GET", **headers):
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as client:
        client.request(method, parts.path, headers=headers)
        response = client.getresponse()
        return response.status, response.read()


def health(portal):
    status, body = fetch(f"{portal.address}/healthz")
    return status, json.loads(body)


def processes(portal):
    return psutil.Process(portal.process.pid).children(recursive=True)


def living(found):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(lives, found))


def sql(portal, statement):
    code = (
        f"from django.db import connection; c = connection.cursor(); c.execute({statement!r}); "
        "print(c.fetchone()[0] if c.description else '')"
    )
    done = portal.manage("shell", "--no-imports", "--command", code)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def portal():
    with running_portal(DJANGO_SETTINGS_MODULE="biomarker_portal.settings.demo") as running:
        yield running


def test_every_part_is_up_once_the_address_is_printed(portal):
    assert health(portal) == (200, ALL_UP)


def test_a_new_portal_has_no_account_and_a_link_to_make_the_first(portal):
    assert sql(portal, "SELECT count(*) FROM core_user") == "0"
    assert fetch(portal.first_administrator_link)[0] == 200


def test_a_variable_cannot_give_serve_the_demo_settings(portal):
    web = next(p for p in processes(portal) if "gunicorn" in p.cmdline())
    assert web.environ()["DJANGO_SETTINGS_MODULE"] == "biomarker_portal.settings"


def test_the_secret_key_is_long_and_private(portal):
    key = portal.data / "secret-key"
    assert len(key.read_text()) >= 50
    assert key.stat().st_mode & 0o077 == 0


def test_a_data_directory_in_use_is_refused(portal):
    done = run("serve", "--port=0", f"--data={portal.data}")
    assert (done.returncode, "is in use" in done.stderr) == (2, True)
    assert health(portal) == (200, ALL_UP)


def test_an_oversized_upload_is_refused_before_it_is_sent(portal):
    status, body = fetch(portal.address + "/", "POST", **{"Content-Length": str(5 * 2**30)})
    assert (status, b"MAX_UPLOAD_BYTES" in body) == (413, True)


def test_every_crashed_process_is_replaced(portal):
    before = processes(portal)
    children = psutil.Process(portal.process.pid).children()
    assert len(children) == 6
    for child in children:
        child.kill()
    wait_for(lambda: not living(before))
    wait_for(lambda: health(portal) == (200, ALL_UP))


def test_a_start_after_kill_9_clears_the_leftovers_and_keeps_the_data(portal):
    """The last to use this portal."""
    first, data = portal, portal.data
    sql(first, "CREATE TABLE kept AS SELECT 'from the first start' AS note")
    key = (data / "secret-key").read_text()
    leftovers = processes(first)
    first.stop(signal.SIGKILL)
    assert living(leftovers)

    with running_portal("serve", f"--port={urlsplit(first.address).port}", data=data) as second:
        assert not living(leftovers)
        assert health(second) == (200, ALL_UP)
        assert (data / "secret-key").read_text() == key
        started, sockets = processes(second), (data / "sockets").resolve()
        assert second.stop(signal.SIGINT) == 0
    assert not living(started)
    assert not sockets.exists()
    # With the portal stopped, `manage` starts the database for itself.
    assert sql(second, "SELECT note FROM kept") == "from the first start"


def test_the_parts_run_apart_from_a_wheel_with_only_the_two_urls(tmp_path):
    """The three commands of docker-compose.yml."""
    unpack_wheel(tmp_path)
    (tmp_path / "biomarker_portal/static/origin.txt").write_text("the wheel")

    with temporary_services(durable=False) as services, ExitStack() as stack:
        variables = services.environment | {"PYTHONPATH": str(tmp_path)}

        def start(part):
            return stack.enter_context(running_portal("serve", f"--only={part}", **variables))

        def check(part):
            command = [sys.executable, "-m", "biomarker_portal.health", part]
            return subprocess.run(command, env=environment(**variables)).returncode

        web = start("web")
        assert fetch(f"{web.address}/static/origin.txt") == (200, b"the wheel")
        assert fetch(web.first_administrator_link)[0] == 200
        workers = start("workers")
        wait_for(lambda: health(web) == (503, ALL_UP | {"sweeper": False}))
        assert (check("uploads"), check("sweeper")) == (0, 1)
        sweeper = start("sweeper")
        wait_for(lambda: health(web) == (200, ALL_UP))
        assert not workers.data.exists()

        started = processes(web) + processes(workers) + processes(sweeper)
        assert web.stop(signal.SIGTERM) == workers.stop(signal.SIGHUP) == sweeper.stop() == 0
        assert not living(started)


def refusal(*arguments, **variables):
    with data_directory() as data:
        done = run(arguments[0], "--port=0", f"--data={data}", *arguments[1:], **variables)
    assert (done.returncode, done.stdout) == (2, "")
    assert "Traceback" not in done.stderr
    return done.stderr


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in refusal("serve", f"--port={port}")


def test_listening_beyond_this_machine_needs_a_public_address():
    assert "set PUBLIC_URL" in refusal("serve", "--host=0.0.0.0")


def test_one_part_alone_needs_the_shared_servers():
    assert "Set DATABASE_URL and REDIS_URL" in refusal("serve", "--only=workers")


def test_a_database_that_is_not_there_is_named_without_its_password(tmp_path):
    said = refusal(
        "serve",
        DATABASE_URL=f"postgres://portal:hunter2@/portal?host={tmp_path}",
        REDIS_URL=f"unix://{tmp_path}/redis",
    )
    assert "DATABASE_URL: cannot connect" in said
    assert "hunter2" not in said


def test_a_data_directory_out_of_reach_is_refused(tmp_path):
    # Closed to Postgres's account if we are root, and to ourselves if not.
    tmp_path.chmod(0o700 if os.geteuid() == 0 else 0o500)
    assert "--data" in refusal("serve", f"--data={tmp_path}/data")
    assert not (tmp_path / "data").exists()
