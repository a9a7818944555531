import json
from dataclasses import replace

import pytest

from tests.world import World

pytestmark = pytest.mark.django_db
NOT_ON_SHOW = ("zzP0", "zzS", "zzcancer", "zzhealthy", "zzbaseline")


@pytest.fixture
def swapped():
    """Every sample is split, and the QC lab swaps a case with a control. Gives their codes."""
    world = World().enrol()
    limits = world.coordinator.get("assay", world.assay)["latest"]["settings"]["markers"]
    wide = [marker | {"lower": 0.5, "upper": 2} for marker in limits]
    world.coordinator.patch("assay", world.assay, body={"markers": wide})
    world.open_round().randomize(qc_percent=100)
    case, control = "zzSu001", "zzSu012"
    world.truth[case] = replace(world.truth[case], tumour_fraction=0.85)
    world.confirm(world.upload(world.export()))
    world.truth[case], world.truth[control] = world.truth[control], world.truth[case]
    world.confirm(world.upload(world.export("Check", seed=1), by=world.other_lab), world.other_lab)
    main, check = ({tube: code for code, tube in world.tubes(lab)} for lab in ("Main", "Check"))
    return world, {(main[tube], check[tube]) for tube in (case, control)}


def codes(pair):
    return tuple(tube["code"] for tube in pair["aliquots"])


def test_the_reviewer_finds_a_swap_and_nobody_else_who_is_blind_does(swapped):
    world, planted = swapped
    found = world.qc_reviewer.get("discordant-pairs", world.round)
    assert found["compared"] == 12
    assert planted <= {codes(pair) for pair in found["pairs"] if pair["overall"]}
    assert not any(mark in json.dumps(found) for mark in NOT_ON_SHOW)
    pair = next(pair for pair in found["pairs"] if codes(pair) in planted)
    assert "genotype" in {difference["kind"] for difference in pair["differences"]}
    sides = [s for p in found["pairs"] for d in p["differences"] for s in d["results"]]
    ratios = [side for side in sides if side["distance"] is not None]
    assert ratios
    for side in ratios:
        assert side["cutoff"] == (0.5 if side["value"] < 1 else 2)
        assert side["relative_distance"] == pytest.approx(side["value"] / side["cutoff"] - 1)

    first = pair["aliquots"][0]["id"]
    assert world.qc_reviewer.get("discordant-pair", first)["pairs"] == [pair]
    page = world.qc_reviewer.page("discordant-pair", first).text
    assert page.count("data-figure=") == 2 * (len(pair["differences"]) - 1)
    assert "the cut-off of" in world.qc_reviewer.page("discordant-pairs", world.round).text
    to_do = json.dumps(world.qc_reviewer.get("to-do"))
    assert f"results disagree: {sum(p['overall'] for p in found['pairs'])}." in to_do

    both = world.join("both", roles=["lab", "qc_reviewer"], lab="Main")
    for person in (world.lab, both, world.statistician, world.repository):
        person.get("discordant-pairs", world.round, status=403)
        assert person.page("discordant-pair", first).status_code in (403, 404)
        assert "iscordant" not in json.dumps(person.get("to-do"))
        assert "iscordant" not in person.page("round", world.round).text

    loci = world.qc_reviewer.get("agreement", world.round)["report"]["summary"]
    kinds = [d["kind"] for p in found["pairs"] for d in p["differences"]]
    assert loci["homozygous_in_one"] == kinds.count("genotype")
    assert loci["homozygous_in_both"] > 0
    assert world.qc_reviewer.get("agreement", world.round)["report"]["summary"] == loci

    world.lock().unblind()
    assert world.monitor.get("discordant-pairs", world.round) == found
    both.get("discordant-pairs", world.round, status=403)


def elisa(name, values, **analyte):
    """`values` gives each lab's result for the samples in turn."""
    world = World(name).enrol()
    assay = world.coordinator.post("assays", body={"name": "ELISA", "kind": "general"})["id"]
    world.coordinator.patch("assay", assay, body={"analytes": [{"name": "NMP22", **analyte}]})
    world.open_round(assay="ELISA").randomize(qc_percent=100)
    assert world.qc_reviewer.get("discordant-pairs", world.round)["compared"] == 0
    for lab, by, results in zip(
        ("Main", "Check"), (world.lab, world.other_lab), values, strict=True
    ):
        sheet = sorted(
            world.repository.rows("labels", world.round, lab=lab), key=lambda row: row["barcode"]
        )
        lines = [f"{row['label']},NMP22,{v}" for row, v in zip(sheet, results, strict=True)]
        world.confirm(world.upload("\n".join(["code,analyte,value", *lines]), "t.csv", by), by)
    return world


MAIN = ["<5", "<5", 6, 8, 9.5, 20, 30, 40, 50, 60, 70, "invalid"]
CHECK = ["<5", 15, 6.5, 8.5, 10.5, 21, 29, 42, 51, 90, 72, 12]


def test_numbers_are_compared_and_the_blind_center_learns_only_how_many_are_close():
    world = elisa("one", (MAIN, CHECK))
    summary = world.qc_reviewer.get("agreement", world.round)["report"]["summary"]
    assert [summary[n] for n in ("numbers_compared", "with_a_bound", "no_result")] == [9, 2, 1]
    assert summary["mean_difference"] == pytest.approx(37 / 9)
    pairs = world.qc_reviewer.get("discordant-pairs", world.round)["pairs"]
    apart = {tuple(side["value"] for side in p["differences"][0]["results"]) for p in pairs}
    assert apart == {(5, 15), (60, 90)}

    blind = world.statistician.get("agreement", world.round)
    assert "agreed on 9 of the 11 samples" in blind["report"]["answer"]
    # Other numbers and no bounds, but as many close.
    other = elisa("two", ([900] * 11 + ["invalid"], [901] * 9 + [7, 8, 9]))
    assert other.statistician.get("agreement", other.round) == blind

    world.lock().unblind()
    revealed = world.statistician.get("agreement", world.round)["report"]["summary"]
    assert revealed["ccc"] == pytest.approx(summary["ccc"])


def test_with_a_threshold_both_calls_and_numbers_are_compared():
    world = elisa("one", (MAIN, CHECK), threshold=10)
    summary = world.qc_reviewer.get("agreement", world.round)["report"]["summary"]
    assert (summary["agreement"], summary["numbers_compared"]) == (9 / 11, 9)
    pairs = world.qc_reviewer.get("discordant-pairs", world.round)["pairs"]
    distances = {tuple(s["distance"] for s in p["differences"][0]["results"]) for p in pairs}
    assert distances == {(None, 5), (-0.5, 0.5)}
    page = world.qc_reviewer.page("discordant-pair", pairs[0]["aliquots"][0]["id"])
    assert page.text.count("data-figure=") == 2
    blind = world.statistician.get("agreement", world.round)["report"]
    assert set(blind["summary"]) == {
        "pairs",
        "compared",
        *(f"agreement{e}" for e in ("", "_min", "_max")),
    }
    assert (blind["figures"], blind["artifacts"]) == ([], {})
