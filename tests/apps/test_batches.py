import csv
import io

import pyarrow as pa
import pytest

from apps.randomization.models import Aliquot, Round
from biomarker_science.formats.roles import roles
from biomarker_science.matching import Matcher
from biomarker_science.msa.covers import _mention
from tests.trace_world import GcmsWorld, SeldiWorld


def download(by, route, batch):
    return list(csv.DictReader(io.StringIO(by.get(route, batch).decode("utf-8-sig"))))


def first_batch(world):
    return world.lab.rows("batches", world.round)[0]["id"]


def test_the_map_shows_each_tube_where_the_manifest_puts_it(randomized):
    lab, batch = randomized.lab, first_batch(randomized)
    manifest = {row["place"]: row["label"] for row in lab.rows("manifest", randomized.round)}
    wells = {
        f"{row['Row']}{column:02d}": row[str(column)]
        for row in download(lab, "plate-map", batch)
        for column in range(1, 13)
        if row[str(column)]
    }
    assert {well: wells[well] for well in manifest} == manifest
    controls = sorted(wells[well] for well in wells.keys() - manifest.keys())
    assert controls == ["Negative control", "Positive control"]
    page = lab.page("batch", batch).text
    assert all(text in page for text in wells.values())
    assert lab.get("plate-map", batch, export="xlsx").startswith(b"PK")


@pytest.mark.parametrize(
    ("wave", "place", "copies"),
    [
        ({}, "Well", 1),
        ({"layout": "plate_384", "one_place": True}, "Well", 2),
        ({"layout": "sequence", "blank_every": 6}, "Injection", 1),
    ],
)
def test_an_upload_would_read_every_name_of_the_sample_list(world, wave, place, copies):
    world.enrol().open_round().randomize(**wave)
    manifest, round = world.lab.rows("manifest", world.round), Round.objects.get()
    multiplexes = round.assay_version.rules.multiplexes
    rows = download(world.lab, "sample-list", first_batch(world))
    assert len({(row["Run"], row[place]) for row in rows}) == len(rows)
    assert len({row["Run"] for row in rows}) == len(multiplexes) * copies > 1
    names = [row["Sample Name"] for row in rows]
    matcher, samples = Matcher({row["code"] for row in manifest}, round.tube_types), []
    for row, role in zip(rows, roles(pa.array(names), pa.array([""] * len(rows))), strict=True):
        match = matcher.match(row["Sample Name"], "", role)
        assert (match.role, match.cause) == (row["Sample Type"].lower().replace(" ", "_"), "")
        assert [m for m in multiplexes if _mention(m)(row["Sample Name"])] == [row["Multiplex"]]
        samples += [("-".join(target), row[place], row["Multiplex"]) for target in match.targets]
    assert sorted(samples) == sorted(
        (row["label"], row["place"], m) for row in manifest for m in multiplexes
    )


def test_a_replaced_code_leaves_its_places_empty(randomized):
    code, batch = randomized.tubes()[0][0], first_batch(randomized)
    Aliquot.objects.filter(code=code).update(is_retired=True)
    page = randomized.lab.page("batch", batch).text
    assert page.count("Replaced: leave empty") == 2
    assert code not in page + str(download(randomized.lab, "sample-list", batch))
    assert randomized.lab.rows("batches", randomized.round)[0]["codes"] == 11


def test_batches_are_for_their_own_bench_and_the_repository(randomized):
    world, batch = randomized, first_batch(randomized)
    for by, labs in [(world.lab, ["Main"]), (world.repository, ["Check", "Main"])]:
        assert [row["lab"] for row in by.rows("batches", world.round)] == labs
        assert by.get("batch", batch)["number"] == 1
    world.coordinator.get("batches", world.round, status=403)
    for by in (world.coordinator, world.other_lab):
        by.get("sample-list", batch, status=404)


def test_a_later_wave_starts_new_batches(randomized):
    randomized.enrol(5, 5, first=100).randomize(replicates=2)
    rows = randomized.lab.rows("batches", randomized.round)
    assert [(r["number"], r["wave"], r["codes"]) for r in rows] == [
        (1, 1, 12),
        (2, 2, 10),
        (3, 2, 10),
    ]


@pytest.mark.parametrize(("wave", "blanks"), [({}, 2), ({"blank_every": 0}, 0)])
def test_a_gcms_sequence_has_blanks_in_place_of_controls(db, wave, blanks):
    world = GcmsWorld().enrol(6, 6).open_round().randomize(qc_percent=0, **wave)
    names = [row["Sample Name"] for row in download(world.lab, "sample-list", first_batch(world))]
    assert (len(names), sum(name.startswith("Blank") for name in names)) == (12 + blanks, blanks)


def test_an_upload_would_know_the_reference_spot_of_a_chips_sample_list(db):
    world = SeldiWorld().enrol(7, 7).open_round().randomize(qc_percent=0)
    names = [row["Sample Name"] for row in download(world.lab, "sample-list", first_batch(world))]
    assert sorted(roles(pa.array(names), pa.array([""] * 8))) == ["reference"] + ["sample"] * 7
