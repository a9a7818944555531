"""Fifty signed-in people at once on a real `serve`, while an analysis keeps its workers busy."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from threading import Barrier
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import uuid4

import numpy as np
from django.conf import settings
from knox.models import AuthToken

from apps.core.models import Job
from benchmarks.served import quick_passwords, served
from tests.world import CASE, POSTS, Person, World

USERS, PAIRS, SECONDS, PATIENCE = 50, 200, 20, 60
# The mean pause between one person's requests, in seconds: brisk people, then none at all.
PAUSES = (2.0, 0.0)
CLINIC = ["participants", "visits", "specimens"]
# What each role looks at. A route that starts with a slash is a round's.
ROUTES = {
    "site": CLINIC,
    "data_manager": [*CLINIC, "rounds", "/report"],
    "statistician": ["participants", "/report", "/analyses", "/key"],
    "monitor": ["audit", "visits", "/report", "/analyses"],
    "repository": ["/labels", "/tubes", "/shipments"],
    "lab": ["/manifest", "/results", "/uploads", "/runs"],
    "qc_reviewer": ["/results", "/runs", "/agreement"],
}


class Ask(NamedTuple):
    route: str
    path: str
    headers: dict[str, str]
    enrols: bool = False


def _asks(person: Person, role: str, round: str) -> list[Ask]:
    """Pages go with a session and the API with a token. A site also enrols."""
    cookie = settings.SESSION_COOKIE_NAME
    page = {"Cookie": f"{cookie}={person.client.cookies[cookie].value}"}
    token = AuthToken.objects.create(person.user)[1]
    api = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
    asks = [Ask("study", person.url("study"), page)]
    for route in ROUTES[role]:
        name, ids = route.lstrip("/"), [round] * route.startswith("/")
        asks.append(Ask(name, person.url(name, *ids), page))
        asks.append(Ask(f"api:{name}", person.url(f"api:{name}", *ids), api))
    if role == "site":
        asks.append(Ask("enrol", person.url("api:participants"), api, enrols=True))
    else:
        asks.append(Ask("round", person.url("round", round), page))
    return asks


def _status(connection: HTTPConnection, ask: Ask) -> str:
    new = {"participant": uuid4().hex, "site": POSTS["site"]["site"]}
    method, body = ("POST", json.dumps(new)) if ask.enrols else ("GET", None)
    try:
        connection.request(method, ask.path, body, ask.headers)
        response = connection.getresponse()
        response.read()
        return str(response.status)
    except (OSError, HTTPException) as error:
        return type(error).__name__
    finally:
        connection.close()


def _crowd(address: str, people: list[list[Ask]], pause: float, seconds: float) -> tuple[str, int]:
    together = Barrier(len(people))

    def browse(number: int) -> list[tuple[str, str, float]]:
        rng, asks, seen = np.random.default_rng(number), people[number], []
        connection = HTTPConnection(urlsplit(address).netloc, timeout=PATIENCE)
        together.wait()
        until = time.monotonic() + seconds
        while (began := time.monotonic()) < until:
            ask = asks[rng.integers(len(asks))]
            seen.append((ask.route, _status(connection, ask), time.monotonic() - began))
            time.sleep(rng.uniform(0, 2 * pause))
        return seen

    with ThreadPoolExecutor(len(people)) as pool:
        seen = [one for own in pool.map(browse, range(len(people))) for one in own]
    errors = Counter(f"{route} {status}" for route, status, _ in seen if status != "200")
    median, p95 = np.percentile([1000 * took for *_, took in seen], [50, 95])
    said = (
        f"  pauses of {pause:g} s: {len(seen):,} requests, {errors.total()} errors; median "
        f"{median:,.0f} ms, p95 {p95:,.0f} ms"
    )
    return said + "".join(f"\n    {n} x {what}" for what, n in errors.items()), errors.total()


@quick_passwords
def _study() -> tuple[World, list[list[Ask]]]:
    world = World("users").enrol(PAIRS // 2, PAIRS // 2).open_round().randomize(qc_percent=10)
    world.run_labs().plan().lock().unblind()
    roles = [list(ROUTES)[number % len(ROUTES)] for number in range(USERS)]
    people = [
        _asks(world.join(f"user{number}", **POSTS[role]), role, world.round)
        for number, role in enumerate(roles)
    ]
    return world, people


def rows(fraction: float = 1) -> Iterator[str]:
    world, people = _study()
    by = world.statistician
    with served(workers=2, token=AuthToken.objects.create(by.user)[1]) as portal:
        long = {"case": [CASE], "model": ["random_forest"], "splits": 100, "permutations": 300}
        started = portal.ask(by.url("api:new-classifier", world.round), json.dumps(long).encode())
        crowds = [_crowd(portal.address, people, pause, SECONDS * fraction) for pause in PAUSES]
        jobs = Job.objects.filter(queue="analyses").exclude(state=Job.State.DONE)
        states = set(jobs.values_list("state", flat=True))
        portal.ask(by.url("api:cancel-analysis", started["id"]), b"{}")
    busy = bool(states) and states <= {"queued", "running"}
    reached = busy and not any(errors for _, errors in crowds)
    yield f"{USERS} users at once: {'reached' if reached else 'MISSED'}; goal: no error"
    yield from (said for said, _ in crowds)
    yield f"  the analysis {'ran throughout' if busy else 'ENDED EARLY'}"
