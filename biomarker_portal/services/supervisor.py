"""Child processes: started, restarted when they die, and stopped together."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import psutil

from biomarker_portal.services.interrupts import uninterrupted
from biomarker_science.refusal import Refusal

POLL_SECONDS = 0.05
LONGEST_RESTART_DELAY = 30


@dataclass(frozen=True)
class Program:
    name: str
    command: Sequence[str | Path]
    # Passed on to `subprocess.Popen`.
    options: Mapping[str, Any] = field(default_factory=dict)
    stop_signal: int = signal.SIGTERM
    grace_seconds: float = 10
    # Takes the program's output; otherwise that goes to our standard error.
    log: Path | None = None
    # It has one job to do, and is started again only if it dies at it.
    ends: bool = False


@dataclass
class _Child:
    program: Program
    process: psutil.Popen
    started: float
    delay: float = 0
    restart_at: float | None = None


class Supervisor:
    """A context manager. `record` is a directory where a later run can find what this one left.

    The programs of `beside` are kept alive along with our own, but not stopped with them.
    """

    def __init__(self, record: Path | None = None, beside: "Supervisor | None" = None) -> None:
        self._beside = beside
        self._record = record
        self._children: list[_Child] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @uninterrupted()
    def start(self, program: Program) -> None:
        self._children.append(_Child(program, self._spawn(program), time.monotonic()))

    def run(self, program: Program) -> None:
        """Run a program to its end, keeping the others alive meanwhile."""
        with Supervisor(self._record) as once:
            once.start(program)
            process = once._children[0].process
            while process.poll() is None:
                self._revive()
                time.sleep(POLL_SECONDS)
        if process.returncode:
            raise _failure(program, f"failed (status {process.returncode})")

    def wait_until(self, ready: Callable[[], bool]) -> None:
        """Wait for start-up, during which a death is a fault and not something to retry."""
        while not ready():
            for child in self._children:
                if (status := child.process.poll()) is not None:
                    raise _failure(child.program, f"stopped while starting (status {status})")
            time.sleep(2 * POLL_SECONDS)

    def watch(self) -> None:
        """Keep every program alive until interrupted."""
        while True:
            self._revive()
            time.sleep(0.25)

    @uninterrupted()
    def stop(self) -> None:
        # One that awaits its restart is gone already, and its ID may be another's by now.
        self._stop([child for child in self._children if child.restart_at is None])
        self._children.clear()

    def _spawn(self, program: Program) -> psutil.Popen:
        output = 2
        if program.log:
            output = os.open(program.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            # In a session of its own, it misses the terminal's Ctrl-C and is stopped in its turn.
            process = psutil.Popen(
                program.command,
                stdin=subprocess.DEVNULL,
                start_new_session=True,
                **{"stdout": output, "stderr": output, **program.options},
            )
        finally:
            if program.log:
                os.close(output)
        if self._record:
            self._record.mkdir(mode=0o700, exist_ok=True)
            entry = [os.getpid(), process.create_time(), program.stop_signal, program.grace_seconds]
            draft = self._record / "new"
            draft.write_text(json.dumps(entry))
            draft.replace(self._record / f"{process.pid}.json")
        return process

    @uninterrupted()
    def _revive(self) -> None:
        if self._beside:
            self._beside._revive()
        now = time.monotonic()
        for child in list(self._children):
            if child.restart_at is None and (status := child.process.poll()) is not None:
                self._stop([child])
                if child.program.ends and status == 0:
                    self._children.remove(child)
                    continue
                steady = now - child.started > LONGEST_RESTART_DELAY
                child.delay = 0.5 if steady else min(child.delay * 2 or 0.5, LONGEST_RESTART_DELAY)
                child.restart_at = now + child.delay
                say(f"{child.program.name} stopped (status {status}); starting it again.")
            elif child.restart_at is not None and now >= child.restart_at:
                child.process = self._spawn(child.program)
                child.started, child.restart_at = now, None

    def _stop(self, children: list[_Child]) -> None:
        _end([(c.process, c.program.stop_signal, c.program.grace_seconds) for c in children])
        for child in children:
            child.process.poll()
            if self._record:
                (self._record / f"{child.process.pid}.json").unlink(missing_ok=True)


def stop_leftovers(record: Path) -> None:
    """Stop what a killed supervisor left. An ID may have been reused, so its age is checked."""
    files = sorted(record.glob("*.json"))
    found = []
    for file in files:
        # A power cut can leave an entry empty; it leaves no process either.
        with suppress(psutil.NoSuchProcess, json.JSONDecodeError):
            supervisor, created, stop_signal, grace = json.loads(file.read_text())
            process = psutil.Process(int(file.stem))
            same = abs(process.create_time() - created) <= 1
            # In a copy of a running portal's directory, the entries are that portal's.
            if same and process.ppid() != supervisor and _alive(process):
                found.append((process, stop_signal, grace))
    if found:
        say("Stopping processes left by a run that was killed ...")
    # Newest first, because a worker is slow to stop once Redis has gone.
    for leftover in sorted(found, key=lambda entry: entry[0].create_time(), reverse=True):
        _end([leftover])
    for file in files:
        file.unlink()


def say(message: str) -> None:
    # After a hang-up there is no terminal to write to, and shutting down must go on.
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)


def _end(running: Sequence[tuple[psutil.Process, int, float]]) -> None:
    """Ask each process to stop; after its grace, kill it and whatever remains of its group."""
    asked = time.monotonic()
    for process, stop_signal, _ in running:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(stop_signal)
    for process, _, grace in running:
        while _alive(process) and time.monotonic() < asked + grace:
            time.sleep(POLL_SECONDS)
        # macOS answers "not permitted" for a group that holds only zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        while _alive(process):
            time.sleep(POLL_SECONDS)


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _failure(program: Program, what: str) -> Refusal:
    if not program.log:
        return Refusal(f"{program.name} {what}. The cause is in the lines above.")
    last = program.log.read_text(errors="replace").splitlines()[-8:]
    return Refusal("\n".join([f"{program.name} {what}. The end of {program.log}:", *last]))
