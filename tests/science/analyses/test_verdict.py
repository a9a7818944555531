import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.analyses.settings import VerdictSettings
from biomarker_science.design.sample_size import power, size_for
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.refusal import Refusal

PLAN = {"marker": "x", "threshold": 10, "case": ["cancer"], "control": ["healthy"]}
PLAN |= {"min_sensitivity": 0.45, "min_specificity": 0.8}


def verdict(table, **changes):
    data, settings = Dataset(pd.DataFrame(table)), VerdictSettings(**PLAN | changes)
    return ANALYSES["verdict"].run(data, settings, LocalExecutor(1, workers=1))


def counts(tp=65, fn=46, fp=21, tn=157, cases=0, controls=0):
    """By default the visual test of the UBC Rapid study."""
    x = [20] * tp + [1] * fn + [np.nan] * cases + [20] * fp + [1] * tn + [np.nan] * controls
    return {"x": x, "outcome": ["cancer"] * (tp + fn + cases) + ["healthy"] * (fp + tn + controls)}


def test_the_bounds_are_those_of_binom_test_in_r():
    summary = verdict(counts()).summary
    found = [
        summary[f"{m}_{end}"] for m in ("sensitivity", "specificity") for end in ("low", "high")
    ]
    assert found == pytest.approx([0.4881887009, 0.6782992112, 0.8253263048, 0.9254667378])


@pytest.mark.parametrize(
    ("sensitivity", "specificity", "expected"),
    [
        (0.488, 0.825, "met"),
        (0.489, 0.825, "inconclusive"),
        (0.488, 0.826, "inconclusive"),
        (0.678, 0.925, "inconclusive"),
        (0.679, 0.5, "not_met"),
        (0.55, 0.926, "not_met"),
    ],
)
def test_the_verdict_turns_at_the_bounds(sensitivity, specificity, expected):
    report = verdict(counts(), min_sensitivity=sensitivity, min_specificity=specificity)
    assert report.artifacts["verdict"] == expected


def test_a_bound_is_not_rounded_onto_its_target():
    answer = verdict(counts(), min_sensitivity=0.488).answer
    assert "lower bound 48.82%, above the target of 48.8%" in answer


def test_another_level_gives_that_one_sided_bound():
    expected = binomtest(65, 111, alternative="greater").proportion_ci(0.95).low
    assert verdict(counts(), bound=0.95).summary["sensitivity_low"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rule", "sensitivity", "specificity"),
    [
        ("exclude", 65 / 111, 157 / 178),
        ("wrong", 65 / 131, 157 / 188),
        ("positive", 85 / 131, 157 / 188),
        ("negative", 65 / 131, 167 / 188),
    ],
)
def test_indeterminate_results_count_as_planned(rule, sensitivity, specificity):
    report = verdict(counts(cases=20, controls=10), indeterminate=rule)
    shares = [report.summary[n] for n in ("sensitivity", "specificity", "worst_sensitivity")]
    assert shares == pytest.approx([sensitivity, specificity, 65 / 131])
    assert report.artifacts["worst_case"] == "inconclusive"


def test_without_a_case_that_has_a_result_nothing_is_met():
    report = verdict(counts(tp=0, fn=0, cases=3))
    assert (report.artifacts["verdict"], report.summary["sensitivity"]) == ("inconclusive", None)
    assert "no case has a result" in report.answer


def call_of(values, **changes):
    """Of one case with these replicates; None when it is indeterminate."""
    texts = list(map(str, values))
    table = {
        "participant": ["a"] * len(values) + ["b"],
        "outcome": ["cancer"] * len(values) + ["healthy"],
        "replicate": [*range(len(values), 0, -1), 1],
        "x": [float(text.lstrip("<>≤")) for text in reversed(texts)] + [0],
        "x_qualifier": [text[0] * (text[0] in "<>≤") for text in reversed(texts)] + [""],
    }
    summary = verdict(table, **changes).summary
    assert summary["tp"] + summary["fn"] + summary["indeterminate_cases"] == 1
    return None if summary["indeterminate_cases"] else bool(summary["tp"])


@pytest.mark.parametrize(
    ("values", "rule", "expected"),
    [
        ([1, 11, 12], "majority", True),
        ([1, 11], "majority", None),
        ([np.nan, 11], "majority", True),
        ([1, 11, 12], "mean", False),
        ([9, 11], "mean", True),
        (["<5", 12], "mean", False),
        (["<5", 18], "mean", None),
        ([1, 1, 11], "any_positive", True),
        ([1, 11, 11], "all_positive", False),
        ([np.nan, 1, 11, 11], "first", False),
        ([np.nan, np.nan], "any_positive", None),
        (["<10"], "majority", False),
        (["<10"], "mean", False),
        (["<11"], "majority", None),
        (["≤10"], "majority", None),
        (["≤9"], "majority", False),
        ([">10"], "majority", True),
        ([">9"], "majority", None),
    ],
)
def test_replicates_and_bounds(values, rule, expected):
    assert call_of(values, replicates=rule) is expected


def test_a_low_marker_and_a_mean_on_the_threshold():
    calls = [call_of([x], direction="lower") for x in (10, 11, "<10", ">10", "<11")]
    assert calls == [True, False, True, False, None]
    assert call_of([0.1, 0.7], replicates="mean", threshold=0.4) is True


VISITS = pd.DataFrame(
    [
        ("a", "month6", "2020-07-01", "healthy", 1),
        ("a", "month12", "2021-01-01", "cancer", 20),
        ("b", "month12", "2021-01-01", "cancer", 20),
        ("b", "month12", "2021-01-01", "cancer", 20),
        ("c", "month6", "2020-07-01", None, 1),
        ("c", "month6", "2020-07-01", None, 1),
        ("c", "month12", "2021-01-01", "healthy", 1),
        ("d", "month6", "2020-07-01", "other", 1),
        ("e", "month6", "2020-07-01", "cancer", np.nan),
    ],
    columns=["participant", "visit", "date", "outcome", "x"],
)


def test_each_participant_counts_once_and_everyone_is_accounted_for():
    earliest, named = verdict(VISITS), verdict(VISITS, visit="Month12")
    assert [earliest.summary[cell] for cell in ("tp", "tn", "indeterminate_cases")] == [1, 1, 1]
    assert [(step["participants"], step["left_out"]) for step in earliest.artifacts["flow"]] == [
        (5, {}),
        (5, {"outcome pending": 1, "other, neither case nor control": 1}),
        (3, {"No result": 1}),
        (2, {}),
    ]
    assert [named.summary[cell] for cell in ("tp", "tn", "indeterminate_cases")] == [2, 1, 0]
    assert named.artifacts["flow"][0]["left_out"] == {"not at the index visit": 2}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (VISITS.assign(date=None), "Name the index visit"),
        (VISITS.drop(columns=["visit", "date"]), "visits or replicates"),
        (VISITS.drop(columns=["visit", "date"]).assign(replicate=1), "another outcome"),
        (VISITS.assign(x_qualifier="less than"), "A qualifier is"),
        (VISITS.assign(lab=["A", "A", "A", "B", *"AAAAA"]), "Name the primary lab"),
    ],
)
def test_what_would_need_a_choice_is_refused(table, cause):
    with pytest.raises(Refusal, match=cause):
        verdict(table)


def slow_power(size, expected, target):
    from scipy.stats import binom

    bounds = [
        binomtest(k, size, alternative="greater").proportion_ci(0.975) for k in range(size + 1)
    ]
    return sum(binom.pmf(k, size, expected) for k, ci in enumerate(bounds) if ci.low > target)


def test_power_is_the_chance_that_the_bound_clears_its_target():
    for size in (1, 9, 40, 73):
        assert power(size, 0.85, 0.7, 0.975) == pytest.approx(slow_power(size, 0.85, 0.7))
    assert power(np.arange(1, 400), 0.7, 0.7, 0.975).max() <= 0.025


def test_the_size_is_the_one_from_which_power_never_falls_short():
    size = size_for(0.9, 0.9, 0.7, 0.975)
    assert slow_power(size - 1, 0.9, 0.7) < 0.9 <= slow_power(size, 0.9, 0.7)
    assert power(np.arange(size, 2000), 0.9, 0.7, 0.975).min() >= 0.9
    with pytest.raises(Refusal, match="more than 100,000"):
        size_for(0.9, 0.7001, 0.7, 0.975)
