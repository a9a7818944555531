"""Odd requests to every operation of a study's API, in this process: no 500 and no hang.

Schemathesis draws requests that fit the OpenAPI description, and requests that do not. Then each
parameter, and each field of a body that once worked, takes each of the ODD values in turn.
Every request is made by someone who is let in, about real objects, and is rolled back.

An MSA study is asked through every operation. A study of each other kind is asked through its own,
and through those about a round or an assay, whose requests the four kinds share out.
"""

import base64
import json
import logging
import signal
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any
from unittest.mock import patch
from urllib.parse import urlencode
from uuid import uuid4

import hypothesis
import schemathesis
from django.db import connection, transaction
from django.test import override_settings
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import resolve
from drf_spectacular.generators import SchemaGenerator
from hypothesis.errors import Unsatisfiable
from schemathesis.core.control import SkipTest

from biomarker_science.kinds import KINDS as ASSAYS
from tests.access.kinds import KINDS
from tests.access.matrix import ROLES, admitted
from tests.access.routes import ROUTES, Route
from tests.access.study import FourRounds
from tests.world import CASE, Person, file

EXAMPLES, HANG_SECONDS = 20, 60
ODD_TEXT = ["a\0b", "\ud800", "9" * 30, "9" * 5000, "-1", "NaN", "²", "0001-01-01T00:00+23:59"]
ODD = [*ODD_TEXT, 10**30, 2**31, 1e308, float("nan"), None, "", [], [[]], [None], {"a": {}}]
CURSORS = [
    base64.b64encode(text).decode()
    for text in (b"p=%00", b"p=x&r=1", b"o=-1", b"o=" + b"9" * 30, b"p=" + b"9" * 30, b"p=nan")
]
DEEP = "[" * 100_000
JSON = "application/json"
# A query, a body, and the body's media type.
Request = tuple[Any, Any, str]


def _drawn(operation: Any, examples: int) -> list[Request]:
    found: list[Request] = []
    for mode in schemathesis.GenerationMode:

        @hypothesis.settings(
            max_examples=examples,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(generation_mode=mode))
        def keep(case: Any) -> None:
            body = case.body if case.media_type else None
            found.append((case.query or {}, body, case.media_type or JSON))

        with suppress(Unsatisfiable, SkipTest):  # Some take nothing that could be wrong.
            keep()
    return found


def _spoiled(body: Any) -> Iterator[Any]:
    """The body with one odd value, at each place in turn. A list's first item stands for all."""
    yield from ODD
    if isinstance(body, list) and body:
        yield from ([odd] for odd in _spoiled(body[0]))
    elif isinstance(body, dict):
        yield from (body | {name: odd} for name in body for odd in _spoiled(body[name]))


def _odd(operation: Any, usual: Request, fields: Any) -> Iterator[Request]:
    _, body, kind = usual
    for parameter in operation.query:
        for text in CURSORS if parameter.name == "cursor" else ODD_TEXT:
            yield {parameter.name: text}, body, kind
    if body is not None:
        yield from (({}, odd, kind) for odd in [DEEP.encode(), b"\xff", *_spoiled(body)])
    if isinstance(body, dict):
        for name in sorted(set(fields) - set(body)):
            yield from (({}, body | {name: odd}, kind) for odd in ODD)


def _encoded(body: Any, kind: str) -> tuple[bytes | str, str]:
    def part(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(part, value))
        if hasattr(value, "seek"):
            value.seek(0)
            return value
        if isinstance(content := getattr(value, "data", value), bytes):
            return file("drawn.csv", content)
        return str(value).encode(errors="surrogatepass")

    if kind.startswith("multipart") and isinstance(body, dict):
        form = {ascii(name)[1:-1]: part(value) for name, value in body.items()}
        return encode_multipart(BOUNDARY, form), MULTIPART_CONTENT
    return body if isinstance(body, bytes) else json.dumps(body, default=repr), JSON


def _hung(*_: Any) -> None:
    raise TimeoutError(f"no answer in {HANG_SECONDS} s")


def _send(by: Person, method: str, url: str, request: Request) -> int | str:
    """The status, or what was raised and where."""
    query, (body, kind) = request[0], _encoded(*request[1:])
    pairs = query.items() if isinstance(query, dict) else ()
    url += "?" + urlencode(list(pairs), doseq=True, errors="surrogatepass")
    cookies = deepcopy(by.client.cookies)
    signal.alarm(HANG_SECONDS)
    try:
        with transaction.atomic():
            response = by.client.generic(method, url, "" if method == "get" else body, kind)
            response.getvalue()
            connection.check_constraints()  # as a commit would
            transaction.set_rollback(True)
        return response.status_code if response.status_code < 500 else "status 500"
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = [frame for frame in frames if "site-packages" not in frame.filename][-1]
        return f"{type(error).__name__} at {last.filename}:{last.lineno}"
    finally:
        signal.alarm(0)
        by.client.cookies = cookies


def _study(kind: str) -> tuple[Any, dict[tuple[str, str], Any]]:
    """With a body that each operation accepted while the study was built."""
    accepted, call = {}, Person.call

    def noting(self: Person, method: str, route: str, *ids: Any, **options: Any) -> Any:
        accepted[f"api:{route}", method] = options.get("body")
        return call(self, method, route, *ids, **options)

    with patch.object(Person, "call", noting):
        return KINDS[kind](kind).build() if kind in KINDS else FourRounds(), accepted


def _share(kind: str, route: Route) -> slice | None:
    """Which of an operation's requests this kind's study is sent."""
    if kind not in KINDS or route.plain_name in {"assay", *KINDS[kind].routes}:
        return slice(None)
    if "assay" in route.arguments or any(found.by_round for found in route.kinds.values()):
        return slice(list(KINDS).index(kind), None, len(KINDS))
    return None


def _askers(study: Any, route: Route, method: str) -> list[tuple[Person, str]]:
    """For each state of a round, one who is let in and the address."""
    return [
        (getattr(study, min(roles)), url)
        for state, url in route.addresses(study).items()
        if (roles := admitted(route.name, method, state) & ROLES - route.hidden_from)
    ]


class _Fuzzer:
    def __init__(self, fraction: float) -> None:
        self.fraction, self.faults = fraction, set[str]()
        self.description = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
        schema = schemathesis.openapi.from_dict(
            json.loads(json.dumps(self.description, default=str))
        )
        routes = {route.name: route for route in ROUTES}
        self.operations = [
            (operation, routes[resolve(_with_ids(operation.path, str(uuid4()))).view_name])
            for operation in (result.ok() for result in schema.get_all_operations())
        ]
        self.drawn: dict[str, list[Request]] = {}

    def _requests(self, operation: Any, accepted: Any, more_fields: list[str]) -> list[Request]:
        if operation.label not in self.drawn:
            self.drawn[operation.label] = _drawn(operation, max(1, round(EXAMPLES * self.fraction)))
        drawn, fields = self.drawn[operation.label], _fields(self.description, operation)
        _, body, media = drawn[0] if drawn else ({}, None, JSON)
        # With real groups, an analysis's other settings get past the first check.
        body = accepted or ({"case": [CASE]} if "case" in fields and media == JSON else body)
        odd = list(_odd(operation, ({}, body, media), fields + more_fields))
        return drawn + odd[:: round(1 / min(1, self.fraction))]

    def ask(self, kind: str) -> Iterator[str]:
        study, accepted = _study(kind)
        connection.cursor().execute("ANALYZE")
        connection.check_constraints()
        asked, missed, statuses = 0, [], Counter[Any]()
        for operation, route in self.operations:
            method, name = operation.method.lower(), route.name
            if not (share := _share(kind, route)):
                continue
            if not (askers := _askers(study, route, method)):
                missed.append(f"{method} {route.plain_name}")
                continue
            asked += 1
            own = list(ASSAYS[kind].settings.model_fields) if name == "api:assay" else []
            requests = self._requests(operation, accepted.get((name, method)), own)
            for number, request in enumerate(requests[share]):
                by, url = askers[number % len(askers)]
                answer = _send(by, method, url, request)
                statuses[answer if isinstance(answer, int) else "faults"] += 1
                if isinstance(answer, str) and answer not in self.faults:
                    self.faults.add(answer)
                    yield f"FAULT {answer}\n  {kind}: {method} {name} {ascii(request)[:300]}"
        yield f"API, {kind}: {statuses.total():,} requests to {asked} operations: {dict(statuses)}"
        yield f"  Not asked, for want of an object or a role: {', '.join(missed) or 'none'}"


def rows(fraction: float = 1, only: str = "") -> Iterator[str]:
    fuzzer = _Fuzzer(fraction)
    signal.signal(signal.SIGALRM, _hung)
    logging.disable(logging.ERROR)
    quick = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    for kind in [only] if only else [*KINDS, "msa"]:
        with override_settings(PASSWORD_HASHERS=quick), transaction.atomic():
            yield from fuzzer.ask(kind)
            transaction.set_rollback(True)
    logging.disable(logging.NOTSET)
    if fuzzer.faults:
        raise AssertionError(f"{len(fuzzer.faults)} kinds of fault")


def _with_ids(path: str, anything: str) -> str:
    return "/".join(anything if part.startswith("{") else part for part in path.split("/"))


def _fields(description: dict[str, Any], operation: Any) -> list[str]:
    content = operation.definition.raw.get("requestBody", {}).get("content", {})
    shapes = (media["schema"].get("$ref", "").rpartition("/")[2] for media in content.values())
    known = description["components"]["schemas"]
    return [name for shape in shapes for name in known.get(shape, {}).get("properties", ())]
