"""Ways to the key or to a result that need no forbidden value to be shown."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from uuid import UUID

import numpy as np
import pytest
from django.db import transaction
from scipy.stats import kendalltau

from biomarker_science.simulate import gcms, qpcr
from tests.access.crawl import API, ask, crawl
from tests.access.kinds import Gcms, General, Qpcr, Seldi
from tests.access.marks import found_in
from tests.access.matrix import CENTER
from tests.access.operations import LABS
from tests.access.views import differing, view
from tests.apps.test_frozen import freeze
from tests.core.drain import drain
from tests.world import CASE, CONTROL

pytestmark = pytest.mark.django_db


def test_ids_order_and_times_do_not_follow_the_clinics_records():
    """People are enrolled cases first, so anything in their order would give outcomes away."""
    world = General("order").enrol(30, 30).open_round().randomize(qc_percent=100).deliver()
    places = {}
    for lab, by in world.labs.items():
        number = {row["code"]: at for at, row in enumerate(world.sheet(lab))}
        rows = by.rows("manifest", world.round)
        enrolled = [number[row["label"]] for row in rows]
        places[lab] = np.argsort(enrolled)
        assert len(rows) == 60
        tubes = world.repository.rows("tubes", world.round, lab=lab)
        ids = {row["label"]: row["aliquot"] for row in tubes}
        rows = [row | {"id": ids[row["label"]]} for row in rows]
        assert {UUID(row["id"]).version for row in rows} == {4}  # Random, with no clock.
        # Tau's SD is 0.09 here, so chance passes 0.55 less than once in a billion times.
        assert abs(kendalltau(enrolled, range(60)).statistic) < 0.55
        for name in rows[0]:
            if len(set(values := [row[name] for row in rows])) > 1:
                assert not name.endswith(("_at", "_on")), "A tube has a time of its own."
                assert abs(kendalltau(enrolled, values).statistic) < 0.55, name
    assert abs(kendalltau(*places.values()).statistic) < 0.55


def test_a_small_wave_is_refused_and_the_limit_cannot_be_lowered_for_it():
    world = General("small").bank().begin()
    by = world.coordinator
    for first, cases, controls, why in [(101, 1, 0, "has 1"), (102, 4, 0, "cases and controls")]:
        world.enrol(cases, controls, first=first)
        assert why in by.refusal("randomize", world.round, body={"qc_percent": 0})
    world.enrol(0, 4, first=201)
    assert f"{CONTROL} has 4" in by.refusal("randomize", world.round, body={"qc_percent": 0})
    by.patch("study", body={"smallest_wave_group": 4}, status=400)
    assert len(world.sheet()) == 10
    assert len(world.enrol(0, 1, first=205).randomize().sheet()) == 20


def test_batch_make_up_comes_with_no_replicate_links():
    """Batches are balanced by outcome. With links between them, the groups could be solved for."""
    world = Seldi("links").enrol(5, 5).open_round().randomize(replicates=2).deliver()
    world.run_labs(references=False)
    aliquots = {row["code"]: row["aliquot"] for row in world.lab.rows("spectra", world.round)}
    twins = defaultdict(list)
    for row in world.sheet():
        twins[row["barcode"]].append(row["code"])
    one, other = twins["zzS001"]
    for by in (world.lab, world.qc_reviewer):
        by.get("replicate-spectra", aliquots[one], status=403)
        for route in ("aliquot", "spectrum", "trace-file"):
            text = ask(by, "get", by.url(f"api:{route}", aliquots[one])).text
            assert found_in([text], [one, aliquots[one]])
            assert not found_in([text], [other, aliquots[other]])
        for route in ("manifest", "results", "spectra"):
            rows = by.rows(route, world.round)
            assert not [name for name in rows[0] if "replicate" in name]
            # No column takes each of its values for just the codes of one specimen.
            label = "label" if route == "manifest" else "code"
            for name in rows[0]:
                groups = defaultdict(set)
                for row in rows:
                    groups[str(row[name])].add(row[label])
                assert not all(set(pair) in groups.values() for pair in twins.values()), name
    world.statistician.get("batches", world.round, status=403)
    world.statistician.get("replicate-spectra", aliquots[one], status=404)


def test_one_replaced_aliquot_changes_no_record_and_nothing_at_the_other_lab():
    world = General("replaced").bank().open_round().randomize(qc_percent=100).ship("Check").ship()
    world.rounds["blinded"] = world.round
    center = world.join("center", roles=sorted(CENTER))

    def seen(by, wanted):
        answers = crawl(world, partial(ask, by, "get"), None, wanted)
        return view({url: answer for url, answer in answers.items() if answer.status == 200})

    def of_records(url):
        return url.startswith(API) and any(
            f"/{part}/" in url for part in ("participants", "visits", "specimens", "export")
        )

    def views():
        return seen(center, of_records), seen(world.other_lab, lambda url: url.startswith(API))

    before, code = views(), world.sheet()[0]["code"]
    world.repository.post("report-lost", world.round, body={"labels": [code], "note": "Dropped"})
    world.repository.post("replace", world.round, body={"codes": [code]})
    world.ship()
    assert world.sheet()[0]["code"] != code
    for then, now in zip(before, views(), strict=True):
        assert len(then) > 5
        assert differing(then, now) == []


def test_a_lone_upload_moves_only_counts_in_the_gcms_totals():
    world, views = Gcms("lone").bank().begin(), []
    *most, last = ((row["code"], world.truth[row["barcode"]]) for row in world.sheet())
    world.confirm(world.send(dict(gcms.batch(most, np.random.default_rng(0)))))
    for gain, drift in [(0.9, -1), (1.15, 1)]:
        with transaction.atomic():
            run = gcms.run(last[1], np.random.default_rng(1), gain=gain, drift=drift)
            world.confirm(world.send({f"{last[0]}.cdf": run}))
            views.append([by.get("injections", world.round) for by in (world.monitor, world.lab)])
            transaction.set_rollback(True)
    (center, lab), (center_again, lab_again) = views
    assert lab["labs"][0]["batches"] != lab_again["labs"][0]["batches"]
    assert center == center_again

    # With a marker as the standard, the count of failures would be the count of those who lack it.
    by = world.coordinator
    by.patch("assay", world.assay, body={"mz": 43})
    recall = {"version": by.get("assay", world.assay)["latest"]["number"], "reason": "Another ion"}
    assert "Bench totals" in by.refusal("recalls", world.round, body=recall)


def test_blind_scoring_does_not_count_who_lacks_a_mirna():
    """A model whose reference is a marker would score only those who have it."""
    world = Qpcr("scoring").bank().enrol(3, 3, first=11).begin("unblinded")
    world.run("Main", 0)
    by = world.lock().unblind().statistician
    body = {"case": [CASE], "control": [CONTROL], "model": ["pls_da"], "splits": 2, "lab": "Main"}
    trained = by.post("new-classifier", world.round, body=body | {"permutations": 0})
    drain()
    analysis = by.get("analysis", trained["id"])["analysis"]
    assert analysis["report"], analysis["job"]
    models = [freeze(world, trained["id"], label=label) for label in ("One", "Two")]

    for barcode in ("zzS001", "zzS002", "zzS003"):
        sample = world.truth[barcode]
        world.truth[barcode] = replace(sample, cq=sample.cq | {qpcr.REFERENCES[0]: 60})
    world.begin()
    for seed, lab in enumerate(LABS, 1):
        world.run(lab, seed)
    for model in models:
        by.post("model-agreement", world.round, body={"frozen": model["hash"]})
    drain()
    for reader, compared in [(by, 16), (world.qc_reviewer, 13)]:
        parts = reader.get("model-agreement", world.round)["models"]
        assert [part["report"]["summary"]["compared"] for part in parts] == [compared] * 2
    [matrix] = by.get("model-matrix", world.round)["matrices"]
    assert "by chance," not in matrix["answer"]
    assert len(matrix["tables"]) == 1
