"""The API of a real `serve`, with its Celery workers, and what memory they take."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener
from uuid import uuid4

import numpy as np
import pandas as pd
import psutil
from django.conf import settings as django_settings
from django.test import override_settings
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import reverse
from knox.models import AuthToken

from apps.core.models import Job, User
from tests.portal import running_portal
from tests.world import file

POLL_SECONDS = 0.2
PARTS = {"gunicorn": "web", "--queues=uploads": "uploads", "--queues=analyses": "analyses"}
# For a benchmark that makes many accounts and times no sign-in: a real hash is slow on purpose.
quick_passwords = override_settings(
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]
)


def chromatograms(people: int, cases: int, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Simulated: sixty peaks of varying height on noise, five of them higher in cases."""
    rng, y = np.random.default_rng(3), np.arange(people) < cases
    peaks = np.exp(-(((np.linspace(0, 1, points) - rng.random((60, 1))) / 0.003) ** 2))
    heights = np.exp(rng.normal(0, 0.4, (people, 60)) + 0.35 * np.outer(y, np.arange(60) < 5))
    return (heights @ peaks + rng.normal(0, 0.05, (people, points))).round(4), y


def new_token() -> str:
    user = User.objects.create(email=f"{uuid4()}@study.example", name="B", can_create_studies=True)
    return AuthToken.objects.create(user)[1]


@dataclass
class Served:
    address: str
    process: psutil.Process
    token: str
    # The largest process of each part.
    peaks: dict[str, int] = field(default_factory=lambda: dict.fromkeys(PARTS.values(), 0))

    def ask(self, path: str, body: bytes | None = None, kind: str = "application/json") -> Any:
        headers = {"Authorization": f"Token {self.token}", "Content-Type": kind}
        try:
            with build_opener(ProxyHandler({})).open(
                Request(self.address + path, body, headers)
            ) as r:
                return json.load(r)
        except HTTPError as error:
            raise RuntimeError(error.read().decode()) from None

    def _note_memory(self) -> None:
        """Linux keeps each process's peak; elsewhere this samples."""
        for child in self.process.children(recursive=True):
            with suppress(psutil.Error, OSError):
                for part in map(PARTS.get, PARTS.keys() & child.cmdline()):
                    status = Path(f"/proc/{child.pid}/status")
                    kept = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
                    peak = 1024 * int(kept[1]) if kept else child.memory_info().rss
                    self.peaks[part] = max(self.peaks[part], peak)

    def wait(self) -> None:
        jobs, polls = Job.objects.filter(state__in=["queued", "running"]), 0
        while jobs.exists():
            time.sleep(POLL_SECONDS)
            if (polls := polls + 1) % 10 == 0:
                self._note_memory()
        self._note_memory()

    def upload(self, path: str, files: dict[str, bytes]) -> str:
        """The upload's ID, once its bytes are stored."""
        form = {"files": [file(name, content) for name, content in files.items()]}
        return self.ask(path, encode_multipart(BOUNDARY, form), MULTIPART_CONTENT)["id"]

    def take_in(self, x: np.ndarray, y: np.ndarray) -> list[str]:
        """The new study's and round's IDs. Participants sort in the order of the rows."""
        table = pd.DataFrame(x).add_prefix("scan ").copy()
        table.insert(0, "outcome", np.where(y, "cancer", "control"))
        table.insert(0, "participant", [f"P{number:05}" for number in range(len(y))])
        form = {"case": "cancer", "marker": "scan 0", "direction": "higher", "name": str(uuid4())}
        content = file("simulated.csv", table.to_csv(index=False))
        body = encode_multipart(BOUNDARY, {"file": content, **form})
        made = self.ask(reverse("api:table"), body, MULTIPART_CONTENT)
        return [made["study"], made["round"]]

    def classify(self, round: list[str], **settings: Any) -> tuple[float, dict[str, Any]]:
        """The seconds from the request to the job's end, and the report."""
        began = time.perf_counter()
        body = json.dumps({"case": ["cancer"], **settings}).encode()
        started = self.ask(reverse("api:new-classifier", args=round), body)
        self.wait()
        took = time.perf_counter() - began
        done = self.ask(reverse("api:analysis", args=[round[0], started["id"]]))["analysis"]
        assert done["report"], done["job"]
        return took, done["report"]


@contextmanager
def served(workers: int, token: str) -> Iterator[Served]:
    """On the benchmarks' own Postgres and Redis."""
    urls = {name: os.environ[name] for name in ("DATABASE_URL", "REDIS_URL")}
    counts = {"ANALYSIS_WORKERS": str(workers), "UPLOAD_WORKERS": "1"}
    # With the same key, it accepts the sessions that are made here.
    with running_portal(**urls, **counts, SECRET_KEY=django_settings.SECRET_KEY) as portal:
        running = Served(portal.address, psutil.Process(portal.process.pid), token)
        running.wait()  # for whatever an earlier benchmark left queued
        yield running
