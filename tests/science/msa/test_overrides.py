import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biomarker_science.msa.overrides import regrade
from biomarker_science.msa.settings import MsaSettings
from biomarker_science.msa.words import Flag
from tests.science.msa.tables import PANEL, call_locus
from tests.science.msa.test_sample_calls import call_sample

STATUS = {"n": "negative", "L": "loh", "h": "non_informative", "-": "non_evaluable"}
RULES = MsaSettings()


def overridden(results, **statuses):
    rows = [("s", marker, status) for marker, status in statuses.items()]
    return regrade(results, pd.DataFrame(rows, columns=["sample", "analyte", "status"]), RULES)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.text("nnLh-", min_size=15, max_size=15),
    st.dictionaries(st.integers(0, 14), st.sampled_from("nLh-"), max_size=6),
)
def test_a_sample_is_graded_as_if_its_peaks_had_said_so(pattern, changes):
    said = {list(PANEL)[at]: STATUS[letter] for at, letter in changes.items()}
    found = overridden(call_sample(pattern), **said)
    truth = call_sample("".join(changes.get(at, letter) for at, letter in enumerate(pattern)))
    pd.testing.assert_frame_equal(found[["status", "positive"]], truth[["status", "positive"]])
    score = ["value", "reason", "called", "informative"]
    pd.testing.assert_frame_equal(found[score].tail(1), truth[score].tail(1))


def test_a_marker_without_a_call_loses_its_ratio_and_the_sample_says_what_it_was():
    automatic = call_sample("+Lnnnnnnnn")
    found = overridden(automatic, D4S243="negative", FGA="non_evaluable")
    assert found["value"].iloc[0] == 1
    assert pd.isna(found["value"].iloc[1])
    assert found["flags"].iloc[-1] == "Regraded after an override (automatically LOH-low)"
    assert automatic["status"].iloc[-1] == "low"


@pytest.mark.parametrize(("pattern", "readings"), [("XXXnnnnnn-", (0, 1)), ("n" * 15, (0, None))])
def test_no_override_gives_a_call_to_two_people_or_to_one_tube(pattern, readings):
    automatic = call_sample(pattern, readings)
    pd.testing.assert_frame_equal(overridden(automatic, **dict.fromkeys(PANEL, "loh")), automatic)


# FGA's limits are 0.60 and 1.43, so 5% reaches 0.57 to 0.63 and 1.3585 to 1.5015.
@pytest.mark.parametrize(
    ("height", "near"),
    [
        (569, False),
        (570, True),
        (630, True),
        (631, False),
        (1358, False),
        (1501, True),
        (1502, False),
    ],
)
def test_borderline(height, near):
    found = call_locus("FGA", {300: 1000, 312: 1000}, {300: height, 312: 1000})
    assert found["flags"] == (Flag.BORDERLINE if near else "")
