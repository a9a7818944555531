import pytest

from apps.randomization import key
from apps.randomization.models import Aliquot, Round
from apps.specimens.models import Participant, Specimen


@pytest.fixture
def kits(world):
    """Six kits, as (code, barcode without its suffix), for people with no banked specimen."""
    world.enrol(3, 3).open_round()
    Specimen.objects.all().delete()
    world.coordinator.post("issue-kits", world.round, body={"count": 6})
    return [(code, barcode[:-2]) for code, barcode in world.tubes()]


def record(world, kit, person, tubes=(("B", "blood"), ("U", "urine"))):
    visit = {"participant": f"zzP00{person}", "visit": "zzbaseline"}
    rows = [{**visit, "type": kind, "barcode": f"{kit[1]}-{end}".lower()} for end, kind in tubes]
    world.data_manager.post("specimens", body=rows)


def claim(world, **query):
    return world.coordinator.post("claim-kits", world.round, **query)


def test_a_used_kit_ties_its_code_to_the_visit_and_a_second_is_a_replicate(world, kits):
    record(world, kits[0], 4)
    record(world, kits[3], 1)
    assert claim(world, dry_run=True) == claim(world) == {"claimed": 2, "unused": 4, "problems": []}
    record(world, kits[5], 1)
    assert [claim(world)["claimed"] for _ in range(2)] == [1, 0]
    assert Specimen.objects.filter(in_round=True).count() == 6
    for state in ("locked", "unblinded"):
        Round.objects.update(state=state)
    rows = world.statistician.rows("key", world.round)
    assert len(rows) == 6
    assert {(row["code"], row["participant"], row["replicate"]) for row in rows} == {
        (kits[0][0], "zzP004", 1),
        (kits[3][0], "zzP001", 1),
        (kits[5][0], "zzP001", 2),
    }


def test_a_kit_that_is_recorded_wrongly_stays_out_and_no_code_is_named(world, kits):
    record(world, kits[0], 1, [("B", "blood")])
    record(world, kits[1], 2, [("B", "urine"), ("U", "blood")])
    record(world, kits[2], 3, [("B", "blood")])
    record(world, kits[2], 4, [("U", "urine")])
    a_digit_short = kits[3][1][:-1]
    record(world, ("", a_digit_short), 5)
    answer = claim(world)
    problems = {row["barcode"][:-2].upper(): row["problem"] for row in answer["problems"]}
    assert len(problems) == 4
    assert "No kit has this barcode" in problems[a_digit_short]
    assert answer["claimed"] == 0
    for kit, cause in zip(
        kits, ["not recorded", "recorded as urine", "different visits"], strict=False
    ):
        assert cause in problems[kit[1]]
    page = world.coordinator.submit("claim-kits", world.round).text
    assert kits[0][1] in page
    assert not any(code in page for code, _ in kits)


def test_neither_bench_nor_repository_can_tell_which_kits_were_used(world, kits):
    def seen():
        bench = [
            by.get(route, world.round)
            for by in (world.lab, world.qc_reviewer)
            for route in ("round", "manifest", "batches")
        ]
        return bench, world.repository.rows("labels", world.round)

    before, digest = seen(), key.digest(Round.objects.get())
    record(world, kits[2], 1)
    assert claim(world)["claimed"] == 1
    assert seen() == before
    assert "KIT" not in str(before[0])
    assert key.digest(Round.objects.get()) != digest


def test_a_withdrawal_marks_the_kit_that_was_used(world, kits):
    record(world, kits[1], 2)
    Participant.objects.filter(code="zzP002").update(withdrawn_on="2024-01-01")
    rows = world.repository.rows("labels", world.round)
    assert {row["label"][:-2] for row in rows if row["warning"]} == {kits[1][0]}


def test_the_clinic_cannot_tell_that_a_kit_was_replaced(world, kits):
    record(world, kits[0], 1)
    before = claim(world, dry_run=True)
    Aliquot.objects.filter(code=kits[0][0]).update(is_retired=True)
    assert claim(world) == before == {"claimed": 1, "unused": 5, "problems": []}


def test_a_wave_does_not_take_a_kits_specimens(world, kits):
    record(world, kits[0], 1)
    assert "No blood or urine specimen: 6" in world.coordinator.refusal("randomize", world.round)
