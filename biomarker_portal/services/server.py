"""`serve` and `demo`: bring the portal up, say where it is, and keep it up."""

import errno
import http.client
import ipaddress
import resource
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, suppress

import redis
from django.conf import settings
from django.db import OperationalError, connection

from biomarker_portal.services import environment, programs
from biomarker_portal.services.account import is_root
from biomarker_portal.services.data_directory import DataDirectory
from biomarker_portal.services.interrupts import interrupt_on_stop_signals
from biomarker_portal.services.supervisor import Supervisor, say
from biomarker_science.refusal import Refusal

MIGRATION_LOCK = 0x62696F6D  # any number that nothing else locks


def run(data: DataDirectory, host: str, port: int, only: str | None = None) -> None:
    interrupt_on_stop_signals()
    environment.choose_settings(data)
    if only and (unset := environment.unset_urls()):
        raise Refusal(f"--only runs one part of a larger portal. Set {' and '.join(unset)}.")
    with suppress(KeyboardInterrupt):
        if only in ("workers", "sweeper"):
            _run_background(only)
        else:
            _run_portal(data, host, port, whole=only is None)
    say("Stopped.")


def _run_portal(data: DataDirectory, host: str, port: int, *, whole: bool) -> None:
    with ExitStack() as stack:
        services = stack.enter_context(environment.own(data))
        listener = stack.enter_context(_listen(host, port))
        say(f"Starting, with its data in {data.path} ...")
        if is_root():
            say("Running as root. A real study's portal should have an ordinary user of its own.")
        services.start()
        # Entered last, so that the portal stops before the database under it.
        supervisor = stack.enter_context(Supervisor(data.processes, beside=services.supervisor))
        _require_services()
        _migrate(supervisor)
        _allow_open_files()
        supervisor.start(programs.web(listener))
        if whole:
            for program in [*programs.workers(), programs.sweeper()]:
                supervisor.start(program)

        address = settings.PUBLIC_URL or _local_address(listener)
        lines = [f"Biomarker Portal is running at {address}/"]
        if data.kind == "serve" and (path := _first_administrator(supervisor)):
            lines.append(f"Create the first administrator (the link works once): {address}{path}")
        supervisor.wait_until(lambda: _health(listener) in ([200] if whole else [200, 503]))
        if data.kind == "demo":
            supervisor.start(programs.demo_loader())
            lines.append("Its first page shows which studies are still loading.")
        print("", *lines, "Press Ctrl-C to stop.", sep="\n", flush=True)
        supervisor.watch()


def _run_background(part: str) -> None:
    _require_services()
    # Only a web process migrates, so a worker of another version cannot change the database.
    check = programs.migrate("--check").command
    while subprocess.run(check).returncode:
        say("Waiting for the web server to migrate the database ...")
        time.sleep(3)
    with Supervisor() as supervisor:
        for program in programs.workers() if part == "workers" else [programs.sweeper()]:
            supervisor.start(program)
        print(f"Biomarker Portal is running its {part}.\nPress Ctrl-C to stop.", flush=True)
        supervisor.watch()


def _listen(host: str, port: int) -> socket.socket:
    """The port stays ours while gunicorn restarts, and requests wait for it."""
    if host not in ("127.0.0.1", "::1", "localhost") and not settings.PUBLIC_URL:
        raise Refusal(f"To listen on {host}, set PUBLIC_URL to the address that people will type.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Refusal(
                f"Port {port} is in use by another program. Stop it, or choose another with --port."
            ) from error
        raise Refusal(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port."
        ) from error


def _local_address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _health(listener: socket.socket) -> int | None:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    with suppress(OSError), closing(http.client.HTTPConnection(host, port, timeout=5)) as client:
        client.request("GET", "/healthz", headers={"Host": "localhost"})
        status = client.getresponse().status
        if status not in (200, 503):
            raise Refusal(f"The web server started, but /healthz answers {status}.")
        return status
    return None


def _require_services() -> None:
    try:
        with closing(connection):
            connection.ensure_connection()
    except OperationalError as error:
        cause = " ".join(str(error).split())
        raise Refusal(f"cannot connect to Postgres: {cause}", field="DATABASE_URL") from error
    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=10) as client:
            client.ping()
    except redis.RedisError as error:
        raise Refusal(f"cannot connect to Redis: {error}", field="REDIS_URL") from error


def _migrate(supervisor: Supervisor) -> None:
    # Web servers that start together take turns. Closing the connection frees the lock.
    with closing(connection):
        connection.ensure_connection()
        # The driver's cursor, since this process never loads Django's apps.
        connection.connection.cursor().execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        supervisor.run(programs.migrate())


def _first_administrator(supervisor: Supervisor) -> str:
    with tempfile.TemporaryFile("w+") as output:
        supervisor.run(programs.django_command("first_administrator", stdout=output))
        output.seek(0)
        return output.read().strip()


def _allow_open_files() -> None:
    """Django keeps every file of an upload open, and the usual allowance is 1,024 or less."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * settings.MAX_UPLOAD_FILES
    if hard != resource.RLIM_INFINITY:
        wanted = min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
