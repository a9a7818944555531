import numpy as np
import pandas as pd
import pytest
from scipy import stats

from biomarker_science.analyses import bias
from biomarker_science.analyses.cohort import select
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.from_file import read_dataset
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.analyses.settings import BiasSettings, OutcomeSettings
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report
from biomarker_science.stats.association import associations

USUAL = {"case": ["cancer"], "marker": "score"}


def bank(seed=0, n=300, old=(0.0, 0.0), decay=0.0, disease=0.0):
    """`old` are the shares of cases and of controls collected before 1996, which `decay` shifts."""
    rng = np.random.default_rng(seed)
    case = np.arange(n) < n / 2
    early = rng.random(n) < np.where(case, *old)
    days = np.where(early, rng.integers(-3000, 0, n), rng.integers(0, 2000, n))
    collected = pd.Timestamp("1996-01-01 09:00") + pd.to_timedelta(days, "D")
    return pd.DataFrame(
        {
            "participant": [f"P{i}" for i in range(n)],
            "outcome": np.where(case, "cancer", "healthy"),
            "collected_at": collected.astype(str),
            "frozen_at": (collected + pd.to_timedelta(rng.integers(1, 9, n), "h")).astype(str),
            "assayed_on": "2004-06-01",
            "freeze_thaws": rng.poisson(0.1, n),
            "site": rng.choice(["North", "South", "West"], n, p=[0.6, 0.35, 0.05]),
            "batch": rng.integers(1, 7, n),
            "age": rng.integers(50, 80, n),
            "score": rng.normal(size=n) + decay * early + disease * case,
            "peak": rng.lognormal(size=n),
            "call": (rng.random(n) < 0.05).astype(float),
        }
    )


def audited(table, **settings):
    settings = OutcomeSettings(case=["cancer"], **settings)
    cohort = select(Dataset(table), settings)
    return bias.audit(cohort, settings, LocalExecutor(1), cohort.data.table["score"].to_numpy())


def test_it_finds_a_planted_storage_effect_and_its_offer_removes_it(analyse):
    table = bank(old=(0.6, 0.02), decay=3)
    report = analyse("bias", table, **USUAL)
    assert report.answer.startswith("Possible bias")
    assert {f["field"]: (f["differs"], f["affects"]) for f in report.artifacts["findings"]} == {
        "Collection date": (True, ["score"]),
        "Storage time (days)": (True, ["score"]),
    }
    # Six in ten cases are told by their date, and the rest are a toss-up: 0.6 + 0.4 / 2.
    assert report.summary["fields_auc"] == pytest.approx(0.8, abs=0.06)
    assert [repeat.where for repeat in report.repeats] == [["collected_at>=1996-01-01"]]

    before = analyse("accuracy", table, **USUAL)
    assert before.summary["auc"] == pytest.approx(0.78, abs=0.06)  # from storage alone
    assert before.notes[0].startswith("Possible bias")
    assert before.repeats == report.repeats
    for repeat in report.repeats:
        after = analyse("accuracy", table, **USUAL, where=repeat.where)
        assert after.summary["auc_low"] < 0.5 < after.summary["auc_high"]
        assert not after.repeats
        assert analyse("bias", table, **USUAL, where=repeat.where).summary["findings"] == 0


def test_an_offer_on_storage_time_works_though_the_table_has_only_dates(analyse):
    table = bank(old=(0.6, 0.02), decay=3)
    [repeat] = analyse("bias", table, **USUAL, fields=["storage_days"]).repeats
    assert repeat.where[0].startswith("storage_days<")
    after = analyse("accuracy", table, **USUAL, where=repeat.where)
    assert after.summary["auc_low"] < 0.5 < after.summary["auc_high"]


def test_it_is_quiet_on_clean_data_with_a_real_marker_and_repeated_visits():
    runs, alarms = 100, 0
    settings = BiasSettings(**USUAL)
    for seed in range(runs):
        table = bank(seed, n=80, disease=2)
        if seed % 2:  # counted as rows, these copies would make nearly every run an alarm
            table = pd.concat([table, *[table.iloc[::2]] * 5], ignore_index=True)
        cohort = select(Dataset(table), settings)
        features = bias.features.select(cohort, settings, ["peak", "call"])
        done = bias.audit(
            cohort, settings, LocalExecutor(1), table["score"].to_numpy(), features=features
        )
        alarms += done.note is not None
    assert alarms <= 0.05 * runs


def test_a_balanced_batch_effect_is_not_called_confounding(analyse):
    table = bank(1)
    table["score"] += 3 * (table["batch"] == 4)
    report = analyse("bias", table, **USUAL)
    assert (report.summary["affecting"], report.summary["confounding"]) == (1, 0)
    assert [repeat.where for repeat in report.repeats] == [["batch!=4"]]
    assert not analyse("accuracy", table, **USUAL).repeats


def test_a_site_that_is_the_outcome_cannot_be_cleared(analyse):
    table = bank()
    table["site"] = np.where(table["outcome"] == "cancer", "Hospital", "Screening")
    report = analyse("bias", table, **USUAL)
    assert "hardly overlap in site" in report.answer
    assert report.summary["fields_auc"] == 1
    assert not report.repeats
    assert any("No stratum was found" in note for note in report.notes)


def test_the_fields_cannot_predict_by_remembering_participants(analyse):
    table = bank(n=120).assign(batch=np.random.default_rng(0).integers(0, 100, 120))
    report = analyse("bias", pd.concat([table] * 6, ignore_index=True), **USUAL)
    assert (report.summary["cases"], report.summary["controls"]) == (60, 60)
    assert report.summary["fields_auc_low"] < 0.5


def test_one_affected_feature_is_found_among_thousands(analyse):
    table = bank(n=120)
    peaks = pd.DataFrame(np.random.default_rng(5).normal(size=(120, 3000))).add_prefix("m")
    peaks["m77"] += table["age"] / 3
    report = analyse("bias", pd.concat([table, peaks], axis=1), **USUAL)
    assert report.summary["features"] == 3002
    assert report.artifacts["findings"] == [{"field": "Age", "differs": False, "affects": ["m77"]}]


def test_one_call_adds_a_note_offers_and_a_section_to_a_models_report():
    plain = Report(title="A model", answer="It works.", notes=["Its own note."])
    report = audited(bank(old=(0.6, 0.02), decay=3)).added_to(plain)
    assert "collection date" in report.notes[0]
    assert report.notes[1:] == plain.notes
    assert report.repeats[0].where == ["collected_at>=1996-01-01"]
    assert {part.section for part in [*report.figures, *report.tables]} == {"Bias audit"}

    clean = audited(bank()).added_to(plain)
    assert (clean.notes, clean.repeats) == (plain.notes, [])
    assert clean.tables[0].note.startswith("No sign of bias")


def test_what_cannot_be_audited_says_so(analyse):
    report = analyse("bias", bank()[["outcome", "score"]], **USUAL)
    assert report.answer.startswith("Bias could not be audited")
    assert report.summary["findings"] is report.summary["fields_auc"] is None

    table = bank().astype({"age": object})
    table.loc[7, "age"] = "sixty"
    assert any('"sixty" in row 7' in note for note in analyse("bias", table, **USUAL).notes)
    table.loc[9, "collected_at"] = "0001-01-01"
    assert any("row 9 is not a date" in note for note in analyse("bias", table, **USUAL).notes)
    with pytest.raises(Refusal, match="not a number"):
        analyse("bias", table, **USUAL, fields=["age"])
    with pytest.raises(Refusal, match="not a field"):
        analyse("bias", table, **USUAL, fields=["outcome"])


def test_a_european_file_gives_the_same_audit(analyse):
    table = bank(old=(0.6, 0.02), decay=3)
    written = table.copy()
    for name in ("collected_at", "frozen_at", "assayed_on"):
        written[name] = pd.to_datetime(table[name]).dt.strftime("%d.%m.%Y %H:%M")
    content = written.to_csv(sep=";", decimal=",", index=False).encode()
    for more in ({}, {"where": ["collected_at>=1990-01-01"]}):
        data = read_dataset(content, "bank.csv", ANALYSES["bias"], BiasSettings(**USUAL, **more))
        read, direct = (analyse("bias", given, **USUAL, **more) for given in (data, table))
        assert read.summary == direct.summary
        assert read.repeats == direct.repeats


def test_rank_tests_match_scipy_on_each_markers_own_rows():
    rng = np.random.default_rng(3)
    level, number = rng.integers(0, 4, 90), rng.normal(size=90)
    values = (rng.normal(size=(90, 2)) + (level + number)[:, None] / 3).round(1)
    values[(level == 3) | (rng.random(90) < 0.2), 1] = np.nan
    found = associations(level, values, is_category=True, rng=rng)
    for column, p in zip(values.T, found.p, strict=True):
        groups = [column[(level == n) & ~np.isnan(column)] for n in range(4)]
        assert p == pytest.approx(stats.kruskal(*filter(len, groups)).pvalue)
    found = associations(number, values, is_category=False, rng=rng)
    assert found.strength[0] == pytest.approx(stats.spearmanr(number, values[:, 0]).statistic)


def test_one_thawed_tube_with_a_rare_call_gets_its_exact_p():
    thawed, calls = np.arange(100) < 1, (np.arange(100) < 3).astype(float)[:, None]
    found = associations(thawed, calls, is_category=False, rng=np.random.default_rng(0))
    assert found.p[0] == pytest.approx(3 / 100, abs=0.012)  # chi-squared says 1e-8


@pytest.mark.public_data
def test_the_debernardi_sites_that_lack_a_class_are_offered_for_removal(analyse, public_data):
    table = pd.read_csv(public_data / "data/cohorts/debernardi2020_urine_pdac.csv")
    report = analyse("bias", table, outcome="diagnosis", case=["3"], marker="LYVE1")
    [dropped] = [r.where[0] for r in report.repeats if r.where[0].startswith("sample_origin!=")]
    assert "UCL" in dropped
    assert "BPTB" not in dropped
