"""Accuracy by time before diagnosis, and lead time."""

import io

import pandas as pd
import plotly.graph_objects as go
import pytest
from pydantic import ValidationError
from sklearn.metrics import roc_auc_score

from biomarker_science.analyses.from_file import read_dataset
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.refusal import Refusal

# A warns a year ahead, B lapses, C is positive only at diagnosis, D has no earlier visit.
VISITS = """participant,date,outcome,x,diagnosed
A,2019-01-01,clear,1,
A,2020-01-01,clear,5,
A,2020-07-01,,6,
A,2021-01-01,cancer,9,2021-01-01
A,2021-06-01,clear,7,
B,2019-01-01,clear,5,
B,2020-07-01,clear,1,
B,2021-01-01,cancer,8,2021-01-01
C,2020-07-01,clear,2,
C,2021-01-01,cancer,7,2021-01-01
D,2021-01-01,cancer,1,2021-01-01
E,2020-01-01,clear,1,
E,2021-01-01,clear,5,
F,2020-01-01,clear,2,
F,2021-01-01,clear,3,
"""
SETTINGS = {"marker": "x", "case": ["cancer"], "threshold": 4, "resamples": 200}
WINDOWS = [
    ["At diagnosis", 4, 4, 4, "Sensitivity", 3],
    ["Up to 12 months", 3, 4, 4, "Sensitivity", 2],
    ["Over 12 months", 2, 2, 4, "Sensitivity", 1],
]


@pytest.fixture
def visits():
    return pd.read_csv(io.StringIO(VISITS))


@pytest.fixture
def accuracy(analyse):
    return lambda table, **more: analyse("accuracy", table, **SETTINGS | more)


@pytest.fixture
def windows(table_of):
    return lambda report: [row[:6] for row in table_of(report, "Accuracy by time").rows[1::2]]


def test_earlier_visits_of_a_case_are_not_controls(visits, accuracy, table_of, windows):
    report = accuracy(visits, time_windows=["12"])
    assert windows(report) == WINDOWS
    note = table_of(report, "Accuracy by time").note
    assert "specificity is 75.0%" in note
    assert "taken after diagnosis (1)" in note
    assert any("5 samples from" in n and "2 false positives" in n for n in report.notes)
    for figure in report.figures:
        go.Figure(figure.plotly)


def test_lead_time(visits, accuracy, table_of):
    rows = [row[1:4] for row in table_of(accuracy(visits), "Lead time").rows]
    warned, lead, from_start, stayed, lasting, controls = rows
    assert [r[:2] for r in (warned, from_start, stayed, controls)] == [
        [2, 3],
        [1, 2],
        [1, 3],
        [1, 2],
    ]
    assert (lead[2], lasting[2]) == pytest.approx((18, 12), abs=0.05)


def test_the_three_sources_of_time_agree(visits, accuracy, windows):
    assert windows(accuracy(visits, diagnosis_date="diagnosed", time_windows=["12"])) == WINDOWS
    visits["t"] = [-24, -12, -6, 0, 5, -24, -6, 0, -6, 0, 0, -12, 0, -12, 0]
    more = {"time": "t", "time_sign": "negative", "time_unit": "months", "time_windows": ["12"]}
    assert windows(accuracy(visits, **more)) == WINDOWS


def test_a_file_may_write_its_dates_day_first(visits, accuracy, windows):
    for name in ("date", "diagnosed"):
        days = pd.to_datetime(visits[name]) + pd.Timedelta(days=14)
        visits[name] = days.dt.strftime("%d/%m/%Y")
    more = {"diagnosis_date": "diagnosed", "sample_date": "date", "time_windows": ["12"]}
    method = ANALYSES["accuracy"]
    content = visits.to_csv(index=False).encode()
    data = read_dataset(content, "visits.csv", method, method.settings(**SETTINGS, **more))
    assert windows(accuracy(data, **more)) == WINDOWS


def test_a_diagnosis_counts_though_its_visit_is_filtered_out(visits, accuracy, windows):
    report = accuracy(visits, where=["date<2020-12-31"], time_windows=["12"])
    assert [row[:4] for row in windows(report)] == [
        ["Up to 12 months", 3, 4, 2],
        ["Over 12 months", 2, 2, 2],
    ]


def test_a_date_of_diagnosis_makes_a_case_of_a_control(visits, accuracy, windows):
    visits.loc[visits.participant == "E", "diagnosed"] = "2021-03-01"
    report = accuracy(visits, diagnosis_date="diagnosed", time_windows=["12"])
    assert [row[2:4] for row in windows(report)] == [[4, 2], [5, 2], [3, 2]]


def test_no_section_without_earlier_visits(visits, accuracy):
    report = accuracy(visits[visits.date == "2021-01-01"])
    assert "Before diagnosis" not in {table.section for table in report.tables}
    undated = accuracy(visits.drop(columns="date"))
    assert any("control samples come from 3 participants" in note for note in undated.notes)


def test_refusals(visits, accuracy):
    for more, message in [
        ({"time": "t"}, "set this to negative"),
        ({"time": "t", "diagnosis_date": "diagnosed"}, "not both"),
        ({"diagnosis_date": "date"}, "Every control has a date"),
        ({"diagnosis_date": "outcome"}, "not a date"),
    ]:
        with pytest.raises(Refusal, match=message):
            accuracy(visits.assign(t=-1.0), **more)
    with pytest.raises(ValidationError, match="above 0"):
        accuracy(visits, time_windows=["soon"])


@pytest.mark.public_data
def test_caret_against_a_slow_version(public_data, analyse, table_of):
    table = pd.read_csv(public_data / "data/cohorts/caret_psa_longitudinal.csv")
    settings = {"marker": "tpsa", "outcome": "d", "case": ["1"], "threshold": 4, "resamples": 200}
    report = analyse("accuracy", table, time="t", time_sign="negative", **settings)
    areas = [row[6] for row in table_of(report, "Accuracy by time").rows[::2]]
    for area, (near, far) in zip(areas, [(0, 2), (2, 4), (4, 6), (6, 99)], strict=True):
        part = table[(table.d == 0) | (-table.t).between(near, far, inclusive="right")]
        assert area == pytest.approx(roc_auc_score(part.d, part.tpsa))
    leads = -table[(table.d == 1) & (table.tpsa >= 4)].groupby("id").t.min()
    warned, lead = table_of(report, "Lead time").rows[:2]
    assert warned[1:3] == [len(leads), 71]
    assert lead[3] == pytest.approx(leads.median(), rel=1e-3)
