"""Chosen thresholds, comparisons, bounds and clinical use, through the whole accuracy analysis."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from sklearn.metrics import mutual_info_score

from biomarker_science.analyses.accuracy.plot import Scene, ss_pv_roc
from biomarker_science.analyses.from_file import read_dataset
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.refusal import Refusal
from biomarker_science.stats import roc
from biomarker_science.stats.estimate import Estimate


def urine_study():
    """Made-up levels with the counts of the UBC Rapid study: at 10, by eye, and from 70 up."""
    cancer = {3: 30, 7: 19, 11: 3, 20: 30, 70: 8, 100: 7, 130: 6, 160: 8}
    healthy = {3: 120, 7: 38, 11: 2, 20: 17, 200: 1}
    parts = []
    for outcome, levels, seen in (("cancer", cancer, 65), ("healthy", healthy, 21)):
        level = np.repeat(list(levels), list(levels.values()))[::-1].astype(float)
        visual = np.where(np.arange(len(level)) < seen, "pos", "neg")
        parts.append(pd.DataFrame({"outcome": outcome, "level": level, "visual": visual}))
    return pd.concat(parts, ignore_index=True)


@pytest.fixture
def accuracy(analyse):
    defaults = {"marker": "level", "case": ["cancer"], "resamples": 200}
    return lambda data, **values: analyse("accuracy", data, **defaults | values)


@pytest.fixture
def from_text(accuracy):
    def run(text, **values):
        settings = ANALYSES["accuracy"].settings(marker="level", case=["cancer"])
        data = read_dataset(text.encode(), "t.csv", ANALYSES["accuracy"], settings)
        return accuracy(data, **values)

    return run


def figure(report, title):
    return go.Figure(next(f.plotly for f in report.figures if f.title == title))


@pytest.mark.public_data
def test_paired_tests_partial_auc_and_youden_match_proc(accuracy, reference, public_data):
    asah, r = pd.read_csv(public_data / "data/cohorts/asah.csv"), reference["roc_asah"]
    for pair, expected in r["paired_delong"].items():
        first, second = pair.split("_")
        found = accuracy(asah, marker=first, compare=[second], case=["Poor"]).artifacts["markers"]
        assert {name: found[second][name] for name in expected} == pytest.approx(expected, abs=1e-6)
    summary = accuracy(asah, marker="s100b", case=["Poor"]).summary
    partial = r["s100b_partial_auc_specificity_0.8_to_1"]
    assert summary["partial_auc"] == pytest.approx(partial, abs=1e-6)
    for name in ("threshold", "sensitivity", "specificity"):
        expected = r["s100b_youden_midpoint_threshold"][name]
        assert summary[f"youden_{name}"] == pytest.approx(expected, abs=1e-6)
    assert summary["youden_corrected_sensitivity"] < summary["youden_sensitivity"]


def test_the_published_counts_and_the_falling_ppv(accuracy, table_of):
    report = accuracy(urine_study(), threshold=10, test=["visual"])
    assert [report.summary[cell] for cell in ("tp", "fn", "fp", "tn")] == [62, 49, 20, 158]
    assert [report.summary[name] for name in ("sensitivity", "specificity", "ppv", "npv")] == (
        pytest.approx([0.558, 0.888, 0.756, 0.763], abs=1e-3)
    )
    assert report.summary["lr_positive"] == pytest.approx(62 / 111 / (20 / 178))
    assert report.summary["lr_negative"] == pytest.approx(49 / 111 / (158 / 178))

    ss, pv, _ = figure(report, "SS/PV-ROC plot").select_traces({"name": "visual, nearest to 9"})
    assert (*ss.x, *ss.y) == pytest.approx((1 - 0.882, 0.585), abs=1e-3)
    assert (*pv.x, *pv.y) == pytest.approx((0.227, 0.756), abs=1e-3)

    counts = {row[0]: row for row in table_of(report, "Thresholds").rows}
    values = {row[0]: row[7] for row in table_of(report, "Likelihood ratios").rows}
    high = [70, 100, 130, 160]
    assert [values[t] for t in high] == pytest.approx([29 / 30, 21 / 22, 14 / 15, 8 / 9])
    assert [(counts[t][2], counts[t][-1]) for t in high] == [(1, "few")] * 4
    assert counts[20][-1] == ""
    for drawn in report.figures:
        go.Figure(drawn.plotly)  # Plotly checks every attribute


@pytest.mark.parametrize("sign", [1, -1])
def test_a_planted_equivalent_threshold_is_found(accuracy, sign):
    rng = np.random.default_rng(3)
    case = np.arange(1500) < 600
    level = rng.lognormal(1.8 + case)
    seen = level * rng.lognormal(0, 0.1, len(case)) >= 12.5
    table = {"outcome": np.where(case, "cancer", "no"), "level": sign * level, "eye": seen * 1.0}
    direction = "higher" if sign > 0 else "lower"
    found = accuracy(table, test=["eye"], direction=direction).artifacts["tests"]["eye"]
    assert found["threshold"] == pytest.approx(sign * 12.5, abs=0.5)
    assert found["threshold_low"] < sign * 12.5 < found["threshold_high"]
    assert found["threshold_high"] - found["threshold_low"] < 1.5


def test_cytologys_middle_grades_need_a_decision(accuracy, table_of):
    grades = ["positive", "Suspicious", "atypical", "negative", "negative", "invalid", None]
    table = {
        "outcome": ["cancer"] * 7 + ["healthy"] * 3,
        "level": [5.0] * 7 + [1, 1, 5],
        "cytology": [*grades, "atypical", "negative", "negative"],
    }
    with pytest.raises(Refusal, match="cytology holds Suspicious and atypical"):
        accuracy(table, test=["cytology"])
    with pytest.raises(Refusal, match='has the value "suspcious"'):
        accuracy(table, test=["cytology"], test_positive=["suspcious"])
    report = accuracy(table, threshold=2, test=["cytology"], test_positive=["suspicious"])
    cases, controls = table_of(report, "Calls compared").rows
    assert cases[2:8] + cases[-1:] == pytest.approx([5, 3, 0, 1, 0.4, 0.6, 0.25])
    assert controls[2:5] == [3, 0, 1]
    assert "Left out for lacking this result or level: 2." in table_of(report, "cytology").note


def test_copies_of_each_visit_add_no_evidence(accuracy):
    rng = np.random.default_rng(5)
    table = urine_study().assign(participant=range(289))
    table["level"] += rng.normal(0, 3, 289).round(1)
    table["other"] = -np.log(table.level.clip(lower=1)) + rng.normal(0, 1, 289)
    values = {"threshold": 10, "test": ["visual"], "compare": ["other"], "opposite": ["other"]}
    once, copied = (
        accuracy(table.loc[table.index.repeat(n)], resamples=1000, **values) for n in (1, 4)
    )
    for name in ("partial_auc_low", "youden_corrected_sensitivity_low", "lr_negative_high"):
        assert copied.summary[name] == pytest.approx(once.summary[name], rel=0.04)
    z = [report.artifacts["markers"]["other"]["z"] for report in (once, copied)]
    assert z[1] == pytest.approx(z[0], rel=0.08)
    assert once.artifacts["markers"]["other"]["auc"] > 0.6
    gaps = [r.artifacts["tests"]["visual"]["mcnemar"]["sensitivity"] for r in (once, copied)]
    assert gaps[1] == pytest.approx(gaps[0], abs=0.03)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"compare": ["level"]}, "the marker itself"),
        ({"test": ["outcome"]}, "the outcome column"),
        ({"opposite": ["row"]}, "not among the markers to compare"),
        ({"test": ["row"]}, "289 different values"),
        ({"compare": ["visual"]}, "not a number"),
    ],
)
def test_refusals(accuracy, values, message):
    with pytest.raises(Refusal, match=message):
        accuracy(urine_study().assign(row=np.arange(289.0)), **values)


BOUNDED = "outcome,Level\n" + "".join(
    f"{outcome},{level}\n"
    for outcome, levels in {"cancer": ">300|450|20|< 5", "healthy": "<5|<5|3|5|300"}.items()
    for level in levels.split("|")
)


def test_bounds_tie_with_what_they_cannot_be_told_from(from_text):
    report = from_text(BOUNDED, threshold=5)
    assert report.summary["auc"] == pytest.approx((5 + 5 + 4 + 1.5) / 20)
    assert [report.summary[cell] for cell in ("tp", "fn", "fp", "tn")] == [3, 1, 2, 3]
    assert "all results <5 tie, as do those >300, which takes in 2 measured" in str(report.notes)
    (sliders,) = (f.explorer for f in report.figures if f.explorer)
    assert sliders["conditions"] == ["anything", "≥ 5", "≥ 20", "≥ 300", ">300"]


@pytest.mark.parametrize(
    ("text", "values", "cells"),
    [
        (BOUNDED, {"threshold": 2}, [3, 0, 3, 0, 3]),
        (BOUNDED, {"threshold": 400}, [1, 2, 0, 5, 1]),
        (BOUNDED, {"threshold": 300, "direction": "lower"}, [2, 2, 5, 0, 0]),
        (BOUNDED.replace("<5", "<=5"), {"threshold": 5}, [3, 1, 2, 1, 2]),
        (
            "outcome,level,level_qualifier\ncancer,5,\nhealthy,5,<\n",
            {"threshold": 5},
            [1, 0, 0, 1, 0],
        ),
    ],
)
def test_a_bound_is_called_only_where_its_side_is_certain(from_text, text, values, cells):
    summary = from_text(text, **values).summary
    assert [summary[name] for name in ("tp", "fn", "fp", "tn", "indeterminate")] == cells


@pytest.mark.parametrize("cell", ["<", "<LOD", "<<5", "5<"])
def test_a_bound_needs_its_number(from_text, cell):
    with pytest.raises(Refusal, match=f'row 3 ."{cell}".: This is not a number'):
        from_text(f"outcome,level\ncancer,7\nhealthy,{cell}\n")


def test_leaf_information_and_net_benefit_are_what_counting_gives(accuracy):
    table = urine_study()
    report = accuracy(table, threshold=10)
    nats = mutual_info_score(table.outcome, table.level >= 10)
    assert report.summary["mutual_information"] == pytest.approx(nats / np.log(2))
    upper, lower = (t for t in figure(report, "Leaf plot").data if t.name and "After" in t.name)
    edges = [np.interp(111 / 289, edge.x, edge.y) for edge in (upper, lower)]
    assert edges == pytest.approx([62 / 82, 49 / 207], abs=1e-4)
    test, everyone, nobody = figure(report, "Decision curve").data
    odds = np.array(test.x) / (1 - np.array(test.x))
    assert test.y == pytest.approx((62 - 20 * odds) / 2.89, abs=0.01)
    assert everyone.y == pytest.approx((111 - 178 * odds) / 2.89, abs=0.01)
    assert not any(nobody.y)


def test_a_rule_that_finds_no_threshold_says_why(accuracy, table_of):
    table = {"outcome": ["cancer"] * 3 + ["healthy"] * 3, "level": np.arange(6.0)}
    report = accuracy(table)
    assert report.summary["youden_threshold"] is None
    note = table_of(report, "Chosen").note
    assert "No threshold does better than chance" in note
    assert "Specificity ≥ 90%: Only calling nobody positive" in note


def test_a_large_table_gives_a_small_report(accuracy):
    case = np.arange(30_000) < 9000
    level = np.random.default_rng(0).lognormal(case * 1.0)
    report = accuracy({"outcome": np.where(case, "cancer", "no"), "level": level}, threshold=2)
    assert len(report.model_dump_json()) < 250_000


def test_the_plot_can_be_drawn_from_plain_arrays():
    rows = np.arange(6)
    curve = roc.curve(np.array([0.9, 0.6, 0.4, 0.5, 0.2, 0.1]), rows < 3, rows, "higher")
    drawn = go.Figure(ss_pv_roc(Scene("score", curve, Estimate(8 / 9), 0.5)).plotly)
    assert "AUC 0.889" in drawn.layout.annotations[0].text
