import numpy as np
import pytest

from biomarker_science.stats.control_chart import control_chart

# Mean 100; the squared deviations sum to 19 x 100, so the SD is 10.
BASELINE = [100 + 9.746794 * sign for sign in (1, -1) * 10]


def test_limits_come_from_the_first_accepted_values_and_the_rules_flag_later_ones():
    later = [129, 100, 131, 121, 100, 79, 121, 78, 75]
    values = np.array([5, *BASELINE, *later])
    chart = control_chart(values, values != 5)
    assert (chart.mean, chart.sd, chart.baseline) == (pytest.approx(100), pytest.approx(10), 20)
    twice = "second in a row beyond 2 SD"
    assert chart.flags[21:] == ["", "", "beyond 3 SD", twice, "", "", "", "", twice]


@pytest.mark.parametrize("values", [[1, 2, 3, 4], [7] * 9])
def test_too_few_or_constant_values_give_no_limits(values):
    assert control_chart(np.array(values, float), np.ones(len(values), bool)) is None
