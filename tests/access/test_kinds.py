"""The matrices, the crawl and the indirect ways, on rounds of each of the other assay kinds."""

from functools import cache, partial

import numpy as np
import pytest
from django.db import transaction

from apps.assays.models import Result, Run
from tests.access.crawl import API, UUID, answers_of, ask, crawl, kept
from tests.access.expected import put
from tests.access.kinds import KINDS, TWO_STATES
from tests.access.marks import alike_in, digits, found_in, leaks, marks_of_kind
from tests.access.matrix import MEMBERS, admitted, states_for
from tests.access.operations import LABS
from tests.access.routes import ROUTES
from tests.access.views import differing, view
from tests.world import CASE, CONTROL

pytestmark = pytest.mark.django_db
# The pages of a whole study that show anything of a round. The others are alike for every kind.
OF_THE_STUDY = ("/dashboard/", "/to-do/", "/audit/", "/export/", "/rounds/")
# With all four of the center's roles, one person is shown whatever any of them is.
CRAWLERS = {"center": "monitor", **{who: who for who in ("lab", "qc_reviewer", "repository")}}


@pytest.fixture(scope="module", params=KINDS)
def world(request, django_db_setup, django_db_blocker):
    def build():
        built = KINDS[request.param](request.param).build()
        built.marks, built.answer = marks_of_kind(built), answers_of(built)
        built.shown = cache(lambda who: explore(built, partial(built.answer, who, "get")))
        return built

    yield from kept(build, django_db_blocker)


def explore(world, get, state=None):
    """The rounds, or the one in `state`, with all that belongs to them."""
    rounds = [round for own, round in world.rounds.items() if state in (None, own)]
    ids = {v for v, mark in world.marks.items() if mark.state and state in (None, mark.state)}

    def wanted(url):
        path = url.partition("?")[0]
        if inner := UUID.findall(path)[1:]:
            return inner[0] in ids or inner[0] in rounds or "series" in path
        return not state and path.endswith(OF_THE_STUDY)

    return crawl(world, get, alike_in(world.marks, "run ID", "batch ID"), wanted)


def again(world, who, before, state):
    """The same person's view of a round, then and now: by the API, whose pages say no more."""
    ids = {world.rounds[state], *(v for v, mark in world.marks.items() if mark.state == state)}
    then = {
        url: answer
        for url, answer in before.items()
        if url.startswith(API) and "?" not in url and ids.intersection(UUID.findall(url))
    }
    return view(then), view({url: ask(getattr(world, who), "get", url) for url in then})


def own_requests(world):
    return [
        (route, method, state, url)
        for route in ROUTES
        if route.plain_name in world.routes
        for state, url in route.addresses(world).items()
        for method in route.methods
    ]


def test_each_of_the_kinds_routes_opens_for_someone(world):
    reads = [request for request in own_requests(world) if request[1] == "get"]
    opened = {
        route.name
        for route, _, state, url in reads
        if any(
            world.answer(who, "get", url).status == 200
            for who in sorted(admitted(route.name, "get", state))
        )
    }
    assert {route.plain_name for route, *_ in reads} == world.routes
    assert {route.name for route, *_ in reads} - opened == set()


def test_only_those_in_the_matrix_are_let_into_the_kinds_routes(world):
    requests = own_requests(world)
    for who in [*MEMBERS, "stranger"]:
        states = set(TWO_STATES).intersection(states_for(who)) or {"unblinded"}
        asked = [request for request in requests if request[2] in {None, *states}]
        wrong, answers = put(asked, world.answer, who)
        assert wrong == [], who
        assert leaks(answers, world.marks, who) == [], who


@pytest.mark.parametrize("who", CRAWLERS)
def test_each_side_is_shown_all_that_is_theirs_and_nothing_else(world, who):
    marks, role, shown = world.marks, CRAWLERS[who], world.shown(who)
    assert leaks(shown, marks, role) == []
    theirs = {v for v, mark in marks.items() if role in mark.seen_by and mark.listed and mark.state}
    missed = theirs - found_in((answer.text for answer in shown.values()), theirs)
    assert {marks[value] for value in missed} == set()
    with_results = {mark.place for mark in marks.values() if mark.kind == "result"}
    assert with_results == {f"{lab}, {state} round" for lab in LABS for state in TWO_STATES}


def test_the_blind_center_cannot_tell_all_cases_from_all_controls(world):
    """The same codes and noise, with every sample drawn as a case and then as a control."""
    rounds, truth, views = world.rounds, world.truth, []
    try:
        world.rounds = dict(rounds)
        world.begin("third")
        for effect in (6, 0):
            rng = np.random.default_rng(0)
            world.truth = {barcode: world.draw(rng, effect) for barcode in truth}
            with transaction.atomic():
                for seed, lab in enumerate(LABS, 10):
                    world.run(lab, seed)
                answers = explore(world, partial(ask, world.center, "get"), "third")
                for route in ("dashboard", "to-do"):
                    url = world.center.url(f"api:{route}")
                    answers[url] = ask(world.center, "get", url)
                views.append(view({url: a for url, a in answers.items() if a.status == 200}))
                transaction.set_rollback(True)
    finally:
        world.rounds, world.truth, world.round = rounds, truth, rounds["unblinded"]
    assert any(url.endswith("/performance/") for url in views[0])
    assert differing(*views) == []


def test_one_withdrawal_changes_nothing_at_the_bench_or_in_a_blind_rounds_totals(world):
    before = {who: world.shown(who) for who in ("center", "qc_reviewer")}
    world.withdraw("zzP003")
    assert differing(*again(world, "qc_reviewer", before["qc_reviewer"], "blinded")) == []
    changed = differing(*again(world, "center", before["center"], "blinded"))
    # The design check is of the clinic's records alone.
    assert [url for url in changed if not url.endswith("/design-check/")] == []


def test_after_one_withdrawal_the_center_finds_their_results_in_no_list_or_file(world):
    round = world.rounds["unblinded"]
    codes = [r["code"] for lab in LABS for r in world.sheet(lab) if r["barcode"] == "zzS003"]
    results = Result.objects.filter(aliquot__round=round, aliquot__code__in=codes)
    values = set(filter(None, map(digits, results.values_list("value", flat=True))))
    before = {url: a for url, a in world.shown("center").items() if found_in([a.text], values)}
    world.withdraw("zzP003")
    assert before
    still = [url for url in before if found_in([ask(world.center, "get", url).text], values)]
    # Analyses that were finished before the withdrawal stay as they are.
    assert [url for url in still if not url.endswith("/report/")] == []
    runs = Run.objects.filter(round=round, lab__name="Main", state="active")
    [theirs] = runs.filter(assignments__aliquot__code__in=codes)
    for route in {"run-file", "run-wells"} & {"run-file", *world.routes}:
        assert "withdrawn consent" in world.center.refusal(route, theirs.pk, method="get")
        world.lab.get(route, theirs.pk)
    for other in runs.exclude(pk=theirs.pk)[:1]:
        world.center.get("run-file", other.pk)


def test_one_edited_outcome_changes_nothing_at_the_bench(world):
    before = world.shown("qc_reviewer")
    assert world.outcomes["zzS001"] == CASE
    edit = {"participant": "zzP001", "visit": "zzbaseline", "outcome": CONTROL}
    assert world.data_manager.patch("visits", body=edit)["changed"] == 1
    assert differing(*again(world, "qc_reviewer", before, "blinded")) == []
