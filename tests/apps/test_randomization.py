from collections import Counter

import pytest

from tests.world import CASE, CONTROL


def test_a_tenth_of_each_site_and_outcome_also_goes_to_the_qc_lab_under_other_codes(world):
    world.enrol(60, 40, pending=20).open_round()
    plan = world.coordinator.post("randomize", world.round)
    assert plan["labs"] == [
        {"lab": "Main", "codes": 120, "batches": 3},
        {"lab": "Check", "codes": 12, "batches": 1},
    ]
    site = {row["participant"]: row["site"] for row in world.data_manager.rows("participants")}
    stratum = {
        f"zzSu{row['participant'][3:]}": (site[row["participant"]], row["outcome"])
        for row in world.data_manager.rows("visits")
    }
    main, check = world.tubes("Main"), world.tubes("Check")
    assert Counter(stratum[barcode] for _, barcode in check) == {
        (name, outcome): count
        for name in ("zzNorth", "zzSouth")
        for outcome, count in [(CASE, 3), (CONTROL, 2), ("pending", 1)]
    }
    assert len({code for code, _ in main + check}) == 132
    order = [barcode for _, barcode in main]
    assert sorted(order) == sorted(stratum) != order


def test_both_tubes_of_a_code_come_from_one_visit_and_match_the_manifest(randomized):
    sheet = randomized.repository.rows("labels", randomized.round, lab="Main")
    source = {row["label"]: row["barcode"] for row in sheet}
    manifest = randomized.lab.rows("manifest", randomized.round)
    assert sorted(row["label"] for row in manifest) == sorted(source)
    for code in {row["code"] for row in manifest}:
        assert source[f"{code}-B"].replace("zzSb", "zzSu") == source[f"{code}-U"]


def test_a_preview_issues_nothing_and_counts_what_it_leaves_out(world):
    by = world.enrol().open_round().data_manager
    by.call("delete", "specimen", by.rows("specimens", barcode="zzSb001")[0]["id"], status=204)
    plan = world.coordinator.post("randomize", world.round, dry_run=True)
    assert (plan["visits"], plan["left_out"]) == (
        11,
        [{"reason": "No blood specimen", "visits": 1}],
    )
    assert world.tubes() == []


def test_a_later_wave_takes_only_new_visits_and_continues_the_run_order(randomized):
    assert "No visit" in randomized.coordinator.refusal("randomize", randomized.round)
    randomized.enrol(5, 5, first=100).randomize()
    manifest = randomized.lab.rows("manifest", randomized.round, wave=2)
    assert sorted({row["position"] for row in manifest}) == list(range(13, 23))


@pytest.mark.parametrize(
    ("people", "cause"),
    [((6, 4), f"{CONTROL} has 4"), ((6, 6, 1), "pending has 1"), ((9, 0), "cases and controls")],
)
def test_a_wave_that_would_give_someone_away_is_refused_unless_the_round_is_open(
    world, people, cause
):
    world.enrol(*people).open_round()
    assert cause in world.coordinator.refusal("randomize", world.round)
    world.open_round("Second", open=True).randomize()
    assert len(world.tubes()) == sum(people)


def test_a_misspelt_filter_is_refused(world):
    world.enrol().open_round()
    assert '"North" is not one of' in world.coordinator.refusal(
        "randomize", world.round, body={"sites": ["North"]}
    )


def test_a_round_keeps_its_assay_version(randomized):
    revised = randomized.coordinator.patch("assay", randomized.assay, body={"min_height": 150})
    assert (revised["latest"]["number"], len(revised["latest"]["settings"]["markers"])) == (2, 15)
    assert randomized.lab.get("round", randomized.round)["round"]["assay_version"] == 1
