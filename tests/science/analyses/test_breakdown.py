"""An accuracy report's sections by outcome group and by subgroup."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from biomarker_science.refusal import Refusal


@pytest.fixture
def study():
    """Stage III is planted higher than stage I, and the site East has no control."""
    rng = np.random.default_rng(4)
    outcome = np.repeat(["healthy", "benign", "cancer"], 60)
    stage = np.array([""] * 120 + ["I"] * 28 + ["III"] * 29 + ["unknown"] * 3)
    site = np.array(["North", "South"] * 84 + ["East"] * 12)
    level = 0.5 * (outcome == "benign") + 0.4 * (outcome == "cancer") + 2 * (stage == "III")
    x = np.exp(rng.normal(level)).round(1)
    return pd.DataFrame(
        {"outcome": outcome, "stage": stage, "site": site, "sex": "F", "x": x}
    ).assign(age=rng.integers(40, 80, 180).astype(float))


@pytest.fixture
def accuracy(analyse):
    return lambda table, **more: analyse(
        "accuracy", table, **{"marker": "x", "case": ["cancer"], "threshold": 2, **more}
    )


def measures(table):
    """(subgroup, measure): estimate, low, high."""
    return {(row[0], row[4]): row[6:] for row in table.rows}


def p_values(table):
    return {row[0]: row[2] for row in table.rows}


def test_summaries_and_tests_by_group(study, accuracy, table_of):
    report = accuracy(study)
    rows = {row[0]: row[3:] for row in table_of(report, "x by outcome").rows}
    order = ["count", "mean", "std", "50%", "25%", "75%", "min", "max"]
    for name, described in study.groupby("outcome").x.describe().iterrows():
        assert rows[name] == pytest.approx(described[order].tolist(), rel=1e-3)
    assert rows["All controls"][0] == 120
    p = p_values(table_of(report, "Tests between outcome"))
    assert p["All groups"] == pytest.approx(
        stats.kruskal(*study.x.to_numpy().reshape(3, 60)).pvalue
    )
    assert p["Cases against controls"] == pytest.approx(
        stats.mannwhitneyu(study.x[:120], study.x[120:]).pvalue
    )


def test_the_usual_columns_that_vary_make_subgroups(study, accuracy):
    report = accuracy(study)
    assert [t.title for t in report.tables if t.section == "By subgroup"][1:] == [
        "Accuracy by site",
        "Accuracy by stage, against all controls",
        "Accuracy by control group, against all cases",
    ]
    assert any("differs by" in note and "stage" in note for note in report.notes)
    for figure in report.figures:
        go.Figure(figure.plotly)  # Plotly checks every attribute
    assert "By subgroup" not in {t.section for t in accuracy(study, by=["none"]).tables}


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_a_one_sided_field_borrows_the_other_class(study, accuracy, table_of, direction):
    report = accuracy(study, direction=direction)
    sign, case = 1 if direction == "higher" else -1, study.outcome == "cancer"
    for title, name, rows in [
        ("stage", "I", ~case | (study.stage == "I")),
        ("stage", "Not recorded", ~case | (study.stage == "unknown")),
        ("control group", "benign", study.outcome != "healthy"),
        ("site", "North", study.site == "North"),
    ]:
        found = measures(table_of(report, f"Accuracy by {title}"))
        assert found[name, "AUC"][0] == pytest.approx(
            roc_auc_score(case[rows], sign * study.x[rows])
        )


def test_a_stratum_without_a_class_gives_what_it_can(study, accuracy, table_of):
    study.loc[179, "x"] = np.nan
    table = table_of(accuracy(study), "Accuracy by site")
    found = measures(table)
    test = stats.binomtest(int((study.x[168:] >= 2).sum()), 11)
    assert found["East", "Sensitivity"] == pytest.approx([test.statistic, *test.proportion_ci()])
    assert found["East", "AUC"] == found["East", "Specificity"] == [None] * 3
    assert "East: No control has a result." in table.note
    assert "Indeterminate: East (1)." in table.note


def test_subgroups_call_bounds_as_the_whole_report_does(study, accuracy, table_of):
    study["x_qualifier"] = ""
    study.loc[120:129, ["x", "x_qualifier"]] = 2, "<"  # negative, though written as the threshold
    study.loc[130:133, ["x", "x_qualifier"]] = 3, "<"  # could be either
    report = accuracy(study)
    table = table_of(report, "Accuracy by site")
    hits = sum(row[5] for row in table.rows if row[4] == "Sensitivity")
    assert hits == report.summary["tp"] == (study.x[134:] >= 2).sum()
    assert "Indeterminate: North (2); South (2)." in table.note
    north = study[(study.site == "North") & (study.outcome == "cancer")]
    expected = ((north.x >= 2) & (north.x_qualifier == "")).sum() / (len(north) - 2)
    assert measures(table)["North", "Sensitivity"][0] == pytest.approx(expected)


def test_proportions_are_compared_by_chi_square(study, accuracy, table_of):
    p = p_values(table_of(accuracy(study), "Tests of heterogeneity"))
    controls = study[:120]
    counts = pd.crosstab(controls.outcome, controls.x >= 2)
    expected = stats.chi2_contingency(counts, correction=False).pvalue
    assert p["Specificity by control group"] == pytest.approx(expected)
    assert p["AUC by stage"] < 0.001


def test_copies_of_a_sample_add_no_evidence(study, accuracy, table_of):
    study["participant"] = study.index.astype(str)
    once, copied = accuracy(study), accuracy(pd.concat([study] * 4, ignore_index=True))
    before, after = (measures(table_of(r, "Accuracy by site")) for r in (once, copied))
    for measure in ("AUC", "Sensitivity", "Specificity"):
        assert after["North", measure] == pytest.approx(before["North", measure], abs=0.025)
    for title, name in [
        ("Tests of heterogeneity", "Specificity by control group"),
        ("Tests between outcome", "healthy against benign"),
    ]:
        z = [stats.norm.isf(p_values(table_of(r, title))[name] / 2) for r in (once, copied)]
        assert z[1] == pytest.approx(z[0], rel=0.12)


def test_labs_that_ran_the_same_samples_are_compared_in_pairs(study, accuracy, table_of):
    study["participant"] = study.index.astype(str)
    both = pd.concat([study.assign(lab="A"), study.assign(lab="B", x=study.x * 1.3)])
    report = accuracy(both, by=["lab"])
    p = p_values(table_of(report, "Tests of heterogeneity"))
    assert p["AUC by lab"] == 1
    unpaired = pd.crosstab(
        *both[both.outcome != "cancer"].assign(x=lambda t: t.x >= 2)[["lab", "x"]].T.values
    )
    assert p["Specificity by lab"] < 0.01 < stats.chi2_contingency(unpaired).pvalue
    assert any("A and B are pooled" in note for note in report.notes)


def test_a_measurement_is_cut_into_thirds(study, accuracy, table_of):
    study["age"] = np.arange(180.0)
    rows = table_of(accuracy(study, by=["age"]), "Accuracy by age").rows[::3]
    assert [row[:2] for row in rows] == [
        ["Up to 59", 60],
        ["Over 59, up to 119", 60],
        ["Over 119", 60],
    ]


def test_columns_that_make_no_subgroups(study, accuracy):
    study["name"] = [f"P{n}" for n in range(180)]
    for column, message in [("name", "limited to 40"), ("x", "marker itself"), ("y", "no column")]:
        with pytest.raises(Refusal, match=message):
            accuracy(study, by=[column])
    assert any("sex does not vary" in note for note in accuracy(study, by=["sex"]).notes)


def test_names_stay_text_in_figures(study, accuracy):
    study = study.replace({"North": "<i>N</i>", "benign": "<i>b</i>"})
    assert not any("<i>" in str(figure.plotly) for figure in accuracy(study).figures)


@pytest.mark.parametrize("seed", range(12))
def test_any_small_table_gives_a_report(accuracy, seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 40)
    table = {
        "participant": rng.integers(0, rng.integers(1, 60), n).astype(str),
        "outcome": ["cancer", *rng.choice(["cancer", "healthy", "benign", ""], n - 1)],
        "x": rng.choice([np.nan, 0, 1, 2, 3, 4][: rng.integers(1, 7)], n),
        "x_qualifier": rng.choice(["", "", "", "<"][: rng.integers(3, 5)], n),
        "site": rng.choice(["A", "B", ""], n),
        "stage": rng.choice(["I", "II", ""], n),
        "date": rng.choice(["2020-01-01", "2020-06-01", "2021-01-01", ""], n),
    }
    report = accuracy(table, resamples=200, threshold=[2, None][seed % 2])
    for tests in (t for t in report.tables if t.title.startswith("Tests")):
        for _, _, p, _, words in tests.rows:
            assert "Needs" in words if p is None else 0 <= p <= 1


@pytest.mark.public_data
def test_debernardi_cohort_against_r(public_data, analyse, table_of):
    table = pd.read_csv(public_data / "data/cohorts/debernardi2020_urine_pdac.csv")
    settings = {"marker": "LYVE1", "outcome": "diagnosis", "case": ["3"], "site": "sample_origin"}
    report = analyse("accuracy", table, threshold=3, **settings)
    # From pROC's auc and var (on the logit scale), and kruskal.test, wilcox.test and chisq.test.
    sites = measures(table_of(report, "Accuracy by sample_origin"))
    assert sites["LIV", "AUC"] == pytest.approx([0.73325062, 0.62237632, 0.82093708], abs=1e-6)
    assert sites["UCL", "AUC"] == [None] * 3
    stages = measures(table_of(report, "Accuracy by stage"))
    assert stages["IIB", "AUC"] == pytest.approx([0.85361817, 0.80459638, 0.89199255], abs=1e-6)
    p = p_values(table_of(report, "Tests between outcome"))
    assert p["All groups"] == pytest.approx(4.38536390e-46, rel=1e-6, abs=0)
    assert p["2 against 1"] == pytest.approx(2.04913414e-06, rel=1e-6, abs=0)
    p = p_values(table_of(report, "Tests of heterogeneity"))
    assert p["Sensitivity by sample_origin"] == pytest.approx(1.61680413e-03, rel=1e-6)

    healthy = analyse("accuracy", table, threshold=3, control=["1"], **settings)
    assert "ESP, LIV: No control has a result." in table_of(healthy, "Accuracy by sample_o").note
