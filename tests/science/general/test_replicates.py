import math

import pytest
from pydantic import ValidationError

from biomarker_science.assay_kind import NEGATIVE_CONTROL, POSITIVE_CONTROL, Control
from biomarker_science.general.calls import DISAGREE, LEFT_OUT, SPREAD, STRADDLE, combine
from biomarker_science.general.kind import GENERAL

AT_10, FALLING = {"threshold": 10}, {"threshold": 10, "direction": "lower"}
STRIP = {"type": "qualitative"}


def measured(cells, analyte):
    assay = GENERAL.settings(analytes=[{"name": "X", **analyte}])
    table = "code,X\n" + "".join(f"a,{cell}\n" for cell in cells.split())
    return GENERAL.read(table.encode(), "t.csv", assay).arrays, assay


@pytest.mark.parametrize(
    ("cells", "analyte", "shown", "status", "flags"),
    [
        ("10", AT_10, "10", "positive", []),
        ("10", FALLING, "10", "positive", []),
        ("10.1", FALLING, "10.1", "negative", []),
        ("7", {}, "7", "measured", []),
        ("<10", AT_10, "<10", "negative", []),
        ("<=10", AT_10, "<10", "indeterminate", []),
        ("<20", AT_10, "<20", "indeterminate", []),
        (">10", AT_10, ">10", "positive", []),
        (">5", AT_10, ">5", "indeterminate", []),
        ("<10", FALLING, "<10", "positive", []),
        (">10", FALLING, ">10", "negative", []),
        ("≥10", FALLING, ">10", "indeterminate", []),
        ("20 22", AT_10, "21", "positive", []),
        ("16 20 24", AT_10, "20", "positive", []),
        ("15 20 25", AT_10, "20", "positive", [SPREAD]),
        ("0.1 0.7", {"threshold": 0.4}, "0.4", "positive", [SPREAD, STRADDLE]),
        ("9.5 10.1", AT_10, "9.8", "negative", [STRADDLE]),
        ("<5 6", AT_10, "<5.5", "negative", []),
        ("0 0", AT_10, "0", "negative", []),
        ("<5 >300", AT_10, "nan", "failed", []),
        ("12 invalid", AT_10, "12", "positive", [LEFT_OUT]),
        ("invalid invalid", AT_10, "nan", "failed", []),
        ("pos", STRIP, "1", "positive", []),
        ("neg neg pos", STRIP, "0", "negative", [DISAGREE]),
        ("neg pos", STRIP, "nan", "indeterminate", [DISAGREE]),
        ("equivocal", STRIP, "nan", "indeterminate", []),
        ("pos invalid", STRIP, "1", "positive", [LEFT_OUT]),
    ],
)
def test_wells_make_a_result(cells, analyte, shown, status, flags):
    [result] = combine(*measured(cells, analyte)).to_dict("records")
    assert f"{result['qualifier']}{result['value']:g}" == shown
    assert (result["status"], result["flags"]) == (status, "; ".join(flags))
    assert result["positive"] == {"positive": True, "negative": False}.get(status)
    assert bool(result["reason"]) == (status in ("failed", "indeterminate"))


def test_the_cv_uses_the_sample_standard_deviation():
    assert combine(*measured("9 11", {})).cv_percent[0] == pytest.approx(10 * math.sqrt(2))


@pytest.mark.parametrize(
    ("cell", "analyte", "role", "passed"),
    [
        ("50", {"control_low": 40, "control_high": 60}, POSITIVE_CONTROL, True),
        ("61", {"control_low": 40, "control_high": 60}, POSITIVE_CONTROL, False),
        (">50", {"control_high": 60}, POSITIVE_CONTROL, False),
        ("9", AT_10, POSITIVE_CONTROL, False),
        ("<5", AT_10, NEGATIVE_CONTROL, True),
        ("0", FALLING, NEGATIVE_CONTROL, True),
        ("pos", STRIP, NEGATIVE_CONTROL, False),
        ("invalid", {}, POSITIVE_CONTROL, False),
    ],
)
def test_controls(cell, analyte, role, passed):
    arrays, assay = measured(cell, analyte)
    [[finding]] = GENERAL.check_controls(arrays, [Control(0, role, ("X",))], assay, None)
    assert finding.passed is passed


@pytest.mark.parametrize(
    "analytes",
    [
        [{"name": "Age"}],
        [{"name": "X"}, {"name": "x"}],
        [{"name": "X", **STRIP, **AT_10}],
        [{"name": "X", "lower_limit": 5, "upper_limit": 5}],
    ],
)
def test_settings_that_cannot_work_are_refused(analytes):
    with pytest.raises(ValidationError):
        GENERAL.settings(analytes=analytes)
