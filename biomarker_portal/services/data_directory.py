"""One installation's files: its database, its secret key and a record of its processes."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from biomarker_portal.services.account import Account, home, is_root, readable_by_all
from biomarker_portal.services.supervisor import stop_leftovers
from biomarker_science.refusal import Refusal

Kind = Literal["serve", "demo"]


class InUse(Refusal):
    """Another process holds the data directory."""


class DataDirectory:
    def __init__(self, path: Path | None, kind: Kind) -> None:
        self.kind = kind
        self.path = (path or home() / kind).resolve()
        self.cluster = self.path / "postgres"
        self.processes = self.path / "processes"
        self.sockets = self.path / "sockets"
        self.key_file = self.path / "secret-key"

    @contextmanager
    def held(self) -> Iterator[None]:
        """Sole use of the directory, which is made if need be and cleared of a killed run."""
        try:
            self._claim()
            lock = (self.path / "lock").open("w")
        except OSError as error:
            raise Refusal(
                f"{self.path} cannot be used as the data directory: {error.strerror}. "
                "Choose another with --data."
            ) from error
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InUse(
                    f"{self.path} is in use by another biomarker-portal. "
                    "Stop that one, or choose another directory with --data."
                ) from None
            stop_leftovers(self.processes)
            yield

    def require_reachable(self) -> None:
        """Refuse, before anything is made, a place where root's Postgres could not work."""
        if is_root():
            above = next(parent for parent in self.path.parents if parent.exists())
            Account.for_cluster(self.cluster).require_access(above)

    def secret_key(self) -> str:
        if not self.key_file.exists():
            draft = self.key_file.with_suffix(".new")
            draft.touch(mode=0o600)
            with draft.open("w") as stream:
                stream.write(secrets.token_urlsafe(50))
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(self.key_file)
        return self.key_file.read_text()

    def _claim(self) -> None:
        with readable_by_all():
            self.path.mkdir(parents=True, exist_ok=True)
        # Anyone may sign in to a demo, so its data and a real study's must never meet.
        other = "serve" if self.kind == "demo" else "demo"
        if (self.path / f"made-by-{other}").exists():
            raise Refusal(
                f"{self.path} was made by `biomarker-portal {other}`, and the demo never shares "
                "data with a real portal. Choose another directory with --data."
            )
        mark = self.path / f"made-by-{self.kind}"
        if mark.exists():
            return
        if {entry.name for entry in self.path.iterdir()} - {"lost+found", mark.name}:
            raise Refusal(
                f"{self.path} holds files that are not the portal's. "
                "Give --data a new or empty directory."
            )
        # Root's Postgres runs under another account, which must be able to pass through.
        self.path.chmod(0o711 if is_root() else 0o700)
        mark.touch()
