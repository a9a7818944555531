"""Asking as one person, and following everything that they are shown."""

import base64
import html
import io
import re
import zipfile
from collections import deque
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit

from django.db import connection, transaction
from django.urls import Resolver404, resolve
from django.utils import timezone
from plotly.offline import get_plotlyjs

from apps.core.models import AuditEntry
from tests.access.routes import ROUTES

API = "/api/v1"
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PLOTLY = get_plotlyjs()
_EMBEDDED = re.compile(r'href="data:[^;"]+;base64,([^"]*)"')
_LINK = re.compile(r'(?:href|src|action)="([^"#]+)')
_FILTERS = re.compile(r'<form class="filters".*?</form>', re.S)
_SELECT = re.compile(r'<select[^>]* name="([^"]+)"(.*?)</select>', re.S)


@dataclass(frozen=True)
class Answer:
    status: int
    location: str
    kind: str
    text: str


def readable(content):
    """A zip or a workbook is all its parts, so that hidden sheets and lists of choices count."""
    if not content.startswith(b"PK"):
        # A standalone report carries all of plotly.js, which is long and says nothing of a study.
        # An instrument's file is binary.
        text = content.decode(errors="replace").replace(_PLOTLY, "")
        return _EMBEDDED.sub(lambda found: readable(base64.b64decode(found[1])), text)
    with zipfile.ZipFile(io.BytesIO(content)) as parts:
        return "\n".join(f"{name}\n{readable(parts.read(name))}" for name in parts.namelist())


def ask(person, method, url):
    """The same request for everyone, with an empty body. Whatever it changes is undone.

    A file must come with its entry in the audit trail.
    """
    client, cookies = person.client, deepcopy(person.client.cookies)
    body = ("{}", "application/json") if url.startswith(API) and method != "get" else ()
    began = timezone.now()
    with transaction.atomic():
        response = client.generic(method.upper(), url, *body)
        content = response.getvalue()
        if "Content-Disposition" in response and _is_study_route(url):
            audited = AuditEntry.objects.filter(action="downloaded", at__gte=began)
            assert [entry.actor_id for entry in audited] == [person.user.pk], url
        transaction.set_rollback(True)
    client.cookies = cookies
    text = f"{response.get('Content-Disposition', '')}\n{readable(content)}"
    kind = response.get("Content-Type", "").partition(";")[0]
    return Answer(response.status_code, response.get("Location", ""), kind, text)


def answers_of(world):
    """`answer(who, method, url)`, kept for later tests: only for those that change nothing."""
    return cache(lambda who, method, url: ask(getattr(world, who), method, url))


def kept(build, blocker):
    """For a fixture: built in a transaction that outlasts each test's own and is rolled back."""
    whole = transaction.atomic()
    with blocker.unblock():
        whole.__enter__()
    try:
        with blocker.unblock():
            built = build()
            connection.cursor().execute("ANALYZE")  # as autovacuum would, were it committed
        yield built
    finally:
        with blocker.unblock():
            transaction.set_rollback(True)
            whole.__exit__(None, None, None)


def _filter_values(page):
    for form in _FILTERS.findall(page):
        for name, options in _SELECT.findall(form):
            for value in re.findall(r'value="([^"]+)"', options):
                yield f"?{urlencode({name: html.unescape(value)})}"


def _is_study_route(url):
    try:
        return "study" in resolve(urlsplit(url).path).kwargs
    except Resolver404:
        return False


def crawl(world, get, alike=None, wanted=lambda url: True):
    """The answer to every route, link and filter value, and to each link's twin in the API.

    Of links that differ only in a query's values, or in IDs that `alike` maps to the same thing,
    one is followed. CSV exports hold the rows of the later pages. A list's workbook and filters
    show no other rows, so each is fetched for one round or object only. Only addresses that are
    `wanted` are asked.
    """
    answers, shapes = {}, set()
    starts = [r for r in ROUTES if "get" in r.methods and (r.in_study or "studies" in r.name)]
    waiting = deque(url for route in starts for url in route.addresses(world).values())

    def is_first(url):
        shape = UUID.sub("", url)
        return shape not in shapes and not shapes.add(shape)

    def follow(url):
        if not wanted(url) or ("export=xlsx" in url and not is_first(url)):
            return
        path, _, query = url.partition("?")
        path = UUID.sub(lambda found: str((alike or {}).get(found[0], found[0])), path)
        asked = parse_qs(query)
        shape = (path, *sorted(asked), *asked.get("export", ()))
        if shape not in shapes:
            shapes.add(shape)
            # A list's page and its twin make their file by the same call.
            twins = [url] if "export" in asked else [url, API + url]
            waiting.extend(filter(_is_study_route, twins))

    while waiting:
        url = waiting.popleft()
        if url in answers or not wanted(url):
            continue
        answer = answers[url] = get(url)
        if answer.kind == "text/html" and "?" not in url:
            for link in dict.fromkeys(_LINK.findall(answer.text)):
                follow(urljoin(url, html.unescape(link)).removeprefix("http://testserver"))
            waiting.extend(filter(is_first, (url + q for q in _filter_values(answer.text))))
    return answers
