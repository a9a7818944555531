"""Where an installation lives, and whom Postgres runs as, for it refuses to run as root."""

import os
import pwd
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import platformdirs

from biomarker_science.refusal import Refusal

NAME = "biomarker-portal"


def is_root() -> bool:
    return os.geteuid() == 0


def home() -> Path:
    """Root's own home is closed to other accounts, so root gets a system directory."""
    return Path("/var/lib", NAME) if is_root() else platformdirs.user_data_path(NAME)


@contextmanager
def readable_by_all() -> Iterator[None]:
    before = os.umask(0o022)
    try:
        yield
    finally:
        os.umask(before)


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    @classmethod
    def for_cluster(cls, cluster: Path) -> Self:
        """Ourselves, or for root the cluster's owner, who is chosen when it is first made."""
        if not is_root():
            return cls(os.geteuid(), os.getegid())
        if cluster.exists():
            return cls(cluster.stat().st_uid, cluster.stat().st_gid)
        entry = pwd.getpwnam("nobody")
        with suppress(KeyError):
            entry = pwd.getpwnam(NAME)
        return cls(entry.pw_uid, entry.pw_gid)

    @property
    def process_options(self) -> dict[str, Any]:
        """What `subprocess` needs to run a program under this account."""
        switch = {"user": self.uid, "group": self.gid, "extra_groups": []} if is_root() else {}
        # A locale that the machine lacks would stop both Postgres and Redis.
        return {"env": {"LC_ALL": "C", "TZ": "UTC", "PATH": os.defpath}, "cwd": "/", **switch}

    def give(self, directory: Path) -> None:
        directory.chmod(0o700)
        if is_root():
            os.chown(directory, self.uid, self.gid)

    def require_access(self, directory: Path) -> None:
        if subprocess.run(["test", "-x", directory], **self.process_options).returncode:
            raise Refusal(
                f"Postgres cannot run as root, and the account it runs as "
                f"({pwd.getpwuid(self.uid).pw_name}) cannot reach {directory}. Choose a --data "
                f"directory that it can, such as one under {home()}, or run as an ordinary user."
            )
