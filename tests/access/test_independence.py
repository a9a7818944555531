"""A side's whole view stays the same when only the other side's secrets change."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from django.db import transaction

from tests.access.crawl import ask, crawl
from tests.access.matrix import CENTER
from tests.access.operations import LABS, Operations
from tests.access.views import differing, view
from tests.world import CASE, CONTROL

pytestmark = pytest.mark.django_db
# Not a workbook's own cell references.
_WELL = re.compile(r'(?<! r=)[">,][A-H](0[1-9]|1[0-2])["<,]')
_AGREED = re.compile(r"agreed on \d+ of the \d+ samples[^)]+\)")


@pytest.fixture
def world():
    world = Operations().bank()
    world.revise(0.5, 2)  # limits that noise alone never passes
    world.open_round()
    world.rounds, world.center = (
        {"blinded": world.round},
        world.join("center", roles=sorted(CENTER)),
    )
    return world


def clinics_view(world):
    answers = crawl(world, partial(ask, world.center, "get"))
    # The addresses of the hidden objects differ from one trial to the next.
    seen = view({url: a for url, a in answers.items() if a.status == 200})
    for page in ("audit", "dashboard", "agreement", "lock", "shipments", "specimens", "export"):
        assert any(url.endswith(f"/{page}/") for url in seen)
    # The simulated controls draw their noise after the samples do, and so differ each time.
    return {url: answer for url, answer in seen.items() if not url.endswith("/controls/")}


def test_the_clinics_view_does_not_depend_on_the_qc_draw_or_the_layout(world):
    """Both decide volumes and thaw counts, places, and who shares a batch."""
    views = {}
    while len(views) < 2:
        with transaction.atomic():
            drawn = frozenset(barcode for _, barcode in world.randomize().tubes("Check"))
            for lab in LABS:
                world.deliver(lab)
            stock = world.repository.rows("stock", world.round)
            assert len({(row["left_ml"], row["thaws"]) for row in stock}) > 1
            seen = clinics_view(world.run_labs())
            views[drawn] = {url: (s, _AGREED.sub("", text)) for url, (s, text) in seen.items()}
            transaction.set_rollback(True)
    one, other = views.values()
    assert [url for url, (_, text) in one.items() if _WELL.search(text)] == []
    # Pooled agreement is a total over those drawn; test_blind.py shows that it names none.
    assert [url for url in differing(one, other) if not url.endswith("/agreement/")] == []


def test_the_blind_clinic_cannot_tell_all_positive_from_all_negative(world):
    """Not by a recall either, under limits so wide that every positive call would turn."""
    world.randomize().deliver("Main").deliver("Check")
    people, wide, views = world.truth, world.revise(0.01, 100), []
    for positive in (True, False):
        world.truth = {
            barcode: replace(
                pair,
                lost=np.zeros_like(pair.lost),
                new_allele=np.zeros_like(pair.new_allele),
                tumour_fraction=0.7 * positive,
            )
            for barcode, pair in people.items()
        }
        with transaction.atomic():
            calls = world.run_labs().qc_reviewer.rows("results", world.round, analyte="loh_count")
            assert [call["positive"] for call in calls] == [positive] * 18
            before = clinics_view(world)
            world.recall(wide)
            [recall] = world.center.rows("recalls", world.round)
            after = {
                url.replace(recall["id"], ""): (status, text.replace(recall["id"], ""))
                for url, (status, text) in clinics_view(world).items()
            }
            views.append((before, after))
            transaction.set_rollback(True)
    for one, other in zip(*views, strict=True):
        assert differing(one, other) == []


@pytest.mark.parametrize("who", ["lab", "qc_reviewer", "repository"])
def test_bench_and_repository_see_no_change_when_the_clinic_edits(study, shown, explore, who):
    """Nor does the bench see a withdrawal, of which only the repository is told."""
    before, by = view(shown(who)), study.data_manager
    edits = {"zzP001": CONTROL, "zzP002": "pending", "zzP012": CASE}
    rows = [{"participant": p, "visit": "zzbaseline", "outcome": o} for p, o in edits.items()]
    assert by.patch("visits", body=rows)["changed"] == 3
    assert by.patch("participants", body={"participant": "zzP004", "age": 61})["changed"] == 1
    if who != "repository":
        for participant in ("zzP003", "zzP008"):
            study.withdraw(participant)
    after = view(explore(who, partial(ask, getattr(study, who), "get")))
    # A withdrawal does reach the totals of a round that is no longer blind.
    opened = tuple(
        f"{study.rounds[state]}/{page}/"
        for state in ("unblinded", "open")
        for page in ("agreement", "model-agreement", "model-agreement/matrix")
    )
    assert [url for url in differing(before, after) if not url.endswith(opened)] == []
