import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from biomarker_science.design import differences
from biomarker_science.design.comparability import compare
from biomarker_science.design.fields import Field

DATE = Field("collected", "Collection date", "date", of_specimen=True)
THAWS = Field("thaws", "Freeze-thaw count", "number", of_specimen=True)
CELSIUS = Field("celsius", "Storage temperature", "number", of_specimen=True)
AGE, SITE = Field("age", "Age", "number"), Field("site", "Site", "category")
FIELDS = [DATE, THAWS, CELSIUS, AGE, SITE]


def clean(cases=42, controls=42, seed=0):
    rng, n = np.random.default_rng(seed), cases + controls
    return pd.DataFrame(
        {
            "participant": [f"P{number}" for number in range(n)],
            "type": "serum",
            "case_group": ["cases"] * cases + [None] * controls,
            "collected": pd.Timestamp("1996") + pd.to_timedelta(rng.integers(0, 2000, n), "D"),
            "thaws": rng.poisson(1, n).astype(float),
            "celsius": rng.choice([-80.0, -20.0], n, p=[0.98, 0.02]),
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.normal(62, 7, n)),
            "site": rng.choice(["North", "South", "East"], n, p=[0.6, 0.37, 0.03]),
        }
    )


def lines(report, table=0):
    titles = [column.title for column in report.tables[table].columns]
    return {row[0]: dict(zip(titles, row, strict=True)) for row in report.tables[table].rows}


def test_a_planted_storage_date_effect_is_named_and_nothing_else():
    rows = clean()
    rows.loc[:41, "collected"] -= pd.Timedelta(days=700)
    report = compare(rows, FIELDS)
    assert report.answer == "The 42 cases and 42 controls differ in collection date."
    assert lines(report)["Collection date"]["Standardized difference"] < -0.8


def test_the_bias_of_the_prostate_study_is_found():
    """Its Table 1: cancers and controls by period of collection, and by freeze-thaws."""
    rows = clean(181, 220)
    years = np.repeat(["1985", "1993", "1998"] * 2, [15, 95, 71, 0, 3, 217])
    rows["collected"] = pd.to_datetime(years)
    rows["thaws"] = np.repeat([1, 3, np.nan] * 2, [46, 124, 11, 139, 78, 3])
    found = lines(compare(rows, [DATE, THAWS]))
    assert found["Collection date"]["Cases"] == "1993-01-01 (1993-01-01 to 1998-01-01)"
    assert found["Collection date"]["Corrected p"] < 1e-20
    assert found["Freeze-thaw count"]["Corrected p"] < 1e-10


@pytest.mark.parametrize(("cases", "controls"), [(60, 60), (6, 120)])
def test_clean_data_raise_an_alarm_no_more_than_at_the_nominal_rate(cases, controls):
    reports = [compare(clean(cases, controls, seed), FIELDS) for seed in range(100)]
    alarms = sum(report.summary["differing"] > 0 for report in reports)
    assert alarms <= stats.binom.ppf(0.95, 100, 0.05)


def test_one_odd_tube_is_not_taken_for_a_difference():
    """It falls among 5 cases of 205 by a chance of 5 in 205. The normal curve says 1 in 10^9."""
    found = differences.of_numbers(np.array([-20.0, *[-80] * 4]), np.full(200, -80.0))
    assert found.p == pytest.approx(5 / 205, abs=0.003)


def test_permuted_p_values_match_full_enumeration():
    first, second = np.array([1.1, 2.0, 3.5, 4.0, 7.2]), np.array([3.9, 5.0, 6.1, 8.0, 9.0, 9.5])
    exact = stats.mannwhitneyu(first, second, method="exact").pvalue
    assert differences.of_numbers(first, second).p == pytest.approx(exact, abs=0.005)

    def pearson(a, b):
        return stats.chi2_contingency([np.bincount(v, minlength=3) for v in (a, b)]).statistic

    first, second = np.array([0, 0, 0, 1]), np.array([1, 1, 2, 2, 2])
    exact = stats.permutation_test((first, second), pearson, alternative="greater").pvalue
    assert differences.of_categories(first, second).p == pytest.approx(exact, abs=0.008)


def test_sizes_and_the_correction_match_hand_calculation():
    assert differences.of_numbers(np.array([2.0, 4, 6]), np.array([1.0, 3, 5])).standardized == 0.5
    tea = differences.of_categories(np.array([*"mmmt"]), np.array([*"mttt"]))
    assert (tea.p, tea.standardized) == pytest.approx((34 / 70, 0.5 / np.sqrt(3 / 16)))
    assert differences.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_more_visits_of_the_same_people_add_no_evidence():
    rows = clean()
    assert compare(pd.concat([rows] * 7, ignore_index=True), FIELDS) == compare(rows, FIELDS)


def test_someone_who_became_a_case_counts_once_as_a_case():
    rows = clean(5, 5).assign(age=60.0)
    earlier = rows[:5].assign(case_group=None, age=20.0)
    report = compare(pd.concat([earlier, rows], ignore_index=True), [AGE])
    assert (report.summary["cases"], report.summary["controls"]) == (5, 5)
    assert lines(report)["Age"]["Test"] == "The same for everyone"
    assert report.notes[0].startswith("5 participants with visits as both")


def test_missingness_that_differs_counts():
    rows = clean()
    rows.loc[:20, "thaws"] = np.nan
    report = compare(rows, FIELDS)
    assert report.answer.endswith("differ in whether freeze-thaw count is recorded.")
    assert lines(report)["Whether freeze-thaw count is recorded"]["Cases"] == "missing for 21 of 42"


def test_opposite_differences_of_specimen_types_or_case_groups_do_not_cancel():
    rows = clean().assign(thaws=2.0)
    blood, urine = rows.assign(type="blood"), rows.assign(type="urine")
    blood.loc[:41, "thaws"], urine.loc[:41, "thaws"] = 1, 3
    found = lines(compare(pd.concat([blood, urine], ignore_index=True), [THAWS]))
    assert [line["Difference"] for line in found.values()] == ["Differs"] * 2
    assert found["Freeze-thaw count (urine)"]["Standardized difference"] == "No overlap"

    rows.loc[:20, ["case_group", "thaws"]] = "benign", 1
    rows.loc[21:41, ["case_group", "thaws"]] = "cancer", 3
    assert compare(rows, [THAWS]).summary["differing"] == 2


def test_what_cannot_be_computed_says_why():
    rows = clean(5, 5).assign(celsius=-80.0, site=[*"abcdefghij"], thaws=np.nan, age=50.0)
    rows.loc[1:4, "age"] = np.nan
    report = compare(rows, [CELSIUS, SITE, THAWS, AGE])
    assert {name: line["Test"] for name, line in lines(report).items() if not line["p"]} == {
        "Storage temperature": "The same for everyone",
        "Site": "Too many different values (10)",
        "Age": "Recorded for fewer than 2 in a group",
    }
    assert "Not recorded, and so not checked: freeze-thaw count." in report.notes
    assert compare(rows, [CELSIUS]).answer.startswith("No field could be tested")
    assert compare(rows[:6], FIELDS).answer == (
        "Nothing can be compared with 5 cases and 1 control: it takes 2 of each."
    )


def test_scipy_is_not_loaded_until_it_is_needed():
    code = "import sys, biomarker_science.design.comparability; assert 'scipy' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
