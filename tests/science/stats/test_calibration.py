import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.calibration import _sigmoid_calibration

from biomarker_science.stats.calibration import calibration, platt

RISK = np.array([5, 10, 20, 25, 30, 40, 50, 55, 60, 70, 80, 85, 90, 95, 99]) / 100
CASE = np.array([0, 0, 1, 0, 0, 0, 1, 0, 1, 0, 1, 1, 0, 1, 1]) == 1


def test_intercept_and_slope_match_r():
    """glm(y ~ 1, offset = qlogis(p)) and glm(y ~ qlogis(p)), with confint.default."""
    found = calibration(RISK, CASE)
    for estimate, expected in [
        (found.intercept, (-0.4936380758, -1.7898530475, 0.8025768958)),
        (found.slope, (0.6648491525, -0.1097544287, 1.439452734)),
        (found.slope_intercept, (-0.3801416949, -1.5808877839, 0.820604394)),
    ]:
        assert (estimate.value, estimate.low, estimate.high) == pytest.approx(expected, abs=1e-6)
    assert found.brier.value == pytest.approx(0.20284)


@pytest.mark.public_data
def test_debernardi_second_cohort_against_r(public_data):
    table = pd.read_csv(public_data / "data/cohorts/debernardi2020_urine_pdac.csv")
    table = table[table["patient_cohort"] == "Cohort2"]
    logs = np.log(table[["creatinine", "LYVE1", "REG1B", "TFF1"]])
    odds = logs @ [-0.7933123464, 0.4650533519, 0.488040667, 0.03228762292]
    risk = expit(-6.301958205 + 0.058380732 * table["age"] + odds).to_numpy()
    found = calibration(risk, (table["diagnosis"] == 3).to_numpy())
    ours = [e.value for e in (found.brier, found.intercept, found.slope_intercept, found.slope)]
    assert ours == pytest.approx([0.1005205739, -1.359397716, -1.397774112, 1.08314695], abs=1e-6)


def test_platt_matches_scikit_learn():
    slope, intercept = _sigmoid_calibration(RISK, CASE.astype(int))
    assert platt(RISK, CASE) == pytest.approx((-intercept, -slope), abs=1e-4)


def test_what_cannot_be_computed_says_why():
    assert "do not overlap" in calibration(RISK, RISK > 0.5).slope.why
    assert "same risk" in calibration(np.full(15, 0.3), CASE).slope.why
    one_class = calibration(RISK, np.zeros(15, bool))
    assert (one_class.intercept.value, bool(one_class.intercept.why)) == (None, True)
    certain = calibration(np.array([0.0, 0, 0, 1, 1, 1]), np.array([0, 0, 1, 0, 1, 1]) == 1)
    assert certain.slope.value == pytest.approx(np.log(2) / np.log(999))
    far_out = calibration(np.array([1e-200, 1e-100, 1e-90, 1e-30]), np.array([0, 1, 0, 1]) == 1)
    assert far_out.intercept.value > 100


def test_groups_hold_ten_or_more_and_keep_ties_together():
    risk = np.repeat([0.1, 0.2, 0.5, 0.9], [7, 7, 12, 3])
    groups = calibration(risk, np.arange(29) % 2 == 0).groups
    assert [group.observed.total for group in groups] == [14, 15]
