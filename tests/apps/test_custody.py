import csv
import io
import re
from datetime import date

import pytest
import segno
from django.db import DatabaseError, connection, transaction
from django.test.utils import CaptureQueriesContext

from apps.randomization.models import Aliquot, Batch, Qualification, Round, Tube
from apps.specimens.models import Participant, Specimen
from apps.studies.models import Lab, Study
from tests.core.drain import drain


def aliquot(world, **body):
    return world.repository.post("aliquoting", world.round, body={"volume_ml": 0.1, **body})


def ship(world, lab="Main", **body):
    return world.repository.post("shipments", world.round, body={"lab": lab, **body})


def labels_of(world, shipment):
    return [tube["label"] for tube in world.repository.get("shipment", shipment)["tubes"]]


def waiting(world):
    return {r["code"]: r["reason"] for r in world.repository.rows("replacements", world.round)}


def withdraw(barcode):
    Participant.objects.filter(code=f"zzP{barcode[-3:]}").update(withdrawn_on=date(2026, 1, 2))


def add_kits(world, tubes):
    world.coordinator.post("issue-kits", world.round, body={"count": tubes // 2})


@pytest.fixture
def shipped(randomized):
    aliquot(randomized)
    randomized.shipment = ship(randomized, carrier="Courier 17")["id"]
    randomized.labels = labels_of(randomized, randomized.shipment)
    return randomized


def test_volume_and_thaws_add_up_across_rounds_and_only_the_repository_sees_them(randomized):
    world, by = randomized, randomized.repository
    Specimen.objects.filter(type="urine").update(volume_ml=0.3, freeze_thaws=2)
    drawn = {barcode for _, barcode in world.tubes("Check")}
    before = world.data_manager.rows("specimens"), world.monitor.rows("audit")
    assert aliquot(world) == {"dry_run": False, "tubes": 36, "specimens": 24, "withheld": 0}
    assert aliquot(world)["tubes"] == 0
    assert (world.data_manager.rows("specimens"), world.monitor.rows("audit")) == before

    world.open_round("Second").randomize(qc_percent=0)
    refusal = by.refusal("aliquoting", world.round, body={"volume_ml": 0.2})
    assert set(re.findall(r"(zzS\w+): 0.1 mL left, 0.2 mL needed", refusal)) == drawn
    aliquot(world, type="urine")
    aliquot(world, type="blood", no_thaw=True)
    for row in by.rows("stock", world.round):
        left = 0 if row["barcode"] in drawn else 0.1
        expected = (left, 2, 4) if row["type"] == "urine" else (None, 1, None)
        assert (row["left_ml"], row["thaws_here"], row["thaws"]) == expected
    world.coordinator.get("stock", world.round, status=403)


def test_scanned_specimens_are_aliquoted_and_a_code_ships_only_whole(randomized):
    world, by = randomized, randomized.repository
    body = {"volume_ml": 1, "barcodes": ["zzSu001", "nonesuch"]}
    assert 'row 2 ("nonesuch")' in by.refusal("aliquoting", world.round, body=body)
    assert "volume_ml: Say how much" in by.refusal("aliquoting", world.round)
    by.post("aliquoting", world.round, body={"volume_ml": 1}, dry_run=True)
    assert "Nothing is ready" in by.refusal("shipments", world.round, body={"lab": "Main"})
    scans = ["ZZSU001", "zzSb001", "zzSu001", "zzSu002"]
    assert aliquot(world, lab="Main", barcodes=scans)["tubes"] == 3
    code = {barcode: code for code, barcode in world.tubes()}
    sent = ship(world)
    assert labels_of(world, sent["id"]) == [f"{code['zzSu001']}-{end}" for end in "BU"]
    assert sent["incomplete"] == [f"{code['zzSu002']}-U"]


def test_chosen_batches_ship_whole(randomized):
    world, by = randomized, randomized.repository
    main = Aliquot.objects.filter(lab__name="Main")
    first = main.first()
    for number, positions in [(101, (1, 4)), (102, (5, 12))]:
        batch = Batch.objects.create(
            round=first.round, wave=first.wave, lab=first.lab, number=number
        )
        main.filter(position__range=positions).update(batch=batch)
    aliquot(world, type="urine")
    body = {"lab": "Main", "batches": [101]}
    assert "not yet aliquoted" in by.refusal("shipments", world.round, body=body)
    aliquot(world)
    assert b"Batch 102" in by.page("ship", world.round).content
    sent = ship(world, batches=[101])
    assert labels_of(world, sent["id"])[1::2] == [f"{code}-U" for code, _ in world.tubes()[:4]]
    assert "no such batch waiting" in by.refusal("shipments", world.round, body=body)
    rest = ship(world)
    assert (rest["number"], rest["codes"]) == (2, 8)


def test_labels_are_in_packing_order_and_hold_only_label_and_type(randomized):
    Tube.objects.update(place="")
    page = randomized.repository.page("print-labels", randomized.round, lab="Main").text
    found = re.findall(r'class="tube-label">.*?<path[^>]* d="(.*?)"/></svg>(.*)', page)
    expected = [
        [f"{code}-{kind[0].upper()}", kind]
        for code, _ in randomized.tubes()
        for kind in ("blood", "urine")
    ]
    assert [re.sub("<.*?>", " ", text).split() for _, text in found] == expected
    for (path, _), (label, _) in zip(found, expected, strict=True):
        assert path in segno.make_qr(label, error="q").svg_inline()
    assert "zzS" not in page


def test_each_side_sees_its_share_of_a_shipment(shipped):
    world = shipped
    world.lab.post("receive", world.shipment, body={"thawed": world.labels[:1]})
    content = world.lab.get("shipment-file", world.shipment).decode("utf-8-sig")
    assert [row["label"] for row in csv.DictReader(io.StringIO(content))] == world.labels
    assert "zzS" not in content + world.repository.page("shipment", world.shipment).text
    [totals] = world.coordinator.rows("shipments", world.round)
    del totals["shipped_at"]
    counts = {"tubes": 24, "received": 0, "thawed": 1, "damaged": 0, "missing": 0, "unrecorded": 23}
    assert totals == {"lab": "Main", "number": 1, **counts}
    assert world.other_lab.rows("shipments", world.round) == []
    for stranger in (world.coordinator, world.other_lab):
        stranger.get("shipment", world.shipment, status=404)
        stranger.post("receive", world.shipment, status=404)
    both = world.join("both", roles=["lab", "qc_reviewer"], lab="Check")
    both.post("receive", world.shipment, status=403)


def test_receipt_is_safe_to_repeat_and_a_missing_tube_can_turn_up(shipped):
    world, labels = shipped, shipped.labels

    def receive(**body):
        return world.lab.post("receive", world.shipment, body=body)["changed"]

    elsewhere = f"{world.tubes('Check')[0][0]}-U"
    body = {"received": [labels[0], elsewhere, "NONESUCH"], "missing": labels[:1]}
    refusal = world.lab.refusal("receive", world.shipment, body=body)
    assert f'rows 2 ("{elsewhere}"), 3 ("NONESUCH"): This is not in this shipment' in refusal
    assert "also listed as received" in refusal
    body = {"missing": [labels[0].lower(), labels[2]], "thawed": [labels[3]], "rest": "received"}
    assert [receive(**body), receive(**body), receive(rest="received")] == [24, 0, 0]
    first, second = labels[0][:-2], labels[2][:-2]
    assert waiting(world) == {first: "A tube is missing.", second: "A tube is missing."}
    assert Tube.objects.filter(received_at__isnull=False).count() == 22
    assert receive(received=[labels[0], labels[2]]) == 2
    assert waiting(world) == {second: "A tube arrived thawed."}

    why = {"codes": [second], "reason": "zzStable at room temperature"}
    world.repository.post("decline-replacement", world.round, body=why)
    assert (receive(thawed=[labels[3]]), waiting(world)) == (0, {})
    assert "zzStable" not in world.lab.page("shipment", world.shipment).text


def test_the_center_receives_in_an_open_round(world):
    aliquot(world.enrol(1, 1).open_round(open=True).randomize(qc_percent=0))
    receipt = world.data_manager.post("receive", ship(world)["id"], body={"rest": "received"})
    assert receipt["changed"] == 4


def test_a_thousand_kit_tubes_take_the_queries_of_ten_and_one_form(randomized):
    world, counts = randomized, []
    aliquot(world)
    ship(world)
    for size in (10, 1000):
        add_kits(world, size)
        with CaptureQueriesContext(connection) as queries:
            assert aliquot(world, volume_ml=None)["tubes"] == size
            shipment = ship(world)["id"]
            labels = labels_of(world, shipment)
            page = world.lab.page("receive", shipment).text
            lists = {"received": "\n".join(labels[5:]), "damaged": "\n".join(labels[:5])}
            assert world.lab.submit("receive", shipment, **lists).status_code == 302
            assert f"Recorded {size:,} tubes." in world.lab.page("shipment", shipment).text
        # A long insert also has Postgres sample its table.
        counts.append(sum(not query["sql"].startswith("ANALYZE") for query in queries))
        assert len(re.findall(r"<(?:input|select|textarea)[^>]* name=", page)) < 10
    assert counts[0] == counts[1]
    assert Tube.objects.filter(state="received").count() == 1000
    done = world.repository.post("replace", world.round, body={"codes": list(waiting(world))})
    assert len(done["replacements"]) == 6
    fresh = world.repository.rows("tubes", world.round)[-12:]
    assert {(row["barcode"][:3], row["status"]) for row in fresh} == {("KIT", "planned")}


def test_a_replacement_is_the_same_material_under_a_new_code_with_a_history(shipped):
    world, by = shipped, shipped.repository
    old, barcode = world.tubes()[0]
    assert "not waiting" in by.refusal("replace", world.round, body={"codes": [old]})
    world.lab.post("receive", world.shipment, body={"missing": [f"{old}-U"]})
    [pair] = by.post("replace", world.round, body={"codes": [old]})["replacements"]
    assert "not waiting" in by.refusal("replace", world.round, body={"codes": [old]})
    new = Aliquot.objects.get(code=pair["new"])
    assert (new.lab.name, new.position, new.batch) == ("Main", 13, None)
    assert world.tubes()[-1] == (new.code, barcode)
    assert aliquot(world, volume_ml=None)["tubes"] == 2
    second = ship(world)["id"]
    assert labels_of(world, second) == [f"{new.code}-B", f"{new.code}-U"]
    assert old not in world.lab.page("shipment", second).text
    late = world.lab.post("receive", world.shipment, body={"received": [f"{old}-U"]})
    assert late["retired"] == [f"{old}-U"]

    retired = Aliquot.objects.get(code=old, is_retired=True).pk
    history = by.rows("custody", retired)
    assert [(row["by"].split("@")[0], row["event"]) for row in history] == [
        *[("repository", "aliquoted")] * 2,
        *[("repository", "shipped")] * 2,
        ("lab", "missing"),
        ("repository", "retired"),
        ("lab", "received"),
    ]
    world.coordinator.get("custody", retired, status=404)
    assert old not in str(world.monitor.rows("audit"))
    for state in ("locked", "unblinded"):
        Round.objects.update(state=state)
    assert world.monitor.rows("custody", retired) == history
    world.lab.get("custody", retired, status=403)
    assert "can no longer change" in by.refusal("shipments", world.round, body={"lab": "Check"})
    erase = "DELETE FROM randomization_custodyevent"
    with pytest.raises(DatabaseError, match="Cannot update or delete"), transaction.atomic():
        connection.cursor().execute(erase)


def test_a_code_with_a_call_or_one_on_its_way_is_not_replaced(shipped):
    world, by = shipped, shipped.repository
    code = world.tubes()[0][0]
    world.lab.post("receive", world.shipment, body={"thawed": [f"{code}-U"]})
    upload = world.upload(world.export(only=slice(2)))
    world.lab.post("confirm-upload", upload)
    assert "being called" in by.refusal("replace", world.round, body={"codes": [code]})
    drain()
    assert "already has a call" in by.refusal("replace", world.round, body={"codes": [code]})
    assert waiting(world) == {}


def test_a_lost_tube_stays_behind_and_an_empty_specimen_gives_no_other(randomized):
    world, by = randomized, randomized.repository
    code, barcode = world.tubes()[0]
    Specimen.objects.filter(barcode=barcode).update(volume_ml=0.1)
    aliquot(world, lab="Main")
    loss = {"labels": [f"{code}-U"], "note": "zzDropped"}
    assert [by.post("report-lost", world.round, body=loss)["changed"] for _ in "12"] == [1, 0]
    assert waiting(world) == {code: "The repository reported a tube lost."}
    assert ship(world)["codes"] == 11
    assert "Nothing is left" in by.refusal("replace", world.round, body={"codes": [code]})


def test_withdrawn_specimens_go_nowhere_and_are_listed_to_pull(randomized):
    world, by = randomized, randomized.repository
    (early_code, early), (late_code, late) = world.tubes("Check")[:2]
    withdraw(early)
    body = {"volume_ml": 1, "barcodes": [early]}
    assert "Consent is withdrawn" in by.refusal("aliquoting", world.round, body=body)
    assert early_code not in by.page("print-labels", world.round).text
    assert aliquot(world)["withheld"] == 4
    main = ship(world)
    withdraw(late)
    check = ship(world, "Check")
    assert (main["codes"], check["codes"]) == (11, 4)
    assert check["withheld"] == [f"{late_code}-B", f"{late_code}-U"]
    totals = {row["lab"]: row["tubes"] for row in world.coordinator.rows("shipments", world.round)}
    assert totals == {"Main": 22, "Check": 8}

    at_main = next(code for code, barcode in world.tubes() if barcode == late)
    world.lab.post("receive", main["id"], body={"damaged": [f"{at_main}-U"]})
    assert "Consent is withdrawn" in by.refusal("replace", world.round, body={"codes": [at_main]})
    listed = {row.pop("barcode"): row for row in by.rows("to-pull")}
    assert len(listed) == 4
    assert listed[late] == {
        "tubes_here": [f"{late_code}-U"],
        "tubes_shipped": [f"{at_main}-U (Main)"],
        "done": False,
        "done_at": None,
    }
    Round.objects.update(state="locked")
    pulled = {"barcodes": [late]}
    assert [by.post("mark-pulled", body=pulled)["changed"] for _ in "12"] == [1, 0]
    assert [row["barcode"] for row in by.rows("to-pull", done="true")] == [late]
    assert late_code not in str(world.monitor.rows("audit"))


def test_a_study_can_require_a_pass_on_this_assay_before_shipping(randomized):
    world, study_round = randomized, randomized.round
    Study.objects.update(require_qualification=True)
    aliquot(world.open_round("Known", pass_mark=90).randomize())
    assert ship(world)["codes"] == 12
    world.coordinator.post("assays", body={"name": "Other", "kind": "msa"})
    known, other = world.round, world.open_round("Other", assay="Other", pass_mark=90).round
    for round, lab, passed in [
        (known, "Main", True),
        (known, "Check", False),
        (other, "Check", True),
    ]:
        counts = {"samples": 12, "concordant": 12 * passed, "passed": passed}
        Qualification.objects.create(round_id=round, lab=Lab.objects.get(name=lab), **counts)
    world.round = study_round
    aliquot(world)
    assert ship(world)["codes"] == 12
    refusal = world.repository.refusal("shipments", world.round, body={"lab": "Check"})
    assert "Check has not qualified for MSA" in refusal
