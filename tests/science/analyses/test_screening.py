import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from biomarker_science.refusal import Refusal
from biomarker_science.stats import shifts
from biomarker_science.stats.many_tests import between_groups


def rows_of(report):
    table = [t for t in report.tables if t.columns[0].title == "Rank"][-1]
    return pd.DataFrame(table.rows, columns=[c.title for c in table.columns]).set_index("Feature")


def screen(analyse, table, **settings):
    return analyse("screening", table, **{"case": ["cancer"]} | settings)


@pytest.fixture
def table():
    """In log2. f0 is four times as high in cases, and f1 half as high."""
    x = np.random.default_rng(0).normal(0, 0.5, size=(60, 40))
    x[:30, :2] += [2, -1]
    outcome = np.repeat(["cancer", "polyp", "healthy"], [30, 15, 15])
    return pd.DataFrame(x).add_prefix("f").assign(outcome=outcome)


def test_tests_areas_and_q_values_are_scipys_with_ties_and_blanks(analyse, table):
    table["f2"], table.loc[[0, 1, 40], "f3"] = table["f2"].round(1), np.nan
    report = screen(analyse, table, effect="log2")
    rows, case = rows_of(report).loc[table.columns[:-1]], table["outcome"] == "cancer"
    for name in rows.index:
        one, other = table[name][case].dropna(), table[name][~case].dropna()
        method = "asymptotic" if name == "f2" else "exact"
        assert rows["p"][name] == pytest.approx(
            stats.mannwhitneyu(one, other, method=method).pvalue
        )
        shift = np.median(np.subtract.outer(one.to_numpy(), other.to_numpy()))
        assert rows["Fold change"][name] == pytest.approx(2**shift)
    assert rows["AUC"]["f2"] == pytest.approx(roc_auc_score(case, table["f2"]))
    assert rows["q"].tolist() == pytest.approx(stats.false_discovery_control(rows["p"]))
    assert report.artifacts["hits"] == ["f0", "f1"]
    assert "Almost too good: f0" in " ".join(report.notes)
    assert rows["Lower 95%"]["f0"] < 4 < rows["Upper 95%"]["f0"]
    assert [a["text"] for a in report.figures[0].plotly["layout"]["annotations"]] == ["f0", "f1"]
    plain = rows_of(screen(analyse, (2 ** table[rows.index]).assign(outcome=table["outcome"])))
    assert plain["Fold change"]["f0"] == pytest.approx(rows["Fold change"]["f0"])


def test_more_groups_take_kruskal_and_wallis(analyse, table):
    table["f2"] = table["f2"].round(1)
    rows = rows_of(screen(analyse, table, compare="groups"))
    for name in ("f0", "f2", "f3"):
        expected = stats.kruskal(*(part for _, part in table.groupby("outcome")[name]))
        assert rows["p"][name] == pytest.approx(expected.pvalue)


def test_non_detects_tie_lowest_whatever_their_number_and_leave_the_interval_open(analyse, table):
    missed = table.index >= 35
    table["f0"], table["f0_qualifier"] = table["f0"].mask(missed, 9), np.where(missed, "<", "")
    rows = rows_of(screen(analyse, table.rename(columns={"f9": "f0#"})))
    assert rows["Detected: Controls"]["f0#"] == 1
    row = rows.loc["f0"]
    lowest = table["f0"].mask(missed, -99)
    assert row["p"] == pytest.approx(stats.mannwhitneyu(lowest[:30], lowest[30:]).pvalue)
    assert row[["Detected: Cases", "Detected: Controls"]].tolist() == pytest.approx([1, 5 / 30])
    assert np.isnan(row["Upper 95%"])
    assert "Rough" in row["Remark"]


def test_a_participant_counts_once_and_a_limit_is_not_averaged_in(analyse, table):
    once = table.assign(participant=table.index.astype(str))
    missed = once.assign(f0=-50.0, f0_qualifier="<")
    thrice = pd.concat([once, once, missed], ignore_index=True).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(rows_of(screen(analyse, thrice)), rows_of(screen(analyse, once)))
    thrice.loc[0, "outcome"] = "healthy"
    with pytest.raises(Refusal, match="More than one outcome for 0"):
        screen(analyse, thrice)


def test_a_sites_effect_is_warned_of_and_vanishes_within_sites(analyse, table):
    north = (table.index < 25) | (table.index >= 55)
    table = table.assign(site=np.where(north, "North", "South"), f5=table["f5"] + 4 * north)
    pooled, within = screen(analyse, table), screen(analyse, table, within_site=True)
    assert "f5" in pooled.artifacts["hits"]
    assert "Bias audit" in pooled.notes[0]
    assert "f0" in within.artifacts["hits"]
    assert "f5" not in within.artifacts["hits"]
    # Van Elteren's statistic, from each site's U.
    total = variance = 0
    for _, part in table.groupby("site"):
        one, other = (part["f5"][(part["outcome"] == "cancer") == side] for side in (True, False))
        pairs = len(one) * len(other)
        total += (stats.mannwhitneyu(one, other).statistic - pairs / 2) / (len(part) + 1)
        variance += pairs / 12 / (len(part) + 1)
    assert rows_of(within)["p"]["f5"] == pytest.approx(stats.chi2.sf(total**2 / variance, 1))
    with pytest.raises(Refusal, match="No site has both"):
        screen(analyse, table.assign(site=table["outcome"]), within_site=True)


def test_a_rarely_detected_feature_gets_its_exact_chance():
    """Chi-squared would say 0.0014."""
    values = np.r_[1.0, 1.0, np.full(58, -np.inf)][:, None]
    found = between_groups(values, (np.arange(60) >= 10).astype(int), seed=1)
    assert found.p[0] == pytest.approx(10 * 9 / (60 * 59), rel=0.35)


@pytest.mark.parametrize("sizes", [(10, 50), (6, 14, 40)])
def test_false_discoveries_are_held_on_noise_with_many_non_detects(sizes):
    rng, group, alarms = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes), 0
    for seed in range(40):
        x = rng.normal(size=(60, 60))
        x[x < np.linspace(-3, 2, 60)] = -np.inf
        alarms += np.nanmin(between_groups(x, group, seed=seed).q) <= 0.05
    assert alarms <= stats.binom.ppf(0.99, 40, 0.05)


def test_the_interval_covers_the_true_shift_with_and_without_non_detects():
    case = np.arange(40) < 20
    x = np.random.default_rng(0).normal(size=(40, 2000)) + case[:, None]
    for limit, most in ((-9, 0.965), (-0.5, 1)):
        bound = -(x < limit).astype(int)
        found = shifts.hodges_lehmann(x.clip(min=limit), bound, shifts.sides(case, None), 0.95)
        assert 0.935 < ((found.low < 1) & (found.high > 1)).mean() <= most


def test_what_cannot_be_tested_is_named(analyse, table):
    report = screen(analyse, table.assign(f7=1.0, f8=table["f8"][:31]))
    assert report.summary["tested"] == 38
    assert "no variation: f7 and f8" in " ".join(report.notes)
    with pytest.raises(Refusal, match="3 cases and 3 controls"):
        screen(analyse, table[28:])
    with pytest.raises(Refusal, match="above 0"):
        screen(analyse, table, effect="ratio")
