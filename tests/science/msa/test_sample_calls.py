import pandas as pd
import pytest

from biomarker_science.msa.kind import MSA
from biomarker_science.msa.settings import MsaSettings
from biomarker_science.msa.words import Flag
from tests.science.msa.tables import LAB, PANEL, arrays_of, peak_rows, uses_of

EVEN = {200: 2000, 212: 2000}
LOCI = {
    "n": (EVEN, EVEN),
    "L": (EVEN, {200: 2000, 212: 500}),
    "h": ({200: 3000}, {200: 3000}),
    "-": (EVEN, {}),
    "+": (EVEN, EVEN | {224: 2000}),
    "X": (EVEN, {200: 2000, 224: 2000}),
    "S": (EVEN, {200: 32_000, 224: 32_000}),
}


def call_sample(pattern, readings=(0, 1)):
    rows = [
        row
        for name, letter in zip(PANEL, pattern.ljust(15, "-"), strict=True)
        for tube in (0, 1)
        for row in peak_rows(tube, name, LOCI[letter][tube])
    ]
    return MSA.call(arrays_of(rows), uses_of({"s": readings}, PANEL), MsaSettings(), LAB)


@pytest.mark.parametrize(
    ("pattern", "status", "count"),
    [
        ("nnnnhhhh", "negative", 0),
        ("nnnhhhhh", "indeterminate", None),
        ("Lhhhhhhh", "low", 1),
        ("LLLLLLL", "failed", None),
        ("L+nnnnnn", "low", 2),
        ("XXnnnnnn", "low", 2),
        ("LLLnnnnn", "medium", 3),
        ("LLLLnnnn", "medium", 4),
        ("LLLLLnnn", "high", 5),
        ("XXXLL+nn", "mismatch", None),
        ("XXX", "mismatch", None),
        ("XXSnnnnnn", "mismatch", None),
    ],
)
def test_grades(pattern, status, count):
    sample = call_sample(pattern).iloc[-1]
    assert (sample.analyte, sample.status) == ("loh_count", status)
    if count is None:
        assert pd.isna(sample.value)
        assert sample.positive is pd.NA
    else:
        assert (sample.value, sample.positive) == (count, count > 0)


def test_a_row_for_each_marker_and_the_counts():
    calls = call_sample("nL+h-")
    assert list(calls.analyte) == [*PANEL, "loh_count"]
    assert calls.positive.head().tolist() == [False, True, True, pd.NA, pd.NA]
    assert calls.iloc[-1][["called", "informative"]].tolist() == [4, 3]
    assert set(calls.status) <= set(MSA.statuses)


def test_no_marker_of_a_mismatched_pair_has_a_call():
    calls = call_sample("XXXLL+nn")
    assert calls.positive.isna().all()
    assert calls.value.isna().all()


def test_a_mixture_is_flagged():
    assert Flag.MIXTURE in call_sample("+++nnnnn").iloc[-1]["flags"]


@pytest.mark.parametrize(("readings", "tube"), [((0, None), "urine"), ((None, 1), "blood")])
def test_a_missing_tube_leaves_the_sample_incomplete(readings, tube):
    calls = call_sample("L" * 15, readings)
    assert calls.iloc[-1].status == "incomplete"
    assert set(calls.reason) == {f"No {tube} reading"}


def test_nothing_to_call():
    assert MSA.call(arrays_of([]), uses_of({}, []), MsaSettings(), LAB).empty
    calls = MSA.call(arrays_of([]), uses_of({"s": (0, 1)}, PANEL), MsaSettings(), LAB)
    assert calls.iloc[-1].status == "failed"


def test_reruns_are_never_chosen_silently():
    uses = pd.concat([uses_of({"s": (0, 1)}, ["FGA"]), uses_of({"s": (0, 2)}, ["FGA"])])
    with pytest.raises(ValueError, match="reruns"):
        MSA.call(arrays_of([]), uses, MsaSettings(), LAB)
