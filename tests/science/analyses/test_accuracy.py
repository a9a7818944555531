import datetime

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.refusal import Refusal


def samples(**groups):
    """Each group's values, with how many samples have each."""
    rows = [(g, v) for g, values in groups.items() for v, n in values.items() for _ in range(n)]
    return pd.DataFrame(rows, columns=["outcome", "level"]).astype({"level": float})


# Counts that fit the published visual reading of the UBC Rapid urine test.
VISUAL = samples(cancer={1: 65, 0: 46}, healthy={1: 15, 0: 131}, benign={1: 6, 0: 26})


@pytest.fixture
def accuracy(analyse):
    defaults = {"marker": "level", "case": ["cancer"]}
    return lambda data, **values: analyse("accuracy", data, **defaults | values)


def picked(report, *names):
    return [report.summary[name] for name in names]


def test_the_published_urine_test(accuracy, table_of):
    report = accuracy(VISUAL, threshold=1)
    assert picked(report, "tp", "fn", "fp", "tn") == [65, 46, 21, 157]
    assert picked(report, "sensitivity", "specificity", "ppv", "npv") == pytest.approx(
        [0.585, 0.882, 0.756, 0.773], abs=1e-3
    )
    assert report.answer == (
        "level ≥ 1 has a sensitivity of 58.6% (95% CI 48.8% to 67.8%) and a specificity of "
        "88.2% (95% CI 82.5% to 92.5%) in 111 cases and 178 controls."
    )
    benign = table_of(report, "Positives by outcome").rows[0]
    assert benign == ["benign", "Control", 32, 32, 0, 26, 6, 6 / 32]


@pytest.mark.public_data
@pytest.mark.parametrize("interval", ["exact", "wilson"])
def test_intervals_match_r(accuracy, reference, interval):
    report = accuracy(VISUAL, threshold=1, interval=interval)
    for name in ("sensitivity", "specificity", "ppv", "npv"):
        r = reference["two_by_two"][name]
        assert picked(report, name, f"{name}_low", f"{name}_high") == pytest.approx(
            [r["x"] / r["n"], *r[interval]], abs=1e-6
        )


@pytest.mark.public_data
def test_auc_and_threshold_match_proc(accuracy, reference, public_data):
    asah = pd.read_csv(public_data / "data/cohorts/asah.csv")
    for marker, r in reference["roc_asah"]["auc_delong95"].items():
        report = accuracy(asah, marker=marker, case=["Poor"])
        assert picked(report, "auc_low", "auc", "auc_high") == pytest.approx(
            [r["low"], r["auc"], r["high"]], abs=1e-6
        )
    r = reference["roc_asah"]["s100b_youden_midpoint_threshold"]
    report = accuracy(asah, marker="s100b", case=["Poor"], threshold=r["threshold"])
    assert picked(report, *r) == pytest.approx(list(r.values()), abs=1e-6)


@pytest.mark.public_data
def test_repeated_draws_widen_the_interval_unasked(accuracy, public_data):
    psa = pd.read_csv(public_data / "data/cohorts/caret_psa_longitudinal.csv")
    report = accuracy(psa, marker="tpsa", outcome="d", case=["1"])
    assert picked(report, "auc", "participants") == pytest.approx([0.837475713, 141], abs=1e-6)
    # Taken as 683 people, these rows give 0.805 to 0.870.
    assert report.summary["auc_low"] < 0.79 < 0.885 < report.summary["auc_high"]


def test_no_threshold_is_ever_picked(accuracy):
    report = accuracy(VISUAL)
    assert picked(report, "threshold", "tp", "sensitivity") == [None] * 3
    assert "2×2 table" not in [table.title for table in report.tables]


def test_the_direction_is_as_declared(accuracy):
    report = accuracy(VISUAL, direction="lower", threshold=0)
    assert picked(report, "tp", "fp") == [46, 157]
    assert report.summary["auc"] == pytest.approx((46 / 111 + 21 / 178) / 2)
    assert any("under 0.5" in note for note in report.notes)


def test_indeterminate_results_are_counted_with_reasons(accuracy, table_of):
    table = samples(cancer={1: 6, 0: 2, None: 2}, healthy={1: 1, 0: 8, None: 1})
    table.loc[table.level.isna(), "level_reason"] = ["Too weak", None, "Too weak"]
    report = accuracy(table, threshold=1)
    assert table_of(report, "2×2").rows[2:] == [["Indeterminate", 2, 1, 3], ["Total", 10, 10, 20]]
    assert table_of(report, "Indeterminate").rows == [
        ["Too weak", 1, 1, 2],
        ["No reason recorded", 1, 0, 1],
    ]
    assert picked(report, "sensitivity", "specificity") == [6 / 8, 8 / 9]
    assert picked(report, "worst_sensitivity", "worst_specificity") == [0.6, 0.8]


def test_a_case_control_cohort_asks_for_the_prevalence(accuracy):
    data = Dataset(VISUAL, notes=("Simulated.",), case_control=True)
    report = accuracy(data, threshold=1)
    assert report.notes[0] == "Simulated."
    assert "38.4% was chosen by design. Predictive values need the prevalence" in report.notes[1]
    assert picked(report, "ppv", "npv", "worst_ppv", "mutual_information") == [None] * 4
    assert report.summary["sample_ppv"] == 65 / 86
    quoting = [t.title for t in report.tables if 65 / 86 in [c for row in t.rows for c in row]]
    assert quoting in ([], ["At other prevalences"])
    report = accuracy(data, threshold=1, prevalence=0.05)
    assert report.summary["ppv"] == pytest.approx(65 / 111 / (65 / 111 + 19 * 21 / 178))


def test_pending_and_unnamed_outcomes_are_counted_as_left_out(accuracy):
    table = pd.concat(
        [VISUAL, pd.DataFrame({"outcome": [None, "", "NA", "Pending"], "level": 1.0})]
    )
    data = Dataset(table, excluded={"consent withdrawn": 2})
    assert picked(accuracy(data), "controls", "left_out") == [178, 6]
    assert accuracy(data, control=["healthy"]).notes[-1] == (
        "38 rows left out: consent withdrawn (2); benign, neither case nor control (32); "
        "outcome pending (4)."
    )


def test_another_spelling_of_a_case_is_not_a_control(accuracy):
    table = {"outcome": ["Cancer", "cancer ", "CANCER", "healthy"], "level": [1.0, 2, 3, 0]}
    assert picked(accuracy(table), "cases", "controls") == [3, 1]


@pytest.mark.parametrize("slip", ["cancer.", "Cancer?", "cancr", "cnacer"])
def test_a_misspelt_case_does_not_become_a_control(accuracy, slip):
    table = {"outcome": ["cancer", slip, "no cancer"], "level": [1.0, 2, 0]}
    with pytest.raises(Refusal, match='looks like "cancer"'):
        accuracy(table)
    assert picked(accuracy(table, case=["cancer", slip]), "cases", "controls") == [2, 1]


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        (["collected>=1996-01-01"], 3),
        (["collected<1996-01-01"], 2),
        (["collected=1996-01-01"], 1),
        (["age>9", "age<=70"], 3),
        (["site=north|East"], 4),
        (["site!=North"], 3),
    ],
)
def test_filters(accuracy, where, kept):
    days = [(1995, 1, 2), (1995, 12, 31), (1996, 1, 1), (1996, 1, 2), (2001, 5, 5)]
    table = {
        "outcome": ["cancer", "healthy"] * 3,
        "level": np.arange(6.0),
        "collected": [*(datetime.date(*day) for day in days), None],
        "age": [9.0, 10, 50, 70, 100, None],
        "site": ["North", "North", "North", "East", "South", None],
    }
    assert picked(accuracy(table, where=where), "participants", "left_out") == [kept, 6 - kept]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"case": ["cancer", "cys"]}, 'No row has the outcome "cys". The outcomes are benign,'),
        ({"control": ["cancer"]}, "among the cases too"),
        ({"marker": "psa"}, 'marker: The table has no column "psa"'),
        ({"marker": "outcome"}, "This is the outcome column"),
        ({"participant": "who"}, 'participant: The table has no column "who"'),
        ({"where": ["level>5"]}, "No row passes"),
        ({"where": ["level>=1/2/96"]}, "a number .* or a date"),
        ({"where": ["outcome!=helthy"]}, "Check its spelling"),
        ({"where": ["outcome>3"]}, "This is not a number"),
        ({"where": ["level"]}, "A filter is"),
    ],
)
def test_refusals(accuracy, values, message):
    with pytest.raises(Refusal, match=message):
        accuracy(VISUAL, **values)


def test_a_declared_group_may_be_empty(accuracy):
    groups = pd.CategoricalDtype(["healthy", "benign", "cancer", "cis"])
    report = accuracy(VISUAL.astype({"outcome": groups}), case=["cancer", "cis"])
    assert picked(report, "cases", "controls") == [111, 178]


@pytest.mark.parametrize("prevalence", [None, 0.1])
@pytest.mark.parametrize(
    ("table", "missing", "why"),
    [
        (samples(cancer={1: 3, 0: 1}), "specificity", "No control has a result"),
        (samples(cancer={1: 3, 0: 1}), "ppv", "No control has a result"),
        (samples(cancer={None: 3}, healthy={0: 2}), "auc", "No case has a result"),
        (samples(cancer={None: 3}, healthy={None: 2}), "sensitivity", "No case has a result"),
        (samples(cancer={0: 3}, healthy={0: 2}), "ppv", "No result is positive"),
        (samples(cancer={2: 3}, healthy={1: 2}), "npv", "No result is negative"),
    ],
)
def test_what_cannot_be_computed_says_why(accuracy, table_of, table, missing, why, prevalence):
    report = accuracy(table, threshold=1, prevalence=prevalence)
    assert report.summary[missing] is None
    assert why in table_of(report, "Accuracy").note


def test_row_order_does_not_change_resampled_numbers(accuracy):
    table = VISUAL.assign(participant=[f"P{row // 3}" for row in range(len(VISUAL))])
    first = accuracy(table, threshold=1)
    assert accuracy(table.sample(frac=1, random_state=0), threshold=1) == first
    assert accuracy(table, threshold=1, seed=2).summary["auc_low"] != first.summary["auc_low"]


def test_the_pv_curve_doubles_back_and_is_dotted_where_one_false_positive_remains(accuracy):
    table = samples(
        cancer={0: 30, 10: 20, 30: 20, 70: 10, 100: 10, 160: 10},
        healthy={0: 60, 10: 30, 30: 9, 160: 1},
    )
    figure = go.Figure(accuracy(table).figures[0].plotly)  # Plotly checks every attribute
    (curve,) = figure.select_traces({"name": "PV-ROC: PPV, 1 − NPV", "mode": "markers"})
    assert curve.text == ("≥ 160", "≥ 100", "≥ 70", "≥ 30", "≥ 10")
    assert curve.y == pytest.approx([10 / 11, 20 / 21, 30 / 31, 50 / 60, 70 / 110])
    assert curve.x == pytest.approx([90 / 189, 80 / 179, 70 / 169, 50 / 140, 30 / 90])
    lines = figure.select_traces({"mode": "lines"})
    dotted, solid = (line for line in lines if line.line.color == curve.marker.color)
    assert (dotted.y, solid.y) == (curve.y[:4], curve.y[3:])
    assert dotted.line.dash
    assert not solid.line.dash
    assert "Prevalence 50.0%" in figure.layout.annotations[0].text


def test_a_continuous_marker_is_listed_at_thresholds_that_can_be_typed_back(accuracy, table_of):
    case = np.arange(5000) < 2000
    level = np.random.default_rng(0).lognormal(case * 1.0)
    report = accuracy({"outcome": np.where(case, "cancer", "healthy"), "level": level})
    rows = table_of(report, "Thresholds").display()
    assert 10 < len(rows) < 30
    for threshold, tp, *_ in rows:
        assert len(threshold) <= 4
        assert tp == f"{(level[case] >= float(threshold)).sum():,}"
    labels = {note["text"] for note in report.figures[0].plotly["layout"]["annotations"][1:]}
    assert len(labels) >= 7
    assert labels <= {row[0] for row in rows}
