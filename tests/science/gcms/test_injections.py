import numpy as np
import pandas as pd
import pytest

from biomarker_science.gcms import injections as i
from biomarker_science.gcms.settings import GcmsSettings


def sample(minute, batch=1, area=100, second=400, signal=1000, minutes=14, blank=False):
    when = None if minute is None else pd.Timestamp("2025-03-03") + pd.Timedelta(minutes=minute)
    return {
        "is_blank": blank,
        "injected_at": when and when.isoformat(),
        "batch": np.nan if blank else batch,
        "position": np.nan,
        "minutes": minutes,
        "standard_area": area,
        "standard_second": second,
        "other_signal": signal,
    }


def blank(minute, signal):
    return sample(minute, area=7, second=390, signal=signal, blank=True)


RUNS = [
    (sample(0), []),
    (sample(20, area=160), [i.AREA_DRIFT]),
    (sample(40, signal=2000), []),
    (blank(60, 40), []),
    (blank(80, 30), [i.FOLLOWS_NO_SAMPLE]),
    (sample(100, second=407), [i.TIME_DRIFT]),
    (sample(120, area=90, signal=500), []),
    (blank(140, 40), [i.CARRY_OVER]),
    (sample(160, 2, area=np.nan, second=np.nan), [i.NO_STANDARD]),
    (sample(180, 2, minutes=9), [i.SHORT]),
    (blank(2000, 900), [i.FOLLOWS_NO_SAMPLE]),
    (blank(None, 900), [i.UNTIMED]),
]


@pytest.fixture(scope="module")
def tracked():
    return i.track(pd.DataFrame([run for run, _ in RUNS]).iloc[::-1], GcmsSettings())


def test_injections_are_put_in_order_and_judged(tracked):
    assert tracked["notes"].tolist() == [notes for _, notes in RUNS]
    assert tracked["carry_over"].dropna().to_dict() == {3: 2, 7: 8}
    assert tracked["before"].dropna().to_dict() == {3: 2, 7: 6}
    assert tracked["batch"].fillna(0).tolist() == [1] * 8 + [2] * 3 + [0]


def test_batch_totals_hold_no_single_run_s_value(tracked):
    first, second, _ = i.by_batch(tracked)
    assert (first["area_drift"], first["time_drift"], first["carry_over"]) == (10, 1.4, None)
    assert (first["samples"], first["blanks"], first["carry_over_beyond"]) == (5, 3, 1)
    assert (second["area_drift"], second["without_standard"], second["short"]) == (None, 1, 1)


def test_one_stamp_on_every_file_gives_no_order():
    runs = pd.DataFrame([sample(0), blank(0, 900), sample(0)]).assign(position=[2, np.nan, 1])
    tracked = i.track(runs, GcmsSettings())
    assert tracked.index.tolist() == [2, 0, 1]
    assert tracked["notes"].tolist() == [[], [], [i.UNTIMED]]
