"""Rules that hold for every route, found by walking the URLs of one small unblinded study."""

import re

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from apps.core.accounts.schemas import NewToken
from apps.core.accounts.services import create_token
from apps.core.models import AuditEntry
from tests.access.routes import ROUTES

WRITTEN = re.compile(r'^(?:INSERT INTO|UPDATE|DELETE FROM) "?(\w+)')


def gives_a_file(clients, url):
    """As the first of them who is let in. A report has no CSV form, and needs no parameter."""
    for client in clients:
        answer = client.get(url, {"export": "csv"})
        if answer.status_code == 400:
            answer = client.get(url)
        if answer.status_code not in (403, 404):
            break
    return "Content-Disposition" in answer and bool(answer.getvalue())


def test_every_file_is_audited_and_a_read_only_token_writes_nothing_else(called):
    world = called.plan().lock().unblind()
    world.rounds = {"unblinded": world.round}
    people = [world.coordinator, world.statistician, world.lab, world.repository, world.monitor]
    tokens = [create_token(NewToken(read_only=True), by=one.user) for one in people]
    scripts = [Client(headers={"Authorization": f"Token {token}"}) for token in tokens]
    downloads, files, written = AuditEntry.objects.filter(action="downloaded"), set(), set()
    urls = {r: url for r in ROUTES if r.in_study for url in r.addresses(world).values()}
    api = {route.name: (route, url) for route, url in urls.items() if route.name[:4] == "api:"}

    def fetch(route, clients):
        if gives_a_file(clients, urls[route]):
            files.add(route.name)
        assert downloads.count() == len(files), route.name

    for route, url in api.values():
        for method in set(route.methods) - {"get"}:
            assert "only read" in scripts[0].generic(method.upper(), url).text, route.name
        if "get" in route.methods:
            connection.queries_log.clear()
            with CaptureQueriesContext(connection) as made:
                fetch(route, scripts)
            written |= {table for query in made for table in WRITTEN.findall(query["sql"])}
    assert written == {"core_auditentry"}
    # A page and its twin share a declaration, so a page can give a file if its twin did.
    for route in (route for route in urls if route.name not in api):
        twin = f"api:{route.name}"
        if twin in files or (twin not in api and route.methods == ("get",)):
            fetch(route, [one.client for one in people])
    assert {"audit", "api:audit", "dataset", "api:dataset", "export-analysis"} <= files
