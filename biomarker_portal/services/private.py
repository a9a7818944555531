"""A Postgres and a Redis that belong to one data directory and listen on Unix sockets only."""

import hashlib
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import psutil

from biomarker_portal.services.account import Account
from biomarker_portal.services.binaries import installed_binaries
from biomarker_portal.services.data_directory import DataDirectory
from biomarker_portal.services.interrupts import uninterrupted
from biomarker_portal.services.supervisor import Program, Supervisor

URL_VARIABLES = ("DATABASE_URL", "REDIS_URL")


def private_urls(data: DataDirectory) -> dict[str, str]:
    sockets = data.sockets.readlink()
    return {
        "DATABASE_URL": f"postgres://portal@:5432/postgres?host={sockets}",
        "REDIS_URL": f"unix://{sockets}/redis",
    }


class PrivateServices:
    """Entering fixes `environment`, the two URLs; `start` then runs the servers behind them.

    The caller holds the data directory. With `durable` off, a power cut may ruin the database.
    """

    def __init__(
        self,
        data: DataDirectory,
        *,
        variables: Collection[str] = URL_VARIABLES,
        durable: bool = True,
    ) -> None:
        self.data = data
        self.variables = variables
        self.durable = durable
        self.account = Account.for_cluster(data.cluster)
        self.supervisor = Supervisor(data.processes)
        # Named for the directory, so that a copy of it cannot remove the original's sockets.
        self._prefix = f"biomarker-portal-{hashlib.sha256(bytes(data.path)).hexdigest()[:8]}-"

    def __enter__(self) -> Self:
        self._remove_sockets()
        # A socket's path has about 100 bytes, too few for a data directory or macOS's TMPDIR.
        self.sockets = Path(tempfile.mkdtemp(prefix=self._prefix, dir="/tmp"))
        self.account.give(self.sockets)
        self.data.sockets.symlink_to(self.sockets)
        self.environment = {name: private_urls(self.data)[name] for name in self.variables}
        return self

    @uninterrupted()
    def __exit__(self, *_: object) -> None:
        self.supervisor.stop()
        self._remove_sockets()

    def start(self) -> None:
        """Start a server for each of `variables`, and return when they answer."""
        if not self.variables:
            return
        binaries = installed_binaries()
        self.account.require_access(self.data.path)
        if "REDIS_URL" in self.variables:
            self.supervisor.start(self._redis(binaries))
            self.supervisor.wait_until(self._redis_answers)
        if "DATABASE_URL" in self.variables:
            if not self.data.cluster.exists():
                self._create_cluster(binaries)
            self.supervisor.start(self._postgres(binaries))
            self.supervisor.wait_until(lambda: self._postgres_answers(binaries))

    def _remove_sockets(self) -> None:
        if self.data.sockets.is_symlink():
            old = self.data.sockets.readlink()
            # Since a reboot, anyone may have taken the old name.
            ours = old.is_dir() and old.lstat().st_uid == self.account.uid
            if ours and old.name.startswith(self._prefix):
                shutil.rmtree(old)
            self.data.sockets.unlink()

    def _create_cluster(self, binaries: Path) -> None:
        # Made aside and renamed, so that an interrupted first start leaves no half a database.
        draft = self.data.cluster.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        self.account.give(draft)
        command: list[str | Path] = [
            *(binaries / "initdb", "--pgdata", draft, "--username=portal", "--encoding=UTF8"),
            *("--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"),
            # Only the owner of the socket's directory can reach it.
            *("--auth-local=trust", "--auth-host=reject", "--data-checksums"),
            *([] if self.durable else ["--no-sync"]),
        ]
        log = self.data.path / "postgres.log"
        self.supervisor.run(Program("initdb", command, self.account.process_options, log=log))
        draft.rename(self.data.cluster)

    def _postgres(self, binaries: Path) -> Program:
        settings = {
            "listen_addresses": "",
            "unix_socket_directories": self.sockets,
            "max_connections": 200,
            "log_checkpoints": "off",
            # A failed statement and its detail would copy study data into the log.
            "log_min_error_statement": "panic",
            "log_error_verbosity": "terse",
            "fsync": "on" if self.durable else "off",
            # A test's rows are never committed, so a vacuum would report its tables as empty.
            "autovacuum": "on" if self.durable else "off",
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        process_options = self.account.process_options
        if dead := self._dead_postmaster():
            # How pg_ctl names an ID that is no rival. Removing the lock file would also remove
            # Postgres's check that none of the old server's children is still writing.
            process_options["env"]["PG_GRANDPARENT_PID"] = str(dead)
        return Program(
            "Postgres",
            [binaries / "postgres", "-D", self.data.cluster, *options],
            process_options,
            # SIGTERM would wait for every client to leave.
            stop_signal=signal.SIGINT,
            grace_seconds=60,
            log=self.data.path / "postgres.log",
        )

    def _dead_postmaster(self) -> int | None:
        """The ID in the lock file, if Postgres would wrongly take it for a running server's.

        A killed process keeps its ID until it is reaped, and after a reboot another may have it.
        """
        with suppress(OSError, ValueError, psutil.Error):
            first_line = (self.data.cluster / "postmaster.pid").read_text().partition("\n")[0]
            process = psutil.Process(int(first_line))
            if process.status() == psutil.STATUS_ZOMBIE or process.name() != "postgres":
                return process.pid
        return None

    def _redis(self, binaries: Path) -> Program:
        # Nothing is saved: the sweeper sends again whatever an emptied Redis has lost.
        return Program(
            "Redis",
            [
                *(binaries / "redis-server", "--port", "0", "--unixsocket", self.sockets / "redis"),
                *("--dir", self.sockets, "--save", "", "--loglevel", "warning"),
            ],
            self.account.process_options,
            log=self.data.path / "redis.log",
        )

    def _postgres_answers(self, binaries: Path) -> bool:
        check = [str(binaries / "pg_isready"), "--dbname", self.environment["DATABASE_URL"]]
        return subprocess.run(check, capture_output=True, env={}).returncode == 0

    def _redis_answers(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.sockets / "redis")) == 0


@contextmanager
def temporary_services(*, durable: bool = True, start: bool = True) -> Iterator[PrivateServices]:
    """An empty Postgres and Redis that vanish afterwards, for tests and benchmarks.

    with temporary_services() as services:
        os.environ.update(services.environment)
        django.setup()
    """
    # Not TMPDIR, which may be closed to the account that root's Postgres runs as.
    with tempfile.TemporaryDirectory(prefix="biomarker-portal-", dir="/tmp") as path:
        data = DataDirectory(Path(path), "serve")
        with data.held(), PrivateServices(data, durable=durable) as services:
            if start:
                services.start()
            yield services
