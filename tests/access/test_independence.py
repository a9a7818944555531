"""A side's whole view stays the same when only the other side's secrets change."""

import re
from functools import partial

import pytest
from django.db import transaction

from tests.access.crawl import ask, crawl
from tests.access.matrix import CENTER
from tests.world import CASE, CONTROL, World

pytestmark = pytest.mark.django_db
_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}")
# Form tokens, paging cursors, and coarse times: in text, and as a workbook's day numbers.
_PASSING = re.compile(
    r'name="csrfmiddlewaretoken" value="\w+"|cursor=[\w%=-]+'
    r"|\d{4}-\d\d-\d\d[T ][\d:]{5,8}(\.\d+)?|<v>\d{5}(\.\d+)?</v>"
)


def _steady(text):
    """Exact times become their order of appearance, which still shows who was changed together."""
    order = {}
    text = _INSTANT.sub(lambda found: f"time {order.setdefault(found[0], len(order))}", text)
    return _PASSING.sub("", text)


def view(answers):
    return {_steady(url): (a.status, _steady(a.text)) for url, a in answers.items()}


def differing(one, other):
    return sorted(url for url in {*one, *other} if one.get(url) != other.get(url))


def test_the_clinics_view_does_not_depend_on_who_was_drawn_for_the_qc_lab():
    world = World().enrol().open_round()
    world.rounds = {"blinded": world.round}
    center, views = world.join("center", roles=sorted(CENTER)), {}
    while len(views) < 2:
        with transaction.atomic():
            drawn = frozenset(barcode for _, barcode in world.randomize().tubes("Check"))
            answers = crawl(world.run_labs(), partial(ask, center, "get"))
            # The addresses of the hidden objects differ from draw to draw.
            views[drawn] = view({url: a for url, a in answers.items() if a.status == 200})
            transaction.set_rollback(True)
    one, other = views.values()
    assert any(url.endswith("/audit/") for url in one)
    # Pooled agreement is a total over those drawn; test_blind.py shows that it names none.
    assert [url for url in differing(one, other) if not url.endswith("/agreement/")] == []


@pytest.mark.parametrize("who", ["lab", "qc_reviewer", "repository"])
def test_bench_and_repository_see_no_change_when_an_outcome_is_edited(study, shown, alike, who):
    before = view(shown(who))
    edits = {"zzP001": CONTROL, "zzP002": "pending", "zzP012": CASE}
    rows = [{"participant": p, "visit": "zzbaseline", "outcome": o} for p, o in edits.items()]
    assert study.data_manager.patch("visits", body=rows)["changed"] == 3
    after = view(crawl(study, partial(ask, getattr(study, who), "get"), alike))
    assert differing(before, after) == []
