import re
import threading
from collections import Counter, defaultdict
from contextlib import suppress

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.randomization import key
from apps.randomization.models import Aliquot, Batch, Inclusion, Round, Selection, Tube
from apps.randomization.schemas import NewWave
from apps.randomization.services import waves
from apps.specimens.models import Participant, Specimen
from apps.studies.models import Member
from biomarker_science.refusal import Refusal
from tests.core.conftest import committing  # noqa: F401
from tests.world import World


def preview(world, **body):
    return world.coordinator.post("randomize", world.round, body=body, dry_run=True)


def sheet(world, **filters):
    return world.repository.rows("labels", world.round, **filters)


def set_ages():
    people = list(Participant.objects.order_by("code"))
    for n, person in enumerate(people):
        person.age = 40 + n * 37 % 41
    Participant.objects.bulk_update(people, ["age"])
    return {f"zzSu{person.code[3:]}": person.age for person in people}


def test_the_six_lab_serum_design_comes_out_exactly(world):
    world.coordinator.post("labs", body=[{"name": f"Lab {n}"} for n in range(5)])
    world.enrol(42, 42).open_round().randomize(0, layout="chip_8", replicates=3)
    chips = defaultdict(dict)
    for row in sheet(world):
        chips[row["lab"], row["batch"]].setdefault(row["place"], set()).add(int(row["barcode"][4:]))
    assert Counter(lab for lab, _ in chips) == {"Main": 36} | {f"Lab {n}": 36 for n in range(5)}
    aliquots, companies = Counter(), set()
    for batch in Batch.objects.select_related("lab"):
        chip = chips[batch.lab.name, batch.number]
        assert list(batch.controls.values()) == ["reference"]
        assert sorted([*chip, *batch.controls]) == list("ABCDEFGH")
        people = frozenset(person for [person] in chip.values())
        assert len(people) == 7
        assert sum(person <= 42 for person in people) in (3, 4)
        aliquots.update((batch.lab_id, person) for person in people)
        companies.add(people)
    assert Counter(aliquots.values()) == {3: 84 * 6}
    assert len(companies) == 216


def test_the_preview_describes_the_layout_that_is_then_made(world):
    world.enrol(20, 21).open_round()
    age, wanted = set_ages(), {"batch_size": 4, "covariates": ["age", "sex", "date"]}
    plan = preview(world, **wanted)
    assert plan == preview(world, **wanted)
    assert plan["design_check"]["answer"]
    world.randomize(10, **wanted, fingerprint=plan["fingerprint"])
    ages = defaultdict(list)
    for row in sheet(world, lab="Main"):
        if row["type"] == "urine":
            ages[row["batch"]].append(age[row["barcode"]])
    mean = sum(age.values()) / 41
    between = sum(len(held) * (sum(held) / len(held) - mean) ** 2 for held in ages.values())
    explained = 100 * between / sum((value - mean) ** 2 for value in age.values())
    report = {row.pop("factor"): row for row in plan["balance"]}
    assert report["Age"]["explained_percent"] == round(explained, 1) < 10
    assert report["Age"]["by_chance_percent"] == 25
    assert report["Outcome"]["widest_gap"] == 1
    assert report["Sex"]["explained_percent"] is report["Visit date"]["explained_percent"] is None
    assert (plan["smallest_batch"], plan["largest_batch"], len(ages)) == (3, 4, 11)


def test_the_page_refuses_a_wave_that_changed_since_its_preview(world):
    by, form = world.enrol().open_round().coordinator, {"qc_percent": 10}

    def commit_form():
        page = by.submit("randomize", world.round, **form).text
        seen = re.findall(r'name="fingerprint" value="(\w+)"', page)
        return {**form, "fingerprint": ["", *seen], "commit": ""}

    stale = commit_form()
    world.enrol(1, 0, first=50)
    refused = by.submit("randomize", world.round, **stale)
    assert "changed since its preview" in refused.text
    assert not Aliquot.objects.exists()
    assert by.submit("randomize", world.round, **commit_form()).status_code == 302
    assert len(world.tubes()) == 13


def test_the_same_people_get_another_layout_in_another_round(randomized):
    first = [barcode for _, barcode in randomized.tubes()]
    assert [barcode for _, barcode in randomized.open_round("Again").randomize().tubes()] != first


def test_a_wave_keeps_to_its_selection_and_leaves_out_who_withdrew(world):
    world.enrol(8, 8).open_round()
    round = Round.objects.get()
    chosen = Selection.objects.create(
        study=round.study, cohort=round.cohort, name="Matched", settings={}, report={}
    )
    for urine in Specimen.objects.filter(type="urine").order_by("barcode")[1:15]:
        chosen.selected.create(visit=urine.visit, specimen=urine, group="any")
    fresher = {"participant": "zzP005", "visit": "zzbaseline", "type": "urine", "freeze_thaws": 0}
    world.data_manager.post("specimens", body={**fresher, "barcode": "zzSu999"})
    Participant.objects.filter(code="zzP002").update(withdrawn_on="2024-01-01")
    plan = world.coordinator.post("randomize", world.round, body={"selection": "matched"})
    assert {row["reason"]: row["visits"] for row in plan["left_out"]} == {
        "Not in the selection": 2,
        "Consent withdrawn": 1,
    }
    assert {int(barcode[4:]) for _, barcode in world.tubes()} == set(range(3, 16))


def test_volume_is_reserved_alike_whoever_goes_to_the_qc_lab(world):
    world.enrol(7, 7).open_round()
    Specimen.objects.exclude(barcode="zzSb014").update(volume_ml=0.6)
    Specimen.objects.filter(barcode="zzSu001").update(volume_ml=0.59)
    body = {"volume_ml": 0.1, "replicates": 3}
    plan = world.coordinator.post("randomize", world.round, body=body)
    assert plan["left_out"] == [{"reason": "Too little urine left", "visits": 1}]
    assert plan["volume_unknown"] == 1
    reserved = Counter(
        round(ml, 9) for ml in Specimen.objects.values_list("reserved_ml", flat=True)
    )
    assert reserved == {0.6: 26, 0: 2}
    assert {row["volume_ml"] for row in sheet(world)} == {0.1}
    world.open_round("Next")
    assert "Too little blood and urine left: 12" in world.coordinator.refusal(
        "randomize", world.round, body=body
    )


@pytest.mark.usefixtures("committing")
@pytest.mark.parametrize("rounds", [1, 2])
def test_two_people_at_once_cannot_take_the_same_material(rounds, monkeypatch):
    world = World().enrol()
    ids = [world.open_round(f"Round {n}").round for n in range(rounds)]
    Specimen.objects.update(volume_ml=1.5 if rounds == 2 else None)
    both_have_read, read, answers = threading.Barrier(2), waves.eligibility.candidates, []

    def read_then_wait(*args):
        """Unless a lock holds the second person back, both see the material as free."""
        found = read(*args)
        with suppress(threading.BrokenBarrierError):
            both_have_read.wait(0.5)
        return found

    def randomize(pk):
        by, wanted = Member.objects.get(roles=["coordinator"]), NewWave(qc_percent=0, volume_ml=1)
        try:
            answers.append(waves.randomize(Round.objects.get(pk=pk), wanted, by=by).visits)
        except Refusal:
            answers.append(0)
        finally:
            connection.close()

    monkeypatch.setattr(waves.eligibility, "candidates", read_then_wait)
    threads = [threading.Thread(target=randomize, args=[pk]) for pk in (ids[0], ids[-1])]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert sorted(answers) == [0, 12]
    assert Inclusion.objects.count() == Aliquot.objects.count() == 12
    assert set(Specimen.objects.values_list("reserved_ml", flat=True)) == {1}


def test_queries_do_not_grow_with_the_wave(world):
    counts = []
    for first, people in [(1, 6), (100, 40)]:
        world.enrol(people, people, first=first).open_round(f"From {first}")
        with CaptureQueriesContext(connection) as queries:
            world.randomize(layout="chip_8", covariates=["age"])
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_sheet_warns_of_a_withdrawal_and_drops_a_replaced_code(randomized):
    Participant.objects.filter(code="zzP003").update(withdrawn_on="2024-01-01")
    code = next(code for code, barcode in randomized.tubes() if barcode == "zzSu004")
    Aliquot.objects.filter(code=code).update(is_retired=True)
    rows = sheet(randomized, lab="Main")
    assert {(row["barcode"], row["warning"]) for row in rows if row["warning"]} == {
        ("zzSb003", "Do not use"),
        ("zzSu003", "Do not use"),
    }
    manifest = randomized.lab.rows("manifest", randomized.round)
    where = [{(r["label"], r["batch"], r["place"]) for r in table} for table in (rows, manifest)]
    assert where[0] == where[1]
    assert len(rows) == 22
    assert code not in str(where)


def test_the_digest_covers_places_and_controls(randomized):
    round = Round.objects.get()
    digests = {key.digest(round)}
    Tube.objects.filter(place="A02").update(place="H12")
    digests.add(key.digest(round))
    Batch.objects.update(controls={})
    assert len(digests | {key.digest(round)}) == 3


@pytest.mark.parametrize(
    ("body", "cause"),
    [({"covariates": ["shoe"]}, '"shoe" is not one of'), ({"selection": "x"}, "no selection")],
)
def test_a_slip_in_the_settings_is_refused(world, body, cause):
    assert cause in world.enrol().open_round().coordinator.refusal(
        "randomize", world.round, body=body
    )
