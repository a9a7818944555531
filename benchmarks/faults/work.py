"""One round's work by HTTP, as people would do it: whatever gets no answer, they try again."""

import hashlib
import json
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import reverse
from knox.models import AuthToken

from apps.analyses.models import Analysis
from apps.assays.models import Assignment, Result, Run, StoredTrace, Upload
from apps.core import files
from apps.core.models import AuditEntry, Job
from tests.trace_world import SeldiWorld, zipped
from tests.world import CASE, World, file

PATIENCE_SECONDS = 600
POLL_SECONDS = 0.7
# Long enough to be shared among workers.
CLASSIFIER = {"case": [CASE], "model": ["pls_da"], "splits": 20, "permutations": 40}


@dataclass
class Work:
    """Every round of a world has the same people and readings, under other blind codes."""

    address: str
    world: World
    given_up: threading.Event
    # Each upload's ID as it was acknowledged, with the hashes of the files that were sent.
    acknowledged: list[tuple[str, set[str]]] = field(default_factory=list)
    tried_again: Counter[str] = field(default_factory=Counter)

    def prepare(self, name: str) -> "Work":
        world = self.world.open_round(name, open=True).randomize(0)
        self.round, self.barcodes = world.round, dict(world.tubes())
        if isinstance(world, SeldiWorld):
            spectra = list(world.files(xml=False, references=False).items())
            self.drops = [dict(spectra[:1]), dict(spectra[1:8]), dict(spectra[8:])]
        else:
            self.drops = [{"plate.txt": file("plate.txt", world.export()).read()}]
        people = {"lab": world.lab, "statistician": world.statistician}
        self.tokens = {role: AuthToken.objects.create(p.user)[1] for role, p in people.items()}
        return self

    def _ask(self, role: str, route: str, of: str, body: Any = None, *, once: bool = False) -> Any:
        """With `once`, a request that gets no answer gives None, for it may have been taken."""
        kind = MULTIPART_CONTENT if isinstance(body, bytes) else "application/json"
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Token {self.tokens[role]}", "Content-Type": kind}
        url = self.address + reverse(f"api:{route}", args=[self.world.study, of])
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and not self.given_up.is_set():
            try:
                with build_opener(ProxyHandler({})).open(
                    Request(url, data, headers), None, 120
                ) as r:
                    return json.load(r)
            except HTTPError as error:
                if error.code < 500:
                    raise RuntimeError(f"{route}: {error.read().decode()}") from None
            except (OSError, HTTPException, json.JSONDecodeError):
                pass
            self.tried_again["writes"] += body is not None
            time.sleep(POLL_SECONDS)
            if once:
                return None
        raise TimeoutError(f"{route} got no answer.")

    def _ended(self, role: str, route: str, of: str) -> Any:
        """An upload or analysis, once its job has ended."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (found := self._ask(role, route, of))[route]["job"]["state"] in Job.PENDING:
            if time.monotonic() > deadline:
                raise TimeoutError(f"The {route} {of} is stuck.")
            time.sleep(POLL_SECONDS)
        return found

    def _send(self, drop: dict[str, bytes]) -> None:
        sent = drop if len(drop) == 1 else {"spectra.zip": zipped(drop)}
        form = encode_multipart(BOUNDARY, {"files": [file(*item) for item in sent.items()]})
        upload = self._ask("lab", "uploads", self.round, form)["id"]
        self.acknowledged.append((upload, {hashlib.sha256(b).hexdigest() for b in drop.values()}))
        while (found := self._ended("lab", "upload", upload))["upload"][
            "state"
        ] in Upload.UNSETTLED:
            failed = found["upload"]["job"]["state"] == "failed"
            self._ask("lab", f"{'discard' if failed else 'confirm'}-upload", upload, {}, once=True)
        if lost := [run["name"] for run in found["runs"] if run["state"] not in Run.CONFIRMED]:
            self.tried_again["files"] += len(lost)
            self._send({name: drop[name] for name in lost})
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._ask("lab", "upload", upload)["calls_pending"]:
            if time.monotonic() > deadline:
                raise TimeoutError(f"The calls of {upload} are stuck.")
            time.sleep(POLL_SECONDS)
            self._ask("lab", "retry-calls", self.round, {})  # Does nothing unless they failed.

    def do(self) -> "Work":
        for drop in self.drops:
            self._send(drop)
        while True:
            started = self._ask("statistician", "new-classifier", self.round, CLASSIFIER)
            job = self._ended("statistician", "analysis", started["id"])["analysis"]["job"]
            if job["state"] == "done":
                return self
            if "interrupted" not in job["error"]:
                raise RuntimeError(job["error"])
            self.tried_again["analyses"] += 1

    def numbers(self) -> dict[str, Any]:
        """All that the round came to, by specimen and not by blind code."""

        def by_specimen(model: Any, *columns: str) -> list[str]:
            rows = model.objects.filter(aliquot__round=self.round)
            found = rows.values_list("aliquot__code", *columns)
            return sorted(repr([self.barcodes[code], *rest]) for code, *rest in found)

        reports = Analysis.objects.filter(round=self.round, job__state=Job.State.DONE)
        return {
            "assignments": by_specimen(Assignment),
            "results": by_specimen(Result, "analyte", "value", "status", "positive", "numbers"),
            "traces": by_specimen(StoredTrace, "file"),
            "reports": {json.dumps(r, sort_keys=True) for r in reports.values_list("report")},
        }

    def lapses(self) -> list[str]:
        """Where an acknowledged upload is not there exactly once."""
        found, runs = [], Run.objects.filter(round=self.round)
        for upload, hashes in self.acknowledged:
            kept = runs.filter(upload=upload).select_related("file")
            if {hashlib.sha256(files.read(run.file)).hexdigest() for run in kept} != hashes:
                found.append(f"Upload {upload} does not hold the files that were sent.")
            if runs.filter(file__in=hashes, state=Run.State.ACTIVE).count() != len(hashes):
                found.append(f"The files of upload {upload} are not each in use once.")
        uploads = Upload.objects.filter(round=self.round)
        if uploads.count() != len(self.acknowledged):
            found.append(f"Round {self.round} has an upload that was sent twice.")
        trail = AuditEntry.objects.filter(sealed_by=self.round)
        for action, rows in [
            ("received", uploads),
            ("confirmed", uploads.filter(state="confirmed")),
        ]:
            if trail.filter(action=f"upload.{action}").count() != rows.count():
                found.append(f"Round {self.round} has not one audit entry an upload {action}.")
        return found
