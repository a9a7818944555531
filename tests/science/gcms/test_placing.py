import numpy as np
import pytest

from biomarker_science.gcms import alignment, features
from biomarker_science.gcms.settings import Alignment
from biomarker_science.traces import Trace

TIMES = np.arange(1000.0)
PEAKS = np.array([90, 160, 205, 310, 395, 440, 570, 625, 740, 860])


def run(late=0.0, heights=1.0, peaks=PEAKS):
    shapes = np.exp(-0.5 * ((TIMES[:, None] - peaks - late) / 2) ** 2)
    return Trace(TIMES, 0.01 + (shapes * heights).sum(axis=1))


@pytest.fixture(scope="module")
def state():
    rigid = Alignment(shortest_segment=200, longest_segment=200, least_slack=1, most_slack=1)
    return alignment.fit([run(late) for late in (-0.5, 0, 0.5)], rigid)


@pytest.mark.parametrize("late", [-30, 9, 30])
def test_a_later_round_beyond_the_frozen_slack_is_brought_into_line(state, late):
    heights = np.linspace(0.5, 2, len(PEAKS))
    [row] = alignment.apply(state, [run(late, heights)])
    assert row[PEAKS] == pytest.approx(heights + 0.01, rel=0.02)
    assert alignment.own_time(state, run(late), 395) == pytest.approx(395 + late, abs=0.5)


def test_a_huge_peak_of_its_own_does_not_move_a_run(state):
    odd = run(heights=np.r_[np.ones(len(PEAKS)), 500], peaks=np.r_[PEAKS, 330])
    [row] = alignment.apply(state, [odd])
    assert row[PEAKS] == pytest.approx(1.01, rel=0.15)


def test_a_run_that_stays_out_of_line_has_no_features(state):
    scattered = run(np.array([20, 20, 20, -35, 40, -20, 30, -40, 12, -12]))
    assert np.isnan(alignment.apply(state, [scattered])).all()
    for traces in ([scattered], [scattered, run(), run(9)]):
        assert "NaN" not in "".join(
            p.model_dump_json() for p in features.STEP.explain(state, traces)
        )
