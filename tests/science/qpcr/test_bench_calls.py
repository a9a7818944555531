"""From wells to Cq values. Every expected number is worked out by hand from the wells given."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from biomarker_science.assay_kind import NEGATIVE_CONTROL, Control
from biomarker_science.qpcr import calls, panel, plates
from biomarker_science.qpcr.kind import QPCR
from biomarker_science.qpcr.names import key
from biomarker_science.qpcr.settings import SCORE, QpcrSettings
from biomarker_science.simulate import qpcr as sim

A, B = "hsa-miR-21-5p", "hsa-miR-21-3p"


def rules(**more):
    return QpcrSettings(**{"targets": [A, B], **more})


def read(rows, settings):
    """Rows of plate, sample, target and Cq values; one that ends in ! is omitted."""
    lines = ["Plate,Well,Sample,Target,Cq,Omit"]
    for plate, sample, target, *cells in rows:
        for cell in map(str, cells):
            well = f"{'ABCDEFGH'[len(lines) // 12]}{len(lines) % 12 + 1}"
            lines.append(f"{plate},{well},{sample},{target},{cell.rstrip('!')},{'!' in cell}")
    return QPCR.read("\n".join(lines).encode(), "t.csv", settings)


def call(run, settings):
    covered = QPCR.covers(run, [], settings)
    uses = [(run.readings["name"][at], "", t, at) for at, own in enumerate(covered) for t in own]
    uses = pd.DataFrame(uses, columns=["sample", "tube", "analyte", "reading"])
    return QPCR.call(run.arrays, uses, settings, None)


def called(rows, **more):
    return call(read(rows, rules(**more)), rules(**more)).set_index(["sample", "analyte"])


def test_spellings_of_one_mirna_meet_and_arms_never_do():
    same = ["hsa-miR-16-5p", "hsa-mir-16-5p", "miR-16-5p", " MIR16_5p", "hsa-miR\u201116-5p"]
    same += ["hsa-miR-16-5p-000391", "000391_hsa-miR-16-5p", "hsa-miR-16-5p-477860_mir"]
    assert len(set(map(key, same))) == 1
    apart = ["miR-16", "miR-16-5p", "miR-16-3p", "miR-16*", "miR-16#", "miR-16-1-3p", "mmu-miR-16"]
    apart += ["miR-161", "probe-123456", "probe-123457"]
    assert len(set(map(key, apart))) == len(apart)


def test_a_pasted_panel():
    pasted = QpcrSettings(targets=[f"{A}\t{B}", "miR-21-5p", "U6, RNU48", ""])
    assert pasted.targets == [A, B, "U6", "RNU48"]
    for wrong in ({"spike_ins": ["miR-21-3p"]}, {"references": ["U6"]}, {"targets": ["A414"]}):
        with pytest.raises(ValidationError):
            rules(**wrong)
    more = panel.extended(rules(), ["mir-21-5p", "miR-21", "cel-miR-39-3p"])
    assert more == {"targets": [A, B, "miR-21"], "spike_ins": ["cel-miR-39-3p"]}


@pytest.mark.parametrize(
    ("cells", "value", "status", "flags"),
    [
        ([24, 24.5], 24.25, "detected", ""),
        ([34.9], 34.9, "detected", ""),
        ([35], 35, "not_detected", ""),
        ([40, "Undetermined"], 35, "not_detected", ""),
        ([34, 40], 34, "detected", ""),
        ([33, 34, "Undetermined"], 33.5, "detected", ""),
        ([34, 40, 36], 35, "not_detected", ""),
        ([24, "30!"], 24, "detected", ""),
        ([34, "40!", "40!"], 34, "detected", ""),
        (["24!"], np.nan, "failed", ""),
        ([24.1, 25.1], 24.6, "detected", ""),
        ([24, 25.2], 24.6, "detected", calls.SPREAD),
    ],
)
def test_replicates(cells, value, status, flags):
    found = called([("P", "s", A, *cells), ("P", "s", B, 20)])
    row = found.loc["s", A]
    assert row["value"] == pytest.approx(value, nan_ok=True)
    assert (row["status"], row["flags"]) == (status, flags)
    assert row["qualifier"] == ">" * (status == "not_detected")
    score = found.loc["s", SCORE]
    assert score["value"] == 1 + (status == "detected")
    assert score["omitted_wells"] == sum("!" in str(cell) for cell in cells)


def test_the_detection_limit_is_a_setting():
    rows = [("P", "s", A, 37), ("P", "s", B, 40)]
    assert called(rows, detection_limit=40)["value"].tolist() == [1, 37, 40]
    assert called(rows).loc[("s", SCORE), "reason"] == calls.TOO_FEW


def test_a_no_template_control_answers_for_its_own_target_and_plate():
    levels = {"far": 27, "near": 27.1, "none": 40}
    rows = [("P", s, target, cq) for s, at in levels.items() for target, cq in ((A, at), (B, 31))]
    rows += [("P", "NTC", A, 32, 40), ("P", "NTC", B, 36, "20!")]
    rows += [("Q", "other", A, 31), ("Q", "other", B, 31)]
    found = called(rows)
    assert found.xs(A, level=1)[["status", "flags"]].to_numpy().tolist() == [
        ["detected", calls.NTC],
        ["failed", ""],
        ["not_detected", ""],
        ["detected", ""],
    ]
    assert set(found.xs(B, level=1)["value"]) == {31}
    assert set(found.xs(B, level=1)["flags"]) == {""}
    assert set(found.xs(SCORE, level=1)["status"]) == {"usable"}
    wells = plates.judged(read(rows, rules()), rules())
    assert wells.loc[wells["note"] != "", "sample"].tolist() == ["far", "near", "NTC"]


@pytest.mark.parametrize(
    ("plate", "cq", "status"), [("P", 25.1, "failed"), ("P", 25, "detected"), ("Q", 29, "detected")]
)
def test_a_control_that_only_the_sheet_names_costs_one_target_of_a_close_sample(plate, cq, status):
    rows = [("P", "tube 9", A, 30, 40), ("P", "tube 9", B, 35, "20!")]
    run = read([*rows, (plate, "s", A, cq), (plate, "s", B, 34)], rules())
    [findings] = QPCR.check_controls(
        run.arrays, [Control(0, NEGATIVE_CONTROL, (A, B))], rules(), None
    )
    assert [(f.found[:7], f.passed) for f in findings] == [("Cq 30.0", True), ("Not det", True)]
    found = call(replace(run, arrays=QPCR.with_negatives(run.arrays, [0])), rules())
    assert found["status"].tolist() == ["usable", status, "detected"]


@pytest.mark.parametrize(
    ("column", "word", "cq", "value", "flags"),
    [
        ("Amp Status", "No Amp", 12, 30, ""),
        ("NOAMP", "Y", 12, 30, ""),
        ("Amp Status", "Inconclusive", 31, 30.5, calls.DOUBTED),
        ("Flag", "Flagged", 31, 30.5, calls.DOUBTED),
        ("BADROX", "Y", 36, 30, ""),
        ("Flag", "Passed", 31, 30.5, ""),
        ("Flag", "Passed", 4, 17, f"{calls.SPREAD}; {calls.DOUBTED}"),
    ],
)
def test_a_well_that_did_not_amplify_has_no_cq_and_a_doubted_one_is_flagged(
    column, word, cq, value, flags
):
    table = f"Well,Sample,Target,Cq,{column}\nA1,s,{A},30,\nA2,s,{A},{cq},{word}\n"
    found = call(QPCR.read(table.encode(), "t.csv", rules()), rules()).set_index("analyte")
    assert found.loc[A, ["value", "flags"]].tolist() == [value, flags]


def test_spike_ins_are_checked_and_give_no_result():
    spiked = {"good": (22, 30), "late": (26, 30), "gone": (40, 30), "faint": (22, 40)}
    names = [A, B, "cel-miR-39", "UniSp5"]
    rows = [
        ("P", sample, name, cq)
        for sample, levels in spiked.items()
        for name, cq in zip(names, (25, 25, *levels), strict=True)
    ]
    limits = [{"name": "cel-mir-39", "low": 19, "high": 25}]
    found = called(rows, spike_ins=names[2:], spike_in_limits=limits)
    scores = found.xs(SCORE, level=1)
    assert scores["status"].tolist() == ["usable", "failed", "failed", "usable"]
    assert scores["flags"].tolist() == ["", "", "", calls.NO_SPIKE_IN]
    assert found.loc["late", "value"].isna().all()
    assert set(found.index.levels[1]) == {SCORE, A, B}


def test_a_target_outside_the_panel_is_named_and_one_that_is_lacking_is_waited_for():
    run = read([("P", "s", "miR-21-5p", 25), ("P", "s", "miR-21", 20)], rules())
    assert any(said.endswith("no result: miR-21.") for said in QPCR.remarks(run.summary))
    assert call(run, rules())["status"].tolist() == ["incomplete", "detected", "incomplete"]


def test_setting_a_target_aside_grades_the_sample_again():
    settings = rules(targets=["miR-23a-3p", "miR-451a"])
    run = read([("P", "s", "miR-23a-3p", 28), ("P", "s", "miR-451a", 20)], settings)
    before = call(run, settings)
    assert before["value"].tolist() == [2, 28, 20, 8]
    assert before["flags"][0] == "Haemolysed, by its miRNAs"
    aside = pd.DataFrame([{"sample": "s", "analyte": "miR-451a", "status": "failed"}])
    after = QPCR.regrade(before, aside, settings)
    assert after["status"].tolist() == ["usable", "detected", "failed", "unknown"]
    assert (after["value"][0], after["flags"][0]) == (1, calls.SOME_FAILED)


@pytest.mark.parametrize("cards", [False, True])
def test_simulated_exports_give_back_their_truth(cards):
    mirnas, rng = sim.panel(), np.random.default_rng(0)
    settings = QpcrSettings(**sim.settings(mirnas))
    sample = sim.plasma(mirnas, rng, red_cells=0.25)
    [(name, data)] = sim.exports([("s", sample)], mirnas, rng, cards=cards).items()
    found = call(QPCR.read(data, name, settings), settings).set_index("analyte")
    strong = {n: cq for n, cq in sample.true_cq(mirnas).items() if n in mirnas and cq < 30}
    assert found["value"][list(strong)].to_dict() == pytest.approx(strong, abs=0.3)
    assert found["status"]["hsa-miR-208a-3p"] == "not_detected"
    assert found["status"]["mir_difference"] == "haemolysed"


def test_plates_take_the_shape_that_holds_them():
    def shape(places):
        rows = plates.grid(places)
        return len(rows), len(rows[0][1])

    assert [shape(["H12"]), shape(["A13"]), shape([""] * 240)] == [(8, 12), (16, 24), (10, 24)]
    assert plates.grid(["B2", "B2"])[1][1][1] == [0, 1]


def test_a_cq_in_the_baseline_is_named():
    run = read([("P", "s", A, 1, "2!", 25), ("P", "s", B, 20, 21, 22)], rules())
    assert any(said.endswith(f"review: s {A} (Cq 1.0).") for said in QPCR.remarks(run.summary))
