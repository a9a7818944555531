"""Controls written by hand, against the sizes that the paper's Table 6 gives for K562."""

import numpy as np
import pytest
from pydantic import ValidationError

from biomarker_science.acceptance import Check, completed, judge
from biomarker_science.assay_kind import NEGATIVE_CONTROL, POSITIVE_CONTROL, Control, Finding
from biomarker_science.msa.controls import HEIGHT, SIZE
from biomarker_science.msa.kind import MSA
from biomarker_science.msa.settings import Marker, MsaLabSettings, MsaSettings
from biomarker_science.simulate.msa import genemapper_export, simulate_pairs

TABLE_6 = {
    **{"D4S243": (169,), "FGA": (328,), "D9S747": (185,), "D17S654": (216,), "D9S162": (143,)},
    **{"D17S695": (185, 200), "MBP": (207, 215), "MBPA": (119,), "D21S1245": (236, 255)},
    **{"D16S310": (155, 160), "D20S48": (261,), "TH01": (198,), "D9S171": (126,)},
    **{"D16S476": (187, 209), "IFN-A": ()},
}
PANEL, LAB = MsaSettings(), MsaLabSettings()
GROUPS = {"a": "MP1", "b": "MP1", "c": "MP2"}


def check(text, analyte, role=POSITIVE_CONTROL, settings=PANEL):
    arrays = MSA.read(text.encode(), "x.txt").arrays
    [[finding]] = MSA.check_controls(arrays, [Control(0, role, (analyte,))], settings, LAB)
    return finding


def finding(marker, *peaks, **options):
    cells = [cell for peak in (*peaks, *[("", "")] * (3 - len(peaks))) for cell in peak]
    header = "Sample Name,Marker," + ",".join(f"Size {n},Height {n}" for n in (1, 2, 3))
    return check(f"{header}\nc,{marker},{','.join(map(str, cells))}\n", marker, **options)


def test_the_default_control_is_table_6():
    assert {marker.name: marker.expected_sizes for marker in PANEL.markers} == TABLE_6


@pytest.mark.parametrize(
    ("marker", "peaks", "passed"),
    [
        ("FGA", [(328, 200)], True),
        ("FGA", [(328, 199)], False),
        ("FGA", [(328, 29_999)], True),
        ("FGA", [(328, 30_000)], False),
        ("FGA", [(329.5, 3000)], True),
        ("FGA", [(326.4, 3000)], False),
        ("FGA", [], False),
        ("FGA", [(328, 300), (332, 4000)], False),  # only stutter lies at the size
        ("D17S695", [(185, 3000), (200, 2500)], True),
        ("D17S695", [(185, 3000)], False),
        ("IFN-A", [], True),
        ("IFN-A", [(140, 199)], True),
        ("IFN-A", [(140, 200)], False),
    ],
)
def test_a_positive_control_shows_its_sizes_between_floor_and_ceiling(marker, peaks, passed):
    assert finding(marker, *peaks).passed is passed


def test_under_a_wide_tolerance_each_size_still_needs_its_own_peak():
    wide = MsaSettings(control_tolerance=4)
    assert finding("D16S310", (152, 3000), (157, 3000), settings=wide).passed
    assert finding("D16S310", (157.5, 3000), settings=wide).passed is False


def test_a_finding_says_what_was_expected_and_found_and_charts_a_drift():
    found = finding("FGA", (327, 200), (331.04, 3100))
    assert found.expected == "328 ± 1.5 bp, 200 to 30,000 RFU"
    assert (found.found, found.passed) == ("331.0 bp at 3,100 RFU", False)
    assert found.values == {HEIGHT: 3100, SIZE: 331.04}
    assert finding("FGA").values == {HEIGHT: 0}


@pytest.mark.parametrize(("height", "passed"), [(199, True), (200, False)])
def test_a_negative_control_is_blank(height, passed):
    assert finding("FGA", (310, height), role=NEGATIVE_CONTROL).passed is passed


def test_a_size_standard_and_primer_dimer_are_no_contamination():
    table = "Dye/Sample Peak\tSample File Name\tSize\tHeight\n"
    table += "O,1\tc\t320\t900\nG,1\tc\t45\t5000\n"
    assert check(table, "FGA", NEGATIVE_CONTROL).passed
    assert check(table + "G,2\tc\t320\t900\n", "FGA", NEGATIVE_CONTROL).passed is False


def test_a_panel_without_sizes_still_needs_signal():
    marker = Marker(name="FGA", lower=0.6, upper=1.4, repeat_length=4)
    own = MsaSettings(markers=[marker], min_called=1, min_informative=1, mismatch_markers=1)
    assert finding("FGA", (250, 900), settings=own).passed
    assert finding("FGA", (250, 90), settings=own).passed is False


@pytest.mark.parametrize(("label", "passed"), [("328", True), ("320", False), ("22", None)])
def test_without_sizes_only_a_label_that_is_a_size_can_be_judged(label, passed):
    table = f"Sample Name,Marker,Allele 1,Height 1\nc,FGA,{label},900\n"
    assert check(table, "FGA").passed is passed


def test_sizes_may_be_written_in_several_ways():
    def read(written):
        return Marker(name="X", lower=0.5, upper=2, repeat_length=4, control_sizes=written)

    assert [read(w).control_sizes for w in ("200, 185", "185 and 200", 169, "No product")] == [
        *("185/200", "185/200", "169", "none")
    ]
    for wrong in ("169,5", "185200", "big"):
        with pytest.raises(ValidationError):
            read(wrong)


def control(role, analytes, passed=True, **more):
    findings = [Finding(analyte, "", "", passed, {}) for analyte in analytes]
    return Check("f", 1, "c", "", Control(0, role, tuple(analytes)), findings=findings, **more)


GOOD = [control(POSITIVE_CONTROL, "ab"), control(NEGATIVE_CONTROL, "ab")]


@pytest.mark.parametrize(
    ("checks", "needed", "verdict"),
    [
        (GOOD, "ab", "passed"),
        (GOOD[:1], "ab", "unproven"),
        (GOOD, "abc", "unproven"),
        ([*GOOD, control(POSITIVE_CONTROL, "c", False)], "ab", "passed"),
        ([*GOOD, control(POSITIVE_CONTROL, "b", False)], "a", "failed"),
        ([control(NEGATIVE_CONTROL, "ab", False)], "ab", "failed"),
        ([*GOOD, control(POSITIVE_CONTROL, "ab", False, set_aside=True)], "ab", "unproven"),
        ([*GOOD, control(POSITIVE_CONTROL, "ab", None)], "ab", "unproven"),
        ([control(POSITIVE_CONTROL, "c", False)], "", "failed"),
    ],
)
def test_a_run_is_judged_on_the_multiplexes_that_it_has_samples_in(checks, needed, verdict):
    assert judge(checks, [], set(needed), GROUPS).verdict == verdict


def test_a_control_answers_for_a_marker_that_the_export_left_out():
    [whole] = completed([control(POSITIVE_CONTROL, "a")], {"a", "b", "c"}, GROUPS)
    assert whole.control.analytes == ("a", "b")


def simulated(pairs, **options):
    rng = np.random.default_rng(5)
    samples = [(f"S{n}", pair) for n, pair in enumerate(simulate_pairs([True] * pairs, rng))]
    run = MSA.read(genemapper_export(samples, rng, run_name="r", **options), "x.txt")
    covered = MSA.covers(run, [""] * len(run.readings), PANEL)
    controls = [
        Control(at, role, covered[at])
        for at, role in enumerate(run.readings["role"])
        if role.endswith("control")
    ]
    found = MSA.check_controls(run.arrays, controls, PANEL, LAB)
    return [(c.role, f) for c, findings in zip(controls, found, strict=True) for f in findings]


def test_simulated_controls_vary_and_pass():
    found = simulated(280)
    assert len(found) == 20 * 2 * 15
    assert all(f.passed for _, f in found)
    heights = [f.values[HEIGHT] for _, f in found if f.analyte == "FGA" and f.values]
    assert 0.1 < np.std(heights) / np.mean(heights) < 0.5


@pytest.mark.parametrize(
    ("fault", "failing"),
    [("weak", POSITIVE_CONTROL), ("shifted", POSITIVE_CONTROL), ("contaminated", NEGATIVE_CONTROL)],
)
def test_simulated_controls_fail_on_request(fault, failing):
    assert {role for role, f in simulated(1, control_fault=fault) if not f.passed} == {failing}
