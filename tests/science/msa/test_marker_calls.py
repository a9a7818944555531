import numpy as np
import pytest

from biomarker_science.msa.settings import MsaLabSettings
from biomarker_science.msa.words import Flag, Reason
from tests.science.msa.tables import call_locus, peak_rows

EVEN = {320: 2000, 332: 2000}


@pytest.mark.parametrize(
    ("blood", "urine", "status", "qualifier", "ratio"),
    [
        ((2000, 2000), (1000, 1000), "negative", "", 1),
        ((2000, 1000), (1000, 1000), "loh", "", 0.5),
        ((2000, 2000), (0, 3000), "loh", "<", 200 / 3000),
        ((2000, 2000), (1000, 199), "loh", ">", 5),
        ((2000, 2000), (999, 199), "non_evaluable", "", np.nan),
        ((2000, 2000), (150, 400), "non_evaluable", "", np.nan),
        ((1000, 2000), (110, 210), "non_evaluable", "", np.nan),
        ((1000, 3500), (150, 1000), "non_evaluable", "", np.nan),
        ((200, 200), (200, 200), "negative", "", 1),
        ((199, 400), (2000, 2000), "non_evaluable", "", np.nan),
        # On FGA's limits, 0.60 and 1.43, where floating point lands just outside.
        ((1100, 1000), (660, 1000), "negative", "", 0.6),
        ((700, 1000), (1001, 1000), "negative", "", 1.43),
        ((1000, 1000), (5999, 10_000), "loh", "", 0.5999),
        ((1000, 1000), (14_301, 10_000), "loh", "", 1.4301),
    ],
)
def test_heights_at_fga(blood, urine, status, qualifier, ratio):
    tubes = [{at: h for at, h in zip(EVEN, tube, strict=True) if h} for tube in (blood, urine)]
    result = call_locus("FGA", *tubes)
    assert (result.status, result.qualifier) == (status, qualifier)
    assert result.value == pytest.approx(ratio, nan_ok=True)
    assert (result.test_height_1, result.test_height_2) == urine


def test_a_bound_past_the_wrong_limit_is_no_loss():
    rules = {"min_balance": 0.05, "noise_fraction": 0.05}
    result = call_locus("FGA", {320: 500, 332: 5000}, {320: 100, 332: 1000}, rules=rules)
    assert result.reason == Reason.LOSS_UNPROVEN


CASES = {
    "stutter is no second allele": ("FGA", {316: 600, 320: 4000}, {320: 4000}, Reason.HOMOZYGOUS),
    "plus-A is no second allele": ("FGA", {319: 3500, 320: 4000}, {320: 4000}, Reason.HOMOZYGOUS),
    "a ladder is no second allele": (
        "D9S162",
        {124: 500, 126: 1100, 128: 2400, 130: 4000, 132: 300},
        {124: 600, 126: 1300, 128: 2900, 130: 4000},
        Reason.HOMOZYGOUS,
    ),
    "stutter taller than the other allele": (
        "D9S162",
        {118: 1000, 120: 2400, 122: 4000, 138: 1200, 140: 2000},
        {118: 500, 120: 1200, 122: 2000, 138: 600, 140: 1000},
        Reason.WITHIN,
    ),
    "the retained allele's stutter": ("FGA", EVEN, {328: 400, 332: 4000}, Reason.ALLELE_LOST),
    "sizes half a base away": ("FGA", EVEN, {320.5: 900, 331.5: 900}, Reason.WITHIN),
    "one size just further": ("FGA", EVEN, {320.4: 3000, 332.6: 3000}, Reason.SPLIT),
    "both sizes just further": ("FGA", EVEN, {320.7: 3000, 332.7: 3000}, Reason.ABSENT),
    "one allele split in urine": ("FGA", EVEN, {319: 900, 320: 1100, 332: 2000}, Reason.SPLIT),
    "both split alike": ("FGA", EVEN, {319: 900, 320: 999, 331: 900, 332: 999}, Reason.WITHIN),
    "TH01 9.3 lost beside 10": ("TH01", {202: 2000, 203: 1900}, {203: 3000}, Reason.ALLELE_LOST),
    "TH01 with plus-A": ("TH01", {202: 700, 203: 2000}, {202: 1900, 203: 2000}, Reason.HOMOZYGOUS),
    "a faint second allele": ("FGA", {320: 3000, 332: 150}, EVEN, Reason.HIDDEN_ALLELE),
    "an allele dropped by weak blood": ("FGA", {320: 400}, EVEN, Reason.HIDDEN_ALLELE),
    "a small second allele": ("FGA", {320: 3000, 332: 600}, EVEN, Reason.UNBALANCED),
    "three alleles": ("FGA", EVEN | {344: 1500}, EVEN, Reason.THREE_ALLELES),
    "no blood peaks": ("FGA", {}, EVEN, "No signal in blood"),
    "homozygous with a failed urine": ("FGA", {320: 3000}, {}, "No signal in urine"),
    "saturated blood": ("FGA", {320: 32_000, 332: 20_000}, EVEN, "Saturated in blood"),
    "a new allele": ("FGA", EVEN, EVEN | {344: 500}, Reason.NEW_ALLELE),
    "too small to be new": ("FGA", EVEN, EVEN | {344: 499}, Reason.WITHIN),
    "new beside a homozygote": ("FGA", {320: 3000}, EVEN, Reason.NEW_ALLELE),
    "new on a stutter": ("FGA", EVEN | {328: 150}, EVEN | {328: 1200}, Reason.NEW_ALLELE),
    "a spike in a failed urine": ("FGA", EVEN, {344: 300}, Reason.STRAY_PEAK),
    "labels": ("TH01", {"6": 900, "9.3": 900}, {"6": 400, "9.3": 1000}, Reason.OUTSIDE),
    "labels with stutter": ("FGA", {"21": 700, "22": 4000}, {"22": 900}, Reason.HOMOZYGOUS),
    "labels that are sizes": ("D9S162", {"128": 500, "130": 999}, {"130": 900}, Reason.HOMOZYGOUS),
    "an off-ladder label": ("FGA", {"21": 900}, {"21": 900, "OL": 900}, Reason.UNSIZED.of(1)),
    "sizes against labels": ("FGA", EVEN, {"21": 900, "24": 900}, Reason.UNSIZED.of(0)),
}


@pytest.mark.parametrize(("marker", "blood", "urine", "reason"), CASES.values(), ids=CASES)
def test_artefacts_and_doubts(marker, blood, urine, reason):
    assert call_locus(marker, blood, urine).reason == reason


@pytest.mark.parametrize(
    ("dye", "height", "status"),
    [("B", 9000, "negative"), ("B", 3000, "new_allele"), ("G", 9000, "new_allele")],
)
def test_pull_up_needs_a_far_taller_peak_in_another_dye(dye, height, status):
    source = peak_rows(1, "not in the panel", {344.1: height}, dye=dye)
    assert call_locus("FGA", EVEN, EVEN | {344: 800}, more=source, dye="G").status == status


def test_any_peak_under_a_clipped_one_may_be_pull_up():
    source = peak_rows(1, "", {344: 7000}, dye="B", off_scale=True)
    assert call_locus("FGA", EVEN, EVEN | {344: 1900}, more=source, dye="G").status == "negative"


def test_pull_up_can_raise_an_allele_but_not_lower_one():
    source = peak_rows(1, "", {320: 12_000}, dye="B")
    raised = call_locus("FGA", EVEN, {320: 1500, 332: 700}, more=source, dye="G")
    assert raised.reason == Reason.INFLATED
    lowered = call_locus("FGA", EVEN, {320: 700, 332: 1500}, more=source, dye="G")
    assert (lowered.status, lowered["flags"]) == ("loh", Flag.PULL_UP)


def test_flags_of_the_export():
    assert call_locus("FGA", EVEN, EVEN, off_scale=True).reason == "Flagged off-scale in urine"
    assert call_locus("FGA", EVEN, {320: 4000}, truncated=True).status == "non_evaluable"
    edited = call_locus("FGA", EVEN, EVEN, edited=True)
    assert (edited.status, edited["flags"]) == ("negative", Flag.EDITED)


def test_each_lab_has_its_own_ceiling():
    tall = {320: 8100, 332: 7000}
    assert call_locus("FGA", EVEN, tall).status == "negative"
    assert call_locus("FGA", EVEN, tall, lab=MsaLabSettings(ceiling=8000)).status == "non_evaluable"


def test_calls_flagged_for_review():
    adjacent = {126: 1400, 128: 3000, 130: 2000}
    assert call_locus("D9S162", adjacent, adjacent)["flags"] == Flag.ADJACENT
    assert call_locus("FGA", {320: 900, 324: 900}, {320: 900, 324: 900})["flags"] == ""
    new = call_locus("FGA", EVEN, EVEN | {344.2: 900})
    assert (new.positive, new["flags"], new.new_allele_size) == (True, Flag.NEW_ALLELE, 344.2)
